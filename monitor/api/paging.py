"""Walks a list to its end, as one unbroken run, whatever becomes of its cursors."""

from collections.abc import AsyncIterator, Awaitable, Callable
from dataclasses import dataclass
from typing import Any

from monitor.api.errors import BadReply, ServiceError
from monitor.protocol.wire import Json

_STALE_CURSOR = (400, 404, 410)
_RESTARTS = 3  # in a row, with nothing gained


@dataclass(frozen=True)
class Page:
    items: list[Any]
    cursor: str | None  # the one that fetched this page
    is_last: bool


async def walk(
    fetch: Callable[[str | None], Awaitable[Json]], cursor: str | None = None
) -> AsyncIterator[Page]:
    """If a cursor expires or loops, start again and pass over what has been given already."""
    used: set[str | None] = set()
    last_given: str | None = None
    passing_over = False
    restarts = 0
    while restarts <= _RESTARTS:
        try:
            reply = None if cursor in used else await fetch(cursor)
        except ServiceError as error:
            if cursor is None or error.status not in _STALE_CURSOR:
                raise
            reply = None
        if reply is None:
            cursor, used, passing_over = None, set(), last_given is not None
            restarts += 1
            continue
        used.add(cursor)
        items, following = reply.get("data"), reply.get("next_page")
        if not isinstance(items, list) or not isinstance(following, str | None):
            raise BadReply("The service sent a list that has no data.")
        ids = [_steady_id(item) for item in items]
        if passing_over and last_given in ids:
            items, passing_over = items[ids.index(last_given) + 1 :], False
        if not passing_over:
            if items:
                last_given = next(filter(None, reversed(ids)), last_given)
                restarts = 0
            yield Page(items, cursor, not following)
        if not following:
            if passing_over:
                break
            return
        cursor = following
    raise BadReply("The service's list could not be read to its end: its cursor expires or loops.")


def _steady_id(item: Any) -> str | None:
    """An id to find the place by. A queued event will not do, because it moves when processed."""
    match item:
        case {"id": str(id_), "processed_at": str()} | {"id": str(id_), "created_at": str()}:
            return id_
    return None
