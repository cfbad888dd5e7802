"""The git commands that only look, and do not use the network."""

import re
from collections.abc import Iterator

from monitor.policy.effects.forms import Arguments, Form, GlobalOptions
from monitor.policy.effects.model import READ_ONLY, Effect, Mention, Read
from monitor.policy.effects.shell.words import Word

# Not --output, which writes, nor --ext-diff, --textconv or --show-signature, which run programs.
_DIFF = """
    -p -u -s -w -b -R -M=? -C=? -W -a -z -r -U=? -S= -G= --patch --no-patch --raw --stat --numstat
    --shortstat --dirstat --summary --compact-summary --name-only --name-status --check --unified
    --diff-filter= --color --no-color --color-words --color-moved --word-diff --text --binary
    --ignore-all-space --ignore-space-change --ignore-blank-lines --ignore-space-at-eol
    --function-context --find-renames --find-copies --no-renames --relative --no-prefix --minimal
    --patience --histogram --full-index --abbrev --exit-code --quiet --no-ext-diff --no-textconv
    --ignore-cr-at-eol --ignore-submodules --submodule --diff-algorithm= --pickaxe-regex
"""
_LOG = f"""{_DIFF}
    -NUMBER -n= -L= -i -E -F -P -m -c -g --max-count= --skip= --since= --after= --until= --before=
    --author= --committer= --grep= --all-match --invert-grep --regexp-ignore-case --all --branches
    --tags --remotes --not --merges --no-merges --first-parent --ancestry-path --full-history
    --follow --reverse --topo-order --date-order --no-walk --left-right --left-only --right-only
    --cherry --cherry-pick --cherry-mark --boundary --parents --source --cc --oneline --graph
    --pretty=?format --format=?format --date= --decorate --no-decorate --abbrev-commit
    --simplify-by-decoration --walk-reflogs --relative-date --extended-regexp --no-notes
"""
_REFS = """
    --contains= --no-contains= --merged= --no-merged= --points-at= --sort=format --format=format
"""
_BRANCH = f"{_REFS} -a -r -v --all --remotes --verbose --show-current --color --no-color"
_CONFIG = "--global --local --system --show-origin --show-scope --name-only --bool --int"
_GREP = """
    -n -i -w -v -l -L -c -h -H -o -q -E -F -P -I -W -p -NUMBER -e= -A= -B= -C= --cached --untracked
    --name-only --line-number --ignore-case --count --files-with-matches --word-regexp --heading
    --fixed-strings --extended-regexp --perl-regexp --break --and --or --not --color --no-color
"""
_GREP_NAMES = "-l -L -q --name-only --files-with-matches"
_NO_SECRET = r"(?i)(?!.*(?:token|passw|secret|extraheader|credential|smtppass|api-?key))"
_PATTERNS = {
    "format": r"(?s)(?!.*(?:%[-+ ]?G|signature)).*",  # to check a signature, git runs gpg
    "setting": rf"{_NO_SECRET}[\w-]+\.[\w./-]+",
    "search": rf"{_NO_SECRET}.*",
}
_BEFORE_THE_PATH = re.compile(r":\([^)]*\)|:/|:\d:|[^:]*:")


def named_paths(found: Arguments) -> Iterator[Effect]:
    """The paths that git reads out of a word itself: `HEAD:a.py`, `-L1,9:a.py` and `'*.py'`."""
    ranges = [Word(word.text.rpartition(":")[2]) for word in found.values("-L")]
    for word in (*found.operands, *ranges):
        if not word.is_known or word.text.startswith((":!", ":^", ":(exclude")):
            continue
        before = _BEFORE_THE_PATH.match(word.text)
        path = word.text[before.end() :] if before else word.text
        is_glob = word.is_literal and re.search(r"[*?\[]", path)
        if path and (before or is_glob or word in ranges):
            yield Mention(found.locate(Word(path, "" if is_glob else word.stem)))


def _compared_paths(found: Arguments) -> Iterator[Effect]:
    """Given two paths, one of which is outside the repository, git compares them as diff does."""
    yield from named_paths(found)
    is_outside = any(word.text.startswith(("/", "~", "../")) for word in found.operands)
    if found.has("--no-index") or (is_outside and len(found.operands) == 2):
        for word in found.operands:
            yield Read(found.locate(word), is_recursive=True, is_certain=found.has("--no-index"))


def _searched_paths(found: Arguments) -> Iterator[Effect]:
    """A revision looks like a path, so only the words after -- narrow the search."""
    yield from named_paths(found)
    words = list(found.words)
    paths = words[words.index(Word("--")) + 1 :] if Word("--") in words else []
    for word in [word for word in paths if not word.text.startswith(":")] or [Word(".")]:
        is_filter = word.is_literal and bool(re.search(r"[*?\[]", word.text))
        yield Read(
            found.locate(Word(".") if is_filter else word),
            is_recursive=True,
            include=(word.text.rpartition("/")[2],) * is_filter,
            names_only=found.has(_GREP_NAMES),
            is_certain=False,
        )


# fmt: off
ROWS = [
    GlobalOptions(
        "git", "-C=folder --no-pager -P --no-optional-locks --literal-pathspecs",
        untrusted="-c= --config-env= --git-dir=mention --work-tree=mention --namespace="),
    Form("git --version|version", "", "", READ_ONLY,
         examples=["git --version"], but_not=["git -c a=b version"]),
    Form("git status", """-s -b -z -v -u=? --short --branch --long --porcelain --untracked-files
         --ignored --show-stash --ignore-submodules --no-renames""", "list...", READ_ONLY,
         examples=["git -C a status -sb -uall"], but_not=["git -c core.fsmonitor=x status"]),
    Form("git diff", f"{_DIFF} --cached --staged --merge-base --no-index", "mention...", READ_ONLY,
         untrusted="--output=write", effects=_compared_paths,
         examples=["git diff main...HEAD --stat -- src"],
         but_not=["git diff --output=f", "git diff --outp f", "git diff --ext-diff", "git diff *"]),
    Form("git diff-tree|diff-index|diff-files|range-diff",
         f"{_DIFF} --no-commit-id --root --cached", "mention...", READ_ONLY,
         untrusted="--output=write", effects=named_paths,
         examples=["git diff-tree -r --name-only HEAD"], but_not=["git diff-tree --textconv a"]),
    Form("git log|show|whatchanged|rev-list", f"{_LOG} --count --objects --max-parents",
         "mention...", READ_ONLY, untrusted="--output=write", patterns=_PATTERNS,
         effects=named_paths,
         examples=["git log -5 --format='%h %s' -- src/*.py", "git show HEAD~1:a.py"],
         but_not=["git log --format=%G?", "git log -n --output=f", "git log --help", "git -p log"]),
    Form("git reflog", "-NUMBER -n= --all --oneline --date= --format=?format", "head", READ_ONLY,
         patterns={**_PATTERNS, "head": "HEAD"},
         examples=["git reflog -9"], but_not=["git reflog expire"]),
    Form("git reflog show", _LOG, "mention...", READ_ONLY, patterns=_PATTERNS, effects=named_paths,
         examples=["git reflog show main"], but_not=["git reflog show --output=f"]),
    Form("git shortlog", """-s -n -e --summary --numbered --email --all --no-merges --since=
         --until= --author=""", "list...", READ_ONLY,
         examples=["git shortlog -sn"], but_not=["git shortlog --output=f"]),
    Form("git blame", "-L= -w -s -e -l -M -C --date= --porcelain --line-porcelain", "read...",
         READ_ONLY, untrusted="--contents=read",
         examples=["git blame -L1,9 a.py"], but_not=["git blame --contents x a.py"]),
    Form("git grep", _GREP, "text mention...", READ_ONLY, unless="-e", effects=_searched_paths,
         examples=["git grep -n TODO -- '*.py'"], but_not=["git grep -O x", "git grep -nOsh x"]),
    Form("git grep", _GREP, "mention...", READ_ONLY, when="-e", effects=_searched_paths,
         examples=["git grep -e a -e b src"], but_not=["git grep -e a --no-index"]),
    Form("git ls-files", """-c -d -m -o -i -s -u -t -v -z --cached --deleted --modified --others
         --ignored --stage --unmerged --exclude-standard --error-unmatch --directory --full-name
         --eol""", "list...", READ_ONLY,
         examples=["git ls-files -o --exclude-standard"], but_not=["git ls-files -X f"]),
    Form("git ls-tree", "-r -d -t -l -z --name-only --long --full-tree --full-name",
         "text list...", READ_ONLY,
         examples=["git ls-tree -r HEAD src"], but_not=["git ls-tree --new HEAD"]),
    Form("git cat-file", "-p -t -s -e", "text...", READ_ONLY, effects=named_paths,
         examples=["git cat-file -p HEAD:a"], but_not=["git cat-file --textconv a"]),
    Form("git rev-parse", """-q --quiet --verify --short --abbrev-ref --symbolic-full-name
         --show-toplevel --show-prefix --show-cdup --git-dir --git-common-dir --absolute-git-dir
         --is-inside-work-tree --is-bare-repository --is-shallow-repository --git-path=""",
         "text...", READ_ONLY,
         examples=["git rev-parse --abbrev-ref HEAD"], but_not=["git rev-parse --parseopt"]),
    Form("git merge-base", "-a --all --is-ancestor --fork-point", "text...", READ_ONLY,
         examples=["git merge-base main HEAD"], but_not=["git merge main"]),
    Form("git describe|name-rev", """--tags --all --always --long --abbrev --contains --exact-match
         --match= --name-only""", "text...", READ_ONLY,
         examples=["git describe --tags --abbrev=0"], but_not=["git describe --dirty"]),
    Form("git cherry|count-objects", "-v -H", "text...", READ_ONLY,
         examples=["git cherry -v main"], but_not=["git cherry-pick a"]),
    Form("git check-ignore|check-attr", "-v -q -n -a --verbose --no-index", "text...", READ_ONLY,
         examples=["git check-ignore -v .env"], but_not=["git check-ignore --stdin"]),
    Form("git show-ref", "-q -d -s --heads --tags --head --verify --quiet --hash", "text...",
         READ_ONLY, examples=["git show-ref --tags"], but_not=["git update-ref a b"]),
    Form("git for-each-ref", f"{_REFS} --count=", "text...", READ_ONLY, patterns=_PATTERNS,
         examples=["git for-each-ref refs/heads"], but_not=["git for-each-ref --sort=signature"]),
    # Given one more name, each of these would create or change something.
    Form("git symbolic-ref", "-q --quiet --short", "text", READ_ONLY,
         examples=["git symbolic-ref --short HEAD"], but_not=["git symbolic-ref HEAD refs/a"]),
    Form("git branch", _BRANCH, "", READ_ONLY, patterns=_PATTERNS,
         examples=["git branch -vv", "git branch --contains abc"],
         but_not=["git branch new", "git branch --contains a new", "git branch --color new"]),
    Form("git branch", f"{_BRANCH} --list", "text...", READ_ONLY, when="--list", patterns=_PATTERNS,
         examples=["git branch -a --list 'fix*'"], but_not=["git branch --list -d old"]),
    Form("git tag", f"{_REFS} -n=?", "", READ_ONLY, patterns=_PATTERNS,
         examples=["git tag --sort=refname"], but_not=["git tag v1", "git tag --sort=signature"]),
    Form("git tag", f"{_REFS} -n=? -l --list", "text...", READ_ONLY, when="-l --list",
         patterns=_PATTERNS, examples=["git tag -l 'v*'"], but_not=["git tag -l -d v1"]),
    Form("git remote", "-v --verbose", "", READ_ONLY,
         examples=["git remote -v"], but_not=["git remote add a b", "git remote show origin"]),
    Form("git remote get-url", "--push --all", "text", READ_ONLY,
         examples=["git remote get-url origin"], but_not=["git remote set-url origin a"]),
    Form("git stash list|show", f"{_DIFF} -NUMBER --oneline --date=", "text...", READ_ONLY,
         examples=["git stash list", "git stash show -p"], but_not=["git stash -m list"]),
    Form("git worktree list", "-v --porcelain", "", READ_ONLY,
         examples=["git worktree list"], but_not=["git worktree prune"]),
    Form("git submodule status", "--cached --recursive", "list...", READ_ONLY,
         examples=["git submodule status"], but_not=["git submodule update"]),
    Form("git config", f"{_CONFIG} -l --list", "setting", READ_ONLY, options_first=True,
         patterns=_PATTERNS, examples=["git config user.name", "git config --list"],
         but_not=["git config a.b c", "git config a.b --local", "git config edit",
                  "git config github.token"]),
    Form("git config", f"{_CONFIG} --get --get-all --get-regexp", "search text", READ_ONLY,
         when="--get --get-all --get-regexp", options_first=True, patterns=_PATTERNS,
         examples=["git config --get-regexp alias"],
         but_not=["git config a.b --get", "git config --get http.extraheader"]),
    Form("git config get|list", f"{_CONFIG} --all", "setting", READ_ONLY, patterns=_PATTERNS,
         examples=["git config get user.name"], but_not=["git config set a.b c"]),
]
