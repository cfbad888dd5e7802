"""Decides which session is read next, and reads it. Opening its stream is one way to do that."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Iterable, Sequence
from contextlib import nullcontext, suppress
from functools import partial
from itertools import chain
from math import inf

from monitor.api.errors import ServiceError
from monitor.api.pace import Priority
from monitor.sync.fleet.fleet import Fleet
from monitor.sync.fleet.memory import CheckMemory
from monitor.sync.fleet.scope import left_out
from monitor.sync.fleet.streams import StreamSlots, is_listed_as_working
from monitor.sync.fleet.turns import CheckGroup, Rotation
from monitor.sync.session.following import Depth, LiveSession

AT_ONCE = 4  # checks of each kind that cannot wait

Choose = Callable[[], LiveSession | None]


class Checks:
    def __init__(
        self, fleet: Fleet, named: Sequence[LiveSession], memory: CheckMemory | None = None
    ) -> None:
        self._remembering = memory.remembering if memory else nullcontext
        self._fleet, self._pacing, self._named = fleet, fleet.pacing, named
        self.in_sight: Sequence[LiveSession] = ()
        self._prefers_in_sight = False
        self.under_way: set[LiveSession] = set()
        self.tried_at: dict[LiveSession, float] = {}
        self._urgent: dict[LiveSession, bool] = dict.fromkeys(named, False)  # may it be gone?
        self._unchecked: dict[LiveSession, None] = {}
        self._doubted: dict[LiveSession, float] = {}  # with the time of its newest event
        self._busy = Rotation(self._pacing.polled_check)
        self._all = Rotation(self._pacing.polled_check)
        self._work = asyncio.Event()  # a group may have something new to choose
        self._is_started = False  # browsing opens no stream
        self.streams = StreamSlots(self._pacing, self._work.set, streams_all=bool(named))

    def start(self) -> None:
        fleet, streams, self._is_started = self._fleet, self.streams, True
        fleet.on_add.append(self._let_stream_take_turns)
        for live in fleet.sessions.values():
            self._let_stream_take_turns(live)
        for checking in (
            partial(self._at_once, partial(self._first_free, self._urgent), Priority.UPDATES),
            partial(self._at_once, partial(self._first_free, streams.to_reopen), Priority.UPDATES),
            partial(self._at_once, self._next_first_check, Priority.BACKGROUND),
            partial(self._in_turn, self._next_busy, lambda: self._pacing.polling),
            partial(self._in_turn, self._next_of_all, self._rotation),
        ):
            fleet.tasks.supervise(checking)

    def _let_stream_take_turns(self, live: LiveSession) -> None:
        live.on_stream_waits = self.streams.queue

    # What the lists ask for

    def check_now(self, live: LiveSession, *, may_be_gone: bool = False) -> None:
        self._urgent[live] = may_be_gone or self._urgent.get(live, False)
        self._work.set()

    def check_in_turn(self, live: LiveSession) -> None:
        """A session that was there at launch."""
        self._unchecked[live] = None
        self._work.set()

    def check_in_rotation(self, live: LiveSession) -> None:
        """A session whose remembered check still counts."""
        self._all.send_to_the_back(live)

    def doubt_stream(self, live: LiveSession) -> None:
        """Its row shows work that its stream has not. It is checked, unless an event comes."""
        self._doubted[live] = live.session.primary.transcript.newest

    def choose_depth(self, live: LiveSession) -> None:
        if self._is_started:
            self.streams.choose_depth(live)

    def forget(self, live: LiveSession) -> None:
        for table in (self._urgent, self._unchecked, self._doubted, self.tried_at):
            table.pop(live, None)
        self._busy.discard(live)
        self._all.discard(live)
        self.streams.forget(live)

    @property
    def is_behind(self) -> bool:
        """Sessions have not been checked yet, or their streams are not open."""
        return bool(self._unchecked or self.streams.to_open or self.streams.to_reopen)

    # Checking

    async def check(self, live: LiveSession, priority: Priority) -> None:
        self._unchecked.pop(live, None)
        self._doubted.pop(live, None)
        may_be_gone = self._urgent.pop(live, False)
        try:
            with suppress(ServiceError), self._remembering(live):  # its row shows an error
                if self.streams.is_queued(live) and not may_be_gone:
                    await self.streams.open(live, priority)
                elif may_be_gone or live.depth is not Depth.OPEN:
                    await live.check(priority, may_be_gone=may_be_gone)
            if live not in self.tried_at and live.session.info and not live.is_in_scope:
                self._fleet.tell(left_out(live.session.id), bad=True)
        finally:
            self.tried_at[live] = time.monotonic()
            self._busy.send_to_the_back(live)
            self._all.send_to_the_back(live)
            self.under_way.discard(live)
            self._work.set()
        if live.session.info:
            self.choose_depth(live)
        elif self._named and all(each.trouble and not each.session.info for each in self._named):
            self._fleet.fail(live.trouble or "")

    async def _at_once(self, choose: Choose, priority: Priority) -> None:
        await self._run(CheckGroup(AT_ONCE), choose, priority, self._more_work)

    async def _more_work(self, has_started_one: bool) -> None:
        if not has_started_one:
            self._work.clear()
            await self._work.wait()

    async def _in_turn(self, choose: Choose, pause: Callable[[], float]) -> None:
        await self._run(
            CheckGroup(1), choose, Priority.BACKGROUND, lambda _: asyncio.sleep(pause())
        )

    async def _run(
        self,
        group: CheckGroup,
        choose: Choose,
        priority: Priority,
        wait: Callable[[bool], Awaitable[None]],
    ) -> None:
        while True:
            await group.room()
            if live := choose():
                self.under_way.add(live)
                is_awaited = live not in self.tried_at and live in self.in_sight
                check = self.check(live, Priority.UPDATES if is_awaited else priority)
                group.add(self._fleet.tasks.start(check))
            await wait(bool(live))

    # Choosing

    def _first_free(self, sessions: Iterable[LiveSession]) -> LiveSession | None:
        return next((live for live in sessions if live not in self.under_way), None)

    def _next_first_check(self) -> LiveSession | None:
        """The rows in sight and the sessions that work, by turns, and then the rest.

        A checked row makes way for another, so the rows in sight alone could take every turn.
        """
        to_open, unchecked = self.streams.to_open, self._unchecked
        in_sight = (live for live in self.in_sight if live in unchecked or live in to_open)
        self._prefers_in_sight ^= True
        first = (in_sight, to_open) if self._prefers_in_sight else (to_open, in_sight)
        return self._first_free(chain(*first, unchecked))

    def _next_busy(self) -> LiveSession | None:
        return self._busy.next(self._is_busy_and_due)

    def _is_busy_and_due(self, live: LiveSession) -> bool:
        if live.is_live:
            is_doubted = self._doubted.get(live) == live.session.primary.transcript.newest
            return self._is_due(live) and (is_doubted or bool(live.quiet_children))
        if live.depth is Depth.STREAMED or is_listed_as_working(live) or live.trouble:
            return self._is_due(live)
        self._busy.discard(live)
        return False

    def _next_of_all(self) -> LiveSession | None:
        return None if self._unchecked or self.streams.to_open else self._all.next(self._is_due)

    def _is_due(self, live: LiveSession) -> bool:
        if live.depth is Depth.OPEN or live.session.ended:
            return False
        if live in self.under_way or self.streams.is_queued(live):
            return False
        since = time.monotonic() - self.tried_at.get(live, -inf)
        return not live.is_live or since >= self._pacing.streamed_check

    def _rotation(self) -> float:
        """From 20 checks a minute to 150 for thousands. Fewer with streams, which must reopen."""
        pause = max(self._pacing.rotation / (1 + len(self._all) / 160), self._pacing.polling)
        return pause * (1 + self.streams.count / 500)
