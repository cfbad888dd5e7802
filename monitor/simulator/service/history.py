"""One thread's events. A record never moves, so a cursor is just a position."""

import heapq
import math
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from .wire import Json


@dataclass(slots=True, eq=False)
class Record:
    event: Json
    encoded: bytes
    at: int | None
    listed: bool


@dataclass(frozen=True)
class Search:
    descending: bool = False
    types: frozenset[str] = frozenset()
    earliest: float = -math.inf
    latest: float = math.inf

    def covers(self, at: int | None) -> bool:
        if at is None:
            return self.earliest == -math.inf and self.latest == math.inf
        return self.earliest <= at <= self.latest


@dataclass(frozen=True)
class Cursor:
    listing: str
    position: int | None


class History:
    def __init__(self) -> None:
        self.events: list[Json] = []
        self._records: list[Record] = []
        self._positions_of: defaultdict[str, list[int]] = defaultdict(list)
        # Timestamps can run backwards, but their running maximum can be bisected, and no
        # timestamp is further behind it than the worst lag.
        self._peaks: list[int] = []
        self._worst_lag = 0

    def append(self, record: Record) -> None:
        peak = self._peaks[-1] if self._peaks else 0
        if record.at is not None:
            self._worst_lag = max(self._worst_lag, peak - record.at)
            peak = max(peak, record.at)
        self._positions_of[str(record.event.get("type"))].append(len(self._records))
        self._peaks.append(peak)
        self._records.append(record)
        self.events.append(record.event)

    def withdraw(self, record: Record) -> None:
        record.listed = False
        newest_first = reversed(range(len(self.events)))
        del self.events[next(i for i in newest_first if self.events[i] is record.event)]

    def rows(self, search: Search, start: int | None) -> Iterator[tuple[int, bytes]]:
        for position in self._candidates(search, start):
            record = self._records[position]
            if record.listed and search.covers(record.at):
                yield position, record.encoded

    def _candidates(self, search: Search, start: int | None) -> Iterable[int]:
        low = bisect_left(self._peaks, search.earliest)
        high = bisect_right(self._peaks, search.latest + self._worst_lag)
        if start is not None:
            low, high = (
                (low, min(high, start + 1)) if search.descending else (max(low, start), high)
            )
        step = -1 if search.descending else 1
        if not search.types:
            return range(low, high)[::step]

        def within(positions: list[int]) -> Iterable[int]:
            span = range(bisect_left(positions, low), bisect_left(positions, high))
            return map(positions.__getitem__, span[::step])

        of_each_type = (within(self._positions_of[kind]) for kind in search.types)
        return heapq.merge(*of_each_type, reverse=search.descending)
