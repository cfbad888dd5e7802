"""List queries and their pages. A cursor is good only for the listing that issued it."""

import math
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from itertools import islice
from typing import TypeVar

from ..service.history import Cursor, Search
from ..service.service import Service
from ..service.stamps import parse_time
from ..service.wire import Json, Refusal, encode
from .requests import Request

T = TypeVar("T")
Rows = Callable[[int | None], Iterable[tuple[int, bytes]]]

_BOUNDS = ("created_at[gt]", "created_at[gte]", "created_at[lt]", "created_at[lte]")


def only_parameters(request: Request, *known: str) -> None:
    # Older versions of the official SDK add `beta=true`.
    if unknown := sorted(set(request.query) - {"beta", *known}):
        raise Refusal(f"{unknown[0]}: unknown query parameter")


def choices(request: Request, name: str, valid: Collection[str]) -> frozenset[str]:
    chosen = frozenset(request.query.getall(name, ()))
    if unknown := sorted(chosen.difference(valid)):
        raise Refusal(f"{name}: invalid value {unknown[0]!r}")
    return chosen


def search(request: Request, *others: str, order: str) -> Search:
    """The order and the span of time that a list was asked for."""
    only_parameters(request, "limit", "page", "order", *_BOUNDS, *others)

    def bound(name: str, otherwise: float) -> float:
        if name not in request.query:
            return otherwise
        at = parse_time(request.query[name])
        if at is None:
            raise Refusal(f"{name}: must be an RFC 3339 timestamp")
        return at

    after, since, before, until = _BOUNDS
    return Search(
        descending="desc" in (choices(request, "order", ("asc", "desc")) or {order}),
        earliest=max(bound(after, -math.inf) + 1, bound(since, -math.inf)),
        latest=min(bound(before, math.inf) - 1, bound(until, math.inf)),
    )


def rows_of(items: Sequence[T], view: Callable[[T], Json | None], descending: bool) -> Rows:
    """The items that `view` gives a shape to."""

    def rows(start: int | None) -> Iterator[tuple[int, bytes]]:
        for position in range(len(items))[start :: -1 if descending else 1]:
            if shown := view(items[position]):
                yield position, encode(shown)

    return rows


def page(
    service: Service, request: Request, rows: Rows, *, usual: int = 1000, most: int = 1000
) -> bytes:
    size = min(_limit(request, usual, most), service.page_size or most)
    cursor = requested_cursor(service, request)
    found = list(islice(rows(cursor.position), size + 1))
    items = [encoded for _, encoded in found[:size]]
    if len(found) > size:
        return _reply(items, issue_cursor(service, Cursor(cursor.listing, found[size][0])))
    return _reply(items, None)


def requested_cursor(service: Service, request: Request) -> Cursor:
    filters = sorted(item for item in request.query.items() if item[0] not in ("page", "limit"))
    listing = f"{request.path} {filters}"
    passed = request.query.get("page")
    cursor = Cursor(listing, None) if passed is None else service.cursors.get(passed)
    if cursor is None or cursor.listing != listing:
        raise Refusal("page: the cursor is invalid or has expired")
    return cursor


def _limit(request: Request, usual: int, most: int) -> int:
    limit = request.query.get("limit", str(usual))
    if not (limit.isdecimal() and len(limit) < 10 and 1 <= int(limit) <= most):
        raise Refusal(f"limit: must be between 1 and {most}")
    return int(limit)


def issue_cursor(service: Service, cursor: Cursor) -> str:
    token = service.request_ids.new("page")
    service.cursors[token] = cursor
    return token


def _reply(items: list[bytes], next_page: str | None) -> bytes:
    return b'{"data":[%b],"next_page":%b}' % (b",".join(items), encode(next_page))
