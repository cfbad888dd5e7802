"""The only code that fetches a session's record, its threads and its events.

Pages enter state newest first. Read that way, a call with nothing after it that closes it is known
to be open, and one that was answered long ago is never in the queue, even for a moment. Only
`read_forward` goes oldest first, and it puts no event into state.
"""

import asyncio
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from functools import partial
from math import inf
from typing import Any, TypeVar

from monitor.api.client import PAGE, Client, NoSuchSession
from monitor.api.errors import BadReply, Refused, ServiceError
from monitor.api.pace import Priority
from monitor.api.paging import Page
from monitor.api.retry import always, retry
from monitor.protocol import bodies
from monitor.protocol.events import Event, parse_event
from monitor.protocol.resources import SessionInfo, ThreadInfo
from monitor.protocol.wire import Json
from monitor.state.order import Delivery
from monitor.state.session import Session
from monitor.state.threads import Thread
from monitor.sync.names import Candidate, one_of
from monitor.sync.session.seen import OVERLAP_SECONDS, Seen

T = TypeVar("T")
Enough = Callable[[list[Event]], object]

_OVERLAP_EVENTS = 100  # in a busy session, readings overlap by these instead of by time
_PAGES_FOR_A_CALL = 10
_GLANCE = 100
_SLICE = 250


class History:
    def __init__(self, client: Client, session: Session) -> None:
        self.client, self.session, self.clock = client, session, client.clock
        self.troubles: dict[str, str] = {}  # reading that keeps failing, and why
        self.has_begun = False  # a stream that opens from then on has a gap behind it
        self.has_newest = False
        self.wants_only_requests = False  # so one whole page with none is all that is read
        self.caught_up_at = -inf  # by the steady clock
        self.walks = 0  # under way. Events must not be forgotten from the middle of one.
        self.read_up_to: float | None = None
        self._cursors: dict[Thread, str | None] = {}
        self._listing_threads = asyncio.Lock()
        self._refused_a_filter = False

    async def persist(self, what: str, attempt: Callable[[], Awaitable[T]]) -> T:
        """Try for as long as it takes, with the failure on screen meanwhile."""

        def show(error: ServiceError) -> None:
            self.troubles[what] = str(error)
            self.session.changes.announce()

        try:
            return await retry(
                attempt, self.client.settings.backoff(), when=always, on_failure=show
            )
        finally:
            self.troubles.pop(what, None)
            self.session.changes.announce()

    async def read_session(self, priority: Priority = Priority.VIEW) -> Json:
        """Returns the record as it was sent, or nothing if a known session has been deleted."""
        try:
            record = await self.client.session(self.session.id, priority)
        except NoSuchSession:
            if self.session.info is None:
                raise
            self.session.mark_deleted()
            return {}
        if (info := SessionInfo.read(record)) is None:
            raise BadReply("What the service sent is not a session: check ANTHROPIC_BASE_URL.")
        self.session.update(info)
        return record

    async def read_threads(self, priority: Priority = Priority.VIEW) -> dict[str, Json]:
        """Returns their records as they were sent, by id."""
        records = {}
        async for page in self.client.threads(self.session.id, priority):
            infos = await _in_slices(ThreadInfo.read, page.items)
            for record, info in zip(page.items, infos, strict=True):
                if info:
                    self.session.threads.update(info)
                    records[info.id] = record
        self.session.threads.mark_listed()
        return records

    async def know_threads(self, priority: Priority) -> None:
        """Until the list says which thread is the primary, idle events would be misread."""
        async with self._listing_threads:
            if not self.session.threads.are_listed:
                await self.read_threads(priority)

    async def find_thread(self, name: str, priority: Priority = Priority.VIEW) -> Thread:
        """The thread with this id or label. Raises NoMatch, which lists the threads."""
        await self.read_session(priority)
        await self.read_threads(priority)
        threads = self.session.threads
        known = [Candidate(thread.id, threads.label(thread)) for thread in threads.all]
        return threads.get_or_add(one_of(known, name, "thread").id)

    async def read_newest(self, priority: Priority) -> list[Event]:
        """One page, which is small unless it may be all that is needed."""
        self.has_begun, began, newest = True, time.monotonic(), list[Event]()

        def has_any(events: list[Event]) -> bool:
            newest.extend(events)
            return bool(events)

        limit = PAGE if self.wants_only_requests else _GLANCE
        is_all = await self.read_back(priority, has_any, limit=limit)
        self.read_up_to = self.read_up_to or _newest(newest)
        self.has_newest, self.caught_up_at = True, began
        self.session.primary.transcript.complete |= is_all
        self.session.changes.announce()
        return newest

    async def catch_up(self, priority: Priority = Priority.APPROVALS) -> None:
        """Read what has happened since the last reading."""
        known_to, began = self.read_up_to or 0, time.monotonic()
        newest, overlap = known_to, 0

        def overlaps(events: list[Event]) -> bool:
            nonlocal newest, overlap
            newest = max(newest, _newest(events) or 0)
            overlap += sum(1 for event in events if event.at and event.at <= known_to)
            return overlap >= _OVERLAP_EVENTS

        since = known_to and known_to - OVERLAP_SECONDS
        await self.read_back(priority, overlaps, since=since, fresh=True)
        self.read_up_to, self.caught_up_at = newest or None, began

    def skip_to(self, event: Event) -> None:
        """A stream has delivered everything up to this."""
        self.read_up_to = max(self.read_up_to or 0, min(event.at or 0, self.clock())) or None

    async def look(self, types: Sequence[str] = bodies.DECIDING_TYPES) -> None:
        """Read the newest events of some types, whether or not they have been processed."""
        await self.read_back(Priority.APPROVALS, at_least(PAGE), types=types, fresh=True)

    async def read_back(
        self,
        priority: Priority,
        enough: Enough = lambda _: False,
        *,
        types: Sequence[str] = (),
        fresh: bool = False,
        **bounds: Any,
    ) -> bool:
        """The primary's events, page by page until one is enough. True if none is left."""
        session, delivery = self.session, Delivery(backwards=True, fresh=fresh)
        self.walks += 1
        try:
            async for page in self._primary_pages(priority, types, **bounds):
                events = await _in_slices(partial(_event_of, session.primary), page.items)
                is_enough = self.wants_only_requests and page.is_last and _settles_all(events)
                if delivery.edge or not (is_enough or _shows_rest(events)):
                    await self.know_threads(priority)
                session.add(session.primary, events, delivery)
                if enough(events):
                    return page.is_last
            return True
        finally:
            self.walks -= 1

    async def read_listed_call(self, call_id: str, priority: Priority, until: float | None) -> None:
        """Only listed calls enter: what became of the calls around them has not been read."""
        session, pages = self.session, 0
        async for page in self._primary_pages(priority, sorted(bodies.CALL_TYPES), until=until):
            wanted, pages = session.approvals.waiting.unread, pages + 1
            found = (r for r in page.items if isinstance(r, dict) and str(r.get("id")) in wanted)
            session.add(session.primary, [*map(parse_event, found)], Delivery(backwards=True))
            gives_up = pages == _PAGES_FOR_A_CALL and not self._refused_a_filter
            if gives_up or call_id not in session.approvals.waiting.unread:
                break

    async def read_child(self, thread: Thread, priority: Priority) -> None:
        """A child's history comes oldest first only, so all of it is fetched before any enters."""
        pages: list[list[Event]] = []
        cursors, began = [self._cursors.get(thread)], self.clock.moment()
        delivery = Delivery(backwards=True, fresh=thread.transcript.complete)
        async for page in self.client.thread_history(
            self.session.id, thread.id, priority, cursors[0]
        ):
            pages.append(await _in_slices(partial(_event_of, thread), page.items))
            for event in pages[-1]:
                if event.id not in thread.transcript.by_id:
                    self.session.store(event)  # so that only one page's bodies are ever in memory
            cursors = [cursors[-1], page.cursor]
        self.walks += 1
        try:
            for events in reversed(pages):
                self.session.add(thread, events[::-1], delivery)
                await asyncio.sleep(0)
        finally:
            self.walks -= 1
        self._cursors[thread] = cursors[0]  # the page before the last, so that readings overlap
        thread.transcript.complete, thread.read_until = True, max(thread.read_until, began())

    async def read_forward(
        self, thread: Thread, seen: Seen, types: Sequence[str] = ()
    ) -> AsyncIterator[list[Any]]:
        """Pages of the events not yet seen, oldest first and as they were sent."""
        is_new, cursor, priority = seen.sieve(), self._cursors.get(thread), Priority.BULK
        if thread.is_primary:
            pages = self._primary_pages(priority, types, order="asc", since=seen.resume_at)
        else:  # a child's history has no filter by time, so readings overlap by a page
            pages = self.client.thread_history(self.session.id, thread.id, priority, cursor)
        async for page in pages:
            yield list(filter(is_new, page.items))
            self._cursors[thread], cursor = cursor, page.cursor

    async def _primary_pages(
        self, priority: Priority, types: Sequence[str], order: str = "desc", **bounds: Any
    ) -> AsyncIterator[Page]:
        agent = self.session.info and self.session.info.agent
        # The earlier dialect's idle events have another name, and a filter would leave them out.
        is_earlier = self.client.speaks_earlier_dialect or (agent and agent.callable_agents)
        pages = partial(self.client.history, self.session.id, priority, order=order)
        try:
            async for page in pages(types=() if is_earlier else types, **bounds):
                yield page
        except Refused as error:
            if error.status != 400 or not types:
                raise
            self._refused_a_filter = True  # which only makes reading slower
            async for page in pages():
                yield page

    def resume_after(self, read_up_to: float | None) -> None:
        """An earlier run read this far, and the session has what that run kept."""
        self.read_up_to, self.has_begun, self.has_newest = read_up_to, True, True

    def start_over(self) -> None:
        """For a session that was trimmed, and is now to be read in full."""
        self._cursors.clear()
        for thread in self.session.threads.all:
            thread.transcript.complete = False


def at_least(count: int) -> Enough:
    def enough(events: list[Event]) -> bool:
        nonlocal count
        count -= len(events)
        return count <= 0

    return enough


def _shows_rest(events: list[Event]) -> bool:
    """The session's turn has ended with no thread at work, whichever thread is the primary."""
    statuses = [event for event in events if issubclass(event.kind, bodies.Status)]
    latest = {event.thread_id: event for event in reversed(statuses)}
    return not events or (
        bool(statuses)
        and statuses[0] is latest.get(None)
        and all(e.stop_reason == "end_turn" or e.status == "terminated" for e in latest.values())
        and not any(
            event.type in bodies.CALL_TYPES for event in events[: events.index(statuses[0])]
        )
    )


def _settles_all(events: list[Event]) -> bool:
    """Each call that could wait has an answer or a result, whichever thread is the primary."""
    calls = {e.id for e in events if e.type in bodies.CALL_TYPES and e.permission in (None, "ask")}
    calls.update(call for event in events for call in event.listed)
    return calls <= {event.call_id for event in events} and not any(e.unreadable for e in events)


def _event_of(thread: Thread, raw: Any) -> Event:
    """Readings overlap, and an event that has been processed does not change."""
    known = isinstance(raw, dict) and thread.transcript.by_id.get(str(raw.get("id")))
    return known.event if known and known.event.nanoseconds else parse_event(raw)


async def _in_slices(parse: Callable[[Any], T], items: list[Any]) -> list[T]:
    """So that a key does not wait for a whole page, or for one from each reader."""
    parsed: list[T] = []
    for start in range(0, len(items), _SLICE):
        await asyncio.sleep(0)
        parsed += map(parse, items[start : start + _SLICE])
    return parsed


def _newest(events: list[Event]) -> float | None:
    """The time of the newest event by place: a stray timestamp in the future must not count."""
    return min([event.at for event in events if event.at][:3], default=None)
