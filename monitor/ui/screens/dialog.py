"""A box over the screen, as tall as what it holds. The header stays in sight above it."""

from typing import ClassVar, TypeGuard

from rich.text import Text
from textual.app import ComposeResult
from textual.widget import Widget

from monitor.ui.render.lines import fit, line
from monitor.ui.screens.footer import Footer
from monitor.ui.screens.view import View
from monitor.ui.widgets import fields
from monitor.ui.widgets.canvas import Box, Canvas

_BORDER_AND_PADDING = 4
_ROOMY = 30  # rows, from which a dialog does not touch the header


class Dialog(View):
    WIDEST: ClassVar[int] = 110
    HEADING: ClassVar[str] = ""

    def __init__(self) -> None:
        super().__init__()
        self.box = Box()
        self._shape = (0, 0, 0, 0)

    def compose(self) -> ComposeResult:
        yield Canvas(lambda width, _: [self.app.header(width)], id="header")
        with self.box:
            yield from self.contents()
            yield Footer(self, rows=2)

    def contents(self) -> ComposeResult:
        yield from ()

    @property
    def heading(self) -> str:
        return self.HEADING

    def on_mount(self) -> None:
        self.catch_up()
        self.box.set_title(self.heading)
        self._fit()

    def redraw(self) -> None:
        self.box.set_title(self.heading)
        self.box.visible = self.is_active
        if self.is_active:
            self._fit()
        super().redraw()

    def _fit(self) -> None:
        """It grows but never shrinks, so that its keys stay where the eye left them."""
        columns, rows = self.app.size
        width, gap = min(columns, self.WIDEST), 2 * (rows >= _ROOMY and columns > self.WIDEST)
        inner, room = max(width - _BORDER_AND_PADDING, 1), rows - 1 - 2 * gap
        parts = filter(_wants_rows, self.box.children)
        wanted = 2 + sum(part.rows_wanted(inner, rows) for part in parts)
        height = min(max(wanted, self._shape[1]), max(room, 0))
        if (shape := (width, height, gap, (columns - width) // 2)) != self._shape:
            self._shape, styles = shape, self.box.styles
            styles.width, styles.height, styles.offset = width, height, (shape[3], gap)

    def do_close(self) -> None:
        self.app.close(self)


class ConfirmDialog(Dialog):
    """A last look before sending. Stray text cancels it."""

    def other_key(self, *, is_text: bool) -> None:
        if is_text:
            self.do_close()
            self.app.say("Cancelled by another key. Nothing was sent.")


def _wants_rows(part: Widget) -> "TypeGuard[Canvas | fields.Field]":
    return hasattr(part, "rows_wanted")


def divider(width: int, words: str | Text = "") -> Text:
    start = line(("─ ", "faint"), words, " ") if words else Text()
    start = fit(start, width)
    return line(start, ("─" * (width - start.cell_len), "faint"))
