"""Compares one name, which may be a glob, with one part of a rule's pattern."""

import fnmatch
import re
from functools import lru_cache

_LONGEST = 255  # characters in a file's name


@lru_cache(maxsize=4096)
def wildcard(pattern: str) -> re.Pattern[str]:
    """Only * is special: names such as `[id].tsx` are common."""
    return re.compile(fnmatch.translate(re.sub(r"[?\[]", r"[\g<0>]", pattern)))


def always_fits(glob: str, pattern: str) -> bool:
    """Whether every name that the glob can give fits the pattern."""
    return bool(wildcard(pattern).match(re.sub(r"[*?]", "\0", _without_brackets(glob))))


@lru_cache(maxsize=4096)
def may_fit(glob: str, pattern: str) -> bool:
    """Whether some name that the glob can give fits the pattern."""
    if len(glob) > _LONGEST:
        return True
    glob = _without_brackets(glob)
    due, seen = [(0, 0)], set()  # how many characters of each have been used
    while due:
        at, to = state = due.pop()
        if state in seen:
            continue
        seen.add(state)
        ours, theirs = glob[at : at + 1], pattern[to : to + 1]
        if "*" in (ours, theirs):
            due += [(at + 1, to)] * bool(ours) + [(at, to + 1)] * bool(theirs)
        elif theirs and ours in (theirs, "?"):
            due.append((at + 1, to + 1))
    return (len(glob), len(pattern)) in seen


def _without_brackets(glob: str) -> str:
    """Programs differ on what `[^a]` and `{a,b}` mean, so they are taken to match anything."""
    for opening, closing in ("[]", "{}"):
        start, found, rest = glob.partition(opening)
        glob = f"{start}*{rest.rpartition(closing)[2]}" if found and closing in rest else glob
    return glob
