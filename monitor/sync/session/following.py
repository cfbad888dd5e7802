"""One session, kept up to date at one of three depths: polled, streamed or open."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from enum import Enum, auto
from functools import partial

from monitor.api.client import Client
from monitor.api.errors import NOT_WHILE_READ_ONLY, ServiceError
from monitor.api.pace import Priority
from monitor.protocol.bodies import DECIDING_TYPES
from monitor.records.store import DiskStore
from monitor.state.activity import is_working
from monitor.state.calls import Call
from monitor.state.row import Report
from monitor.state.session import Session
from monitor.state.stalls import SILENCE, last_sign, repeated_tries
from monitor.state.standing import standing
from monitor.state.threads import Thread
from monitor.sync.pacing import Pacing
from monitor.sync.session import checks
from monitor.sync.session.children import Children
from monitor.sync.session.finding import find_requests, seek_announced_calls
from monitor.sync.session.history import History, at_least
from monitor.sync.session.link import AttachFailed, Connecting, Ended, Link, Live, Reconnecting
from monitor.sync.session.report import read_report
from monitor.sync.session.stream import SessionStream
from monitor.sync.tasks import Tasks, until

MOST_EVENTS = 500  # that a streamed session gathers before it is trimmed
_KEPT_ONE_IN = 10  # of them, the newest, are then kept
_QUIET_CHILDREN = 3  # read at each check

Study = Callable[[Sequence[Thread]], None]  # has those threads read


class Depth(Enum):
    POLLED = auto()  # read when it is checked
    STREAMED = auto()  # its own stream too, without previews
    OPEN = auto()  # in full, for a person to read


class LiveSession:
    def __init__(self, client: Client, session_id: str, tasks: Tasks, pacing: Pacing) -> None:
        self.session = Session(session_id)
        self.history = History(client, self.session)
        self.depth = Depth.POLLED
        self.most_events = MOST_EVENTS  # fewer, among many streams
        self.required_metadata: tuple[tuple[str, str], ...] = ()
        self.children: Children | None = None
        self.checked_at: float | None = None  # when it was last known what is open
        self.is_unconfirmed = False  # all that it has is from an earlier run, and may be old
        self._check_failed: str | None = None
        self._has_found_requests = False  # since it was opened
        self._kept = 0  # events, at the last trim
        self.tasks, self.pacing = tasks, pacing
        self._depth_tasks = tasks.subgroup()  # stopped when the depth changes
        self.stream: SessionStream | None = None
        # If it is set, a stream that is not for a screen waits to be given its turn to connect.
        self.on_stream_waits: Callable[[LiveSession], None] | None = None
        self._failure: AttachFailed | None = None
        self._reading_words: dict[Thread, tuple[object, asyncio.Task[None]]] = {}
        self.last_report: tuple[object, Report] | None = None  # with the stop that it was read at
        self.report_trouble: str | None = None

    @property
    def link(self) -> Link:
        if ended := self.session.ended:
            return Ended(ended)
        stream = self.stream if self.session.info else None
        return self._failure or (stream.link if stream else Connecting())

    @property
    def is_live(self) -> bool:
        return isinstance(self.link, Live)

    @property
    def trouble(self) -> str | None:
        """Why what is known of it may be out of date."""
        if self.session.ended:
            return None
        if isinstance(link := self.link, Reconnecting) and link.why:
            return f"Reconnecting. {link.why}"
        for what, why in self.history.troubles.items():
            return f"Still trying to read {what}. {why}"
        return None if self.is_live else self._check_failed

    @property
    def is_in_scope(self) -> bool:
        """As of when it was last fetched or listed."""
        info = self.session.info
        return info.has_metadata(self.required_metadata) if info else not self.required_metadata

    @property
    def why_cannot_send(self) -> str | None:
        client = self.history.client
        if client.settings.read_only:
            return NOT_WHILE_READ_ONLY
        if self.session.ended:
            return f"The session was {self.session.ended}."
        if not self.is_in_scope:
            return "The session does not match --metadata."
        return client.refusal or (None if self.session.is_ready else "Still attaching.")

    def forget_unconfirmed(self) -> None:
        """Before any reading: old events with a gap after them would end a search too soon."""
        if self.is_unconfirmed:
            self.is_unconfirmed, self.checked_at = False, None
            self.session.clear()

    def set_depth(self, depth: Depth) -> None:
        if depth is self.depth:
            return
        self.forget_unconfirmed()
        earlier, self._depth_tasks = self._depth_tasks, self.tasks.subgroup()
        if self.is_live and self.checked_at:
            self.checked_at = self.history.clock()
        self.depth, self.children, self.stream, self._failure = depth, None, None, None
        self._reading_words.clear()
        self.tasks.start(self._wind_up(earlier))
        if depth is Depth.OPEN:
            self._has_found_requests = False
            self.history.start_over()
            self.session.store = DiskStore()
            self.children = Children(self.history, self._depth_tasks, self.pacing)
            self._depth_tasks.start(
                self._follow_in_full(self._new_stream(self._fill_gap), self.children)
            )
        elif depth is Depth.STREAMED:
            self._depth_tasks.start(self._follow_lightly(self._new_stream(self._check_once_open)))

    async def _wind_up(self, tasks: Tasks) -> None:
        await tasks.stop()
        self._trim()

    def _new_stream(self, fill_gap: Callable[[bool], Awaitable[None]]) -> SessionStream:
        previews = self.depth is Depth.OPEN
        self.stream = SessionStream(
            self.history,
            self._depth_tasks,
            self.pacing,
            fill_gap,
            previews=previews,
            ask_for_turn=self._ask_for_turn,
        )
        return self.stream

    def _ask_for_turn(self) -> bool:
        if not (self.depth is Depth.STREAMED and self.stream and self.on_stream_waits):
            return False
        if self.checked_at and self.stream.live_until:
            self.checked_at = max(self.checked_at, self.stream.live_until)
        self.on_stream_waits(self)
        return True

    # Open

    async def first_facts(self) -> None:
        """Wait a moment for them, so that a quick service's first screen is drawn only once."""
        changes, moment = self.session.changes, self.pacing.breather
        await until(changes, lambda: self.link != Connecting(), moment)
        if self.is_live:
            await until(changes, lambda: self._has_found_requests, moment)

    async def _follow_in_full(self, stream: SessionStream, children: Children) -> None:
        session, history, tasks, pacing = self.session, self.history, self._depth_tasks, self.pacing
        while_it_runs, reading = tasks.subgroup(), tasks.subgroup()
        while_it_runs.supervise(stream.follow)
        # The stream opens before history is read, or an event could fall between the two.
        await until(
            session.changes, lambda: stream.delivery or stream.link != Connecting(), within=3
        )
        listing = partial(history.know_threads, Priority.APPROVALS)
        reading.supervise(partial(history.persist, "the threads", listing))
        reading.supervise(partial(history.persist, "the history", self._read_everything))
        try:
            await history.read_session(Priority.APPROVALS)
        except ServiceError as error:
            if session.info is None:
                self._failure = AttachFailed(str(error))
                session.changes.announce()
                return
        await until(session.changes, lambda: session.is_ready)
        tasks.supervise(children.run)
        while_it_runs.supervise(
            partial(checks.check_periodically, history, stream, children, pacing)
        )
        while_it_runs.supervise(partial(checks.list_new_threads, history, pacing))
        while_it_runs.supervise(partial(seek_announced_calls, history))

        await until(session.changes, lambda: session.ended)
        await while_it_runs.stop()
        if session.ended == "deleted":
            await reading.stop()
        elif history.has_newest:
            await history.persist("the last events", history.catch_up)

    async def _read_everything(self) -> None:
        """What waits is found first. The rest waits until that has reached the screen."""
        session, history, began = self.session, self.history, self.history.clock.moment()
        await find_requests(history, Priority.APPROVALS, will_read_all=True)
        self._has_found_requests = True
        session.changes.announce()
        if not session.primary.transcript.complete:
            await asyncio.sleep(self.pacing.breather)
            await history.read_back(Priority.BACKGROUND)
        session.primary.transcript.complete, self.checked_at = True, self.checked_at or began()

    async def _fill_gap(self, there_is_one: bool) -> None:
        await until(self.session.changes, lambda: self.history.has_newest)
        if there_is_one:
            await self.history.persist("what was missed", self.history.catch_up)

    # Not open

    async def _follow_lightly(self, stream: SessionStream) -> None:
        session, history = self.session, self.history
        self._depth_tasks.supervise(stream.follow)
        self._depth_tasks.supervise(partial(seek_announced_calls, history))
        while True:
            await until(session.changes, self._can_trim)
            if self.is_live and (last := stream.delivery and stream.delivery.edge):
                history.skip_to(last.event)  # or the next check would read it all again
            self._trim()

    def _can_trim(self) -> bool:
        gathered = len(self.session.primary.transcript.by_id) - self._kept
        return gathered > self.most_events and not self.history.walks

    async def _check_once_open(self, _: bool) -> None:
        priority = self.stream.priority if self.stream else Priority.VIEW
        listing = partial(self.history.know_threads, priority)
        await self.history.persist("the requests", partial(self.check, priority))
        await self.history.persist("the threads", listing)

    async def check(self, priority: Priority, *, may_be_gone: bool = False) -> None:
        """Find out what is open now. If that fails, `trouble` says why and the error is raised."""
        self.forget_unconfirmed()
        session, history, began = self.session, self.history, self.history.clock.moment()
        try:
            if may_be_gone or session.info is None:
                await history.read_session(priority)
            if session.ended != "deleted":
                catch_up = self.stream.check if self.stream and self.is_live else history.catch_up
                await find_requests(history, priority, catch_up if self.checked_at else None)
                for child in self.quiet_children:
                    await history.read_child(child, priority)
        except ServiceError as error:
            if error.status == 404 and session.info and not may_be_gone:
                return await self.check(priority, may_be_gone=True)
            self._check_failed = str(error)
            raise
        else:
            self.checked_at, self._check_failed = began(), None
            session.primary.read_until = max(session.primary.read_until, began())
        finally:
            self._trim()
            session.changes.announce()

    async def find_call(self, call_id: str, priority: Priority) -> Call | None:
        """Check the session, and read back as far as that call, whatever has become of it."""
        session, history = self.session, self.history
        await self.check(priority)
        await history.know_threads(priority)
        if call_id not in session.approvals.calls and session.ended != "deleted":
            await history.read_back(
                priority, lambda _: call_id in session.approvals.calls, types=DECIDING_TYPES
            )
        return session.approvals.calls.get(call_id)

    @property
    def quiet_children(self) -> list[Thread]:
        """Only its own events show whether one that tells the primary nothing is silent."""
        session, long_ago = self.session, self.history.clock() - SILENCE
        working = (t for t in session.threads.all[1:] if self.stream and is_working(session, t))
        quiet = [t for t in working if max(last_sign(session, t), t.read_until) < long_ago]
        return quiet[:_QUIET_CHILDREN]

    def _trim(self) -> None:
        if self.depth is not Depth.OPEN and not self.history.walks:
            recent = self.most_events // _KEPT_ONE_IN if self.stream else 0
            self.session.trim(recent, repeated_tries(self.session))
            self._kept = len(self.session.primary.transcript.by_id)

    # For the screens

    @property
    def report(self) -> Report | None:
        """None until it has been read, and again once the session has moved on."""
        stop, report = self.last_report or (None, None)
        return report if report and stop == self._stop else None

    @property
    def _stop(self) -> object:
        said = self.session.last_status  # with async_tools, a turn can fail with no new status
        return said and said.id, standing(self.session).since

    async def read_report(self, priority: Priority, most_children: int | None = None) -> None:
        """If that fails, `report_trouble` says why and the error is raised."""
        stop = self._stop
        try:
            self.last_report = stop, await read_report(self.history, priority, most_children)
            self.report_trouble = None
        except ServiceError as error:
            self.report_trouble = str(error)
            raise
        finally:
            self.session.changes.announce()

    def study(self, threads: Sequence[Thread]) -> None:
        """Have these threads read, in place of any asked for before."""
        if self.children:
            self.children.study(threads)

    def want_words(self, thread: Thread) -> None:
        """Have the task and the last words of a thread that asks read. An open session has them."""
        asked = () if self.children else self.session.approvals.waiting.by_thread.get(thread, ())
        for call in asked[-1:]:
            if self._reading_words.get(thread, (None,))[0] != call.id:
                self._reading_words[thread] = (
                    call.id,
                    self._depth_tasks.start(self._read_words(thread)),
                )

    def has_words(self, thread: Thread) -> bool:
        if self.children:
            return thread.transcript.complete
        return thread not in self._reading_words or self._reading_words[thread][1].done()

    async def _read_words(self, thread: Thread) -> None:
        with suppress(ServiceError):  # the request can be answered without them
            if thread.is_primary:
                for kind in ("user.message", "agent.message"):
                    await self.history.read_back(Priority.VIEW, at_least(1), types=[kind], limit=2)
            else:
                await self.history.read_child(thread, Priority.VIEW)
        self.session.changes.announce()
