"""Text fields. What is pasted into one is untrusted too."""

import re
from typing import ClassVar

from textual import events
from textual.binding import BindingType
from textual.widgets import TextArea

from monitor.text import copyable
from monitor.ui.input.keyboard import typed


class Field(TextArea):
    BINDINGS: ClassVar[list[BindingType]] = [
        ("ctrl+underscore,ctrl+slash,ctrl+shift+minus", "undo"),  # as Ctrl+Z suspends
        ("shift+backspace", "delete_left"),
    ]

    def __init__(self, text: str = "", *, placeholder: str = "", one_line: bool = False) -> None:
        super().__init__(
            text,
            placeholder=placeholder,
            soft_wrap=not one_line,
            highlight_cursor_line=False,
            compact=True,
            classes="one-line" if one_line else None,
        )
        self.is_one_line = one_line
        self.cursor_blink = False

    def on_mount(self) -> None:
        self.move_cursor(self.document.end)

    def rows_wanted(self, width: int, height: int) -> int:
        return 1 if self.is_one_line else 6

    async def take(self, event: events.Key | events.Paste) -> None:
        """At once, not through the message queue, so that an Enter cannot overtake its text."""
        if isinstance(event, events.Paste):
            text = copyable(event.text.replace("\r\n", "\n").replace("\r", "\n"))
            self.type(re.sub(r"[ \t\n]+", " ", text).strip(" ") if self.is_one_line else text)
        elif character := typed(event):
            self.type(character)
        elif (bound := self.screen.active_bindings.get(event.key)) and bound.node is self:
            await self.run_action(bound.binding.action)

    def type(self, text: str) -> None:
        self.replace(text, *self.selection, maintain_selection_offset=False)
