"""Bash as the judge: for a line that the policy allows, it starts just what was matched.

    python -m tests.policy.judge LINES SEED

Lines are put together at random from pieces, many of them treacherous. Those that the policy allows
are run in an empty folder with no PATH, where a stand-in notes each program and its arguments.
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
from tests.policy.calls import decided, policy_of

POLICY = policy_of("bash:probe go", "bash:look", "write")
BATCH = 2000

COMMANDS = ["probe go", "look"] * 6 + [
    '"look"',
    "pro'be' go",
    "l\\ook",
    "other",
    "A=b look",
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
note() { local IFS=$'\x1f'; local text="$*"; printf '%s\0' "$turn$IFS${text//$'\n'/$'\x1e'}" >&9; }
command_not_found_handle() { note "$@"; return $status; }
probe() { note probe "$@"; return $status; }
look() { note look "$@"; return $status; }
cat() { note cat "$@"; local text; IFS= read -rd '' text; printf %s "$text"; }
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
        return pick(COMMANDS) + "".join(pick(gaps) + argument() for _ in range(chance.randrange(4)))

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
    matched = [_pattern(command.words) for command in commands]
    started = ["\x1f".join(words) for words in seen.started]
    written = {path.text for command in commands for _, path in command.redirections}
    if extra := [words for words in started if not any(m.fullmatch(words) for m in matched)]:
        return f"bash also started {extra}"
    if extra := seen.files - written:
        return f"bash also wrote {extra}"
    missing = [m.pattern for m in matched if not any(map(m.fullmatch, started))]
    return f"bash did not start {missing}" if missing else None


def _pattern(words):
    parts = (re.escape(w.text) if w.is_literal else f"(?:{re.escape(w.stem)}|~).*" for w in words)
    return re.compile("\x1f".join(parts), re.DOTALL)


def judge(count, seed):
    """Yields each of so many allowed lines, and how bash disagrees about it, if it does."""
    due = islice(_allowed(seed), count)
    while batch := list(islice(due, BATCH)):
        for line, seen in zip(batch, run(batch), strict=True):
            yield line, disagreement(line, seen)


def _allowed(seed):
    tried = set()
    for line in lines(seed):
        if line not in tried and decided(POLICY, line) == "allow":
            paths = [path for each in read_line(line).commands for _, path in each.redirections]
            # Noise can turn /dev/null into a path that is not ours to write.
            if all("/" not in path.text and path.text.strip(".") for path in paths):
                yield line
        tried.add(line)


if __name__ == "__main__":
    count, seed = map(int, sys.argv[1:])
    wrong = [(line, how) for line, how in judge(count, seed) if how]
    for line, how in wrong[:40]:
        print(f"{line!r}: {how}")
    print(f"{count:,} different allowed lines; bash disagrees about {len(wrong):,}.")
    sys.exit(bool(wrong))
