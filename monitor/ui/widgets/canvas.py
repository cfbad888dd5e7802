"""The one way to the screen: a widget on the Line API that repaints only the rows that changed."""

from collections.abc import Callable
from functools import cached_property
from itertools import zip_longest
from typing import Self

from rich.style import Style
from rich.text import Text
from textual import events
from textual.containers import Vertical
from textual.content import Content
from textual.geometry import Region, Size
from textual.strip import Strip
from textual.widget import Widget

from monitor.text import one_line
from monitor.ui.shell import Shell

Draw = Callable[[int, int], list[Text]]

_KEPT_ROWS = 500
_BLANK = Text()


class Canvas(Widget):
    """With `height: auto` it is as tall as what it draws, and is given the terminal's height."""

    ALLOW_SELECT = False

    app: Shell

    def __init__(self, draw: Draw | None = None, *, id: str | None = None) -> None:
        super().__init__(id=id)
        self._draw = draw
        self._lines: list[Text] = []
        self._strips: dict[object, Strip] = {}
        self._rendered_size = Size()
        self._drawn_from: object = None
        self._auto_size: Size | None = None

    def draw(self, width: int, height: int) -> list[Text]:
        return self._draw(width, height) if self._draw else []

    def facts(self) -> object:
        """All that the drawing depends on, where that is quicker to tell than to draw."""
        return None

    def redraw(self) -> None:
        width, height = self._auto_size or self.size
        if (facts := self.facts()) is not None and (facts, width, height) == self._drawn_from:
            return
        self._drawn_from = (facts, width, height)
        lines = self.draw(width, height) if width > 0 and height > 0 else []
        before, self._lines = self._lines, lines
        if self._auto_size and len(lines) != len(before):
            self.refresh(layout=True)
        pairs = zip_longest(before, lines)
        changed = [y for y, (old, new) in enumerate(pairs) if old is not new and old != new]
        if changed:
            self.app.moved_at = self.app.steady()
            self.refresh(*(Region(0, y, width, 1) for y in changed))

    def rows_wanted(self, width: int, height: int) -> int:
        """`height` is the terminal's."""
        return len(self.draw(width, height)) if width > 0 else 0

    def get_content_height(self, container: Size, viewport: Size, width: int) -> int:
        self._auto_size = Size(width, viewport.height)
        return self.rows_wanted(*self._auto_size)

    def render_lines(self, crop: Region) -> list[Strip]:
        size = self.size
        if size != self._rendered_size:  # here, not on Resize, so that no frame is blank
            self._rendered_size = size
            self._strips.clear()
            self._drawn_from = None
            self._lines = self.draw(*(self._auto_size or size)) if size else []
        if crop.size != size or self.styles.gutter.totals != (0, 0):
            return super().render_lines(crop)
        # Textual would copy each strip, and with it lose how the strip is cut and written.
        return list(map(self.render_line, crop.line_range))

    def render_line(self, y: int) -> Strip:
        line = self._lines[y] if y < len(self._lines) else _BLANK
        key = (line.plain, *line.spans)  # not its number, so that a row which scrolls is kept
        if (strip := self._strips.get(key)) is None:
            if len(self._strips) > _KEPT_ROWS:
                self._strips.clear()
            strip = self.app.palette.strip(line, self._rendered_size.width, self._base_style)
            for each in self.get_line_filters():  # NO_COLOR is one
                strip = strip.apply_filter(each, self.background_colors[1])
            self._strips[key] = strip
        return strip

    @cached_property
    def _base_style(self) -> Style:
        return self.rich_style

    def notify_style_update(self) -> None:
        super().notify_style_update()
        vars(self).pop("_base_style", None)
        self._strips.clear()

    def on_resize(self) -> None:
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

    _only: tuple[Region, ...] = ()

    def set_title(self, title: str, subtitle: str = "") -> None:
        if (title, subtitle) == self._titles:
            return
        self._titles = title, subtitle
        (width, height), (x, y) = self.outer_size, self.content_offset
        self._only = tuple(Region(-x, row - y, width, 1) for row in (0, height - 1) if height)
        # A plain string would be read as markup.
        self.border_title = Content(one_line(title)) if title else None
        self.border_subtitle = Content(one_line(subtitle)) if subtitle else None
        self._only = ()

    def refresh(self, *regions: Region, **how: bool) -> Self:
        """Textual would repaint the whole box, and all that is in it, for a new title."""
        return super().refresh(*(regions or self._only), **how)
