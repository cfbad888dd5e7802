"""Reads history into state.

Pages always enter newest first. Read that way, a call with nothing after it that closes it is
known to be open, and one that was answered long ago is never in the queue, even for a moment.
"""

import asyncio
from collections.abc import AsyncIterator, Callable, Sequence
from functools import partial
from typing import Any, TypeVar

from monitor.api.client import PAGE, NoSuchSession
from monitor.api.errors import BadReply, Refused
from monitor.api.pace import Priority
from monitor.api.paging import Page
from monitor.live.context import Context
from monitor.protocol.events import Event, parse_event
from monitor.protocol.resources import SessionInfo, ThreadInfo
from monitor.state.order import Run
from monitor.state.threads import Thread

T = TypeVar("T")

# An event can become listable after later ones, so each reading overlaps the one before: by this
# many seconds or, in a busy session, by at least this many events.
_OVERLAP_SECONDS = 60
_OVERLAP_EVENTS = 100
_GLANCE = 100
_SLICE = 250
_LONGEST_SHORT_CUT = 10_000  # events; past these it only takes reads from the whole history


class History:
    def __init__(self, context: Context) -> None:
        self._context = context
        self._client, self._session = context.client, context.session
        self.has_begun = False  # a stream that opens from then on has a gap behind it
        self.has_threads = False
        self.has_newest = False
        self._read_up_to: float | None = None
        self._cursors: dict[Thread, str | None] = {}

    async def read_session(self, priority: Priority = Priority.VIEW) -> None:
        try:
            info = SessionInfo.read(await self._client.session(self._session.id, priority))
        except NoSuchSession:
            if self._session.info is None:
                raise
            self._session.mark_deleted()
        else:
            if info is None:
                raise BadReply("What the service sent is not a session: check ANTHROPIC_BASE_URL.")
            self._session.update(info)
        self._context.changed()

    async def read_threads(self, priority: Priority = Priority.VIEW) -> None:
        async for page in self._client.threads(self._session.id, priority):
            for info in filter(None, await _in_slices(ThreadInfo.read, page)):
                self._session.threads.update(info)
        self.has_threads = True
        self._context.changed()

    async def read_everything(self) -> None:
        """The primary's history, back to its start."""
        async for events in self._read_back((), Priority.BACKGROUND):
            self._read_up_to = self._read_up_to or _newest(events)
            self.has_newest = self.has_newest or bool(events)
        self.has_newest = self._session.primary.transcript.complete = True
        self._context.changed()

    async def read_filtered(self, types: Sequence[str]) -> None:
        """A short cut, so that an old request need not wait for all that came after it."""
        if self._client.speaks_earlier_dialect:
            return  # its idle events have another name, and would be left out
        count = 0
        try:
            async for events in self._read_back(types, Priority.APPROVALS):
                count += len(events)
                if self._session.primary.transcript.complete or count > _LONGEST_SHORT_CUT:
                    return
        except Refused as error:
            if error.status != 400:  # a filter that it does not know only makes attaching slower
                raise

    async def _read_back(
        self, types: Sequence[str], priority: Priority
    ) -> AsyncIterator[list[Event]]:
        """A small page first. The large ones wait until what it shows has reached the screen."""
        read = partial(self._client.history, self._session.id, types=types)
        glance = await anext(read(Priority.APPROVALS, limit=_GLANCE))
        self._add(events := await self._parsed(glance), Run(backwards=True))
        yield events
        if glance.is_last:
            return
        approvals, breather = self._session.approvals, self._context.pacing.breather
        await self._context.until(lambda: not approvals.waiting.unread, within=4 * breather)
        await asyncio.sleep(breather)
        run = Run(backwards=True)
        async for page in read(priority):
            self._add(events := await self._parsed(page), run)
            yield events

    async def catch_up(self) -> int:
        """Read what has happened since the last reading. Returns how many events were new."""
        known_to = self._read_up_to
        since = known_to and known_to - _OVERLAP_SECONDS
        run, new, overlap, newest = Run(backwards=True, fresh=True), 0, 0, known_to
        async for page in self._client.history(self._session.id, Priority.APPROVALS, since=since):
            events = await self._parsed(page)
            new += self._add(events, run)
            newest = max(newest or 0, _newest(events) or 0) or None
            overlap += sum(1 for event in events if event.at and event.at <= (known_to or 0))
            if overlap >= _OVERLAP_EVENTS:
                break
        self._read_up_to = newest
        return new

    async def look(self, types: Sequence[str]) -> None:
        """Read the newest events of some types, whether or not they have been processed."""
        run, count = Run(backwards=True, fresh=True), 0
        async for page in self._newest_of(() if self._client.speaks_earlier_dialect else types):
            self._add(await self._parsed(page), run)
            if (count := count + len(page.items)) >= PAGE:
                break

    async def read_child(self, thread: Thread, priority: Priority) -> None:
        """A child's history comes oldest first only, so all of it is fetched before any enters."""
        pages: list[list[Event]] = []
        cursors = [self._cursors.get(thread)]
        run = Run(backwards=True, fresh=thread.transcript.complete)
        async for page in self._client.thread_history(
            self._session.id, thread.id, priority, cursors[0]
        ):
            pages.append(await _in_slices(parse_event, page))
            cursors = [cursors[-1], page.cursor]
        for events in reversed(pages):
            self._session.add(thread, events[::-1], run)
            self._context.changed()
            await asyncio.sleep(0)
        self._cursors[thread] = cursors[0]  # the page before the last, so that readings overlap
        thread.transcript.complete = True

    def _newest_of(self, types: Sequence[str]) -> AsyncIterator[Page]:
        return self._client.history(self._session.id, Priority.APPROVALS, types=types)

    async def _parsed(self, page: Page) -> list[Event]:
        # Until the list says which thread is the primary, its idle events would close nothing.
        await self._context.until(lambda: self.has_threads)
        return await _in_slices(parse_event, page)

    def _add(self, events: list[Event], run: Run) -> int:
        new = self._session.add(self._session.primary, events, run)
        self._context.changed()
        return new


async def _in_slices(parse: Callable[[Any], T], page: Page) -> list[T]:
    """So that a key does not wait for a whole page, or for one from each reader."""
    parsed: list[T] = []
    for start in range(0, len(page.items), _SLICE):
        await asyncio.sleep(0)
        parsed += map(parse, page.items[start : start + _SLICE])
    return parsed


def _newest(events: list[Event]) -> float | None:
    """The time of the newest event by place: a stray timestamp in the future must not count."""
    return min([event.at for event in events if event.at][:3], default=None)
