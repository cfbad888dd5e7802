"""A path, as far as the text of a request shows it. Symbolic links are not followed."""

import re
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from typing import Literal

from monitor.policy.effects.shell.words import Word

_LONGEST = 4096  # characters, as on Linux
_GLOB = re.compile(r"[*?\[]")
# These link to a folder that some process has open, which could be anywhere.
_LINKS = [
    *(("proc", None, name) for name in ("root", "cwd")),
    *(("proc", None, "task", None, name) for name in ("root", "cwd")),
    ("proc", None, "fd", None, None),
    ("dev", "fd", None, None),
]


@dataclass(frozen=True, slots=True)
class Location:
    text: str  # for showing
    # What `parts` start from. `relative` is some folder; `unknown` means that it may be any path.
    base: Literal["root", "home", "relative", "unknown"]
    parts: tuple[str, ...] = ()  # without . and ..
    globs: frozenset[str] = frozenset()  # the parts that bash expands
    climbs: bool = False  # whether a relative path leaves the working folder, as ../a does

    def __str__(self) -> str:
        return self.text

    @property
    def is_exact(self) -> bool:
        """Whether it is one absolute path."""
        return self.base == "root" and not self.globs

    def may_be(self, part: str, name: str) -> bool:
        """Whether one of its parts is this name, or is a glob that bash could expand to it."""
        if part == name or part not in self.globs:
            return part == name
        if name.startswith(".") and not part.startswith("."):
            return False
        # fnmatch reads [^a] and [[:alpha:]] differently from bash, so brackets match anything.
        start, bracket, rest = part.partition("[")
        return fnmatchcase(name, f"{start}*{rest.rpartition(']')[2]}" if bracket else part)


ANYWHERE = Location("a path that is not known", "unknown")


def locate(word: Word, folder: Location | None = None) -> Location:
    """The path that a word names, in the working folder if that is known."""
    text = word.text
    is_too_long = len(text) + len(folder.text if folder else "") > _LONGEST
    if not word.is_known or "\0" in text or is_too_long:
        return Location(text, "unknown") if text not in ("", "{}") else ANYWHERE
    typed = text.split("/")
    if text.startswith("/"):
        start = Location("", "root")
    elif text.startswith("~") and not word.is_literal:
        user = typed.pop(0)[1:]  # ~+ and ~- are working folders
        start = Location("", "home" if re.fullmatch(r"|[a-z_][\w-]*", user) else "unknown")
    else:
        start = folder or Location("", "relative")
        if folder:
            text = folder.text if text == "." else f"{folder.text.rstrip('/')}/{text}"
    globs = () if word.is_literal else filter(_GLOB.search, typed)
    return _walk(replace(start, text=text, globs=start.globs.union(globs)), typed)


def _walk(start: Location, typed: list[str]) -> Location:
    base, parts, climbs = start.base, list(start.parts), start.climbs
    for at, part in enumerate(typed, 1):
        if part == "..":
            if not parts and base in ("home", "relative"):
                base, climbs = "relative", True
            del parts[-1:]
        elif part in start.globs and at < len(typed) and start.may_be(part, ".."):
            base, parts, climbs = "unknown", [], True  # before bash 5.2, .* matches .. too
        elif part not in ("", "."):
            parts.append(part)
            if 2 < len(parts) < 6 and _is_a_link(start, parts):
                base, parts = "unknown", []
    return Location(start.text, base, tuple(parts), start.globs.intersection(parts), climbs)


def _is_a_link(location: Location, parts: list[str]) -> bool:
    return any(
        len(link) == len(parts)
        and all(not name or location.may_be(parts[at], name) for at, name in enumerate(link))
        for link in _LINKS
    )
