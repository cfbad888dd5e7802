"""Translates `Bash(…)`, where * matches any text and a pattern without a * is exact."""

import re
from itertools import dropwhile, takewhile

from monitor.policy.importing.translation import Rules, Translation
from monitor.policy.rules.rule import canonical_input

_ANY_ARGUMENTS = re.compile(r"(.*?)(?: +\*|:\*)", re.DOTALL)
_PLAIN_WORD = re.compile(r"[\w@%+=:,./-]+", re.ASCII)
_ASSIGNMENT = re.compile(r"\w+=")
_NOT_PLAIN = "a prefix holds only the plain words of one command"


def translate_command(pattern: str, *, allows: bool) -> Translation:
    if pattern == "*":
        return Translation(["bash"])
    found = _ANY_ARGUMENTS.fullmatch(pattern)
    start = found[1] if found else pattern.removesuffix("*")
    wider = _shorter_prefixes(f"{start} *" if found else pattern)
    if "*" in start:
        return Translation((), "a * can only end a prefix", wider)
    if "\\" in start or start.lstrip().startswith("@") or not start.strip():
        return Translation((), _NOT_PLAIN, wider)
    if start != pattern:
        return Translation([f"bash:{start if found else pattern}"], wider=wider)
    if allows:
        return Translation([f"bash exactly {canonical_input({'command': pattern})}"])
    # Claude Code also stops the command within a longer line, which `exactly` would not.
    is_plain = wider[0] == [f"bash:{pattern}"]
    return Translation(
        (), "a prefix takes further arguments too" if is_plain else _NOT_PLAIN, wider
    )


def _shorter_prefixes(pattern: str) -> list[Rules]:
    """For `git push origin*main`: `git push origin*`, `git push`, `git`, and all of bash."""
    first_command = re.split(r"[|&;\n]", pattern)[0]
    before, star, _ = first_command.partition("*")
    typed = list(dropwhile(_ASSIGNMENT.match, before.split()))
    words = list(takewhile(_PLAIN_WORD.fullmatch, typed))
    if not words or words[0].startswith("@"):
        return [["bash"]]
    if star and words == typed and not before[-1].isspace():
        words[-1] += "*"
    return [*([f"bash:{' '.join(words[:n])}"] for n in range(len(words), 0, -1)), ["bash"]]
