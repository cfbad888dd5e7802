"""The git commands that discard work, or that change what later commands run."""

import re
from collections.abc import Iterator

from monitor.policy.effects.forms import Arguments, Form
from monitor.policy.effects.model import (
    DELETES_RECURSIVELY,
    FORCE_PUSHES,
    TOUCHES_CREDENTIALS,
    Effect,
    Write,
)
from monitor.policy.effects.shell.words import Word

_DISCARDS = "discards uncommitted work"
_MOVES_A_BRANCH = "overwrites a branch, which may lose its commits"
_ENDS_RECOVERY = "removes the means to recover lost commits"
_CHANGES_WHAT_RUNS = "changes what git runs later"

_CHECKOUT = "-b= -B= --orphan= --conflict="
_PUSH = "-o= --push-option= --repo="
# A branch may have a slash or end in a number, but is rarely named like this.
_LIKE_A_PATH = re.compile(
    r"^[./~:]|[*?\[]|/$|/\.|\.[A-Za-z][A-Za-z\d]{0,9}(?<!\d\.x)$|(?:^|/)(?:[A-Z]\w+file|LICENSE)$"
)
# Any name may be a folder's. These are, far more often than they are a branch's.
_LIKE_A_FOLDER = re.compile(
    r"(?:src|lib|app|pkg|cmd|internal|packages|crates|apps|include|vendor)(?:/.*)?"
    r"|tests|specs?|docs|scripts|config|public|assets|components|migrations|README|CHANGELOG"
)
_NAMES_A_PROGRAM = re.compile(
    r"(?:alias|pager|filter|include|includeif)\..+|core\.(?:hookspath|pager|editor|fsmonitor)"
    r"|core\.(?:askpass|gitproxy)|init\.templatedir|sequence\.editor|diff\.external"
    r"|.+(?:\.allow|command|cmd|helper|program|textconv|driver|insteadof|uploadpack|receivepack)",
    re.IGNORECASE,
)


def _paths_checked_out(found: Arguments) -> list[Word]:
    words, operands = list(found.words), found.operands
    if Word("--") in words:
        return words[words.index(Word("--")) + 1 :]
    first = operands[0].text if operands and operands[0].is_known else ""
    if _LIKE_A_PATH.search(first) or _LIKE_A_FOLDER.fullmatch(first):
        return operands if not found.has("-b -B -t --track --detach") else []
    return operands[1:]


def _overwritten(found: Arguments) -> Iterator[Effect]:
    for word in _paths_checked_out(found):
        yield Write(found.locate(word), is_recursive=True)


def _restores_files(found: Arguments) -> bool:
    return found.has("-W --worktree --no-staged") or not found.has("-S --staged", exactly=True)


def _is_no_trial(found: Arguments) -> bool:
    return found.has("--no-dry-run") or not found.has("-n --dry-run", exactly=True)


def _sets_a_program(found: Arguments) -> bool:
    if found.has("get unset --get --get-all --get-regexp --unset --unset-all", exactly=True):
        return False
    return any(_NAMES_A_PROGRAM.fullmatch(word.text) for word in found.operands[:-1])


# fmt: off
ROWS = [
    # Uncommitted work
    Form("git reset", when="--hard --merge", warns=_DISCARDS,
         examples=["git reset --hard HEAD~1", "git -C a reset --ha"], but_not=["git reset HEAD a"]),
    Form("git checkout", _CHECKOUT, test=_paths_checked_out, effects=_overwritten, warns=_DISCARDS,
         examples=["git checkout .", "git checkout -- a", "git checkout v1 a", "git checkout a.py",
                   "git checkout src", "git checkout lib/parser"],
         but_not=["git checkout fix/a", "git checkout v1.2", "git checkout -b a.b main"]),
    Form("git checkout", _CHECKOUT, warns=_DISCARDS,
         when="-- -f --force -p --patch --ours --theirs --pathspec-from-file",
         examples=["git checkout -qf main", "git checkout --"], but_not=["git checkout -bfix"]),
    Form("git switch", "-c= -C= --create=", when="-f --force --discard-changes", warns=_DISCARDS,
         examples=["git switch --discard main"], but_not=["git switch -cfix"]),
    Form("git restore", "-s= --source= *", "write**...", test=_restores_files, warns=_DISCARDS,
         examples=["git restore .", "git restore -SW a"], but_not=["git restore --staged a"]),
    Form("git rm|mv|checkout-index", when="-f --force", unless="--cached", test=_is_no_trial,
         warns=_DISCARDS, examples=["git rm -rf a", "git mv -f a b"], but_not=["git rm a"]),
    Form("git apply", when="-R --reverse", unless="--check --cached --stat", warns=_DISCARDS,
         examples=["git diff | git apply -R"], but_not=["git apply a.patch"]),
    Form("git read-tree", when=("--reset", "-u"), warns=_DISCARDS,
         examples=["git read-tree --reset -u HEAD"], but_not=["git read-tree HEAD"]),
    Form("git merge|rebase|cherry-pick|revert|am", "-m=", when="--abort --skip",
         warns="discards the conflicts resolved so far",
         examples=["git merge --abort", "git rebase --skip"], but_not=["git rebase --continue"]),
    Form("git clean", "-e= --exclude= *", "delete**...", default=".", when="-f --force",
         test=_is_no_trial, warns=DELETES_RECURSIVELY,
         examples=["git clean -xdf", "git clean -f -e -n"], but_not=["git clean -fn"]),
    Form("git clean", "-e= --exclude=", unless="-f --force", test=_is_no_trial,
         warns="deletes untracked files", examples=["git clean -dx"], but_not=["git clean -n"]),
    Form("git stash drop|clear", warns="deletes stashed work",
         examples=["git stash drop stash@{1}", "git stash clear"], but_not=["git stash pop"]),
    Form("git worktree remove", when="-f --force", warns="deletes a worktree with its changes",
         examples=["git worktree remove --force a"], but_not=["git worktree remove a"]),
    Form("git worktree remove", unless="-f --force", warns="deletes a worktree's ignored files",
         examples=["git worktree remove a"], but_not=["git worktree prune"]),
    Form("git submodule deinit|update", when="-f --force", warns="discards work in a submodule",
         examples=["git submodule deinit -f a"], but_not=["git submodule update --init"]),
    # Branches and tags
    Form("git branch", "-u=", when="-D", warns="deletes a branch, merged or not",
         examples=["git branch -D old"], but_not=["git branch -d old"]),
    Form("git branch", "-u=", when=("-d --delete", "-f --force"),
         warns="deletes a branch, merged or not",
         examples=["git branch -df a", "git branch --del --force a"], but_not=["git branch -f a"]),
    Form("git branch", "-u= --format=", when="-d --delete", unless="-D -f --force",
         warns="deletes a merged branch, and its reflog",
         examples=["git branch -d old", "git branch -vd old"], but_not=["git branch -D old"]),
    Form("git branch", "-u= --format=", when="-f --force -M -C", unless="-d -D --delete",
         warns=_MOVES_A_BRANCH, examples=["git branch -f main abc"], but_not=["git branch -m a"]),
    Form("git checkout|switch", "-b= -c= -B= -C= --force", when="-B -C --force-create",
         warns=_MOVES_A_BRANCH,
         examples=["git checkout -B main", "git switch -C main"], but_not=["git switch -c Change"]),
    Form("git worktree add", "-b=", when="-B", warns=_MOVES_A_BRANCH,
         examples=["git worktree add -B main a"], but_not=["git worktree add -b topic a"]),
    Form("git fetch|pull", when=("-f --force +*", "*:*"), unless="*:refs/remotes/*",
         warns=_MOVES_A_BRANCH,
         examples=["git fetch origin +main:main"], but_not=["git fetch origin main:main"]),
    Form("git update-ref", "-m=", warns="moves or deletes a ref, which may lose its commits",
         examples=["git update-ref -d refs/heads/a"], but_not=["git show-ref"]),
    Form("git tag", "-m= -F= -u= --format=", when="-d --delete -f --force",
         warns="deletes or replaces a tag",
         examples=["git tag -d v1", "git tag -fa v1"], but_not=["git tag -m -f v1"]),
    Form("git fetch", "--prune", when="-P --prune-tags", warns="deletes or replaces a tag",
         examples=["git fetch --prune --prune-tags"], but_not=["git fetch --prune"]),
    Form("git remote remove|rm", warns="removes a remote and its tracking branches",
         examples=["git remote rm origin"], but_not=["git remote add rm a"]),
    Form("git remote set-url", warns="changes where git pushes and fetches",
         examples=["git remote set-url origin a"], but_not=["git remote get-url origin"]),
    Form("git notes remove|prune", warns="deletes notes on commits",
         examples=["git notes remove HEAD"], but_not=["git notes list"]),
    # The remote
    Form("git push|send-pack", _PUSH, warns=FORCE_PUSHES,
         when="-f --force --force-with-lease --force-if-includes --mirror +?*",
         examples=["git push -uf origin a", "git push origin +a", "git push --force-w"],
         but_not=["git push --follow-tags", "git push origin fix-f"]),
    Form("git push|send-pack", _PUSH, when="-d --delete --prune :?* +:?*", test=_is_no_trial,
         warns="deletes a remote branch or tag",
         examples=["git push origin --delete a", "git push origin :a"],
         but_not=["git push origin a:b", "git push --dry-run origin :a"]),
    # History
    Form("git reflog expire|delete|drop", test=_is_no_trial, warns=_ENDS_RECOVERY,
         examples=["git reflog expire --expire=now --all"], but_not=["git reflog show"]),
    Form("git gc", when="--prune", unless="--prune=never", warns=_ENDS_RECOVERY,
         examples=["git gc --aggressive --prune=now"], but_not=["git gc"]),
    Form("git prune", test=_is_no_trial, warns=_ENDS_RECOVERY,
         examples=["git prune"], but_not=["git prune -n", "git remote prune origin"]),
    Form("git repack", when=("-a", "-d"), unless="-k --keep-unreachable", warns=_ENDS_RECOVERY,
         examples=["git repack -ad"], but_not=["git repack -Ad"]),
    Form("git lfs prune", unless="--dry-run -d", warns="deletes local copies of large files",
         examples=["git lfs prune"], but_not=["git lfs pull"]),
    Form("git filter-branch|filter-repo", unless="--analyze", warns="rewrites the whole history",
         examples=["git filter-repo --path a"], but_not=["git filter-repo --analyze"]),
    Form("git-filter-repo|bfg", unless="--analyze --version", warns="rewrites the whole history",
         examples=["bfg --delete-files a"], but_not=["git-filter-repo --analyze"]),
    Form("git lfs migrate import|export", warns="rewrites the whole history",
         examples=["git lfs migrate import --everything"], but_not=["git lfs migrate info"]),
    # Settings
    Form("git config", "-f= --file=", test=_sets_a_program, warns=_CHANGES_WHAT_RUNS,
         examples=["git config core.hooksPath a", "git config set --global alias.st '!a'"],
         but_not=["git config core.hooksPath", "git config user.name A"]),
    Form("git", "-c= --config-env=", warns="changes what git runs",
         when="-c=alias.* -c=core.sshCommand=* -c=core.fsmonitor=*[/.]* -c=core.hooksPath=* "
         "--config-env=alias.*",
         examples=["git -c alias.a='reset --hard' a"], but_not=["git -c user.name=A commit"]),
    Form("git credential|credential-*", when="fill get", warns=TOUCHES_CREDENTIALS,
         examples=["git credential fill"], but_not=["git credential-cache exit"]),
]
