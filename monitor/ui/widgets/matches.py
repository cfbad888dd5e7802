"""Finds text in a pager's parts, a slice at a time, and renders only the part that it stops in."""

from bisect import bisect_right
from collections.abc import Sequence

from monitor.state.search import Search
from monitor.ui.render.lines import CHUNK, Part
from monitor.ui.widgets.rows import Spot

_SLICE = 500  # parts


class Matches:
    def __init__(self, search: Search, parts: Sequence[Part]) -> None:
        self.search, self._parts = search, parts
        self._before = [0]  # how many there are before each part that has been searched

    @property
    def is_behind(self) -> bool:
        return len(self._before) <= len(self._parts)

    @property
    def count(self) -> int:
        return self._before[-1]

    def advance(self) -> None:
        for index in range(len(self._before) - 1, len(self._parts))[:_SLICE]:
            text = self._parts[index].source
            if len(text) == CHUNK and index + 1 < len(self._parts):  # it was cut within a line
                text += self._parts[index + 1].source[: len(self.search.query) - 1]
            self._before.append(self.count + len(self.search.pattern.findall(text)))

    def first_from(self, top: Spot) -> int:
        """The number of the first at or below this spot, going round."""
        before, after = (self._before[min(top.part + n, len(self._parts))] for n in (0, 1))
        here = (n for n in range(before, after) if self.spot(n, self._parts) >= top)
        return next(here, after) % self.count

    def spot(self, number: int, parts: Sequence[Part]) -> Spot:
        """Among the parts as they are now written, since a new width moves the rows."""
        part = min(bisect_right(self._before, number), len(parts)) - 1
        to_pass, rows = (number - self._before[part]) * len(self.search.query), parts[part].lines
        for row, text in enumerate(rows):
            to_pass -= sum(span.end - span.start for span in text.spans if span.style == "match")
            if to_pass < 0:
                return Spot(0, part, row)
        return Spot(0, part, max(len(rows) - 1, 0))
