"""What every screen has in common: declared keys, and canvases that are redrawn each frame."""

from collections.abc import Iterable
from typing import ClassVar

from textual import events
from textual.screen import Screen

from monitor.ui.input.guard import Stroke
from monitor.ui.input.keys import Key
from monitor.ui.shell import Shell
from monitor.ui.widgets import fields
from monitor.ui.widgets.canvas import Canvas


class View(Screen[None], inherit_bindings=False):
    AUTO_FOCUS = ""  # no choice is ever focused
    KEYS: ClassVar[tuple[Key, ...]] = ()

    app: Shell
    field: "fields.Field | None" = None  # the text field that takes the keys which are not declared
    _canvases: Iterable[Canvas] = ()

    def keys_now(self) -> Iterable[Key]:
        """The keys as they are now. A screen may change what one does, or how it is guarded."""
        return self.KEYS

    def key_for(self, name: str) -> Key | None:
        return next((key for key in self.keys_now() if name in key.names.split()), None)

    def why_not(self, key: Key) -> str | None:
        """Why the key does nothing now."""
        return self.app.inbox.why_no_queue if key.action == "queue" else None

    def offers(self, key: Key) -> bool:
        """Whether the footer shows it."""
        return bool(key.label) and not self.why_not(key)

    def perform(self, key: Key) -> None:
        getattr(self, f"do_{key.action}")()

    @property
    def lets_the_queue_open(self) -> bool:
        """By itself, over this screen."""
        return False

    @property
    def subject(self) -> object:
        """What a key that sends would answer. When it changes, it has to be seen afresh."""
        return None

    def notice_key(self, stroke: Stroke) -> None:
        """Called for every key, before it is acted on."""

    def other_key(self, *, is_text: bool) -> None:
        """Called for a key that this screen does not act on."""

    async def take_text(self, event: events.Key | events.Paste) -> None:
        if self.field:
            await self.field.take(event)

    def take_line_break(self) -> None:
        """Called for an Enter that turned out to be in the middle of pasted text."""

    def catch_up(self) -> None:
        """Follow the state, before a frame is drawn."""

    def redraw(self) -> None:
        self._canvases = self._canvases or list(self.query(Canvas))
        for canvas in self._canvases:
            canvas.redraw()

    def on_mount(self) -> None:
        self.type_in(self.field)
        self.catch_up()

    def type_in(self, field: "fields.Field | None") -> None:
        self.field = field
        self.set_focus(field)

    def do_queue(self) -> None:
        self.app.show_queue()

    def do_detach(self) -> None:
        self.app.exit()
