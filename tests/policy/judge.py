"""Bash as the judge: for a line that is understood, it starts just what the parser found.

    python -m tests.policy.judge LINES SEED

Lines are put together at random from pieces, many of them treacherous. Those that are understood
are run in an empty folder with no PATH. A stand-in notes each program, with its arguments, its
input and the value of the variable A.
"""

import os
import random
import re
import subprocess
import sys
import tempfile
from collections import defaultdict
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from monitor.policy.effects.shell.lines import read_line
from monitor.policy.effects.shell.words import Word

PROGRAMS = [Word("probe"), Word("look"), Word("export")]
BATCH = 2000

COMMANDS = ["probe go", "look"] * 6 + [
    '"look"',
    "pro'be' go",
    "l\\ook",
    "other",
    "export",
    "export A=b",
    "probe",
]
OPERATORS = [" && ", " || ", "; ", " | ", "\n"] * 3 + [
    "&&",
    "||",
    ";",
    "|",
    " |& ",
    " &&\n",
    "\n\n",
]
WORDS = [
    *("a", "-x", "--k=v", "1", "2", "-2", "a.b/c", "HEAD~1", "x@{1}", "{}", "a#b", "é", "!", "!="),
    *("''", '""', "'a b'", '"a b"', "'$(other)'", "'\"'", '"\'"', "'a\nother'", '"a\nother"', "=="),
    *('"a\\"b"', '"\\$(other)"', '"\\\\"', '"a\\|b"', '"a$"', '"$ "', '"a!"', '"a\\\nb"', "'\\'"),
    *("\\;", "\\ ", "\\(", "\\'", "\\\\", "\\#", "*", "a*", "[ab]", "?", "~", "~/a", "a=~", "]"),
    *("-", "-", "-", "A=b", "A="),
    *("other", "do", "done", "}", "{", "in", "time", "'#'", '"#"', '";"', '"\\`other\\`"'),
]
REDIRECTIONS = ["2>&1", ">/dev/null", "2> /dev/null", "&>/dev/null", ">&2", "> f", ">>g", "2>f"]
BODIES = [
    "text",
    "other",
    "$(other)",
    "`other`",
    ")",
    '"',
    "'",
    "\\",
    " EOF",
    "EOF ",
    "EOFX",
    "EOF)",
]
BODIES += ["", "#", "\tEOF", "EOF", "a \\", ')"', "(", "é"]
NOISE = [
    *" ;&|<>()$`\\'\"#\n\r\t*?!{}[]~=-0129,\xa0\x0b",
    "\\\n",
    " \\\n",
    "\n\\",
    "$(",
    "${",
    "$'",
]
NOISE += ["other", " other", "\nother", "<<", "<<<", "<(", " #", "$((", "..", "$a", "{a}", "EOF"]

# Each command is run whatever the one before it did: once succeeding, and once failing.
STAND_INS = r"""
exec 9>&1 >/dev/null 2>&1 </dev/null
PATH=/nowhere HOME=/home
unset A
start() { local text; IFS= read -rd '' text; note "A${A+=}$A" "$text" "$@"; return $status; }
note() { local IFS=$'\x1f'; local text="$*"; printf '%s\0' "$turn$IFS${text//$'\n'/$'\x1e'}" >&9; }
command_not_found_handle() { start "$@"; }
probe() { start probe "$@"; }
look() { start look "$@"; }
export() { start export "$@"; }
cat() { note A "" cat "$@"; local text; IFS= read -rd '' text; printf %s "$text"; }
number=0
while IFS= read -rd '' -u 8 line; do
    for status in 0 1; do
        turn=$number.$status
        eval "$line"
        wait
    done
    for file in * .[!.]* ..?*; do
        [[ -e $file ]] && turn=$number.file note "$file" && command -p rm -- "$file"
    done
    number=$((number + 1))
done 8<"$1"
"""


def lines(seed):
    chance = random.Random(seed)
    pick = chance.choice

    def body():
        return "".join(f"{pick(BODIES)}\n" for _ in range(chance.randrange(4)))

    def argument():
        if (luck := chance.random()) < 0.04:
            return f"\"$(cat <<'EOF'\n{body()}EOF\n)\""
        return pick(REDIRECTIONS) if luck < 0.18 else pick(WORDS) + pick(["", "", pick(WORDS)])

    def command():
        gaps = [" "] * 12 + ["  ", "\t", " \\\n", " \\\n  ", ""]
        arguments = "".join(pick(gaps) + argument() for _ in range(chance.randrange(4)))
        variables = [f"{pick('AAB')}={pick(['', argument()])} " for _ in range(2)]
        return "".join(variables[: pick([0, 0, 0, 0, 1, 2])]) + pick(COMMANDS) + arguments

    while True:
        line = command()
        for _ in range(chance.randrange(4)):
            if (luck := chance.random()) < 0.08:
                rest = pick(["", "", f" {argument()}", f" | {command()}", f" && {command()}"])
                line += f" <<'EOF'{rest}\n{body()}EOF\n{command()}"
            else:
                line += (f" # {argument()}\n" if luck < 0.14 else pick(OPERATORS)) + command()
        for _ in range(pick([0, 1, 1, 2, 3])):
            at = chance.randrange(len(line) + 1)
            line = line[:at] + pick(NOISE) + line[at + pick([0, 0, 1]) :]
        yield line


class Seen(NamedTuple):
    started: set
    files: set


def run(batch):
    """What bash did for each line."""
    with tempfile.TemporaryDirectory() as folder:
        given, empty = Path(folder, "lines"), Path(folder, "empty")
        given.write_bytes("".join(f"{line}\0" for line in batch).encode())
        empty.mkdir()
        command = ["bash", "--norc", "-c", STAND_INS, "judge", given]
        env = {"PATH": os.environ["PATH"], "LC_ALL": "C.UTF-8"}
        noted = subprocess.run(command, cwd=empty, capture_output=True, env=env)
    seen = defaultdict(lambda: Seen(set(), set()))
    for record in noted.stdout.decode().split("\0")[:-1]:
        turn, *words = record.replace("\x1e", "\n").split("\x1f")
        number, kind = turn.split(".")
        if kind == "file":
            seen[int(number)].files.update(words)
        else:
            seen[int(number)].started.add(tuple(words))
    return [seen[number] for number in range(len(batch))]


def disagreement(line, seen):
    commands = [each for outer in read_line(line).commands for each in (outer, *outer.inner)]
    matched = [_pattern(command) for command in commands]
    started = ["\x1f".join(words) for words in seen.started]
    written = {path.text for command in commands for _, path in command.redirections}
    if extra := [words for words in started if not any(m.fullmatch(words) for m in matched)]:
        return f"bash also started {extra}"
    if extra := seen.files - written:
        return f"bash also wrote {extra}"
    missing = [m.pattern for m in matched if not any(map(m.fullmatch, started))]
    return f"bash did not start {missing}" if missing else None


def _pattern(command):
    value = dict(command.variables).get("A")
    variable = Word(f"A={value.text}", None if value.is_literal else "A=") if value else Word("A")
    words = [variable, Word(command.input or ""), *command.words]
    parts = (re.escape(w.text) if w.is_literal else f"(?:{re.escape(w.stem)}|~).*" for w in words)
    return re.compile("\x1f".join(parts), re.DOTALL)


def judge(count, seed):
    """Yields each of so many understood lines, and how bash disagrees about it, if it does."""
    due = islice(_understood(seed), count)
    while batch := list(islice(due, BATCH)):
        for line, seen in zip(batch, run(batch), strict=True):
            yield line, disagreement(line, seen)


def _understood(seed):
    tried = set()
    for line in lines(seed):
        commands, is_sound = read_line(line)
        if line not in tried and is_sound and commands and all(map(_is_safe_to_run, commands)):
            yield line
        tried.add(line)


def _is_safe_to_run(command):
    # Noise can turn /dev/null into a path that is not ours to write.
    stays_here = all(
        tool == "write" and "/" not in path.text and path.text.strip(".")
        for tool, path in command.redirections
    )
    return stays_here and not command.obstacle and command.words and command.words[0] in PROGRAMS


if __name__ == "__main__":
    count, seed = map(int, sys.argv[1:])
    wrong = [(line, how) for line, how in judge(count, seed) if how]
    for line, how in wrong[:40]:
        print(f"{line!r}: {how}")
    print(f"{count:,} different understood lines; bash disagrees about {len(wrong):,}.")
    sys.exit(bool(wrong))
