"""A dialog that sends what is typed into it."""

from collections.abc import Iterable
from dataclasses import replace
from typing import ClassVar

from rich.text import Text
from textual.app import ComposeResult

from monitor.ui.input import keys
from monitor.ui.input.guard import Stroke
from monitor.ui.input.keys import Guard, Key
from monitor.ui.render.lines import TextFrame, line, wrap
from monitor.ui.screens.dialog import Dialog
from monitor.ui.widgets.canvas import Canvas
from monitor.ui.widgets.fields import Field


class Editor(Dialog):
    KEYS = keys.EDITOR
    WIDEST = 90
    SEND: ClassVar[str] = "send"

    field: Field

    def __init__(self, field: Field) -> None:
        super().__init__()
        self.field = field
        self._is_hasty: bool | None = None  # the text may have been meant for another window
        self._asks_again = False

    def contents(self) -> ComposeResult:
        yield Canvas(self._draw_about)
        yield self.field

    def catch_up(self) -> None:
        self.save_draft(self.field.text)

    def _draw_about(self, width: int, height: int) -> list[Text]:
        about = [line((why, "warning"))] if (why := self.why_cannot_send) else self.about(width)
        rows = [row for text in about for row in wrap(text, TextFrame(width))]
        return [*rows[: max(height - 14, 2)], Text()]

    @property
    def why_cannot_send(self) -> str | None:
        """Whatever is typed."""
        raise NotImplementedError

    def about(self, width: int) -> list[Text]:
        raise NotImplementedError

    def send(self, text: str) -> None:
        raise NotImplementedError

    def objection(self, text: str) -> str | None:
        """Why this cannot be sent."""
        return None

    def save_draft(self, text: str) -> None:
        """Remember the text so far, in case the editor is closed."""

    @property
    def alternative(self) -> str:
        """What Tab does here, if anything."""
        return ""

    @property
    def subject(self) -> object:
        return (self.field.text,) if self._asks_again else None

    def keys_now(self) -> Iterable[Key]:
        for key in self.KEYS:
            match key.action:
                case "submit" if self._asks_again:
                    yield replace(key, label=f"really {self.SEND}", guard=Guard.SENDS)
                case "submit":
                    yield replace(key, label=self.SEND)
                case "new_line" if self.field.is_one_line:
                    pass
                case "alternative" if self.alternative:
                    yield replace(key, label=self.alternative)
                case action if action != "alternative":
                    yield key

    def why_not(self, key: Key) -> str | None:
        if key.action == "submit":
            return self.why_cannot_send or self.objection(self.field.text)
        return None

    def offers(self, key: Key) -> bool:
        """How to send is worth knowing before there is anything to send."""
        return bool(key.label) and not (key.action == "submit" and self.why_cannot_send)

    def notice_key(self, stroke: Stroke) -> None:
        if self._is_hasty is None:
            self._is_hasty = not stroke.follows_a_pause

    def other_key(self, *, is_text: bool) -> None:
        self._asks_again = False

    def take_line_break(self) -> None:
        self._is_hasty = True  # a paste that the terminal did not mark may end in a line break too
        self.do_new_line()

    def do_alternative(self) -> None:
        """Tab is a key only in an editor that names its `alternative`."""

    def do_new_line(self) -> None:
        if not self.field.is_one_line:
            self.field.type("\n")

    def do_submit(self) -> None:
        if self._is_hasty and not self._asks_again:
            self._asks_again = True
            self.app.say(f"That was quick. To {self.SEND}, press Enter once more.", "warning")
        else:
            self.app.close(self)
            self.send(self.field.text)
