"""Two ways for sessions to take turns. Neither goes through all of them to choose the next."""

import asyncio
import time
from collections import OrderedDict
from collections.abc import Callable

from monitor.sync.session.following import LiveSession

_PATIENCE = 1.5  # seconds for which a group waits, while none of its checks ends
_MOST_CHECKS = 32  # under way in a group, the slow ones included


class Rotation:
    """Sessions in the order of their last turns."""

    def __init__(self, between: float) -> None:
        self._between = between
        self._turns = OrderedDict[LiveSession, float]()

    def __len__(self) -> int:
        return len(self._turns)

    def send_to_the_back(self, live: LiveSession) -> None:
        self._turns[live] = time.monotonic()
        self._turns.move_to_end(live)

    def discard(self, live: LiveSession) -> None:
        self._turns.pop(live, None)

    def next(self, needs_check: Callable[[LiveSession], bool]) -> LiveSession | None:
        """The first whose turn has come and that needs it. Those before it lose theirs."""
        due_from = time.monotonic() - self._between
        while self._turns:
            live, last_turn = next(iter(self._turns.items()))
            if last_turn >= due_from:
                break
            self.send_to_the_back(live)
            if needs_check(live):
                return live
        return None


class CheckGroup:
    """The checks of one kind that are under way.

    More start only as others end, so they do not pile up while the read budget or the machine is
    what holds them. If none ends for a while, they are taken to hang, and others go ahead.
    """

    def __init__(self, width: int) -> None:
        self._width = width
        self._under_way: set[asyncio.Task[None]] = set()
        self._counted: set[asyncio.Task[None]] = set()

    def add(self, check: "asyncio.Task[None]") -> None:
        for checks in (self._under_way, self._counted):
            checks.add(check)
            check.add_done_callback(checks.discard)

    async def room(self) -> None:
        while len(self._counted) >= self._width or len(self._under_way) >= _MOST_CHECKS:
            ended, _ = await asyncio.wait(
                self._under_way, timeout=_PATIENCE, return_when=asyncio.FIRST_COMPLETED
            )
            if not ended:
                self._counted.clear()
