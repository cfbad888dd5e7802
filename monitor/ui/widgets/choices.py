"""A list with a cursor that stays on its item, whatever is added around it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from rich.text import Text

from monitor.ui.render.lines import TextFrame, fit, line, underlaid, wrap
from monitor.ui.widgets.canvas import Canvas
from monitor.ui.widgets.rows import rail

T = TypeVar("T")


@dataclass(frozen=True)
class Heading:
    """A row that the cursor passes over."""

    words: str


class Choices(Canvas, Generic[T]):
    def __init__(
        self, row: Callable[[T, int], Text], empty: Callable[[], str] = str, id: str | None = None
    ) -> None:
        super().__init__(id=id)
        self._row, self._empty = row, empty
        self.items: Sequence[T | Heading] = ()
        self.chosen: T | None = None
        self.has_the_keys = True
        self.on_choice: Callable[[], None] = lambda: None
        self._top = 0
        self._fixed_rows = 0

    @property
    def index(self) -> int | None:
        return self.items.index(self.chosen) if self.chosen in self.items else None

    @property
    def in_sight(self) -> list[T]:
        shown = self.items[self._top : self._top + self.size.height]
        return [item for item in shown if not isinstance(item, Heading)]

    def offer(self, items: Sequence[T | Heading]) -> None:
        """Change the items. If the chosen one is gone, the one in its place is chosen."""
        index, self.items = self.index or 0, items
        if self.chosen not in items:
            self.chosen = None
            self.choose(index)

    def move(self, by: int) -> None:
        index = self.index
        self.choose(0 if index is None else index + by, backwards=by < 0)

    def choose(self, index: int, *, backwards: bool = False) -> None:
        index = max(0, min(index, len(self.items) - 1))
        for place in (index, index - 1 if backwards and index else index + 1):
            if 0 <= place < len(self.items) and not isinstance(item := self.items[place], Heading):
                self.chosen = item
                self.on_choice()
                return

    def fix_rows(self, rows: int) -> None:
        self.styles.height = self._fixed_rows = rows

    def rows_wanted(self, width: int, height: int) -> int:
        return self._fixed_rows or max(len(self.items), 1)

    def draw(self, width: int, height: int) -> list[Text]:
        count, index = len(self.items), self.index
        if not count:
            return wrap(line((self._empty(), "muted")), TextFrame(width))
        if index is not None:
            above = index - (index > 0 and isinstance(self.items[index - 1], Heading))
            self._top = max(min(self._top, above), index - height + 1)
        self._top = top = max(0, min(self._top, count - height))
        edge = rail(height, top / count, (top + height) / count)
        lines = []
        for y, item in enumerate(self.items[top : top + height]):
            if isinstance(item, Heading):
                row = line((item.words, "muted.bold"))
            else:
                row = self._row(item, width - 2)
            row = fit(row, width - 2, pad=True)
            if top + y == index:
                style = "selected" if self.has_the_keys else "resting"
                cursor = ("▌", "accent" if self.has_the_keys else "muted")
                lines.append(line(underlaid(line(cursor, row), style), edge[y]))
            else:
                lines.append(line(" ", row, edge[y]))
        return lines

    def click_row(self, row: int) -> None:
        if self._top + row < len(self.items):
            self.choose(self._top + row)

    def turn_wheel(self, direction: int) -> None:
        self.move(direction)


class Choosing:
    """The moving keys, for a screen that has a list."""

    choices: Choices[Any]

    def do_up(self) -> None:
        self.choices.move(-1)

    def do_down(self) -> None:
        self.choices.move(1)

    def do_page_up(self) -> None:
        self.choices.move(-self.choices.size.height)

    def do_page_down(self) -> None:
        self.choices.move(self.choices.size.height)

    def do_top(self) -> None:
        self.choices.choose(0)

    def do_bottom(self) -> None:
        self.choices.choose(len(self.choices.items))
