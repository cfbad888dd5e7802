"""Keeps the timeline's lanes up to date, a slice at a time and only for the threads in sight."""

import time
from collections.abc import Iterator
from itertools import chain

from monitor.state.activity import activities
from monitor.state.changes import Topic
from monitor.state.session import Session
from monitor.state.threads import Thread
from monitor.state.timeline import Interval, Intervals, TimeUse, waits_by_thread

SHORTEST = 2.0  # seconds that the timeline shows
_WORK_A_FRAME = 0.015
_REBUILD_EVERY = 1.0


class TimeUses:
    def __init__(self, session: Session) -> None:
        self._session = session
        self.whole: Interval = (0, SHORTEST)
        self.waited = Intervals()  # while any request was open
        self._uses: dict[Thread, TimeUse] = {}
        self._built_from: dict[Thread, object] = {}  # None while it is being built
        self._building: Iterator[None] = iter(())
        self._waits: dict[Thread, list[Interval]] = {}
        self._waits_have_changed = session.changes.watch(Topic.REQUESTS, Topic.STATUS)
        self._counted_at = 0.0

    def __getitem__(self, thread: Thread) -> TimeUse:
        return self._uses.get(thread) or TimeUse()

    def catch_up(self, in_sight: list[Thread], now: float, time_of_day: float) -> bool:
        """False if there is work left for the next frame."""
        if is_due := now - self._counted_at >= _REBUILD_EVERY:
            self._counted_at = now
            self._count(time_of_day)
        stale = [t for t in in_sight if t not in self._built_from or (is_due and self._is_stale(t))]
        if stale:
            self._built_from |= dict.fromkeys(stale)
            self._building = chain(*map(self._build, stale), self._building)
        deadline = time.monotonic() + _WORK_A_FRAME
        if any(time.monotonic() > deadline for _ in self._building):
            return False
        self._building = iter(())
        return True

    def _count(self, now: float) -> None:
        session = self._session
        start = session.started or now
        end = session.newest if session.ended else max(now, session.newest)
        self.whole = (start, max(end, start + SHORTEST))
        if self._waits_have_changed():
            self._waits = waits_by_thread(session)
            self.waited = Intervals(chain.from_iterable(self._waits.values()))

    def _inputs(self, thread: Thread) -> object:
        activity = activities(self._session).get(thread)
        return len(thread.transcript.arrivals), activity, self._waits.get(thread)

    def _is_stale(self, thread: Thread) -> bool:
        return self._built_from[thread] not in (None, self._inputs(thread))

    def _build(self, thread: Thread) -> Iterator[None]:
        inputs, uses = self._inputs(thread), self._uses.setdefault(thread, TimeUse())
        yield from uses.build(self._session, thread, self._waits.get(thread, []))
        self._built_from[thread] = inputs
        yield
