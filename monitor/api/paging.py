"""Walks a list to its end, as one unbroken run, whatever becomes of its cursors."""

from collections import Counter
from collections.abc import AsyncIterator, Awaitable, Callable
from dataclasses import dataclass
from typing import Any, Literal

from monitor.api.errors import BadReply, ServiceError, TooLarge
from monitor.protocol.wire import Json

Fetch = Callable[[str | None, int], Awaitable[Json]]  # by cursor and limit
Setback = Literal["expires", "repeats"]

_STALE_CURSOR = (400, 404, 410)
_BORNE: dict[Setback, int] = {"expires": 3, "repeats": 1}  # in a row, with nothing gained
_AFTER_TOO_LARGE = 30.0  # seconds; each try downloads up to the limit several times
_UNFINISHED = "The service's list could not be read to its end"


@dataclass(frozen=True)
class Page:
    items: list[Any]
    cursor: str | None  # the one that fetched this page
    is_last: bool


class _Pager:
    """Fetches pages, and asks for fewer items where they would make a reply too large."""

    def __init__(self, fetch: Fetch, limit: int) -> None:
        self._fetch = fetch
        self._limit = self._most = limit

    async def page(self, cursor: str | None) -> tuple[list[Any], str | None]:
        while True:
            try:
                reply = await self._fetch(cursor, self._limit)
                break
            except TooLarge as error:
                if self._limit == 1:
                    error.retry_after = _AFTER_TOO_LARGE
                    raise
                self._limit = max(1, self._limit // 8)
        self._limit = min(self._limit * 2, self._most)
        items, following = reply.get("data"), reply.get("next_page")
        if not isinstance(items, list) or not isinstance(following, str | None):
            raise BadReply("The service sent a list that has no data.")
        return items, following

    def keep_limit(self) -> None:
        """A cursor may be good only with the limit that it was issued for."""
        self._most = self._limit


class _Place:
    """How far a walk has come, so that after a new start it gives nothing twice."""

    def __init__(self) -> None:
        self.is_lost = False
        self._last_given: str | None = None
        self._setbacks: Counter[Setback] = Counter()  # since the last gain

    def lose(self, setback: Setback) -> None:
        self._setbacks[setback] += 1
        if self._setbacks[setback] > _BORNE[setback]:
            raise BadReply(f"{_UNFINISHED}: its cursor {setback}.")
        self.is_lost = self._last_given is not None

    def beyond(self, items: list[Any]) -> list[Any]:
        ids = [_steady_id(item) for item in items]
        if self.is_lost:
            if self._last_given not in ids:
                return []
            start, self.is_lost = ids.index(self._last_given) + 1, False
            items, ids = items[start:], ids[start:]
        if furthest := next(filter(None, reversed(ids)), None):
            self._last_given = furthest
            self._setbacks.clear()
        return items


async def walk(fetch: Fetch, limit: int, cursor: str | None = None) -> AsyncIterator[Page]:
    """A cursor that expires or repeats is not followed: the walk starts again to find its place."""
    pager, place, used = _Pager(fetch, limit), _Place(), set[str | None]()
    while True:
        used.add(cursor)
        try:
            items, following = await pager.page(cursor)
        except ServiceError as error:
            if cursor is None or error.status not in _STALE_CURSOR:
                raise
            pager.keep_limit()
            place.lose("expires")
            cursor, used = None, set()
            continue
        if following and following in used:
            place.lose("repeats")
            cursor, used = None, set()
            continue
        items = place.beyond(items)
        if not place.is_lost:
            yield Page(items, cursor, not following)
        if not (cursor := following):
            break
    if place.is_lost:
        raise BadReply(f"{_UNFINISHED}: it changed while it was read.")


def _steady_id(item: Any) -> str | None:
    """An id to find the place by. A queued event will not do, because it moves when processed."""
    match item:
        case {"id": str(id_), "processed_at": str()} | {"id": str(id_), "created_at": str()}:
            return id_
    return None
