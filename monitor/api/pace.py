"""How fast the monitor may ask. The organisation's production code shares its rate limit.

`Allowance` is the arithmetic, and `ReadBudget` waits on it with the machine's other monitors.
"""

import asyncio
import time
from collections import defaultdict
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, field
from enum import IntEnum
from math import inf
from pathlib import Path
from secrets import token_hex

from monitor.api.shared_file import SharedFile


class Priority(IntEnum):
    """The value is how many reads of the burst must be left for more urgent work."""

    APPROVALS = 0  # an answer waits for it
    VIEW = 8  # a screen or a command waits for it
    UPDATES = 12  # new and changed sessions, `pending`, and what a screen may soon need
    BACKGROUND = 16  # the sweep through every session
    BULK = 17  # a whole history for a command, in turn with the sweep. It waits out a rate limit.


# In seconds
_LONGEST_WAIT = 1.0  # before a waiting read asks again
_LATE = 0.5  # after which a read that has not asked again loses its place
_OVERDUE = 3.0  # after which a read of the sweep counts as an update, so that no sweep stops
_LONGEST_PAUSE = 60.0  # as the service counts by the minute
_ONE_BURST = 20.0  # of 429s, which is one cut
_HOLD = 60.0  # after a cut, before the rate recovers

# As shares of the full rate
_CUT = 0.5
_LOWEST = 0.05
_RECOVERY = 0.03 / 60  # a second


@dataclass
class Allowance:
    """A token bucket with a queue. No minute has more than `per_minute`, a burst included.

    A waiting read leaves one token for each that is ahead of it, and never waits for those to be
    taken. So a monitor that is killed or suspended in the queue holds nobody up.
    """

    per_minute: int = 600
    burst: int = 60
    share: float = 1.0  # of the full rate, which is less after a 429
    tokens: float = inf
    counted_at: float = -inf
    paused_until: float = -inf
    cut_at: float = -inf
    # For each waiting read: its priority, when it began to wait, and when it loses its place.
    queue: dict[str, tuple[int, float, float]] = field(default_factory=dict)

    @property
    def rate(self) -> float:
        """Reads a second."""
        return self.share * (self.per_minute - self.burst) / 60

    def take(self, reader: str, priority: int, now: float) -> float:
        """Take one read and return 0, or else return how long to wait before asking again."""
        self._count(now)
        _, since, _ = self.queue.pop(reader, (priority, now, now))
        place = _place(priority, since, now)
        ahead = sum(_place(other, began, now) <= place for other, began, _ in self.queue.values())
        lacking = place[0] + ahead + 1 - self.tokens
        wait = max(self.paused_until - now, 0) + max(lacking, 0) / self.rate
        if wait == 0:
            self.tokens -= 1
            return 0
        wait = min(max(wait, 0.001), _LONGEST_WAIT)
        self.queue[reader] = priority, since, now + wait + _LATE
        return wait

    def refused(self, pause: float, now: float) -> None:
        """After a 429 every read waits, and then the sweep has no burst to begin with."""
        self._count(now)
        self.tokens = min(self.tokens, Priority.BACKGROUND)
        self.paused_until = max(self.paused_until, now + min(pause, _LONGEST_PAUSE))
        if now - self.cut_at >= _ONE_BURST:
            self.share, self.cut_at = max(self.share * _CUT, _LOWEST), now

    @property
    def _capacity(self) -> float:
        """A cut shrinks the burst too, but there is always room for those in the queue."""
        kept = Priority.BACKGROUND
        return kept + max((self.burst - kept) * self.share, len(self.queue), 1)

    def _count(self, now: float) -> None:
        def seconds_since(moment: float) -> float:
            return max(now - max(moment, self.counted_at), 0)

        self.share = min(self.share + seconds_since(self.cut_at + _HOLD) * _RECOVERY, 1)
        earned = seconds_since(self.paused_until) * self.rate
        self.tokens, self.counted_at = min(self.tokens + earned, self._capacity), now
        self.queue = {reader: entry for reader, entry in self.queue.items() if now <= entry[2]}


def _place(priority: int, since: float, now: float) -> tuple[int, float]:
    lowest = Priority.UPDATES if now - since >= _OVERDUE else Priority.BACKGROUND
    return min(priority, lowest), since


class ReadBudget:
    """Those with the same `path` share one allowance. Without a usable one, each has its own."""

    def __init__(self, per_minute: int = 600, burst: int = 60, path: Path | None = None) -> None:
        self._allowance = Allowance(per_minute, burst)
        self._file = SharedFile(path) if path else None
        self._name = token_hex(4)
        # One read of each priority is in the queue, so monitors take turns however many they have.
        self._turns = defaultdict[int, asyncio.Lock](asyncio.Lock)

    async def take(self, priority: Priority) -> None:
        async with self._turns[priority]:
            while True:
                async with self._latest() as allowance:
                    wait = allowance.take(f"{self._name}/{priority}", priority, time.monotonic())
                if not wait:
                    return
                await asyncio.sleep(wait)

    async def refused(self, pause: float) -> None:
        async with self._latest() as allowance:
            allowance.refused(pause, time.monotonic())

    @asynccontextmanager
    async def _latest(self) -> AsyncIterator[Allowance]:
        if not self._file:
            yield self._allowance
            return
        async with self._file.changing() as fields:
            with suppress(TypeError):  # another version wrote it
                stored = Allowance(**fields)
                # The steady clock is the machine's. A time in the future is from before a reboot.
                if self._allowance.counted_at < stored.counted_at <= time.monotonic():
                    self._allowance = stored
            yield self._allowance
            fields.clear()
            fields.update(vars(self._allowance))
