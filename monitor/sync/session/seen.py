"""Tells new events from repeated ones, in memory that does not grow with the session."""

from collections import deque
from collections.abc import Callable
from statistics import median
from typing import Any

from monitor.protocol.events import parse_event
from monitor.protocol.wire import seconds

OVERLAP_SECONDS = 60  # of two readings, because an event can become listable after later ones


class Seen:
    """The newest events are remembered by id, and those before them by a time."""

    def __init__(self, generation: int = 10_000) -> None:
        self._generation = generation
        self._older: dict[str, float | None] = {}
        self._newer: dict[str, float | None] = {}
        self._last_times = deque[float](maxlen=3)  # one stray timestamp must not count
        self._forgotten_before = 0.0

    @property
    def resume_at(self) -> float | None:
        overlapping = min(self._last_times, default=0) - OVERLAP_SECONDS
        return max(overlapping, self._forgotten_before) or None

    def sieve(self) -> Callable[[Any], bool]:
        """For one walk or connection: a test of whether its next event is new."""
        floor = self._forgotten_before

        def is_new(raw: Any) -> bool:
            nonlocal floor
            fields = raw if isinstance(raw, dict) else {}
            at = seconds(fields.get("processed_at"))
            # A queued event comes again with its time, and is news then too.
            key = f"{fields.get('id') or parse_event(raw).id} {at is None}"
            if key in self._newer or key in self._older:
                floor = 0  # all that follows is remembered or new, whatever its timestamp
                return False
            if at and at < floor:
                return False
            self._remember(key, at)
            return True

        return is_new

    def _remember(self, key: str, at: float | None) -> None:
        if len(self._newer) == self._generation:
            if self._older:
                # Well inside what is remembered, since timestamps tie and run backwards.
                self._forgotten_before = median([*filter(None, self._newer.values())] or [0])
            self._older, self._newer = self._newer, {}
        self._newer[key] = at
        if at:
            self._last_times.append(at)
