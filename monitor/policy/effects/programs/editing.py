"""Programs that take a script in a small language: sed, awk, jq and yq."""

import re
from collections.abc import Callable, Iterator, Sequence

from monitor.policy.effects.forms import Arguments, Form
from monitor.policy.effects.languages import ScriptEffects, read_awk, read_jq, read_sed
from monitor.policy.effects.model import FILES, READ_ONLY, Effect, Read, Unknown, Write
from monitor.policy.effects.sensitive import ENVIRONMENT
from monitor.policy.effects.shell.words import Word

_IN_PLACE = "-i --in-place"


def _split(given: Arguments, inline: str, from_file: str) -> tuple[list[Word], list[Word]]:
    """The scripts and the files. The first operand is the script, unless an option gives that."""
    operands = [word for word in given.operands if word.text]  # as in BSD's `sed -i '' ...`
    if given.has(f"{inline} {from_file}"):
        return given.values(inline), operands
    # An empty script does nothing, and then the word after it is a file.
    skipped = 0 if given.operands[:1] == [Word("")] and not given.has("-i") else 1
    return operands[:skipped], operands[skipped:]


def _effects_of(
    given: Arguments,
    read: Callable[[str], ScriptEffects],
    scripts: Sequence[Word],
    files: Sequence[Word],
) -> Iterator[Effect]:
    script = read("\n".join(word.text for word in scripts))
    yield from (Read(given.locate(word)) for word in [*files, *map(Word, script.reads)])
    if script.shows_environment:
        yield Read(ENVIRONMENT)
    written = [path for path in script.writes if path not in ("/dev/stdout", "/dev/stderr")]
    yield from (Write(given.locate(Word(path))) for path in written)
    if written or not script.is_understood or not all(word.is_literal for word in scripts):
        yield Unknown("has a script that may do more than print", needs_exact_rule=False)


def _rewrites(
    given: Arguments, files: Sequence[Word], suffixes: Sequence[Word]
) -> Iterator[Effect]:
    for word in files:
        yield Write(given.locate(word))
        for suffix in suffixes:
            # In a suffix, * stands for the file's name.
            pattern = suffix.text if "*" in suffix.text else f"*{suffix.text}"
            yield Write(given.locate(word._replace(text=pattern.replace("*", word.text))))
    if any(re.search("[*/]", suffix.text) for suffix in suffixes):
        yield Unknown("keeps a backup under another name", needs_exact_rule=False)


def _sed(given: Arguments) -> Iterator[Effect]:
    scripts, files = _split(given, "-e --expression", "-f --file")
    yield from _effects_of(given, read_sed, scripts, files)
    if given.has(_IN_PLACE):
        yield from _rewrites(given, files, given.values(_IN_PLACE))


def _awk(given: Arguments) -> Iterator[Effect]:
    scripts, operands = _split(given, "-e --source", "-f --file")
    files = [word for word in operands if not re.match(r"[A-Za-z_]\w*=", word.text)]
    yield from _effects_of(given, read_awk, scripts, files)
    if given.has("-i=inplace* --include=inplace*"):
        yield from _rewrites(given, files, ())
    if any(word.text.startswith("/inet") for word in files):
        yield Unknown("opens a network connection", needs_exact_rule=False)


def _jq(given: Arguments) -> Iterator[Effect]:
    scripts, files = _split(given, "", "-f --from-file")
    yield from _effects_of(given, read_jq, scripts, files)


def _yq(given: Arguments) -> Iterator[Effect]:
    operands = given.operands[given.operands[:1] in ([Word("e")], [Word("eval")]) :]
    # A lone operand may be the file, as in `yq a.yml`.
    is_a_file = len(operands) == 1 and re.fullmatch(r"[\w./~*-]+\.(ya?ml|json)", operands[0].text)
    scripts, files = operands[:1], operands if is_a_file else operands[1:]
    yield from _effects_of(given, read_jq, scripts, files)
    if given.has("-i --inplace --in-place"):
        yield from _rewrites(given, files, ())


def _perl(given: Arguments) -> Iterator[Effect]:
    files = given.operands[not given.has("-e -E") :]
    yield from (Read(given.locate(word)) for word in files)
    yield from _rewrites(given, files, given.values("-i"))


_SED = """
    -n -E -r -s -u -z -e= --quiet --silent --regexp-extended --separate --unbuffered --null-data
    --posix --sandbox --expression=
"""
_YQ = "-r -e -n -c -y -P -N -M -C -o= -p= -I= --output-format= --input-format= --no-colors"

# fmt: off
ROWS = [
    Form("sed|gsed", f"{_SED} -i=? --in-place=?", "text...", READ_ONLY, effects=_sed,
         test=lambda given: not given.has(_IN_PLACE), untrusted="-f=read --file=read",
         examples=["sed -n '1,40p;/^def /,$p' a.py", "sed -e 1d -e 's/a/b/'"],
         but_not=["sed -ni 1p a", "sed -n '1w b'", "sed s/a/b/e", "sed -f a", "sed 1p *"]),
    Form("sed|gsed", f"{_SED} -i=? --in-place=?", "text...", FILES, when=_IN_PLACE, effects=_sed,
         untrusted="-f=read --file=read",
         examples=["sed -i.bak s/a/b/ a", "sed -i '' s/a/b/ a"],
         but_not=["sed s/a/b/ a", "sed -i '1e ls' a", "sed -i --follow-symlinks 1d a"]),
    Form("awk|gawk|mawk|nawk", "-F= -v=", "text...", READ_ONLY, effects=_awk, options_first=True,
         untrusted="-f=read --file=read -e= --source= -i= --include=",
         examples=["awk -F: '$3 > 9 {n[$1]++} END {for (k in n) print k, n[k]}' a"],
         but_not=["""awk 'BEGIN{system("ls")}'""", """awk '{print > "a"}'""", "awk -f a"]),
    Form("jq|gojq", """
         -r -c -s -n -e -j -a -S -R -M -C --raw-output --compact-output --slurp --null-input --seq
         --exit-status --sort-keys --raw-input --join-output --tab --stream --indent=
         --arg=text,text --argjson=text,text --slurpfile=text,read --rawfile=text,read""",
         "text...", READ_ONLY, effects=_jq, untrusted="-f --from-file -L=mention",
         examples=["jq -r --arg a b '.env | length' a.json"],
         but_not=["jq -f a.jq", """jq 'import "a" as $a; $a'"""]),
    Form("yq", _YQ, "text...", READ_ONLY, effects=_yq, untrusted="-i --inplace --in-place",
         examples=["yq -o json .a a.yml"], but_not=["yq -i .a=1 a.yml", "yq -s .a a.yml"]),
    Form("perl|ruby", "-p -n -a -l -w -0=? -i=? -e=code -E=code", "text...", when="-i",
         effects=_perl, examples=["perl -pi -e s/a/b/ a"], but_not=["perl -ne print a"]),
]
# fmt: on
