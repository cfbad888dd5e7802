"""Keeps the timeline's lanes up to date, a slice at a time and only for the threads in sight."""

import time
from collections.abc import Iterator
from itertools import chain

from monitor.state.threads import Thread
from monitor.state.timeline import Span, Spans, Track, waits_by_thread
from monitor.ui.desk import Desk

SHORTEST = 2.0  # seconds that the timeline shows
_WORK_A_FRAME = 0.015
_REBUILD_EVERY = 1.0


class Tracks:
    def __init__(self, desk: Desk) -> None:
        self._desk = desk
        self.whole: Span = (0, SHORTEST)
        self.waited = Spans()  # while any request was open
        self._tracks: dict[Thread, Track] = {}
        self._built_from: dict[Thread, object] = {}  # None while it is being built
        self._building: Iterator[None] = iter(())
        self._waits: dict[Thread, list[Span]] = {}
        self._waits_as_of: object = None
        self._counted_at = 0.0

    def __getitem__(self, thread: Thread) -> Track:
        return self._tracks.get(thread) or Track()

    def catch_up(self, in_sight: list[Thread], now: float) -> bool:
        """False if there is work left for the next frame."""
        if is_due := now - self._counted_at >= _REBUILD_EVERY:
            self._counted_at = now
            self._count()
        stale = [t for t in in_sight if t not in self._built_from or (is_due and self._is_stale(t))]
        if stale:
            self._built_from |= dict.fromkeys(stale)
            self._building = chain(*map(self._build, stale), self._building)
        deadline = time.monotonic() + _WORK_A_FRAME
        if any(time.monotonic() > deadline for _ in self._building):
            return False
        self._building = iter(())
        return True

    def _count(self) -> None:
        desk, session = self._desk, self._desk.session
        start = session.started or desk.now()
        end = session.newest if session.ended else max(desk.now(), session.newest)
        self.whole = (start, max(end, start + SHORTEST))
        as_of = (session.approvals.waiting, len(session.approvals.asked))
        if as_of != self._waits_as_of:
            self._waits_as_of, self._waits = as_of, waits_by_thread(session)
            self.waited = Spans(chain.from_iterable(self._waits.values()))

    def _facts(self, thread: Thread) -> object:
        activity = self._desk.activities.get(thread)
        return len(thread.transcript.arrivals), activity, self._waits.get(thread)

    def _is_stale(self, thread: Thread) -> bool:
        return self._built_from[thread] not in (None, self._facts(thread))

    def _build(self, thread: Thread) -> Iterator[None]:
        facts, track = self._facts(thread), self._tracks.setdefault(thread, Track())
        yield from track.build(self._desk.session, thread, self._waits.get(thread, []))
        self._built_from[thread] = facts
        yield
