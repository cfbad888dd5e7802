"""The application: which session is in front of the operator, and when the screen is painted."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar

from rich.text import Text
from textual import events
from textual.app import App, SystemCommand
from textual.binding import Binding, BindingType
from textual.screen import Screen

from monitor.live.attachment import Attachment, Service
from monitor.live.link import Failed
from monitor.text import copyable, counted
from monitor.ui import terminal
from monitor.ui.attention import Attention
from monitor.ui.desk import Desk
from monitor.ui.guard import KeyGuard
from monitor.ui.keyboard import Keyboard
from monitor.ui.notices import Notices
from monitor.ui.palette import DARK, LIGHT, Palette
from monitor.ui.preferences import remember_theme, remembered_theme
from monitor.ui.screens.main import Main
from monitor.ui.screens.picker import Picker
from monitor.ui.view import View

_FRAME = 1 / 30
_TICK = 1.0  # for the clocks on screen


@dataclass(frozen=True)
class Options:
    popup: bool = True
    notify_command: Sequence[str] = ()
    is_demo: bool = False
    first_message: str = ""


class MonitorApp(App[str], inherit_bindings=False):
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
        self.desks: dict[str, Desk] = {}  # each session attached to, the latest last
        self.crash: BaseException | None = None
        self._keyboard = Keyboard(self)
        self._attention: Attention | None = None
        self._was_picked = False
        self._opening: Awaitable[None] | None = None
        self._stale = asyncio.Event()
        self._painted_at = self._covered_painted_at = 0.0
        self._painted_stack: list[Screen[Any]] = []
        self._choose_theme()

    async def on_mount(self) -> None:
        self.write_to_terminal(terminal.SAVE_TITLE)
        if isinstance(self._first, Desk):
            self._sit_at(self._first)
        elif self._first:
            desk = self._attached(self._first, self.options.first_message)
            await desk.acting.first_facts()
            self._sit_at(desk)
        else:
            self._list_sessions()
        self.run_worker(self._paint_frames())

    def on_unmount(self) -> None:
        self.write_to_terminal(terminal.RESTORE_TITLE)

    # Sessions

    def attach(self, session_id: str) -> None:
        self._sit_at(self._attached(session_id))

    def _attached(self, session_id: str, first_message: str = "") -> Desk:
        assert self.service
        # Rules belong to one session, and those of --allow to the first.
        earlier = self.desks.pop(session_id, None)
        if earlier:
            rules = tuple(earlier.acting.rulebook.hits)
        else:
            rules = () if any(desk.is_ready for desk in self.desks.values()) else self.service.rules
        live = Attachment(replace(self.service, rules=rules), session_id, self)
        live.steering.draft = earlier.acting.steering.draft if earlier else ""
        live.start(first_message)
        desk = self.desks[session_id] = Desk(live.session, live, is_demo=self.options.is_demo)
        self._attention = Attention(desk, self.write_to_terminal, self.options.notify_command)
        return desk

    def back_to_the_list(self, why: str = "") -> None:
        async def detach(live: Attachment) -> None:
            if words := " ".join([why, *await live.detach()]).strip():
                self.tell(words, bad=True)

        if self.main:
            self.run_worker(detach(self.main.desk.acting))
        self.main = self._attention = None
        self._list_sessions()

    def _sit_at(self, desk: Desk) -> None:
        self.main = Main(desk)
        self._start_over(self.main)

    def _list_sessions(self) -> None:
        assert self.service
        self.write_to_terminal(terminal.title(terminal.NAME))
        self._start_over(Picker(self.service, is_first=not (self._first or self._was_picked)))
        self._was_picked = True

    def _give_up_if_failed(self) -> None:
        live = self.main and self.main.desk.live
        if live and isinstance(link := live.link, Failed):
            if self._was_picked:
                self.back_to_the_list(link.why)
            else:
                self.exit(link.why)

    # Screens

    def open(self, view: View) -> None:
        self.say("")  # it was about the screen before
        self._opening = self.push_screen(view)

    def close(self, view: Screen[Any]) -> None:
        """Close this screen, and any above it."""
        while view in self.screen_stack:
            self.pop_screen()
        self.changed()

    def _start_over(self, view: View) -> None:
        for lowest in self.screen_stack[1:2]:
            self.close(lowest)
        self.open(view)

    def get_system_commands(self, screen: Screen[Any]) -> Iterable[SystemCommand]:
        return screen.commands() if isinstance(screen, Main) else ()

    # Input

    async def on_event(self, event: events.Event) -> None:
        if isinstance(event, events.Key | events.Paste) and not event.is_forwarded:
            if await self._take_key(event):
                self.paint()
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
        self._stale.set()

    async def _paint_frames(self) -> None:
        while True:
            with suppress(TimeoutError):
                async with asyncio.timeout(_TICK):
                    await self._stale.wait()
            await asyncio.sleep(self._painted_at + _FRAME - self.steady())
            self._stale.clear()
            self._give_up_if_failed()
            if self._attention:
                self._attention.catch_up(self.steady())
            if self.steady() - self._painted_at >= _FRAME / 2:
                self.paint()
            else:  # a key's frame is on its way to the terminal, and must not wait behind this one
                self._stale.set()

    def paint(self) -> None:
        now = self._painted_at = self.steady()
        # What a dialog covers is dimmed, which is slow: it is painted seldom, and not between keys.
        is_due = now - max(self._covered_painted_at, self.guard.last_input) >= _TICK
        if with_covered := is_due or self.screen_stack != self._painted_stack:
            self._covered_painted_at, self._painted_stack = now, self.screen_stack
        for view in self.screen_stack if with_covered else self.screen_stack[-1:]:
            if isinstance(view, View) and view.is_mounted:
                view.catch_up()
                view.redraw()
        top = self.screen_stack[-1] if self.screen_stack else None
        subject = top.subject if isinstance(top, View) and top.is_mounted else None
        self.guard.show(None if subject is None else (top, subject), self.steady())

    # Themes

    @cached_property
    def palette(self) -> Palette:
        return Palette(self.get_css_variables())

    def _choose_theme(self) -> None:
        self.register_theme(DARK)
        self.register_theme(LIGHT)
        for name in list(self.available_themes):
            if "ansi" in name:  # its colours are the terminal's, so contrast cannot be kept
                self.unregister_theme(name)
        remembered = remembered_theme()
        self._usual_theme = remembered if remembered in self.available_themes else DARK.name
        self.theme = self._usual_theme

    def watch_theme(self, name: str) -> None:
        vars(self).pop("palette", None)
        if self.is_running and name != self._usual_theme:
            self._usual_theme = name
            try:
                remember_theme(name)
            except OSError as error:
                self.tell(f"The theme will not be remembered: {error}.", bad=True)

    def _handle_exception(self, error: Exception) -> None:
        # Textual's own report prints local variables, and so agents' text and perhaps the key.
        super()._handle_exception(error)
        self._exit_renderables.clear()
        self.crash = self.crash or getattr(error, "error", error)
