"""Decides which of the watched sessions have a stream, and queues the streams that are to open.

Every session that works or waits gets one, until the limit is reached or the service refuses. The
others are polled.
"""

import resource
import time
from collections.abc import Callable
from contextlib import suppress
from functools import cached_property

from monitor.api.pace import Priority
from monitor.api.retry import Backoff
from monitor.sync.pacing import Pacing
from monitor.sync.session.following import MOST_EVENTS, Depth, LiveSession

MAX_STREAMS = 1000
WORKING = ("running", "rescheduling")

_FOR_THE_BLOCKED = 0.7  # of those streams, at most, for sessions that wait and do not work
_OTHER_FILES = 256  # for reads, answers, an open session's children and the logs
_EVENTS = 5000  # that all streams together gather between trims, at about 1 KB each
_REFUSALS = 3  # of sessions in a row, before the service counts as having no room for more


class StreamSlots:
    def __init__(self, pacing: Pacing, on_queued: Callable[[], None], *, streams_all: bool) -> None:
        """Unless it streams all, a stream closes a while after its session stops."""
        self._pacing, self._on_queued, self._streams_all = pacing, on_queued, streams_all
        self.to_open: dict[LiveSession, None] = {}
        self.to_reopen: dict[LiveSession, None] = {}
        self.polled: set[LiveSession] = set()  # that should have a stream, and have none
        self._worked_at: dict[LiveSession, float] = {}  # of those that are streamed
        self._refused_until: dict[LiveSession, float] = {}
        self._readable: set[LiveSession] = set()  # just after their streams failed to open
        self._refusals, self._full_until = 0, 0.0
        self._pauses = Backoff(pacing.stream_retry, steady=60 * pacing.stream_retry)

    @property
    def count(self) -> int:
        return len(self._worked_at)

    def forget(self, live: LiveSession) -> None:
        self._give_up_slot(live)
        self.polled.discard(live)
        self._refused_until.pop(live, None)

    def is_queued(self, live: LiveSession) -> bool:
        return live in self.to_open or live in self.to_reopen

    def queue(self, live: LiveSession) -> None:
        """Its stream waits for `open`."""
        if live not in self.to_open:
            self.to_reopen[live] = None
            self._on_queued()

    def choose_depth(self, live: LiveSession) -> None:
        if live.depth is Depth.OPEN:
            self.forget(live)
            return
        now, session = time.monotonic(), live.session
        works = self._streams_all or is_listed_as_working(live) or session.status in WORKING
        is_wanted = not session.ended and (works or bool(session.approvals.waiting.requests))
        others = len(self._worked_at) - (live in self._worked_at)
        has_room = is_wanted and others < self.room * (1 if works else _FOR_THE_BLOCKED)
        if live.depth is Depth.STREAMED:
            if has_room:
                self._worked_at[live] = now
            if (
                session.ended
                or now - self._worked_at.setdefault(live, now) > self._pacing.lingering
            ):
                self._poll(live)
        elif has_room and now >= max(self._full_until, self._refused_until.get(live, 0)):
            self._worked_at[live], self.to_open[live] = now, None
            live.set_depth(Depth.STREAMED)
            self._on_queued()
        live.most_events = min(MOST_EVENTS, _EVENTS // (others + 1))
        if is_wanted and live.depth is Depth.POLLED:
            self.polled.add(live)
        else:
            self.polled.discard(live)

    async def open(self, live: LiveSession, priority: Priority) -> None:
        """Give a queued stream its turn. It counts as refused if it fails twice, though its
        session could be read in between."""
        is_new = live in self.to_open
        self._unqueue(live)
        if live.depth is not Depth.STREAMED or not (stream := live.stream):
            return
        if is_new and time.monotonic() < self._full_until:
            self._poll(live)
            if not live.checked_at or priority is not Priority.BACKGROUND:
                await live.check(priority)
            return
        was_readable = live in self._readable
        self._readable.discard(live)
        await stream.take_turn(priority)
        if stream is not live.stream or live.session.ended:
            return
        if not stream.failed_openings:
            self._refusals = 0 if is_new else self._refusals
        elif was_readable:
            self._note_refusal(live)
        else:
            await live.check(priority)  # in an outage this fails too, and the stream keeps trying
            self._readable.add(live)

    def _note_refusal(self, live: LiveSession) -> None:
        now = time.monotonic()
        self._poll(live)
        self._refused_until[live] = now + self._pacing.stream_retry
        self._refusals += 1
        if self._refusals >= _REFUSALS and now >= self._full_until:
            self._full_until = now + self._pauses.next_pause()
            self._pauses.connected()  # so that the pauses start again after a long quiet time

    def _poll(self, live: LiveSession) -> None:
        self._give_up_slot(live)
        live.set_depth(Depth.POLLED)

    def _give_up_slot(self, live: LiveSession) -> None:
        self._unqueue(live)
        self._worked_at.pop(live, None)
        self._readable.discard(live)

    def _unqueue(self, live: LiveSession) -> None:
        self.to_open.pop(live, None)
        self.to_reopen.pop(live, None)

    @cached_property
    def room(self) -> int:
        """Each stream is an open file, and macOS starts a program with room for 256."""
        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        needed = MAX_STREAMS + _OTHER_FILES
        if soft == resource.RLIM_INFINITY or soft >= needed:
            return MAX_STREAMS
        raised = needed if hard == resource.RLIM_INFINITY else min(needed, hard)
        with suppress(ValueError, OSError):
            resource.setrlimit(resource.RLIMIT_NOFILE, (raised, hard))
            soft = raised
        return min(MAX_STREAMS, max(soft - _OTHER_FILES, soft // 2))


def is_listed_as_working(live: LiveSession) -> bool:
    return bool(live.session.info and live.session.info.status in WORKING)
