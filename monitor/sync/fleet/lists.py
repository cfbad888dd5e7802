"""Lists the sessions, and tells from their rows which are worth a look."""

import asyncio
import time
from collections.abc import Collection, Sequence
from contextlib import suppress
from functools import partial
from math import inf
from typing import Any, NamedTuple

from monitor.api.errors import ServiceError
from monitor.api.pace import Priority
from monitor.protocol.resources import SessionInfo
from monitor.sync.fleet.checks import Checks
from monitor.sync.fleet.fleet import Fleet
from monitor.sync.fleet.preloading import Preloading
from monitor.sync.fleet.scope import Scope
from monitor.sync.fleet.streams import WORKING, is_listed_as_working
from monitor.sync.session.following import LiveSession

_PATIENCE = 1.0  # seconds for which a slow named session holds up the next
_YIELDING = 4  # times slower is a sweep, while first checks and streams need the budget


class _LastRow(NamedTuple):
    digest: int
    newest_event: float  # that the session had been heard of, when its row changed


class Lists:
    def __init__(
        self,
        fleet: Fleet,
        scope: Scope,
        checks: Checks,
        named: Sequence[LiveSession],
        preloading: Preloading | None = None,
    ) -> None:
        self._fleet, self._pacing, self._scope = fleet, fleet.pacing, scope
        self._checks, self._named, self._preloading = checks, named, preloading
        self.batches = partial(scope.batches, fleet.client)
        self.is_listed = bool(named)  # every session has been, at least once
        self.rows: dict[LiveSession, _LastRow] = {}
        self._fits_one_page = False
        self._newest_at_launch = inf  # when that session was made, by the service's clock
        self._running: set[LiveSession] | None = None  # as of their last list

    def start(self) -> None:
        self._fleet.tasks.supervise(self._fetch_named if self._named else self._list)

    async def _list(self) -> None:
        """The newest page and the running sessions come first, and the rest only after those."""
        if self._preloading and not self.rows:
            await self._preloading.show_remembered()
        await self._list_newest()
        async with asyncio.TaskGroup() as lists:
            lists.create_task(self._keep_listing_newest())
            await self._list_running()
            lists.create_task(self._sweep())
            while True:
                await asyncio.sleep(self._pacing.listing)
                await self._list_running()

    async def _keep_listing_newest(self) -> None:
        while True:
            await asyncio.sleep(self._pacing.listing)
            await self._list_newest()

    async def _list_newest(self) -> None:
        before = set(self._fleet.sessions.values())
        try:
            newest = await anext(self.batches(priority=Priority.UPDATES))
        except ServiceError:
            self._fits_one_page = False  # so that a sweep comes soon, and says what is wrong
            return
        listed, self._fits_one_page = self.take(newest.rows), newest.is_last
        if self._newest_at_launch == inf:
            infos = filter(None, (live.session.info for live in listed))
            self._newest_at_launch = max((info.created_at or 0 for info in infos), default=0)
        if newest.is_last:
            self._miss(before.difference(listed))

    async def _list_running(self) -> None:
        if self._fits_one_page:
            return
        running = set[LiveSession]()
        with suppress(ServiceError):  # the sweep says what is wrong
            async for batch in self.batches(WORKING, Priority.UPDATES):
                running.update(self.take(batch.rows))
                if self._running is not None and not batch.is_last:
                    await asyncio.sleep(self._pacing.sweep_page)
            for live in (self._running or running) - running:
                has_said_so = live.is_live and live.session.status not in WORKING
                if live in self.rows and is_listed_as_working(live) and not has_said_so:
                    self._checks.check_now(live)
            self._running = running

    async def _sweep(self) -> None:
        while True:
            began, missing = time.monotonic(), set(self._fleet.sessions.values())
            priority = Priority.BACKGROUND if self.is_listed else Priority.UPDATES
            try:
                async for batch in self.batches(priority=priority):
                    missing.difference_update(self.take(batch.rows))
                    if self.is_listed and not batch.is_last:
                        yields = _YIELDING if self._checks.is_behind else 1
                        await asyncio.sleep(self._pacing.sweep_page * yields)
            except ServiceError as error:
                self.cannot_list(f"New sessions cannot be listed. {error}", error)
            else:
                for live in self._preloading.take_unlisted() if self._preloading else ():
                    self._forget(live)
                self.is_listed, self._fleet.list_trouble = True, None
                self._miss(missing)
            self._fleet.changes.announce()
            await asyncio.sleep(began + self._pacing.sweep - time.monotonic())
            while self._fits_one_page and self.is_listed and not self._fleet.list_trouble:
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
            self.take([await self._fleet.client.session(live.session.id, Priority.UPDATES)])
        except ServiceError:
            self._checks.check_now(live, may_be_gone=True)

    def cannot_list(self, trouble: str, error: ServiceError) -> None:
        self._fleet.list_trouble = trouble
        has_any = any(not live.is_unconfirmed for live in self._fleet.sessions.values())
        if not (self.is_listed or has_any):
            self._fleet.fail(str(error))

    def take(self, rows: list[Any]) -> list[LiveSession]:
        rows = [row for row in rows if isinstance(row, dict) and isinstance(row.get("id"), str)]
        rows = [row for row in rows if row["id"] in self._fleet.sessions or self._scope.admits(row)]
        listed = [self._fleet.get_or_add(row["id"]) for row in rows]
        for live, row in zip(listed, rows, strict=True):
            last, digest = self.rows.get(live), _digest(row)
            if not (last and last.digest == digest) and (info := SessionInfo.read(row)):
                before = live.session.info
                self.rows[live] = _LastRow(digest, live.session.primary.transcript.newest)
                live.session.update(info)
                if last and before:
                    self._note_change(live, before, info, last)
                else:
                    self._note_arrival(live, info)
            self._checks.choose_depth(live)
            if not (live.is_in_scope or self._named):
                self._forget(live)
        return listed

    def _note_arrival(self, live: LiveSession, info: SessionInfo) -> None:
        has_started = info.status in WORKING and self._running is not None
        if self._preloading and self._preloading.confirm(live):
            self._checks.check_in_rotation(live)
        elif self.is_listed or has_started or (info.created_at or 0) > self._newest_at_launch:
            self._checks.check_now(live)
        else:
            self._checks.check_in_turn(live)

    def _note_change(
        self, live: LiveSession, before: SessionInfo, info: SessionInfo, last: _LastRow
    ) -> None:
        worked, works = before.status in WORKING, info.status in WORKING
        stream_agrees = live.is_live and (live.session.status in WORKING) == works
        if worked and works:  # if it has no stream, it is checked in turn
            is_silent = live.is_live and live.session.primary.transcript.newest == last.newest_event
            if is_silent and _progress(before) != _progress(info):
                self._checks.doubt_stream(live)
        elif not (stream_agrees and worked != works):
            self._checks.check_now(live)

    def _miss(self, missing: Collection[LiveSession]) -> None:
        """A paged list can pass over a row, so only the session itself can say that it is gone."""
        for live in missing:
            if self._fleet.sessions.get(live.session.id) is not live or live.is_unconfirmed:
                continue  # the other list was quicker, or the sweep will drop it
            if live.session.ended not in ("archived", "deleted"):
                self._checks.check_now(live, may_be_gone=True)
            else:
                self._forget(live)

    def _forget(self, live: LiveSession) -> None:
        if live is self._fleet.current or live in self._checks.under_way:
            return  # until a later list
        self._fleet.drop(live)
        self.rows.pop(live, None)
        self._checks.forget(live)


def _progress(info: SessionInfo) -> object:
    """What changes only with events. Its active time grows in a long tool call too."""
    return info.updated_at, info.usage and info.usage.output_tokens


def _digest(row: dict[str, Any]) -> int:
    """Not all of it: how long a session has existed changes with every list."""
    stats = row.get("stats")
    active = stats.get("active_seconds") if isinstance(stats, dict) else None
    said = map(row.get, ("status", "updated_at", "usage", "title", "budget", "archived_at"))
    return hash(repr((*said, active, row.get("metadata"), row.get("resources"))))
