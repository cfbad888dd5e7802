"""Watches many sessions within the read budget. A list gives no sign of waiting, so each is read.

`Lists` tells which sessions are worth a look, and `Checks` reads them. Those that work are
streamed, and every session is checked in rotation all the same.
"""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass

from monitor.api.errors import ServiceError
from monitor.api.pace import Priority
from monitor.sync.fleet.checks import AT_ONCE, Checks
from monitor.sync.fleet.fleet import Fleet
from monitor.sync.fleet.lists import Lists
from monitor.sync.fleet.memory import CheckMemory
from monitor.sync.fleet.preloading import Preloading
from monitor.sync.fleet.rows import ReportReader
from monitor.sync.fleet.scope import EVERY_SESSION, Scope
from monitor.sync.session.following import LiveSession


@dataclass(frozen=True)
class Coverage:
    checked: int
    total: int
    unreadable: int
    oldest: float | None  # when the session that was checked longest ago was
    is_listed: bool  # every session has been listed at least once
    polled: int = 0  # that work or wait, and for which there is no stream to be had

    @property
    def is_whole(self) -> bool:
        return self.is_listed and self.checked == self.total


class PollSchedule:
    def __init__(
        self, fleet: Fleet, scope: Scope = EVERY_SESSION, memory: CheckMemory | None = None
    ) -> None:
        self._fleet, fleet.metadata = fleet, scope.metadata
        named = [fleet.get_or_add(id_) for id_ in scope.ids]
        self._checks = Checks(fleet, named, memory)
        self._preloading = Preloading(fleet, scope, memory) if memory else None
        self._lists = Lists(fleet, scope, self._checks, named, self._preloading)
        self._wants_more = True
        self._looked = asyncio.Event()
        self.reports = ReportReader(lambda: self._checks.in_sight, fleet.pacing)

    @property
    def listed(self) -> list[LiveSession]:
        return list(self._lists.rows)

    @property
    def is_listed(self) -> bool:
        return self._lists.is_listed

    @property
    def polled(self) -> int:
        return len(self._checks.streams.polled)

    @property
    def coverage(self) -> Coverage:
        sessions, now = self._fleet.sessions.values(), self._fleet.clock()
        times = [now if s.is_live or s.session.ended else s.checked_at for s in sessions]
        known = [at for at in times if at is not None]
        unreadable = sum(1 for live in sessions if live.trouble or live.session.unreadable)
        oldest = min(known, default=None)
        return Coverage(len(known), len(times), unreadable, oldest, self.is_listed, self.polled)

    def look_at(self, in_sight: Sequence[LiveSession], *, is_near_the_end: bool) -> None:
        """The rows that the operator sees are checked before the others."""
        self._checks.in_sight, self._wants_more = in_sight, is_near_the_end
        self._looked.set()

    def start(self) -> None:
        if self._preloading:
            self._preloading.start()
        self._checks.start()
        self._lists.start()

    async def browse(self) -> None:
        """In place of `start`: list as far as the operator looks, and check rows in sight once."""
        fleet, lists, checks = self._fleet, self._lists, self._checks
        batches, fleet.list_trouble = lists.batches(), None
        while True:
            self._looked.clear()
            if due := [s for s in checks.in_sight if not (s in checks.tried_at or s.session.ended)]:
                await asyncio.gather(*(checks.check(s, Priority.UPDATES) for s in due[:AT_ONCE]))
            elif self._wants_more and not (lists.is_listed or fleet.list_trouble):
                try:
                    rows, lists.is_listed = await anext(batches)
                    lists.take(rows)
                except ServiceError as error:
                    lists.cannot_list(f"{error} Ctrl+R tries again.", error)
                self._wants_more = False
                fleet.changes.announce()
            else:
                await self._looked.wait()
