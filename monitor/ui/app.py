"""The application: it holds the stack of screens, and joins input, sessions and output to it."""

import time
from collections.abc import Awaitable, Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar

from rich.text import Text
from textual import events
from textual.app import SystemCommand
from textual.binding import Binding, BindingType
from textual.screen import Screen

from monitor.live.attachment import Service
from monitor.live.link import Failed
from monitor.text import copyable, counted
from monitor.ui import terminal
from monitor.ui.attention import Attention
from monitor.ui.desk import Desk
from monitor.ui.guard import KeyGuard
from monitor.ui.keyboard import Keyboard
from monitor.ui.notices import Notices
from monitor.ui.painter import Painter
from monitor.ui.screens.main import Main
from monitor.ui.screens.picker import Picker
from monitor.ui.themes import Themed
from monitor.ui.view import View
from monitor.ui.visits import Visits


@dataclass(frozen=True)
class Options:
    popup: bool = True
    notify_command: Sequence[str] = ()
    is_demo: bool = False
    first_message: str = ""


class MonitorApp(Themed):
    """It exits with a sentence if it could not show what it was asked to."""

    CSS_PATH = Path(__file__).with_name("monitor.tcss")
    TITLE = terminal.NAME
    # For the command palette, the one screen that is not a View.
    BINDINGS: ClassVar[list[BindingType]] = [Binding("ctrl+c", "quit", priority=True)]

    def __init__(
        self,
        service: Service | None,
        first: str | Desk | None,
        options: Options = Options(),
        steady: Callable[[], float] = time.monotonic,
    ) -> None:
        """`first` is a session's id, a replay, or None for the list of sessions."""
        super().__init__()
        self.service, self.options, self.steady, self._first = service, options, steady, first
        self.guard = KeyGuard()
        self.notices = Notices(steady)
        self.main: Main | None = None
        self.painter = Painter(self)
        self.crash: BaseException | None = None
        self._keyboard = Keyboard(self)
        self._attention: Attention | None = None
        self._has_listed = False
        self._opening: Awaitable[None] | None = None

    @cached_property
    def visits(self) -> Visits:
        assert self.service, "a replay has none"
        return Visits(self.service, self, is_demo=self.options.is_demo)

    async def on_mount(self) -> None:
        self.write_to_terminal(terminal.SAVE_TITLE)
        if isinstance(self._first, Desk):
            self._sit_at(self._first)
        elif self._first:
            desk = self.visits.attach(self._first, self.options.first_message)
            await desk.acting.first_facts()
            self._sit_at(desk)
        else:
            self.list_sessions()
        self.run_worker(self.painter.run(self._before_a_frame))

    def on_unmount(self) -> None:
        self.write_to_terminal(terminal.RESTORE_TITLE)

    # Sessions

    def attach(self, session_id: str) -> None:
        self._sit_at(self.visits.attach(session_id))

    def list_sessions(self) -> None:
        self.visits.leave()
        self.main = self._attention = None
        self.write_to_terminal(terminal.title(terminal.NAME))
        self._start_over(
            Picker(self.visits.service, is_first=not (self._first or self._has_listed))
        )
        self._has_listed = True

    def _sit_at(self, desk: Desk) -> None:
        if desk.live:
            self._attention = Attention(desk, self.write_to_terminal, self.options.notify_command)
        self.main = Main(desk)
        self._start_over(self.main)

    def _before_a_frame(self) -> None:
        live = self.main and self.main.desk.live
        if live and isinstance(link := live.link, Failed):
            if self._has_listed:
                self.list_sessions()
                self.tell(link.why, bad=True)
            else:
                self.exit(link.why)
        elif self._attention:
            self._attention.catch_up(self.steady())

    # Screens

    def open(self, view: View) -> None:
        self.say("")  # it was about the screen before
        self._opening = self.push_screen(view)

    def close(self, view: Screen[Any]) -> None:
        """Close this screen, and any above it."""
        while view in self.screen_stack:
            self.pop_screen()
        self.changed()

    def close_all_above(self, view: Screen[Any]) -> None:
        while self.screen is not view:
            self.close(self.screen)

    def _start_over(self, view: View) -> None:
        self.close_all_above(self.screen_stack[0])
        self.open(view)

    def get_system_commands(self, screen: Screen[Any]) -> Iterable[SystemCommand]:
        return screen.commands() if isinstance(screen, Main) else ()

    # Input

    async def on_event(self, event: events.Event) -> None:
        if isinstance(event, events.Key | events.Paste) and not event.is_forwarded:
            if await self._take_key(event):
                self.painter.paint()
                return
        elif isinstance(event, events.MouseDown | events.MouseScrollDown | events.MouseScrollUp):
            self.guard.point(self.steady())
            self._operator_is_here()
        elif isinstance(event, events.AppFocus):
            self.guard.surprise(self.steady())
        await super().on_event(event)

    async def _take_key(self, event: events.Key | events.Paste) -> bool:
        # When it was typed, which is not when it is read if the program has stalled.
        at = self.steady() - (time.monotonic() - event.time)
        self._operator_is_here()
        while opening := self._opening:
            self._opening = None
            await opening
        if not isinstance(view := self.screen, View):
            self.guard.press(at)
            return False
        await self._keyboard.take(view, event, at)
        return True

    def _operator_is_here(self) -> None:
        self.notices.operator_is_here()
        if self._attention:
            self._attention.operator_is_here(self.steady())

    # Output

    def say(self, words: str, style: str = "info") -> None:
        self.notices.say(words, style)
        self.changed()

    def tell(self, words: str, *, bad: bool = False) -> None:
        if bad:
            self.notices.warn(words)
        self.say("" if bad else words, "success")

    @property
    def lasting_notices(self) -> list[Text]:
        summary = self._attention.summary(self.steady()) if self._attention else Text()
        return [notice for notice in (self.notices.alarm, summary) if notice]

    def copy(self, text: str) -> None:
        text = copyable(text)
        self.copy_to_clipboard(text)
        self.say(f"Copied {counted(len(text), 'character')}, if the terminal allows it.")

    def write_to_terminal(self, sequence: str) -> None:
        if self._driver:  # Textual has no public way to send a sequence of one's own
            self._driver.write(sequence)

    def changed(self) -> None:
        self.painter.stale.set()

    def _handle_exception(self, error: Exception) -> None:
        # Textual's own report prints local variables, and so agents' text and perhaps the key.
        super()._handle_exception(error)
        self._exit_renderables.clear()
        self.crash = self.crash or getattr(error, "error", error)
