"""Scrolls through items without measuring them all: only the rows near the window are rendered."""

from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from rich.text import Text

from monitor.ui.render.lines import Part, line


class Spot(NamedTuple):
    item: int = 0
    part: int = 0
    line: int = 0


PlacedRow = tuple[Spot, Text]


class Rows:
    def __init__(
        self,
        count: int,
        parts_of: Callable[[int], Sequence[Part]],
        span_of: Callable[[int], range] = lambda item: range(item, item + 1),
    ) -> None:
        """The items of a span are shown as one, by the parts of the first."""
        self._count, self._parts_of, self._span_of = count, parts_of, span_of
        self.end = Spot(count)

    def after(self, start: Spot) -> Iterator[PlacedRow]:
        """From this spot on. It need not exist any more."""
        item = start.item
        if item < self._count and (first := self._span_of(item).start) != item:
            start, item = Spot(first), first
        while item < self._count:
            parts = self._parts_of(item)
            for part in range(start.part if item == start.item else 0, len(parts)):
                for index, text in enumerate(parts[part].lines):
                    if (spot := Spot(item, part, index)) >= start:
                        yield spot, text
            item = self._span_of(item).stop

    def before(self, end: Spot) -> Iterator[PlacedRow]:
        """Nearest first."""
        item = min(end.item + 1, self._count)
        while item > 0:
            item = self._span_of(item - 1).start
            parts = self._parts_of(item)
            count = min(end.part + 1, len(parts)) if item == end.item else len(parts)
            for part in reversed(range(count)):
                for index, text in reversed(list(enumerate(parts[part].lines))):
                    if (spot := Spot(item, part, index)) < end:
                        yield spot, text

    def window(self, top: Spot, height: int) -> tuple[list[PlacedRow], Spot | None]:
        """The rows to show, never scrolled past the end, and the first spot below them."""
        rows = list(islice(self.after(top), height + 1))
        if len(rows) > height:
            return rows[:-1], rows[-1][0]
        return list(islice(self.before(self.end), height))[::-1], None

    def moved(self, top: Spot, by: int) -> Spot:
        rows = islice(self.after(top), by + 1) if by >= 0 else islice(self.before(top), -by)
        return [top, *(spot for spot, _ in rows)][-1]


def rail(height: int, first: float, last: float) -> list[Text]:
    """A scroll bar, for a window that shows from `first` to `last` of the whole, 0 to 1."""
    if first <= 0 and last >= 1:
        return [Text(" ")] * height
    size = max(1, round((last - first) * height))
    top = height - size if last >= 1 else min(int(first * height), height - size)
    thumb, track = line(("▐", "muted")), Text(" ")
    return [thumb if top <= y < top + size else track for y in range(height)]
