"""The git commands that change something and lose nothing.

Those in @git-local also publish nothing, rewrite no commit and skip no hook. `git checkout NAME` is
not among them, since NAME may be a file whose changes it would discard.
"""

from collections.abc import Iterator

from monitor.policy.effects.forms import Arguments, Form
from monitor.policy.effects.model import GIT_LOCAL, Effect, Mention
from monitor.policy.effects.programs.git_reads import named_paths
from monitor.policy.effects.programs.writing import moved
from monitor.policy.effects.shell.words import Word

_PATTERNS = {
    "remote": r"\w[\w.-]*",  # not an address, which could send data anywhere or name a program
    "ref": r"\w[\w./@-]*",  # not `a:b`, which moves b
    "head": "HEAD",
    "previous": "-",
}
_STASH = "-u -k -q -S -m= --include-untracked --keep-index --staged --quiet --message="
_MERGE = "-q -n --quiet --ff --no-ff --ff-only --no-edit --no-commit --squash --stat --no-stat"


def _settings_file(found: Arguments) -> Iterator[Effect]:
    if len(found.operands) > 1 or found.has("--unset --unset-all --remove-section -e --edit"):
        path = Word("~/.gitconfig", "/") if found.has("--global") else Word(".git/config")
        yield Mention(found.locate(path))


# fmt: off
ROWS = [
    Form("git add|stage", """-A -u -N -n -v --all --update --intent-to-add --dry-run --verbose
         --renormalize""", "mention...", GIT_LOCAL, untrusted="-f --force -p", effects=named_paths,
         examples=["git add -A", "git add src/*.py"], but_not=["git add -f a", "git add -e"]),
    Form("git commit", """-a -q -s -v -o -m= -F=read --all --quiet --signoff --verbose --only
         --message= --file=read --author= --date= --trailer= --fixup= --squash= --allow-empty
         --no-edit --no-gpg-sign --dry-run""", "mention...", GIT_LOCAL,
         untrusted="--amend -n --no-verify -S=? -C= -c= -t=read --template=read",
         examples=["git commit -am 'Fix it'", "git commit -F -"],
         but_not=["git commit --amend", "git commit -nm a", "git -c core.hooksPath=a commit"]),
    Form("git switch", """-c= -d -q -t --create= --detach --quiet --track --no-track""", "text",
         GIT_LOCAL, examples=["git switch main", "git switch -c topic origin/main"],
         but_not=["git switch -C main", "git switch -f main", "git switch --orphan a"]),
    Form("git checkout", "-b= -q -t --quiet --track --no-track", "text", GIT_LOCAL, when="-b",
         unless="--", examples=["git checkout -b topic", "git checkout -b topic main"],
         but_not=["git checkout main", "git checkout -fb topic", "git checkout -b a -- b"]),
    Form("git checkout", "-q", "previous", GIT_LOCAL, test=lambda found: Word("-") in found.words,
         patterns=_PATTERNS, examples=["git checkout -"], but_not=["git checkout - a.py"]),
    Form("git branch", "-m -t -u= --move --track --no-track --set-upstream-to= --unset-upstream",
         "text text", GIT_LOCAL, examples=["git branch topic main", "git branch -m new"],
         but_not=["git branch -M main", "git branch -f a b", "git branch -d a"]),
    Form("git tag", "-a -m= --annotate --message=", "text text", GIT_LOCAL,
         examples=["git tag -a v1 -m One"], but_not=["git tag -f v1", "git tag -s v1"]),
    Form("git fetch", """-q -v -t -n -p --quiet --verbose --all --tags --no-tags --prune --dry-run
         --unshallow --deepen=""", "remote ref...", GIT_LOCAL, patterns=_PATTERNS,
         untrusted="--upload-pack=script", examples=["git fetch", "git fetch origin main"],
         but_not=["git fetch origin +a:b", "git fetch ext::a", "git fetch --upload-pack=a b"]),
    Form("git pull", f"{_MERGE} --no-rebase", "remote ref", GIT_LOCAL, patterns=_PATTERNS,
         untrusted="--upload-pack=script", examples=["git pull --ff-only origin main"],
         but_not=["git pull --force", "git pull --rebase", "git pull https://a.test/b"]),
    Form("git merge", f"{_MERGE} -m= --message= --continue", "text...", GIT_LOCAL,
         examples=["git merge --no-ff a"], but_not=["git merge --abort", "git merge -s ours a"]),
    Form("git cherry-pick|revert", "-n -x -s -m= --no-commit --no-edit --signoff --continue",
         "text...", GIT_LOCAL, examples=["git cherry-pick -x abc"], but_not=["git revert --abort"]),
    Form("git stash", _STASH, "", GIT_LOCAL,
         examples=["git stash", "git stash -u"], but_not=["git stash drop", "git stash --all"]),
    Form("git stash push", _STASH, "mention...", GIT_LOCAL, effects=named_paths,
         examples=["git stash push -m Later -- a.py"], but_not=["git stash push -p"]),
    Form("git stash save", _STASH, "text...", GIT_LOCAL,
         examples=["git stash save Later"], but_not=["git stash save -a"]),
    Form("git stash pop|apply", "-q --quiet --index", "text", GIT_LOCAL,  # a failed pop keeps it
         examples=["git stash pop", "git stash apply stash@{1}"], but_not=["git stash clear"]),
    Form("git restore", "-S -q --staged --quiet", "list...", GIT_LOCAL, when="-S --staged",
         unless="-W --worktree", examples=["git restore --staged a.py"],
         but_not=["git restore a.py", "git restore -SW a.py", "git restore --staged --work a"]),
    Form("git reset", "-q --quiet", "head list...", GIT_LOCAL, patterns=_PATTERNS,
         examples=["git reset", "git reset HEAD a.py"],
         but_not=["git reset HEAD~1", "git reset --hard"]),
    Form("git mv", "-k -n -v --dry-run --verbose", "text...", GIT_LOCAL, effects=moved,
         examples=["git mv a.py b.py"], but_not=["git mv -f a.py b.py"]),
    Form("git rm", "-q --cached --quiet --ignore-unmatch", "list...", GIT_LOCAL, when="--cached",
         examples=["git rm --cached a.log"], but_not=["git rm a.py", "git rm -f --cached a"]),
    Form("git init", "-q -b= --quiet --initial-branch=", "", GIT_LOCAL,
         examples=["git init -q"], but_not=["git init --template=a", "git init /etc"]),
    # The rest are in no set. Their rows tell guards and deny rules what they touch and run.
    Form("git push|checkout|rebase|clone|bisect|gc|prune|apply|am|ls-remote", "*",
         "mention...", unless="-x --exec -- -b",
         examples=["git push origin delete-old-code"], but_not=["git delete-branch a"]),
    Form("git worktree prune", "*", "", examples=["git worktree prune"], but_not=["git prune"]),
    Form("git rm", "-r -f -q --force --quiet", "delete...", unless="--cached", recursive_when="-r",
         examples=["git rm a.py"], but_not=["git rm --cached a.py"]),
    Form("git config", "-f=write --file=write *", "text mention...", effects=_settings_file,
         test=lambda found: any(_settings_file(found)),
         examples=["git config user.name A"], but_not=["git config user.name"]),
    Form("git archive|format-patch", "-o=write --output=write --output-directory=write",
         "mention...", effects=named_paths,
         examples=["git archive -o a.tar HEAD"], but_not=["git apply a.patch"]),
    Form("git rebase|difftool", "-x=script --exec=script --extcmd=script *", "mention...",
         when="-x --exec --extcmd",
         examples=["git rebase -x 'make test' main"], but_not=["git rebase main"]),
    Form("git submodule foreach", "-q --quiet --recursive", "command+script",
         examples=["git submodule foreach git pull"], but_not=["git submodule status"]),
    Form("git bisect run", "", "command",
         examples=["git bisect run make test"], but_not=["git bisect start"]),
]
