"""`@read-only`: the commands that only look, each with the options that it may be given.

Whatever is not listed is not allowed, so an option that a program gains later is not either.

    -x --long    takes no value, or one that is joined on with =
    -x= --long=  takes a value, joined on or as the next word
    -x==         takes the next word as its value, and stands by itself
    -NUMBER      a count, as in `git log -5`
"""

from typing import NamedTuple


class Form(NamedTuple):
    options: str | None = None  # None if it has no option that does more than look
    most_operands: int | None = None
    first_operand: str = ""  # a pattern for it, where it is a script or a format
    later_operands: str = ".*"


ANY = Form()
BARE = Form("", most_operands=0)


def _sed_part(delimiter: str) -> str:
    # Seds disagree on whether a delimiter within brackets ends the pattern, so none may be there.
    brackets = rf"\[\^?+(?:[^\]\[{delimiter}\\\n]|\[:[a-z]++:\])++\]"
    return rf"(?:[^{delimiter}\\\[\n]|\\[ -~]|{brackets})*+[{delimiter}]"


# Printing, skipping and substituting. Not w, r or e, as commands or after s.
_SED_ADDRESS = rf"(?:\+?\d++|\$|/{_sed_part('/')})"
_SED_REPLACE = "|".join(rf"s[{each}]{_sed_part(each) * 2}[gipI\d]*+" for each in "/|#")
_SED_STEP = rf" *+(?:{_SED_ADDRESS}(?:,{_SED_ADDRESS})?)?!? *+(?:[pdq=]|{_SED_REPLACE}) *+"
_SED_SCRIPT = rf"{_SED_STEP}(?:;{_SED_STEP})*+;?"
# Printing fields, of all lines or of those with certain numbers.
_AWK_LINES = r"NR *+(?:[<>=]=|[<>]) *+\d++ *+"
_AWK_PRINT = r"\{ *+print(?:[ ,]|\$\d++|\$?N[FR]\b|\"[\w :,=-]*+\")*+\}"
_AWK_SCRIPT = rf"(?:{_AWK_LINES}(?:(?:&&|,) *+{_AWK_LINES})?)?(?:{_AWK_PRINT})?"

# Not --output, which writes, nor --ext-diff, --textconv or --show-signature, which run programs.
_GIT_DIFF = """
    -p -u -s -w -b -R -M -C -W -a -z -r -U= -S= -G= --patch --no-patch --raw --stat --numstat
    --shortstat --dirstat --summary --compact-summary --name-only --name-status --check --unified
    --diff-filter= --color --no-color --color-words --color-moved --word-diff --text --binary
    --ignore-all-space --ignore-space-change --ignore-blank-lines --ignore-space-at-eol
    --function-context --find-renames --find-copies --no-renames --relative --no-prefix --minimal
    --patience --histogram --full-index --abbrev --exit-code --quiet --no-ext-diff --no-textconv
"""
_GIT_LOG = f"""{_GIT_DIFF}
    -NUMBER -n= -L= -i -E -F -P -m -c -g --max-count= --skip= --since= --after= --until= --before=
    --author= --committer= --grep= --all-match --invert-grep --regexp-ignore-case --all --branches
    --tags --remotes --not --merges --no-merges --first-parent --ancestry-path --full-history
    --follow --reverse --topo-order --date-order --no-walk --left-right --left-only --right-only
    --cherry --cherry-pick --cherry-mark --boundary --parents --source --cc --oneline --graph
    --pretty --format --date= --decorate --no-decorate --abbrev-commit --simplify-by-decoration
"""
_GIT_REFS = "--contains= --no-contains= --merged= --no-merged= --points-at= --sort= --format="
_GIT_BRANCH = f"{_GIT_REFS} -a -r -v --all --remotes --verbose --show-current --color --no-color"
_GIT_CONFIG = "--global --local --system --show-origin --show-scope --name-only"

GIT_OPTIONS = ("--no-pager", "-P", "--no-optional-locks")  # before the subcommand, as is -C FOLDER

READ_ONLY: dict[str, Form] = {
    # The shell's own. `printf -v` and `test -v` change the shell, which rules them out.
    **dict.fromkeys(("cd", "pwd", "echo", "printf", "test", "true", "false", "type"), ANY),
    "command -v": Form(""),
    # Files and folders
    **dict.fromkeys(("ls", "cat", "head", "tail", "wc", "nl", "stat", "du", "cmp", "od"), ANY),
    **dict.fromkeys(("basename", "dirname", "realpath", "readlink", "which"), ANY),
    **dict.fromkeys(("md5sum", "sha1sum", "sha256sum", "sha512sum", "cksum"), ANY),
    "df": Form("-h -H -k -m -i -T -P"),
    "file": Form("-b -i -L --brief --mime --mime-type"),
    "strings": Form("-a -n="),
    "hexdump": Form("-C -c -v -n= -s="),
    "xxd": Form("-l= -s= -c= -g=", most_operands=1),  # a second is written
    "base64": Form("-d -w= --decode", most_operands=1),
    "tree": Form("-a -d -f -i -h -s -p -D -F -C -L== -I== -P== --dirsfirst --noreport --gitignore"),
    "diff": Form("""
        -u -c -r -q -s -y -w -b -B -i -a -N -p -U= -C= -W= -x= --unified --brief --recursive
        --side-by-side --suppress-common-lines --exclude= --color
    """),
    "find": Form("""
        -H -L -P -name= -iname= -path= -ipath= -wholename= -regex= -iregex= -regextype= -type=
        -maxdepth= -mindepth= -size= -empty -newer= -newermt= -mtime= -mmin= -ctime= -cmin= -atime=
        -user= -group= -perm= -executable -readable -writable -xdev -depth -prune -quit
        -not -a -o -and -or -true -false -print -print0 -printf= -ls
    """),
    # Searching
    **dict.fromkeys(("grep", "egrep", "fgrep"), ANY),
    "rg": Form("""
        -i -s -S -w -x -v -F -P -U -n -N -l -c -o -q -H -I -a -u -L -0 -e= -g= -t= -T= -m= -A= -B=
        -C= -M= -r= --ignore-case --smart-case --case-sensitive --word-regexp --invert-match
        --fixed-strings --pcre2 --multiline --multiline-dotall --line-number --no-line-number
        --files --files-with-matches --files-without-match --count --count-matches --only-matching
        --quiet --with-filename --no-filename --heading --no-heading --column --json --hidden
        --no-ignore --no-messages --follow --regexp= --glob= --iglob= --type= --type-not= --sort=
        --max-count= --max-depth= --max-columns= --context= --after-context= --before-context=
        --color= --replace=
    """),
    "fd": Form("-H -I -i -s -a -e= -t= -d= -E= --hidden --no-ignore --extension= --type="),
    # Filters
    **dict.fromkeys(("cut", "tr", "tac", "paste", "comm", "rev", "fold", "column", "seq"), ANY),
    "sort": Form("""
        -b -d -f -g -h -n -r -s -u -V -z -k= -t= --numeric-sort --human-numeric-sort --reverse
        --unique --version-sort --ignore-case --stable --key= --field-separator=
    """),
    "uniq": Form("-c -d -u -i --count --repeated --unique", most_operands=1),  # a second is written
    "sed": Form("-n -E -r --quiet", first_operand=_SED_SCRIPT),
    # To gawk, a file named /inet/… is a connection.
    "awk": Form("-F=", first_operand=_AWK_SCRIPT, later_operands="(?!/inet).*"),
    "jq": Form("""
        -r -c -s -n -e -j -a -S -R -M -C --raw-output --compact-output --slurp --null-input
        --exit-status --sort-keys --raw-input --tab --indent= --arg= --argjson=
    """),
    "gofmt": Form("-l -d -s -e"),
    # The machine
    **dict.fromkeys(("whoami", "id", "uname", "nproc", "uptime", "free", "sleep"), ANY),
    "pgrep": Form("-f -l -a -x"),
    "hostname": BARE,
    "date": Form("-u -R --utc --iso-8601", most_operands=1, first_operand=r"\+.*"),
    "ps": Form("-e -f -A -a -x -w -p= -o= -u= --sort="),
    # Git, without the network
    "git --version": BARE,
    "git status": Form("""
        -s -b -z -u= --short --branch --long --porcelain --untracked-files --ignored --show-stash
    """),
    "git diff": Form(f"{_GIT_DIFF} --cached --staged --merge-base --no-index"),
    "git diff-tree": Form(f"{_GIT_DIFF} --no-commit-id --root"),
    "git log": Form(_GIT_LOG),
    "git show": Form(_GIT_LOG),
    "git rev-list": Form(f"{_GIT_LOG} --count --objects --max-parents"),
    "git reflog": Form("-NUMBER -n= --all --oneline --date=", most_operands=0),
    "git reflog show": Form(_GIT_LOG),
    "git shortlog": Form("-s -n -e --summary --numbered --email --all --no-merges --since="),
    "git blame": Form("-L= -w -s -e -l -M -C --date= --porcelain --line-porcelain"),
    "git grep": Form("""
        -n -i -w -v -l -L -c -h -o -q -E -F -P -I -e= -A= -B= -C= --cached --untracked --name-only
        --line-number --ignore-case --count --files-with-matches
    """),
    "git ls-files": Form("""
        -c -d -m -o -i -s -u -z --cached --deleted --modified --others --ignored --stage --unmerged
        --exclude-standard --error-unmatch --directory --full-name
    """),
    "git ls-tree": Form("-r -d -t -l -z --name-only --long --full-tree --full-name"),
    "git cat-file": Form("-p -t -s -e"),
    "git rev-parse": Form("""
        -q --quiet --verify --short --abbrev-ref --symbolic-full-name --show-toplevel --show-prefix
        --git-dir --git-common-dir --absolute-git-dir --is-inside-work-tree
    """),
    "git merge-base": Form("-a --all --is-ancestor --fork-point"),
    "git describe": Form("--tags --all --always --long --abbrev --contains --exact-match"),
    "git cherry": Form("-v"),
    "git check-ignore": Form("-v -q -n --verbose --no-index"),
    "git show-ref": Form("-q -d -s --heads --tags --head --verify --quiet --hash"),
    "git for-each-ref": Form(f"{_GIT_REFS} --count="),
    # Given a name, these would create or change something.
    "git branch": Form(_GIT_BRANCH, most_operands=0),
    **dict.fromkeys(("git branch --list", "git branch -a --list"), Form(_GIT_BRANCH)),
    "git tag": Form(f"{_GIT_REFS} -n", most_operands=0),
    **dict.fromkeys(("git tag -l", "git tag --list"), Form(f"{_GIT_REFS} -n")),
    "git remote": Form("-v --verbose", most_operands=0),
    "git remote get-url": Form("--push --all"),
    "git stash list": Form("-NUMBER --oneline --stat --date="),
    "git stash show": Form(_GIT_DIFF),
    "git worktree list": Form("-v --porcelain", most_operands=0),
    "git config": Form(_GIT_CONFIG, most_operands=1, first_operand=r"[\w-]+\.[\w./-]+"),
    **dict.fromkeys(("git config --get", "git config --get-regexp"), Form(_GIT_CONFIG)),
    **dict.fromkeys(("git config --list", "git config -l"), Form(_GIT_CONFIG, most_operands=0)),
}
