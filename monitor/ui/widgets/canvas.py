"""The one way to the screen: a widget on the Line API that repaints only the rows that changed."""

from collections.abc import Callable
from itertools import zip_longest
from typing import TYPE_CHECKING

from rich.text import Text
from textual import events
from textual.containers import Vertical
from textual.content import Content
from textual.geometry import Region, Size
from textual.strip import Strip
from textual.widget import Widget

from monitor.text import one_line

if TYPE_CHECKING:
    from monitor.ui.app import MonitorApp

Draw = Callable[[int, int], list[Text]]


class Canvas(Widget):
    """With `height: auto` it is as tall as what it draws, and is given the terminal's height."""

    ALLOW_SELECT = False

    app: "MonitorApp"

    def __init__(self, draw: Draw | None = None, *, id: str | None = None) -> None:
        super().__init__(id=id)
        self._draw = draw
        self._lines: list[Text] = []
        self._strips: dict[int, Strip] = {}
        self._auto_size: Size | None = None

    def draw(self, width: int, height: int) -> list[Text]:
        return self._draw(width, height) if self._draw else []

    def redraw(self) -> None:
        width, height = self._auto_size or self.size
        lines = self.draw(width, height) if width > 0 and height > 0 else []
        before, self._lines = self._lines, lines
        if self._auto_size and len(lines) != len(before):
            self.refresh(layout=True)
        changed = [y for y, (old, new) in enumerate(zip_longest(before, lines)) if old != new]
        for y in changed:
            self._strips.pop(y, None)
        if changed:
            self.refresh(*(Region(0, y, width, 1) for y in changed))

    def rows_wanted(self, width: int, height: int) -> int:
        """`height` is the terminal's."""
        return len(self.draw(width, height)) if width > 0 else 0

    def get_content_height(self, container: Size, viewport: Size, width: int) -> int:
        self._auto_size = Size(width, viewport.height)
        return self.rows_wanted(*self._auto_size)

    def render_line(self, y: int) -> Strip:
        if y not in self._strips:
            line = self._lines[y] if y < len(self._lines) else Text()
            self._strips[y] = self.app.palette.strip(line, self.size.width, self.rich_style)
        return self._strips[y]

    def notify_style_update(self) -> None:
        super().notify_style_update()
        self._strips.clear()

    def on_resize(self) -> None:
        self._strips.clear()
        self.redraw()
        self.app.changed()

    def click_row(self, row: int) -> None:
        pass

    def turn_wheel(self, direction: int) -> None:
        pass

    def on_click(self, event: events.Click) -> None:
        if (offset := event.get_content_offset(self)) is not None:
            self.click_row(offset.y)
            self.app.changed()

    def on_mouse_scroll_down(self) -> None:
        self.turn_wheel(1)
        self.app.changed()

    def on_mouse_scroll_up(self) -> None:
        self.turn_wheel(-1)
        self.app.changed()


class Box(Vertical):
    """A border with words in it."""

    _titles = ("", "")

    def set_title(self, title: str, subtitle: str = "") -> None:
        if (title, subtitle) != self._titles:  # setting one repaints the whole box
            self._titles = (title, subtitle)
            # A plain string would be read as markup.
            self.border_title = Content(one_line(title)) if title else None
            self.border_subtitle = Content(one_line(subtitle)) if subtitle else None
