"""How fast the monitor may ask. The organisation's production code shares its rate limit."""

import asyncio
import time
from collections.abc import Callable
from enum import IntEnum


class Priority(IntEnum):
    """The value is how many reads of the burst must be left for more urgent work."""

    APPROVALS = 0
    VIEW = 8
    BACKGROUND = 16
    BULK = 17  # a whole history for a command. Only these reads wait out a rate limit.


class ReadBudget:
    def __init__(
        self, per_minute: int = 600, burst: int = 60, clock: Callable[[], float] = time.monotonic
    ) -> None:
        """No minute has more than `per_minute`, not even one that begins with a burst."""
        self._rate, self._burst, self._clock = (per_minute - burst) / 60, burst, clock
        self._reads = float(burst)
        self._counted_at = self._paused_until = clock()

    def try_to_take(self, priority: Priority) -> float:
        """Take one read and return 0, or else return how long to wait before trying again."""
        now = self._clock()
        self._reads = min(self._burst, self._reads + (now - self._counted_at) * self._rate)
        self._counted_at = now
        wait = max(self._paused_until - now, (priority + 1 - self._reads) / self._rate, 0)
        if wait == 0:
            self._reads -= 1
        return wait

    async def take(self, priority: Priority) -> None:
        while wait := self.try_to_take(priority):
            await asyncio.sleep(wait)

    def pause(self, seconds: float) -> None:
        """After a 429, every read waits, not only the one that was refused."""
        self._paused_until = max(self._paused_until, self._clock() + seconds)
