"""Decides which children's streams are open and whose history is read."""

import asyncio
import random
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from functools import partial
from math import inf
from typing import Any

from monitor.api.errors import Unreachable
from monitor.api.pace import Priority
from monitor.state.activity import is_working, last_status
from monitor.state.changes import Changes, Topic
from monitor.state.order import Delivery
from monitor.state.threads import Thread
from monitor.sync.pacing import Pacing
from monitor.sync.session.history import History
from monitor.sync.session.stream import Stream, listen
from monitor.sync.tasks import Tasks, until

MAX_STREAMS = 32
_BACKGROUND_READERS = 4

_Running = dict[Thread, asyncio.Task[None]]


class _Child(Stream):
    closed_routinely = False  # cleanly or by silence, as an idle session's streams do
    has_gap = False
    read_as_of: object = None

    def __init__(
        self, children: "Children", history: History, thread: Thread, pacing: Pacing
    ) -> None:
        super().__init__(history, thread, pacing)
        self._children = children

    async def _read(self, frames: AsyncIterator[Any], delivery: Delivery) -> None:
        self._children.wake.set()
        await listen(self.session, self.thread, frames, delivery, self._gathering)

    def _gathering(self) -> float:
        """Only a thread alone on screen is read delta by delta."""
        is_alone = self.thread.is_on_screen and len(self._children.on_screen) == 1
        return 0 if is_alone else self._pacing.gathering

    def _closed(self) -> None:
        error = self.error
        self.closed_routinely = not error or (isinstance(error, Unreachable) and error.timed_out)
        self._children.wake.set()

    async def _pause(self, seconds: float) -> None:
        self.has_gap = True
        spread = 0 if self.thread.is_on_screen else random.uniform(0, self._pacing.spread)
        await asyncio.sleep(seconds + spread)
        await self._children.wait_for_turn(self)


class Children:
    def __init__(self, history: History, tasks: Tasks, pacing: Pacing) -> None:
        self._history, self._session = history, history.session
        self._tasks, self._pacing = tasks, pacing
        self._children: dict[Thread, _Child] = {}
        self._following: _Running = {}
        self._readers: _Running = {}
        self.on_screen: Sequence[Thread] = ()
        self._visible: Sequence[Thread] = ()
        self._studied: Sequence[Thread] = ()
        self._working: list[Thread] = []
        self._next_turn = 0.0
        self._planned = Changes()  # announced each time that `_keep_up` has acted
        self.wake = asyncio.Event()

    def look_at(self, on_screen: Sequence[Thread], visible: Sequence[Thread] = ()) -> None:
        """The threads whose events are on screen, and those whose names are."""
        if (on_screen, visible) == (self.on_screen, self._visible):
            return
        for thread in self.on_screen:
            thread.is_on_screen = False
        for thread in on_screen:
            self._child(thread).closed_routinely &= thread in self.on_screen
            thread.is_on_screen = True
        self.on_screen, self._visible = on_screen, visible
        self.wake.set()

    def study(self, threads: Sequence[Thread]) -> None:
        """Read these threads' history as the budget allows, in place of any asked for before."""
        if threads != self._studied:
            self._studied = threads
            self.wake.set()

    def trouble(self, thread: Thread) -> str | None:
        child = self._child(thread)
        return None if child.closed_routinely else str(child.error or "") or None

    @property
    def anyone_works(self) -> bool:
        return bool(self._working)

    def reopen_all(self) -> None:
        """Whatever silenced the session's stream has probably silenced these too."""
        for child in self._children.values():
            child.drop()

    async def wait_for_turn(self, child: _Child) -> None:
        """While no thread works, streams that closed routinely reopen one at a time, and seldom."""

        def is_urgent() -> bool:
            return self.anyone_works or not child.closed_routinely

        while not await until(self._planned, is_urgent, self._next_turn - time.monotonic()):
            if (now := time.monotonic()) >= self._next_turn:
                self._next_turn = now + self._pacing.idle_reopening
                return

    async def run(self) -> None:
        changes = self._session.changes
        has_changed = changes.watch(Topic.STATUS, Topic.THREADS, Topic.REQUESTS)

        def wake_if_changed() -> None:
            if has_changed():
                self.wake.set()

        changes.listeners.append(wake_if_changed)
        try:
            await self._keep_up()
        finally:
            changes.listeners.remove(wake_if_changed)

    async def _keep_up(self) -> None:
        while True:
            self.wake.clear()
            self._working = [t for t in self._session.threads.all if is_working(self._session, t)]
            wanted = self._wanted()
            self._open_streams(wanted)
            self._read_histories(wanted)
            self._planned.announce()
            # The more threads there are to go through, the more changes are handled at once.
            await asyncio.sleep(min(self._session.threads.count / 2000, 0.05))
            await self.wake.wait()

    def _asking(self) -> list[Thread]:
        waiting = self._session.approvals.waiting
        return [*waiting.by_thread, *filter(None, waiting.unread.values())]

    def _wanted(self) -> list[Thread]:
        if self._session.ended:
            return []
        working = set(self._working)
        in_sight = [thread for thread in self._visible if thread in working]
        # Among the rest, those that are followed already stay, so that streams do not churn.
        rest = sorted(self._working, key=lambda thread: thread not in self._following)
        ranked = dict.fromkeys([*self.on_screen, *self._asking(), *in_sight, *rest])
        return [t for t in ranked if not (t.is_primary or t.is_archived)][:MAX_STREAMS]

    def _open_streams(self, wanted: list[Thread]) -> None:
        # An idle child's stream stays while there is room: its next preview needs it open.
        spare = [thread for thread in self._following if thread not in wanted]
        room = 0 if self._session.ended else MAX_STREAMS - len(wanted)
        for index, thread in enumerate(reversed(spare)):
            if index >= room or thread.is_archived or not self._child(thread).delivery:
                self._following[thread].cancel()
        for thread in wanted:
            if thread not in self._following:
                self._start(self._following, thread, self._child(thread).follow)

    def _read_histories(self, wanted: list[Thread]) -> None:
        gaps = [t for t, child in self._children.items() if child.has_gap and child.delivery]
        urgent = dict.fromkeys([*self.on_screen, *self._asking(), *gaps])
        # Only its own history shows that a child was already failing when its stream opened.
        in_tree = (t for t in self._visible if t in wanted and not t.transcript.complete)
        unhurried = dict.fromkeys([*self._studied, *in_tree])
        for thread, reader in self._readers.items():
            if thread not in urgent and thread not in unhurried:
                reader.cancel()
        for thread in urgent:
            self._read(thread, thread in wanted, Priority.VIEW)
        for thread in unhurried:
            if len(self._readers) < _BACKGROUND_READERS:
                self._read(thread, thread in wanted, Priority.UPDATES)

    def _read(self, thread: Thread, will_stream: bool, priority: Priority) -> None:
        """Start reading, unless the last reading still holds or the stream should open first."""
        if thread.is_primary or thread in self._readers or self._session.ended == "deleted":
            return
        child = self._child(thread)
        as_of = child.delivery or (last_status(self._session, thread),)
        stream_is_coming = will_stream and not (child.delivery or self.trouble(thread))

        async def read() -> None:
            what = f"the history of {self._session.threads.label(thread)}"
            await self._history.persist(what, partial(self._history.read_child, thread, priority))
            child.read_as_of = as_of
            if as_of is child.delivery:
                child.has_gap, thread.read_until = False, inf

        if child.read_as_of != as_of and not stream_is_coming:
            self._start(self._readers, thread, read)

    def _start(
        self, running: _Running, thread: Thread, work: Callable[[], Awaitable[None]]
    ) -> None:
        def finished(_: object) -> None:
            del running[thread]
            self.wake.set()

        running[thread] = self._tasks.supervise(work)
        running[thread].add_done_callback(finished)

    def _child(self, thread: Thread) -> _Child:
        if thread not in self._children:
            self._children[thread] = _Child(self, self._history, thread, self._pacing)
        return self._children[thread]
