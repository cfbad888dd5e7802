"""A screen that fills the terminal, with dialogs opening over it."""

from collections.abc import Iterator
from functools import partial
from typing import ClassVar

from rich.text import Text
from textual.app import ComposeResult, SystemCommand

from monitor.state.requests import Request
from monitor.ui.input.keys import ABORT, THEME, Key
from monitor.ui.screens.footer import Footer
from monitor.ui.screens.view import View
from monitor.ui.widgets.canvas import Canvas

_NOT_IN_PALETTE = ("up", "down", "page_up", "page_down", "fold", "palette")


class Home(View):
    PALETTE_ONLY: ClassVar[tuple[Key, ...]] = ()

    def compose(self) -> ComposeResult:
        yield Canvas(lambda width, _: [self.header(width)], id="header")
        yield from self.contents()
        yield Footer(self)

    def contents(self) -> ComposeResult:
        raise NotImplementedError

    def header(self, width: int, *, counts: bool = False) -> Text:
        """With `counts`, as a dialog covers the bar, it says how many requests wait."""
        raise NotImplementedError

    @property
    def own_requests(self) -> list[Request]:
        """Those for which the queue opens by itself, and at which it starts."""
        return []

    def commands(self) -> Iterator[SystemCommand]:
        """For the command palette. None of them sends: at most it opens a dialog."""
        for key in (*self.KEYS, *self.PALETTE_ONLY, THEME):
            if key.action not in _NOT_IN_PALETTE and key is not ABORT:
                why, shortcut = self.why_not(key), " or ".join(key.spelled)
                about = f"Unavailable. {why}" if why else shortcut and f"Key: {shortcut}"
                yield SystemCommand(key.help, about, partial(self._run_command, key))

    def _run_command(self, key: Key) -> None:
        if why := self.why_not(key):
            self.app.say(why)
        else:
            self.perform(key)
            self.app.changed()

    def do_palette(self) -> None:
        self.app.action_command_palette()

    def do_theme(self) -> None:
        self.app.search_themes()
