"""Decides which of the watched sessions have a stream. The others are polled."""

import time

from monitor.sync.session.following import Depth, LiveSession

MAX_STREAMS = 100
_FOR_THE_BLOCKED = 70  # of those streams, at most, for sessions that wait and do not work
WORKING = ("running", "rescheduling")


class StreamSlots:
    def __init__(self, lingering: float, *, streams_all: bool) -> None:
        """Unless it streams all, a stream closes `lingering` seconds after its session stops."""
        self._lingering, self._streams_all = lingering, streams_all
        self._worked_at: dict[LiveSession, float] = {}  # of those that are streamed

    def forget(self, live: LiveSession) -> None:
        self._worked_at.pop(live, None)

    def choose_depth(self, live: LiveSession) -> None:
        if live.depth is Depth.OPEN:
            return
        now, session = time.monotonic(), live.session
        is_streamed = live.depth is Depth.STREAMED
        works = is_listed_as_working(live) or session.status in WORKING
        is_blocked = bool(session.approvals.waiting.requests)
        room = MAX_STREAMS if works or self._streams_all else _FOR_THE_BLOCKED * is_blocked
        if not session.ended and len(self._worked_at) - (live in self._worked_at) < room:
            self._worked_at[live] = now
            live.set_depth(Depth.STREAMED)
        elif (
            not is_streamed
            or session.ended
            or (now - self._worked_at.setdefault(live, now) > self._lingering)
        ):
            self._worked_at.pop(live, None)
            live.set_depth(Depth.POLLED)


def is_listed_as_working(live: LiveSession) -> bool:
    return bool(live.session.info and live.session.info.status in WORKING)
