"""Watches many sessions within the read budget. A list gives no sign of waiting, so each is read.

Lists tell which sessions are worth a look. Those that work are streamed, as many as there is room
for, and every other one is checked in rotation all the same.
"""

import asyncio
import time
from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from itertools import chain
from math import inf
from typing import Any

from monitor.api.errors import ServiceError
from monitor.api.pace import Priority
from monitor.protocol.resources import SessionInfo
from monitor.sync.fleet.fleet import Fleet
from monitor.sync.fleet.rows import ReportReader
from monitor.sync.fleet.scope import EVERY_SESSION, Scope, left_out
from monitor.sync.fleet.streams import WORKING, StreamSlots, is_listed_as_working
from monitor.sync.session.following import Depth, LiveSession

_CHECKERS = 4  # for each of the two kinds of check that cannot wait
_PATIENCE = 1.0  # seconds for which a slow session holds up a checker
_YIELDING = 4  # times slower is a sweep, while the first checks need the budget
_MOST_CHECKS = 64  # under way


@dataclass(frozen=True)
class Coverage:
    checked: int
    total: int
    unreadable: int
    oldest: float | None  # when the session that was checked longest ago was
    is_listed: bool  # every session has been listed at least once

    @property
    def is_whole(self) -> bool:
        return self.is_listed and self.checked == self.total


class PollSchedule:
    def __init__(self, fleet: Fleet, scope: Scope = EVERY_SESSION) -> None:
        self._fleet, self._pacing, self._clock = fleet, fleet.pacing, fleet.clock
        self._batches = partial(scope.batches, fleet.client)
        self._scope, fleet.metadata = scope, scope.metadata
        self._named = [fleet.get_or_add(id_) for id_ in scope.ids]
        self._is_listed = bool(scope.ids)
        self._streams: StreamSlots | None = None  # browsing opens no stream
        self._fits_one_page = False
        self._sweeping: asyncio.Task[None] | None = None
        self._rows: dict[LiveSession, int] = {}  # a digest of what each row last said
        self._urgent: dict[LiveSession, bool] = dict.fromkeys(self._named, False)  # may be gone?
        self._unchecked: dict[LiveSession, None] = {}
        self._tried_at: dict[LiveSession, float] = {}
        self._checking: set[LiveSession] = set()
        self._in_sight: Sequence[LiveSession] = ()
        self._wants_more = True
        self._looked = asyncio.Event()
        self.reports = ReportReader(lambda: self._in_sight, self._pacing)

    @property
    def listed(self) -> list[LiveSession]:
        return list(self._rows)

    @property
    def coverage(self) -> Coverage:
        sessions, now = self._fleet.sessions.values(), self._clock()
        times = [now if s.is_live or s.session.ended else s.checked_at for s in sessions]
        known = [at for at in times if at is not None]
        unreadable = sum(1 for live in sessions if live.trouble or live.session.unreadable)
        return Coverage(
            len(known), len(times), unreadable, min(known, default=None), self._is_listed
        )

    def look_at(self, in_sight: Sequence[LiveSession], *, is_near_the_end: bool) -> None:
        """The rows that the operator sees are checked before the others."""
        self._in_sight, self._wants_more = in_sight, is_near_the_end
        self._looked.set()

    async def browse(self) -> None:
        """In place of `start`: list as far as the operator looks, and check rows in sight once."""
        batches, fleet = self._batches(), self._fleet
        fleet.list_trouble = None
        while True:
            self._looked.clear()
            if due := [s for s in self._in_sight if not (s in self._tried_at or s.session.ended)]:
                check = partial(self._check_one, priority=Priority.BACKGROUND)
                await asyncio.gather(*map(check, due[:_CHECKERS]))
            elif self._wants_more and not (self._is_listed or fleet.list_trouble):
                try:
                    rows, self._is_listed = await anext(batches)
                    self._take(rows)
                except ServiceError as error:
                    self._cannot_list(f"{error} Ctrl+R tries again.", error)
                self._wants_more = False
                fleet.changes.announce()
            else:
                await self._looked.wait()

    def start(self) -> None:
        self._streams = StreamSlots(self._pacing.lingering, streams_all=bool(self._named))
        supervise, pacing = self._fleet.tasks.supervise, self._pacing
        supervise(self._fetch_named if self._named else self._list_often)
        for _ in range(_CHECKERS):
            supervise(partial(self._check, self._next_urgent, Priority.VIEW))
            supervise(partial(self._check, self._next_unchecked, Priority.BACKGROUND))
        supervise(
            partial(self._check, self._next_working, Priority.BACKGROUND, lambda: pacing.polling)
        )
        supervise(partial(self._check, self._next_resting, Priority.BACKGROUND, self._rotation))

    # Lists

    async def _list_often(self) -> None:
        """The newest page and the running sessions. The rest is swept only after those."""
        while True:
            try:
                before = set(self._fleet.sessions.values())
                newest = await anext(self._batches())
                listed = self._take(newest.rows)
                self._fits_one_page = newest.is_last
                if newest.is_last:
                    self._miss(before.difference(listed))
                else:
                    async for batch in self._batches(WORKING):
                        self._take(batch.rows)
            except ServiceError:
                self._fits_one_page = False  # so that a sweep comes soon, and says what is wrong
            self._sweeping = self._sweeping or self._fleet.tasks.supervise(self._sweep)
            await asyncio.sleep(self._pacing.listing)

    async def _sweep(self) -> None:
        while True:
            began, missing = time.monotonic(), set(self._fleet.sessions.values())
            try:
                async for batch in self._batches():
                    missing.difference_update(self._take(batch.rows))
                    if self._is_listed and not batch.is_last:
                        yields = _YIELDING if self._unchecked else 1
                        await asyncio.sleep(self._pacing.sweep_page * yields)
            except ServiceError as error:
                self._cannot_list(f"New sessions cannot be listed. {error}", error)
            else:
                self._is_listed, self._fleet.list_trouble = True, None
                self._miss(missing)
            self._fleet.changes.announce()
            await asyncio.sleep(began + self._pacing.sweep - time.monotonic())
            while self._fits_one_page and self._is_listed and not self._fleet.list_trouble:
                await asyncio.sleep(self._pacing.listing)  # the newest page is all of it

    async def _fetch_named(self) -> None:
        pause = max(self._pacing.listing / len(self._named), self._pacing.sweep_page)
        while True:
            for live in self._named:
                await asyncio.sleep(pause)
                if live.checked_at and not live.session.ended:
                    fetch = self._fleet.tasks.start(self._fetch(live))
                    await asyncio.wait([fetch], timeout=_PATIENCE)

    async def _fetch(self, live: LiveSession) -> None:
        try:
            self._take([await self._fleet.client.session(live.session.id)])
        except ServiceError:
            self._urgent[live] = True

    def _cannot_list(self, trouble: str, error: ServiceError) -> None:
        self._fleet.list_trouble = trouble
        if not (self._is_listed or self._fleet.sessions):
            self._fleet.fail(str(error))

    def _take(self, rows: list[Any]) -> list[LiveSession]:
        rows = [row for row in rows if isinstance(row, dict) and isinstance(row.get("id"), str)]
        rows = [row for row in rows if row["id"] in self._fleet.sessions or self._scope.admits(row)]
        listed = [self._fleet.get_or_add(row["id"]) for row in rows]
        for live, row in zip(listed, rows, strict=True):
            if self._rows.get(live) != (digest := _digest(row)) and (info := SessionInfo.read(row)):
                is_new, self._rows[live] = live not in self._rows, digest
                was_working = is_listed_as_working(live)
                live.session.update(info)
                if is_new and not (self._is_listed or is_listed_as_working(live)):
                    self._unchecked[live] = None
                elif not (was_working and is_listed_as_working(live)):  # those are checked in turn
                    self._urgent.setdefault(live, False)
            self._choose_depth(live)
            if not (live.is_in_scope or self._named):
                self._forget(live)
        return listed

    def _miss(self, missing: Collection[LiveSession]) -> None:
        """A paged list can pass over a row, so only the session itself can say that it is gone."""
        for live in missing:
            if self._fleet.sessions.get(live.session.id) is not live:
                continue  # the other list was quicker
            if live.session.ended not in ("archived", "deleted"):
                self._urgent[live] = True
            else:
                self._forget(live)

    def _forget(self, live: LiveSession) -> None:
        if live is self._fleet.current or live in self._checking:
            return  # until a later list
        self._fleet.drop(live)
        for table in (self._rows, self._urgent, self._unchecked, self._tried_at):
            table.pop(live, None)
        if self._streams:
            self._streams.forget(live)

    def _choose_depth(self, live: LiveSession) -> None:
        if self._streams:
            self._streams.choose_depth(live)

    # Checks

    async def _check(
        self,
        choose: Callable[[], LiveSession | None],
        priority: Priority,
        pause: Callable[[], float] = lambda: 0,
    ) -> None:
        while True:
            if len(self._checking) < _MOST_CHECKS and (live := choose()):
                self._checking.add(live)
                check = self._fleet.tasks.start(self._check_one(live, priority))
                await asyncio.wait([check], timeout=_PATIENCE)
                await asyncio.sleep(pause())
            else:
                await asyncio.sleep(max(pause(), self._pacing.polling))

    async def _check_one(self, live: LiveSession, priority: Priority) -> None:
        self._unchecked.pop(live, None)
        may_be_gone = self._urgent.pop(live, False)
        is_opening = live.depth is Depth.STREAMED and not (live.is_live or live.trouble)
        checks_itself = is_opening or live.depth is Depth.OPEN
        try:
            with suppress(ServiceError):  # its row says so
                if may_be_gone or not checks_itself or self._is_due(live):
                    await live.check(priority, may_be_gone=may_be_gone)
            if live not in self._tried_at and live.session.info and not live.is_in_scope:
                self._fleet.tell(left_out(live.session.id), bad=True)
        finally:
            self._tried_at[live] = time.monotonic()
            self._checking.discard(live)
        if live.session.info:
            self._choose_depth(live)
        elif self._named and all(each.trouble and not each.session.info for each in self._named):
            self._fleet.fail(live.trouble or "")

    def _next_urgent(self) -> LiveSession | None:
        return next((live for live in self._urgent if live not in self._checking), None)

    def _next_unchecked(self) -> LiveSession | None:
        due = chain(filter(self._unchecked.__contains__, self._in_sight), self._unchecked)
        return next((live for live in due if live not in self._checking), None)

    def _next_working(self) -> LiveSession | None:
        busy = (
            s
            for s in self._tried_at
            if s.depth is Depth.STREAMED or is_listed_as_working(s) or s.trouble
        )
        return self._longest_ago([live for live in busy if self._is_due(live)])

    def _next_resting(self) -> LiveSession | None:
        resting = (live for live in self._tried_at if live.depth is Depth.POLLED)
        return (
            None if self._unchecked else self._longest_ago([s for s in resting if self._is_due(s)])
        )

    def _is_due(self, live: LiveSession) -> bool:
        if live.depth is Depth.OPEN or live.session.ended:
            return False
        between = self._pacing.streamed_check if live.is_live else self._pacing.polled_check
        return time.monotonic() - self._tried_at.get(live, inf) >= between

    def _longest_ago(self, sessions: list[LiveSession]) -> LiveSession | None:
        free = (live for live in sessions if live not in self._checking)
        return min(free, key=self._tried_at.__getitem__, default=None)

    def _rotation(self) -> float:
        """From 20 checks a minute for a few sessions to 150 for thousands."""
        return max(self._pacing.rotation / (1 + len(self._tried_at) / 160), self._pacing.polling)


def _digest(row: dict[str, Any]) -> int:
    """Not all of it: how long a session has existed changes with every list."""
    stats = row.get("stats")
    active = stats.get("active_seconds") if isinstance(stats, dict) else None
    said = map(row.get, ("status", "updated_at", "usage", "title", "budget", "archived_at"))
    return hash(repr((*said, active, row.get("metadata"))))
