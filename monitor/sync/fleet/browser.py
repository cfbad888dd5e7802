"""Lists sessions to pick from: only as far as the operator has looked, checking those in sight."""

import asyncio
from collections.abc import Sequence
from contextlib import suppress

from monitor.api.errors import ServiceError
from monitor.api.pace import Priority
from monitor.protocol.resources import SessionInfo
from monitor.sync.fleet.fleet import Fleet
from monitor.sync.session.following import LiveSession

_CHECKS_AT_ONCE = 4


class Browser:
    """One listing. Each session is checked at most once, and nothing is sent."""

    def __init__(self, fleet: Fleet) -> None:
        self._fleet = fleet
        self.listed: list[LiveSession] = []
        self.is_complete = False
        self.trouble = ""
        self._in_sight: Sequence[LiveSession] = ()
        self._wants_more = True
        self._stirred = asyncio.Event()

    def look_at(self, in_sight: Sequence[LiveSession], *, wants_more: bool) -> None:
        self._in_sight, self._wants_more = in_sight, wants_more
        self._stirred.set()

    async def run(self) -> None:
        fleet, pages, checked = self._fleet, self._fleet.client.sessions(), set[LiveSession]()
        while True:
            self._stirred.clear()
            due = [live for live in self._in_sight if not (live in checked or live.session.ended)]
            if due := due[:_CHECKS_AT_ONCE]:
                checked.update(due)
                await asyncio.gather(*map(_check, due))
            elif self._wants_more and not (self.is_complete or self.trouble):
                try:
                    page = await anext(pages)
                except ServiceError as error:
                    self._report(error)
                    continue
                for info in filter(None, map(SessionInfo.read, page.items)):
                    (live := fleet.get_or_add(info.id)).session.update(info)
                    self.listed += [live] * (live not in self.listed)
                self.is_complete, self._wants_more = page.is_last, False
                fleet.changes.announce()
            else:
                await self._stirred.wait()

    def _report(self, error: ServiceError) -> None:
        self.trouble = f"{error} Ctrl+R tries again."
        if self._fleet.sessions:
            self._fleet.tell(self.trouble, bad=True)
        else:
            self._fleet.fail(str(error))


async def _check(live: LiveSession) -> None:
    with suppress(ServiceError):  # its row says so
        await live.check(Priority.BACKGROUND)
