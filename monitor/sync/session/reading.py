"""Reads a thread oldest first, each event once, for those that pass events on and keep none."""

import asyncio
from collections import deque
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from itertools import islice
from statistics import median
from typing import Any, TypeVar

from monitor.api.client import Client
from monitor.api.errors import ServiceError
from monitor.api.pace import Priority, backoff
from monitor.api.paging import Page
from monitor.protocol.events import parse_event
from monitor.protocol.wire import seconds

T = TypeVar("T")

_OVERLAP = 60  # seconds: an event can become listable after later ones
_PATIENCE = 20  # pauses, which come to some minutes


async def patiently(client: Client, attempt: Callable[[], Awaitable[T]]) -> T:
    """Wait out a rate limit, where giving up would throw away all that has been read."""
    for pause in islice(backoff(client.settings.first_pause), _PATIENCE):
        try:
            return await attempt()
        except ServiceError as error:
            if error.status != 429:
                raise
            await asyncio.sleep(max(pause, error.retry_after))
    return await attempt()


async def list_threads(client: Client, session_id: str) -> list[Any]:
    async def attempt() -> list[Any]:
        pages = client.threads(session_id, Priority.BACKGROUND)
        return [thread async for page in pages for thread in page.items]

    return await patiently(client, attempt)


class Seen:
    """The newest events are remembered by id, and those before them by a time."""

    def __init__(self, generation: int = 10_000) -> None:
        self._generation = generation
        self._older: dict[str, float | None] = {}
        self._newer: dict[str, float | None] = {}
        self._last_times = deque[float](maxlen=3)  # one stray timestamp must not count
        self._forgotten_before = 0.0

    @property
    def resume_at(self) -> float | None:
        overlapping = min(self._last_times, default=0) - _OVERLAP
        return max(overlapping, self._forgotten_before) or None

    def sieve(self) -> Callable[[Any], bool]:
        """For one walk or connection: a test of whether its next event is new."""
        floor = self._forgotten_before

        def is_new(raw: Any) -> bool:
            nonlocal floor
            fields = raw if isinstance(raw, dict) else {}
            at = seconds(fields.get("processed_at"))
            # A queued event comes again with its time, and is news then too.
            key = f"{fields.get('id') or parse_event(raw).id} {at is None}"
            if key in self._newer or key in self._older:
                floor = 0  # all that follows is remembered or new, whatever its timestamp
                return False
            if at and at < floor:
                return False
            self._remember(key, at)
            return True

        return is_new

    def _remember(self, key: str, at: float | None) -> None:
        if len(self._newer) == self._generation:
            if self._older:
                # Well inside what is remembered, since timestamps tie and run backwards.
                self._forgotten_before = median([*filter(None, self._newer.values())] or [0])
            self._older, self._newer = self._newer, {}
        self._newer[key] = at
        if at:
            self._last_times.append(at)


class Reading:
    """One thread's history: the primary's for None. Each walk goes on from the one before."""

    def __init__(
        self, client: Client, session_id: str, thread_id: str | None, types: Sequence[str] = ()
    ) -> None:
        self._client, self._session_id = client, session_id
        self._thread_id, self._types = thread_id, types
        self.seen = Seen()
        self._cursors = deque[str | None]([None], maxlen=2)

    async def new_pages(self) -> AsyncIterator[list[Any]]:
        walk: AsyncIterator[list[Any]] | None = None

        async def next_page() -> list[Any] | None:
            nonlocal walk
            going, walk = walk or self._walk(), None  # one that has raised is spent
            page = await anext(going, None)
            walk = going
            return page

        while (page := await patiently(self._client, next_page)) is not None:
            yield page

    async def _walk(self) -> AsyncIterator[list[Any]]:
        is_new = self.seen.sieve()
        async for page in self._pages():
            if page.cursor not in self._cursors:
                self._cursors.append(page.cursor)
            # Pages that were read before are no progress, and must not renew one's patience.
            if new := list(filter(is_new, page.items)):
                yield new

    def _pages(self) -> AsyncIterator[Page]:
        client, session_id, priority = self._client, self._session_id, Priority.BACKGROUND
        if self._thread_id:  # it has no filter by time, so overlap by a page
            return client.thread_history(session_id, self._thread_id, priority, self._cursors[0])
        since = self.seen.resume_at
        return client.history(session_id, priority, order="asc", types=self._types, since=since)
