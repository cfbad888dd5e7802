"""Paths, compared by whole parts. Only the text is seen: where a link leads is not."""

import fnmatch
import re
from dataclasses import dataclass
from functools import cached_property

from monitor.policy.match import Match

_LONGEST = 4096  # characters, as on Linux


@dataclass(frozen=True)
class Place:
    parts: tuple[str, ...] | None  # None if it is not an absolute path
    is_sure: bool = False  # whether the call keeps to it
    is_searched: bool = False  # whether the call also reaches what lies below


def place_of(path: object, *, is_sure: bool = True, is_searched: bool = False) -> Place:
    if not isinstance(path, str) or path[:1] != "/" or "\0" in path or len(path) > _LONGEST:
        return Place(None)
    parts: list[str] = []
    for part in path.split("/"):
        if part == "..":
            del parts[-1:]
        elif part not in ("", "."):
            parts.append(part)
    return Place(tuple(parts), is_sure, is_searched)


def wildcard(pattern: str) -> re.Pattern[str]:
    """Only * is special: names such as `[id].tsx` are common."""
    return re.compile(fnmatch.translate(re.sub(r"[?\[]", r"[\g<0>]", pattern)))


@dataclass(frozen=True)
class PathPattern:
    parts: tuple[str, ...]

    @classmethod
    def parse(cls, typed: str) -> "PathPattern":
        parts = tuple(part for part in typed.split("/") if part not in ("", "."))
        if not typed.startswith("/") and parts[:1] != ("**",):
            below = "/".join(part for part in parts if part not in ("~", ".."))
            suggested = f"**/{below}/**" if typed.endswith("/") else f"**/{below or '*'}"
            raise ValueError(
                f"the working folder is not known; start the path with / or write {suggested}"
            )
        if typed.endswith("/") and parts[-1:] != ("**",):
            raise ValueError(f"for all that is in a folder, write {typed}**")
        if ".." in parts:
            raise ValueError("write the path without ..")
        if any("**" in part and part != "**" for part in parts):
            raise ValueError("** stands for whole folders; write it between slashes, as in **/*.py")
        return cls(parts)

    def __str__(self) -> str:
        return "/" * (self.parts[:1] != ("**",)) + "/".join(self.parts)

    @property
    def keys(self) -> list[str]:
        return [part for part in self.parts if "*" not in part]

    def covers(self, place: Place) -> bool:
        reaches_all = not place.is_searched or self.parts[-1:] == ("**",) or "*" not in str(self)
        return place.is_sure and reaches_all and self.catches(place) is Match.YES

    def catches(self, place: Place) -> Match:
        if place.parts is None:
            return Match.UNSURE
        reached = self._onward({0})  # how many of the pattern's parts can have been used up
        for part in place.parts:
            reached = self._onward(
                {at + (self.parts[at] != "**") for at in reached if self._fits(at, part)}
            )
        if len(self.parts) in reached:
            return Match.YES
        return Match.UNSURE if not place.is_sure or (place.is_searched and reached) else Match.NO

    def _fits(self, at: int, part: str) -> bool:
        if at in self._wildcards:
            return bool(self._wildcards[at].match(part))
        return self.parts[at : at + 1] == (part,)

    def _onward(self, reached: set[int]) -> set[int]:
        for at in self._wildcards:
            if at in reached and self.parts[at] == "**":
                reached.add(at + 1)
        return reached

    @cached_property
    def _wildcards(self) -> dict[int, re.Pattern[str]]:
        return {at: wildcard(part) for at, part in enumerate(self.parts) if "*" in part}
