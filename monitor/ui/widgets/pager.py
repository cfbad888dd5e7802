"""A long text to scroll through, which knows how much of itself has been on screen."""

import re
from collections.abc import Callable
from typing import Any

from rich.text import Text
from textual.app import ComposeResult

from monitor.text import counted
from monitor.ui.render.lines import Part, TextFrame, fit, line, underlaid
from monitor.ui.widgets.canvas import Box, Canvas
from monitor.ui.widgets.choices import Choices
from monitor.ui.widgets.rows import Rows, Spot

WriteParts = Callable[[TextFrame], list[Part]]

_COUNTED_CHARACTERS, _COUNTED_LINES = 24_000, 1500  # more is given by size, without rendering it
_NARROWEST = 12  # columns


class Pager(Canvas):
    def __init__(self, write: WriteParts, least_rows: int = 1, key: str = "PgDn") -> None:
        """`key` is the one that scrolls down."""
        super().__init__()
        self._write, self._least_rows, self._key = write, least_rows, key
        self._parts: list[Part] | None = None
        self._width = 0
        self._pattern: re.Pattern[str] | None = None
        self.top = Spot()
        self.marked: Spot | None = None
        self.unseen: Spot | None = Spot()  # the first row that has not been on screen
        self.was_drawn = False

    def restart(self) -> None:
        """Write a new text, none of which has been seen."""
        self._parts = None
        self.top = self.unseen = Spot()
        self.was_drawn = False

    def rewrite(self) -> None:
        """Write the same text again, keeping the place."""
        self._parts = None

    def highlight(self, pattern: re.Pattern[str] | None) -> None:
        self._pattern, self._parts, self.marked = pattern, None, None

    @property
    def parts(self) -> list[Part]:
        return self._written(self._width)

    def mark(self, spot: Spot) -> None:
        """Point out a row, and bring it into sight."""
        rows, height, self.marked = self._rows(self._width), self.size.height, spot
        if spot not in dict(rows.window(self.top, max(height - 1, 1))[0]):
            self.top = rows.moved(spot, -(height // 3))

    def scroll_by(self, rows: int) -> None:
        self.top = self._rows(self._width).moved(self.top, rows)

    def page(self, direction: int) -> None:
        self.scroll_by(direction * max(self.size.height - 2, 1))

    def go_to_end(self) -> None:
        self.top = self._rows(self._width).end

    def go_to(self, text: str) -> None:
        parts = enumerate(self._written(self._width))
        if (part := next((i for i, part in parts if text in part.source), None)) is not None:
            self.top = self._rows(self._width).moved(Spot(0, part), -2)

    def rows_wanted(self, width: int, height: int) -> int:
        return max(len(self._rows(width).window(Spot(), height)[0]), self._least_rows)

    def draw(self, width: int, height: int) -> list[Text]:
        rows = self._rows(width)
        shown, below = rows.window(Spot(), height)
        hint: list[Text] = []
        if below:  # it does not fit, so it scrolls, and its last row says what is left
            shown, below = rows.window(self.top, max(height - 1, 1))
            hint = [fit(self._hint(shown[0][0], below), width)][: height - 1]
        self.top = shown[0][0] if shown else Spot()
        if self._is_in_full_view:
            self.was_drawn = True
            if self.unseen and self.top <= self.unseen:
                self.unseen = below and max(self.unseen, below)
        lines = [
            underlaid(fit(text, width, pad=True), "selected") if spot == self.marked else text
            for spot, text in shown
        ]
        return lines + hint

    @property
    def _is_in_full_view(self) -> bool:
        """On a small terminal the box crops it, and then nothing counts as seen."""
        box = self.parent
        is_whole = isinstance(box, Box) and box.content_region.contains_region(self.region)
        return is_whole and self.screen.is_active and self.size.width >= _NARROWEST

    def _hint(self, top: Spot, below: Spot | None) -> Text:
        parts = self._parts or []
        if below is None:
            return line(("↑ more above · the end", "muted"))
        rest = parts[below.part :]
        size, breaks = sum(len(part.source) for part in rest), (p.source.count("\n") for p in rest)
        if size < _COUNTED_CHARACTERS and sum(breaks) < _COUNTED_LINES:
            amount = counted(sum(len(part.lines) for part in rest) - below.line, "more line")
        else:
            amount = f"about {size:,} more characters"
        return line((f"↓ {amount}", "warning.bold"), (f" · {self._key}", "muted"))

    def _rows(self, width: int) -> Rows:
        parts = self._written(width)
        return Rows(1, lambda _: parts)

    def _written(self, width: int) -> list[Part]:
        if width != self._width:
            self._width, self._parts, self.marked = width, None, None
            # Rows break elsewhere at another width, so their part has to be seen again.
            self.top = self.top._replace(line=0)
            self.unseen = self.unseen and Spot()
        if self._parts is None:
            self._parts = self._write(TextFrame(width, self._pattern))
        return self._parts

    def turn_wheel(self, direction: int) -> None:
        self.scroll_by(3 * direction)


class Paging:
    """The scrolling keys, for a dialog that has a pager. By default it holds nothing else."""

    pager: Pager

    def contents(self) -> ComposeResult:
        yield self.pager

    def do_up(self) -> None:
        self.pager.scroll_by(-1)

    def do_down(self) -> None:
        self.pager.scroll_by(1)

    def do_page_up(self) -> None:
        self.pager.page(-1)

    def do_page_down(self) -> None:
        self.pager.page(1)

    def do_top(self) -> None:
        self.pager.top = Spot()

    def do_bottom(self) -> None:
        self.pager.go_to_end()

    def do_read_on(self) -> None:
        self.pager.top = self.pager.unseen or self.pager.top


class PagingUnderList(Paging):
    """The arrows choose from a list, and the other keys scroll the pager below it."""

    choices: Choices[Any]

    def do_up(self) -> None:
        self.choices.move(-1)

    def do_down(self) -> None:
        self.choices.move(1)
