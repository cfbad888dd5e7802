"""The application: it decides which screen shows, and joins input and output to it."""

import asyncio
import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar

from rich.text import Text
from textual import events
from textual.app import SystemCommand
from textual.binding import Binding, BindingType
from textual.screen import Screen

from monitor.actions.results import Results
from monitor.approvals.inbox import Inbox
from monitor.notify.alerts import Alerts
from monitor.notify.away import AwaySummary
from monitor.records.replay import Replay, Unreadable
from monitor.state.order import Entry
from monitor.state.session import Session
from monitor.state.threads import Thread
from monitor.supervisor import Supervisor
from monitor.sync.session.link import AttachFailed
from monitor.sync.tasks import Tasks
from monitor.ui import terminal
from monitor.ui.input.keyboard import Keyboard
from monitor.ui.painter import Painter
from monitor.ui.render.bar import away_line
from monitor.ui.screens.approvals.queue import Queue, QueueNotes
from monitor.ui.screens.home import Home
from monitor.ui.screens.session.front import Opened
from monitor.ui.screens.session.main import Main
from monitor.ui.screens.sessions import listing, overview
from monitor.ui.screens.view import View
from monitor.ui.shell import Shell
from monitor.ui.signals import Signals

if TYPE_CHECKING:
    from monitor.sync.fleet.schedule import PollSchedule

_LOADING_A_FRAME = 0.03  # seconds


@dataclass(frozen=True)
class Options:
    popup: bool = True
    notify_command: Sequence[str] = ()
    is_demo: bool = False


class Screens(Shell):
    """What showing live sessions and showing a replay have in common."""

    CSS_PATH = Path(__file__).with_name("theme") / "monitor.tcss"
    TITLE = terminal.NAME
    # For the command palette, the one screen that is not a View.
    BINDINGS: ClassVar[list[BindingType]] = [Binding("ctrl+c", "quit", priority=True)]

    home: Home  # the screen at the bottom

    def __init__(self, inbox: Inbox, now: Callable[[], float], steady: Callable[[], float]) -> None:
        super().__init__(inbox, now, steady)
        self.queue_notes = QueueNotes()
        self.painter = Painter(self)
        self.keyboard = Keyboard(self.guard, self, self.painter.paint)
        inbox.changes.listeners.append(self.changed)

    def start_over(self, home: Home) -> None:
        self.close_all_above(self.screen_stack[0])
        self.home = home
        self.open(home)

    def header(self, width: int) -> Text:
        return self.home.header(width, counts=True)

    def lasting_notices(self) -> list[Text]:
        return self.notices.lasting

    def show_queue(self) -> None:
        self.open(Queue(self.inbox, self.queue_notes, first=self.home.own_requests))

    def show_session(
        self, session: Session, thread: Thread | None = None, entry: Entry | None = None
    ) -> None:
        if thread and isinstance(self.home, Main):
            self.home.go_to(thread, entry)

    def get_system_commands(self, screen: Screen[Any]) -> Iterable[SystemCommand]:
        return screen.commands() if isinstance(screen, Home) else ()

    async def on_event(self, event: events.Event) -> None:
        if isinstance(event, events.Key | events.Paste) and not event.is_forwarded:
            before = self.screen_stack
            if await self._take_key(event):
                self.painter.paint()
                if before and before == self.screen_stack:
                    self.display_now(before[-1])
                return
        elif isinstance(event, events.MouseDown | events.MouseScrollDown | events.MouseScrollUp):
            self.guard.point(self.steady())
            self.operator_is_here()
        elif isinstance(event, events.AppFocus):
            self.guard.surprise(self.steady())
        await super().on_event(event)

    async def _take_key(self, event: events.Key | events.Paste) -> bool:
        # When it was typed, which is not when it is read if the program has stalled.
        at = self.steady() - (time.monotonic() - event.time)
        self.operator_is_here()
        await self.opened()
        if not isinstance(view := self.screen, View):
            self.guard.press(at)
            return False
        await self.keyboard.take(view, event, at)
        return True

    def operator_is_here(self) -> None:
        self.notices.operator_is_here()


class ReplayApp(Screens):
    def __init__(self, saved: Replay, steady: Callable[[], float] = time.monotonic) -> None:
        super().__init__(Inbox.offline(), lambda: saved.session.newest, steady)
        self._saved = saved
        self.inbox.knows_every_session = lambda: self.inbox.attends(saved.session)

    def on_mount(self) -> None:
        results = Results(self._saved, Tasks(self.tell), [])
        self.start_over(Main(Opened(self._saved, self.inbox, results)))
        self.run_worker(self.painter.run(lambda: None))
        self.run_worker(self._load())

    async def _load(self) -> None:
        rest_at = time.monotonic() + _LOADING_A_FRAME
        try:
            for _ in self._saved.load():
                if time.monotonic() > rest_at:
                    self.changed()
                    await asyncio.sleep(0.002)
                    rest_at = time.monotonic() + _LOADING_A_FRAME
        except Unreadable as error:
            self.exit(str(error))
        self._saved.session.threads.mark_listed()
        self.inbox.attend(self._saved.session)  # only now, as a later line could close a request
        self.changed()

    def show_sessions(self) -> None:
        self.say("This is a replay: there is no service to ask.")


class MonitorApp(Screens):
    """It exits with a sentence if it could not show what it was asked to."""

    def __init__(
        self,
        supervisor: Supervisor,
        schedule: "PollSchedule | None" = None,
        options: Options = Options(),
        steady: Callable[[], float] = time.monotonic,
    ) -> None:
        """It starts on the open session, if there is one, and otherwise on the overview."""
        fleet, inbox = supervisor.fleet, supervisor.inbox
        super().__init__(inbox, fleet.clock, steady)
        self.supervisor, self.fleet, self.options = supervisor, fleet, options
        self._schedule = schedule
        if schedule:
            inbox.knows_every_session = lambda: schedule.is_listed and not fleet.list_trouble
        self._alerts = Alerts(fleet, inbox, options.notify_command)
        self._away = AwaySummary(fleet, inbox, supervisor.visits, steady())
        self._signals = Signals(fleet, inbox, self.write_to_terminal)
        self._has_listed = False
        fleet.tell = self.tell

    async def on_mount(self) -> None:
        self.write_to_terminal(terminal.SAVE_TITLE)
        if warning := self.fleet.client.settings.warning:  # the screen hides standard error
            self.tell(warning, bad=True)
        self.supervisor.start()
        if self._schedule:
            self._schedule.start()
        if live := self.fleet.current:
            await live.first_facts()
            self._show_open_session()
            if self.options.popup and self.home.own_requests:
                self._pop_up()  # now, so that the first frame has the request in it
        else:
            self.show_sessions()
        self.run_worker(self.painter.run(self._before_a_frame))

    def on_unmount(self) -> None:
        self.write_to_terminal(terminal.RESTORE_TITLE)

    @cached_property
    def _listing(self) -> "listing.Listing":
        return listing.Listing()

    def show_sessions(self) -> None:
        self.supervisor.close()
        self._has_listed, is_demo = True, self.options.is_demo
        self.start_over(
            overview.Overview(self.supervisor, self._schedule, self._listing, is_demo=is_demo)
        )

    def show_session(
        self, session: Session, thread: Thread | None = None, entry: Entry | None = None
    ) -> None:
        if not (self.fleet.current and self.fleet.current.session is session):
            self.supervisor.open(session.id)
            self._show_open_session()
        super().show_session(session, thread, entry)

    def _show_open_session(self) -> None:
        supervisor, live = self.supervisor, self.fleet.current
        assert live
        self._away.resume(live.session)
        steering, is_demo = supervisor.visited[live], self.options.is_demo
        results = Results(live, self.fleet.tasks, supervisor.exports.under_way)
        self.start_over(
            Main(Opened(live, self.inbox, results, steering, supervisor.exports, is_demo))
        )

    def _before_a_frame(self) -> None:
        live = self.fleet.current
        if self.fleet.failure:
            self.exit(self.fleet.failure)
        elif live and isinstance(link := live.link, AttachFailed):
            if self._has_listed:
                self.show_sessions()
                self.tell(link.why, bad=True)
            else:
                self.exit(link.why)
        else:
            if live:
                self.supervisor.done.note_opened(live)
            self._signals.send(self._alerts.due(self.steady()), self.steady())
            if self._should_pop_up():
                self._pop_up()

    def _pop_up(self) -> None:
        self.guard.surprise(self.steady())
        self.show_queue()

    def _should_pop_up(self) -> bool:
        return (
            self.options.popup
            and isinstance(view := self.screen, View)
            and view.is_mounted
            and view.lets_the_queue_open
            and self.guard.is_hands_off(self.steady())
            and not self.queue_notes.left_for_later.issuperset(self.home.own_requests)
        )

    def lasting_notices(self) -> list[Text]:
        summary = self._away.summary(self.steady())
        return super().lasting_notices() + ([away_line(summary)] if summary else [])

    def operator_is_here(self) -> None:
        super().operator_is_here()
        self._away.operator_is_here(self.steady())
