"""Path patterns, compared part by part. Symbolic links are not followed."""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from functools import cached_property

from monitor.policy.effects.locations import Location
from monitor.policy.effects.model import Enter, PathEffect
from monitor.policy.rules.corrections import check_path
from monitor.policy.rules.globs import always_fits, may_fit, wildcard
from monitor.policy.rules.match import Match

_HOMES = (("root",), ("home", "*"))


@dataclass(frozen=True)
class PathPattern:
    parts: tuple[str, ...]

    @classmethod
    def parse(cls, typed: str) -> "PathPattern":
        check_path(typed)
        return cls(tuple(part for part in typed.split("/") if part not in ("", ".")))

    def __str__(self) -> str:
        return "/" * (self.parts[:1] != ("**",)) + "/".join(self.parts)

    @property
    def keys(self) -> list[str]:
        return [part for part in self.parts if "*" not in part and "?" not in part]

    def contains(self, location: Location) -> bool:
        """Whether the pattern matches the location for certain."""
        return len(self.parts) in self._walk(location, self._sure_starts(location), surely=True)[-1]

    def covers(self, effect: PathEffect) -> bool:
        """Whether the pattern contains all that the effect reaches."""
        has_all_below = self.parts[-1:] == ("**",) or "*" not in str(self)
        return (has_all_below or not effect.is_recursive) and self.contains(effect.location)

    def encloses(self, location: Location) -> bool:
        """Whether the location is certain to be a match, or to be inside a folder that is."""
        walk = self._walk(location, self._sure_starts(location), surely=True)
        return any(len(self.parts) in reached for reached in walk)

    def guards(self, effect: PathEffect) -> Match:
        """Whether the effect reaches a path that matches, or one inside a folder that does."""
        match = self._guards(effect)
        if match or not self._with_stars:
            return match
        return min(Match.UNSURE, self._with_stars.guards(effect))

    @cached_property
    def _with_stars(self) -> "PathPattern | None":
        """A ? stands for itself, but a guard's author may have meant it as a wildcard."""
        parts = tuple(re.sub(r"[?*]*\?[?*]*", "*", part) for part in self.parts)
        return PathPattern(parts) if parts != self.parts else None

    def _guards(self, effect: PathEffect) -> Match:
        location = effect.location
        if location.base == "unknown":
            return Match.UNSURE
        is_one_path = not (effect.is_recursive or location.globs or location.base == "home")
        if is_one_path and self._last_name and self._last_name not in location.parts:
            return Match.NO  # as the walks below would find, more slowly
        if location.base != "relative" and self.encloses(location):
            return Match.YES
        for walk in self._possible_walks(location):
            # Entering a guarded folder is a match, so later relative names need not be.
            end = self._folder_ends if isinstance(effect, Enter) else len(self.parts)
            if any(position >= end for reached in walk for position in reached):
                return Match.UNSURE
            # `**/.env` still guards the file when its folder has another name.
            start = 2 if effect.is_renamed and self.parts[:1] == ("**",) else 0
            is_below = effect.is_recursive and any(position >= start for position in walk[-1])
            if is_below and not self._is_filtered_out(effect):
                return Match.UNSURE
        return Match.NO

    def _sure_starts(self, location: Location) -> Collection[int]:
        is_anchored = location.base == "root" or self.parts[:1] == ("**",)
        return (0,) if is_anchored and location.base != "unknown" else ()

    def _possible_walks(self, location: Location) -> Iterator[list[set[int]]]:
        if location.base == "root":
            yield self._walk(location, (0,), surely=False)
            return
        # The working folder may be any that is outside the guarded one.
        yield self._walk(location, range(max(self._folder_ends, 1)), surely=False)
        for home in _HOMES if location.base == "home" else ():
            inside = replace(location, parts=home + location.parts, globs=location.globs | {"*"})
            yield self._walk(inside, (0,), surely=False)

    @cached_property
    def _folder_ends(self) -> int:
        """The number of parts before a closing /** or /*."""
        end = len(self.parts)
        while end and self.parts[end - 1] in ("*", "**"):
            end -= 1
        return end

    @cached_property
    def _last_name(self) -> str | None:
        """The part before a closing /** or /*, unless it has a wildcard."""
        return next((p for p in self.parts[: self._folder_ends][-1:] if "*" not in p), None)

    def _is_filtered_out(self, effect: PathEffect) -> bool:
        """`**/.env` and `/app/*.key` are taken to name files. `/srv/vault` may be a folder."""
        if self._folder_ends < len(self.parts) or "*" not in str(self):
            return False
        name = self.parts[-1]
        included = (glob.rpartition("/")[2] for glob in effect.include)
        if effect.include and not any(may_fit(glob, name) for glob in included):
            return True
        return any(always_fits(name, glob) for glob in effect.exclude)

    def _walk(self, location: Location, starts: Collection[int], *, surely: bool) -> list[set[int]]:
        """The pattern positions that can be reached before each part of the location, and at its
        end."""
        walk = [self._past_empty_folders(set(starts))]
        for part in location.parts:
            if not walk[-1]:
                break
            fitting = (at for at in walk[-1] if self._fits(at, part, location, surely))
            walk.append(self._past_empty_folders({at + (self.parts[at] != "**") for at in fitting}))
        return walk

    def _fits(self, at: int, part: str, location: Location, surely: bool) -> bool:
        if at == len(self.parts):
            return False
        ours = self.parts[at]
        if part not in location.globs:
            return bool(wildcard(ours).match(part)) if "*" in ours else part == ours
        if surely:
            return always_fits(part, ours)
        is_hidden = ours.startswith(".") and not part.startswith(".")  # bash's * skips .env
        return part == ours or (not is_hidden and may_fit(part, ours))

    def _past_empty_folders(self, reached: set[int]) -> set[int]:
        """Add the positions after each **, which can match zero folders."""
        for at, part in enumerate(self.parts):
            if part == "**" and at in reached:
                reached.add(at + 1)
        return reached
