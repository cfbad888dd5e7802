"""Decides which children's streams are open and whose history is read."""

import asyncio
import random
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from math import inf

from monitor.api.errors import ServiceError, Unreachable
from monitor.api.pace import Priority
from monitor.state.activity import is_working, last_status
from monitor.state.changes import Topic
from monitor.state.order import Delivery
from monitor.state.threads import Thread
from monitor.sync.pacing import Pacing
from monitor.sync.session.history import History
from monitor.sync.session.stream import listen
from monitor.sync.tasks import Tasks

MAX_STREAMS = 32
_BACKGROUND_READERS = 4


@dataclass
class _Child:
    pauses: Iterator[float]
    stream: "asyncio.Task[None] | None" = None
    reader: "asyncio.Task[None] | None" = None
    is_open: bool = False
    openings: int = 0
    not_before: float = 0
    closed_routinely: bool = False  # cleanly or by silence, as an idle session's streams do
    has_gap: bool = False
    trouble: str | None = None
    read_as_of: object = None


class Children:
    def __init__(self, history: History, tasks: Tasks, pacing: Pacing) -> None:
        self._history, self._session = history, history.session
        self._tasks, self._pacing = tasks, pacing
        self._children: dict[Thread, _Child] = {}
        self._on_screen: Sequence[Thread] = ()
        self._visible: Sequence[Thread] = ()
        self._studied: Sequence[Thread] = ()
        self._working: list[Thread] = []
        self._next_idle_reopening = 0.0
        self._wake = asyncio.Event()

    def look_at(self, on_screen: Sequence[Thread], visible: Sequence[Thread] = ()) -> None:
        """The threads whose events are on screen, and those whose names are."""
        if (on_screen, visible) == (self._on_screen, self._visible):
            return
        for thread in self._on_screen:
            thread.is_on_screen = False
        for thread in on_screen:
            self._child(thread).closed_routinely &= thread in self._on_screen
            thread.is_on_screen = True
        self._on_screen, self._visible = on_screen, visible
        self._wake.set()

    def study(self, threads: Sequence[Thread]) -> None:
        """Read these threads' history as the budget allows, in place of any asked for before."""
        if threads != self._studied:
            self._studied = threads
            self._wake.set()

    def trouble(self, thread: Thread) -> str | None:
        return self._child(thread).trouble

    @property
    def anyone_works(self) -> bool:
        return bool(self._working)

    def reopen_all(self) -> None:
        """Whatever silenced the session's stream has probably silenced these too."""
        for child in self._children.values():
            if child.stream:
                child.stream.cancel()
                child.has_gap = True
                child.not_before = time.monotonic() + self._spread()

    async def run(self) -> None:
        changes = self._session.changes
        has_changed = changes.watch(Topic.STATUS, Topic.THREADS, Topic.REQUESTS)

        def wake_if_changed() -> None:
            if has_changed():
                self._wake.set()

        changes.listeners.append(wake_if_changed)
        try:
            await self._keep_up()
        finally:
            changes.listeners.remove(wake_if_changed)

    async def _keep_up(self) -> None:
        while True:
            self._wake.clear()
            self._working = [t for t in self._session.threads.all if is_working(self._session, t)]
            wanted = self._wanted()
            again_in = self._open_streams(wanted)
            self._read_histories(wanted)
            # The more threads there are to go through, the more changes are handled at once.
            await asyncio.sleep(min(self._session.threads.count / 2000, 0.05))
            with suppress(TimeoutError):
                async with asyncio.timeout(again_in):
                    await self._wake.wait()

    def _asking(self) -> list[Thread]:
        waiting = self._session.approvals.waiting
        return [*waiting.by_thread, *filter(None, waiting.unread.values())]

    def _wanted(self) -> list[Thread]:
        if self._session.ended:
            return []
        working = set(self._working)
        in_sight = [thread for thread in self._visible if thread in working]
        # Among the rest, those that are followed already stay, so that streams do not churn.
        rest = sorted(self._working, key=lambda thread: not self._child(thread).stream)
        ranked = dict.fromkeys([*self._on_screen, *self._asking(), *in_sight, *rest])
        return [t for t in ranked if not (t.is_primary or t.is_archived)][:MAX_STREAMS]

    def _open_streams(self, wanted: list[Thread]) -> float | None:
        """Returns how soon a stream that is being held back can open."""
        # An idle child's stream stays while there is room: its next preview needs it open.
        spare = [(t, c) for t, c in self._children.items() if c.stream and t not in wanted]
        room = 0 if self._session.ended else MAX_STREAMS - len(wanted)
        for index, (thread, child) in enumerate(reversed(spare)):
            if child.stream and (index >= room or thread.is_archived or not child.is_open):
                child.stream.cancel()
        now, waits = time.monotonic(), []
        for thread in wanted:
            if (child := self._child(thread)).stream:
                continue
            can_wait = child.closed_routinely and not self._working
            due = max(child.not_before, self._next_idle_reopening if can_wait else 0)
            if due > now:
                waits.append(due - now)
                continue
            if can_wait:
                self._next_idle_reopening = now + self._pacing.idle_reopening
            child.stream = self._tasks.start(self._follow(thread, child))
            child.stream.add_done_callback(partial(self._stream_ended, thread, child))
        return min(waits, default=None)

    async def _follow(self, thread: Thread, child: _Child) -> None:
        """One connection, from opening to end."""
        began, retry_after = time.monotonic(), 0.0
        child.not_before = began + next(child.pauses)  # stands even if a bug ends this task
        try:
            async with self._history.client.stream(
                self._session.id, thread.id, Priority.VIEW
            ) as frames:
                child.is_open, child.trouble = True, None
                child.openings += 1
                self._wake.set()
                gathering = partial(self._gathering, thread)
                await listen(self._session, thread, frames, Delivery(fresh=True), gathering)
            child.closed_routinely = True
        except ServiceError as error:
            child.closed_routinely = isinstance(error, Unreachable) and error.timed_out
            child.trouble = None if child.closed_routinely else str(error)
            retry_after = error.retry_after
        if child.is_open and time.monotonic() - began > self._pacing.steady:
            child.pauses = self._history.pauses()
        child.has_gap = True
        spread = 0 if thread.is_on_screen else self._spread()
        child.not_before = time.monotonic() + max(next(child.pauses), retry_after) + spread

    def _gathering(self, thread: Thread) -> float:
        """Only a thread alone on screen is read delta by delta."""
        is_alone = thread.is_on_screen and len(self._on_screen) == 1
        return 0 if is_alone else self._pacing.gathering

    def _stream_ended(self, thread: Thread, child: _Child, _: object) -> None:
        child.stream, child.is_open = None, False
        self._wake.set()
        thread.read_until = min(thread.read_until, self._history.clock())
        self._session.changes.announce()

    def _read_histories(self, wanted: list[Thread]) -> None:
        gaps = (
            thread for thread, child in self._children.items() if child.has_gap and child.is_open
        )
        urgent = dict.fromkeys([*self._on_screen, *self._asking(), *gaps])
        for thread, child in self._children.items():
            if child.reader and thread not in urgent and thread not in self._studied:
                child.reader.cancel()
        for thread in urgent:
            self._read(thread, thread in wanted, Priority.VIEW)
        readers = sum(1 for child in self._children.values() if child.reader)
        for thread in self._studied:
            if readers < _BACKGROUND_READERS:
                readers += self._read(thread, thread in wanted, Priority.BACKGROUND)

    def _read(self, thread: Thread, will_stream: bool, priority: Priority) -> bool:
        """Start reading, unless the last reading still holds or the stream should open first."""
        child = self._child(thread)
        as_of = child.openings if child.is_open else (last_status(self._session, thread),)
        stream_is_coming = will_stream and not (child.is_open or child.trouble)
        gone = self._session.ended == "deleted"
        if (
            thread.is_primary
            or gone
            or child.reader
            or child.read_as_of == as_of
            or stream_is_coming
        ):
            return False

        async def read() -> None:
            what = f"the history of {self._session.threads.label(thread)}"
            await self._history.persist(what, partial(self._history.read_child, thread, priority))
            child.has_gap, child.read_as_of = child.has_gap and as_of != child.openings, as_of
            if child.is_open and as_of == child.openings:
                thread.read_until = inf

        def finished(_: object) -> None:
            child.reader = None
            self._wake.set()

        child.reader = self._tasks.supervise(read)
        child.reader.add_done_callback(finished)
        return True

    def _spread(self) -> float:
        return random.uniform(0, self._pacing.spread)

    def _child(self, thread: Thread) -> _Child:
        if thread not in self._children:
            self._children[thread] = _Child(self._history.pauses())
        return self._children[thread]
