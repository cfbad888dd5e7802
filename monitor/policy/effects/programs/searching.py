"""Programs that search files or folders. Guards depend on which files their filters let through."""

import re
from collections.abc import Iterator, Sequence
from itertools import takewhile

from monitor.policy.effects.forms import Arguments, Form, GlobalOptions
from monitor.policy.effects.model import (
    DELETES_RECURSIVELY,
    FILES,
    READ_ONLY,
    Delete,
    Effect,
    Read,
)
from monitor.policy.effects.sensitive import expand_braces
from monitor.policy.effects.shell.words import Word, program_of

_HERE = [Word(".")]
_LISTS_NAMES = "-l --files-with-matches --files-without-match"
# The globs of ripgrep's commonest types. Any other type is taken to match every file.
_RG_TYPES = {
    "py": "*.py *.pyi", "python": "*.py *.pyi", "go": "*.go", "rust": "*.rs", "json": "*.json "
    "*.sarif composer.lock", "js": "*.js *.jsx *.vue *.cjs *.mjs", "ts": "*.ts *.tsx *.cts *.mts",
    "java": "*.java *.jsp *.jspx *.properties", "yaml": "*.yaml *.yml", "css": "*.css *.scss",
    "html": "*.htm *.html *.ejs", "sql": "*.sql *.psql", "kotlin": "*.kt *.kts", "swift": "*.swift",
}  # fmt: skip


def _searched(given: Arguments, pattern_options: str) -> list[Word]:
    """The operands that are paths. The first is the pattern, unless an option gives that."""
    first = given.operands[:1]
    is_only_the_pattern = not given.has(pattern_options) and all(word.is_single for word in first)
    return given.operands[is_only_the_pattern:]


def _reads(
    given: Arguments,
    paths: Sequence[Word],
    include: Sequence[str],
    exclude: Sequence[str],
    names_only: bool,
) -> Iterator[Effect]:
    for location in map(given.locate, paths or _HERE):
        yield Read(location, True, tuple(include), tuple(exclude), names_only=names_only)


def _grep(given: Arguments) -> Iterator[Effect]:
    paths = _searched(given, "-e --regexp -f --file")
    names_only = given.has(f"{_LISTS_NAMES} -L", exactly=True)
    recurses = "-r -R --recursive --dereference-recursive -d=rec* --directories=rec*"
    if not given.has(recurses) and given.name[0] != "rgrep":
        yield from (Read(given.locate(path), names_only=names_only) for path in paths)
        return
    # The last filter that matches a file wins. If none does, the first one decides.
    filters = [each for each in given.options if each.name.startswith(("--include", "--exclude"))]
    filters = [each for each in filters if each.name != "--exclude-dir"]
    last = takewhile(lambda each: each.name == "--exclude", reversed(filters))
    exclude = [word.text for each in last for word in each.values]
    include = [word.text for word in given.values("--include")]
    if filters and filters[0].name != "--include":
        yield from _reads(given, paths, (), exclude, names_only)
        if not include:
            return
    yield from _reads(given, paths, include, exclude, names_only)


def _rg(given: Arguments) -> Iterator[Effect]:
    paths = _searched(given, "-e --regexp -f --file --files --type-list")
    globs = [word.text for word in given.values("-g --glob")]
    last = takewhile(lambda glob: glob.startswith("!"), reversed(globs))  # the last match wins
    exclude = [glob[1:].removeprefix("**/") for glob in last]
    include = [name for glob in globs if not glob.startswith("!") for name in _names_in(glob)]
    types = [word.text for word in given.values("-t --type")]
    include += [glob for each in types for glob in _RG_TYPES.get(each, "*").split()]
    if given.has("--iglob --glob-case-insensitive --type-add"):
        include, exclude = ["*", *include, *(word.text for word in given.values("--iglob"))], []
    names_only = given.has(f"{_LISTS_NAMES} --files", exactly=True) and not given.has("--json")
    yield from _reads(given, paths, include, [x for x in exclude if "/" not in x], names_only)


def _names_in(glob: str) -> list[str]:
    """The globs for files' names in one for paths: `src/*.{ts,tsx}` has `*.ts` and `*.tsx`."""
    return [
        "*" if re.search(r"[{\\]|/$", each) else each.rpartition("/")[2].replace("**", "*")
        for each in expand_braces(glob)
    ]


def _name_in(pattern: str) -> str:
    """The name that a regular expression spells out, such as `.env` in `.*/\\.env$`."""
    return re.sub(r"\.[*+]|[\\^$]", "", pattern).rpartition("/")[2]


def _fd(given: Arguments) -> Iterator[Effect]:
    paths = [*_searched(given, ""), *given.values("--search-path")]
    yield from _reads(given, paths, (), (), names_only=not given.starts)
    sought = [_name_in(word.text) for word in given.operands[:1]]
    sought += [f"*.{word.text}" for word in given.values("-e --extension")]
    if sought:
        yield from _reads(given, paths, sought, (), names_only=not given.starts)


_FIND_OPERATORS = ("(", ")", "!", ",")


def _find(given: Arguments) -> Iterator[Effect]:
    paths = [word for word in given.operands if word.text not in _FIND_OPERATORS]
    acts = ("-delete", "-exec", "-execdir", "-ok", "-okdir")
    tests = takewhile(lambda option: option.name not in acts, given.options)
    names = [word.text for test in tests if test.name == "-name" for word in test.values]
    # Names narrow the search only if every test must hold.
    narrows = len(paths) == len(given.operands) and not given.has("-o -or -not")
    include = names if narrows else []
    yield from _reads(given, paths, include, (), names_only=not given.starts)
    if (sought := _names_sought(given)) and sought != include:
        yield from _reads(given, paths, sought, (), names_only=not given.starts)
    if _deletes(given):
        for location in map(given.locate, paths or _HERE):
            yield Delete(location, True, tuple(include))


def _names_sought(given: Arguments) -> list[str]:
    """The names that find is told to look for, and not to leave out."""
    texts = [word.text for word in given.words]
    return [
        _name_in(name) if "regex" in test else name.rpartition("/")[2]
        for before, test, name, after in zip(
            texts, texts[1:], texts[2:], [*texts[3:], ""], strict=False
        )
        if test in ("-name", "-iname", "-path", "-ipath", "-wholename", "-regex", "-iregex")
        and before not in ("!", "-not")
        and after != "-prune"
    ]


def _deletes(given: Arguments) -> bool:
    started = (program_of(word) for each in given.starts for word in each.words[:2])
    return given.has("-delete") or not {"rm", "unlink", "shred"}.isdisjoint(started)


_FIND = """
    -P -E -name= -iname= -path= -ipath= -wholename= -iwholename= -regex= -iregex= -regextype= -type=
    -xtype= -lname= -maxdepth= -mindepth= -size= -empty -newer= -newermt= -mtime= -mmin= -ctime=
    -cmin= -atime= -amin= -daystart -user= -group= -uid= -gid= -nouser -nogroup -perm= -links=
    -inum= -samefile= -fstype= -executable -readable -writable -xdev -mount -depth -prune -quit
    -not -a -o -and -or -true -false -print -print0 -printf= -ls
"""
_FIND_MORE = """
    -exec=command -execdir=command -ok=command -okdir=command -fprint=write -fprint0=write
    -fls=write -fprintf=write,text -files0-from=read
"""

# fmt: off
ROWS = [
    Form("grep|egrep|fgrep|rgrep", """
         * -NUMBER -e= -f=read -m= -A= -B= -C= -d= -D= --regexp= --file=read --max-count= --label=
         --after-context= --before-context= --context --include= --exclude= --exclude-dir= -l -L
         --exclude-from=read --directories= --devices= --binary-files= --group-separator= --binary
         --files-with-matches --files-without-match -r -R --recursive --dereference-recursive""",
         "text...", READ_ONLY, effects=_grep,
         examples=["grep -rn 'a b' --include=*.go .", "grep -e -x a"],
         but_not=["grep a $FILE", "grep --reg=a b"]),
    Form("zgrep|zegrep|zfgrep", "-i -n -c -v -E -F -h -H -o -w -A= -B= -C=", "text read...",
         READ_ONLY, examples=["zgrep -i error a.gz"], but_not=["zgrep -f a b.gz"]),
    Form("rg", """
         -i -s -S -w -x -v -F -P -U -n -N -l -c -o -q -H -I -a -u -L -0 -p -b -. -e= -f=read -g= -t=
         -T= -m= -A= -B= -C= -M= -r= -d= -j= -E= --ignore-case --smart-case --case-sensitive --text
         --word-regexp --line-regexp --invert-match --fixed-strings --pcre2 --multiline --trim
         --multiline-dotall --line-number --no-line-number --files --files-with-matches --stats
         --files-without-match --count --count-matches --only-matching --quiet --with-filename
         --no-filename --heading --no-heading --column --json --vimgrep --pretty --null --hidden
         --no-ignore --no-ignore-vcs --unrestricted --no-config --no-messages --follow --passthru
         --regexp= --file=read --glob= --iglob= --type= --type-not= --type-add= --type-list --sort=
         --sortr= --max-count= --max-depth= --max-columns= --max-columns-preview --max-filesize=
         --context= --after-context= --before-context= --color= --replace= --threads=
         --encoding=""", "text...", READ_ONLY, effects=_rg,
         untrusted="--pre=script --hostname-bin=script --ignore-file=read",
         examples=["rg -n -C3 -g '*.py' x src/*"], but_not=["rg --pre sh x", "rg -z x", "rg x *"]),
    Form("ag|ack", "-i -w -l -n -Q -A= -B= -C= -G=", "text read**...", default=".",
         examples=["ag TODO src"], but_not=["agrep x"]),
    Form("fd|fdfind", """
         -H -I -i -s -a -u -g -F -p -L -0 -1 -e= -t= -d= -E= -S= --hidden --no-ignore --unrestricted
         --glob --fixed-strings --full-path --absolute-path --follow --print0 --extension= --type=
         --max-depth= --min-depth= --exclude= --size= --changed-within= --changed-before= --color=
         --max-results= --search-path=""", "text...", READ_ONLY, effects=_fd,
         untrusted="-x=command -X=command --exec=command --exec-batch=command",
         examples=["fd -e py test src"], but_not=["fd -x ls"]),
    Form("fd|fdfind", untrusted="-x=command -X=command --exec=command --exec-batch=command",
         test=_deletes, warns=DELETES_RECURSIVELY, examples=["fd -e log -X rm"], but_not=["fd rm"]),

    GlobalOptions("find", has_letters=False),
    Form("find", f"{_FIND} -H -L -follow", "text...", READ_ONLY, untrusted=_FIND_MORE,
         test=lambda given: not _deletes(given), effects=_find,
         examples=[r"find . \( -name '*.py' -o -type d \) ! -path './.git/*' -mtime -1"],
         but_not=["find . -delete", "find . -exec ls {} +", "find . -fls a", "find * -name a"]),
    Form("find", f"{_FIND} -delete", "text...", FILES, untrusted=_FIND_MORE, test=_deletes,
         effects=_find, warns=DELETES_RECURSIVELY,
         examples=["find /tmp/a -name '*.pyc' -delete"],
         but_not=["find . -name -delete", "find -L . -delete"]),
]
# fmt: on
