"""Puts one thread's events in order, whatever order their pages and connections came in.

An entry's place is its timestamp, moved just far enough to come after everything that preceded it
in a delivery. That is a least fixed point, so it does not depend on which delivery was read first.
If two deliveries contradict each other, the one that was read first wins.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from dataclasses import dataclass
from heapq import heappop, heappush
from operator import attrgetter

from monitor.protocol.events import Event

SortKey = tuple[int, str]  # nanoseconds, then the id to break ties

UNPROCESSED = 2**70  # after every timestamp

_MOST_UNSORTED = 500

place_of = attrgetter("place")
_time_of = attrgetter("time")


@dataclass(slots=True, eq=False, repr=False)
class Entry:
    event: Event
    moved_to: int | None = None  # nearly every entry stays at its event's timestamp
    follower: "Entry | None" = None  # the entry delivered after it; nearly always there is only one
    second: "Entry | None" = None  # another, since filtered and full walks can differ

    @property
    def time(self) -> int:
        """In nanoseconds."""
        return self.moved_to or self.event.nanoseconds

    @property
    def place(self) -> SortKey:
        return self.moved_to or self.event.nanoseconds, self.event.id


@dataclass(slots=True, eq=False)
class Delivery:
    """One connection, or one walk through pages: events whose order the service gave."""

    backwards: bool = False  # each page is older than the one before
    fresh: bool = False  # its events happened while the operator was attached
    edge: Entry | None = None  # the entry that the next page or frame joins on to


class Order:
    def __init__(self) -> None:
        self.disturbed: list[tuple[int, int]] = []  # spans of time that lanes must sort again
        self._other_followers: dict[Entry, list[Entry]] = {}

    def replace(self, entry: Entry, event: Event, time: int) -> None:
        """A queued event has been processed."""
        self.disturbed.append((time, entry.time))
        entry.event, entry.moved_to = event, time

    def link(self, earlier: Entry, later: Entry) -> None:
        """Record that `later` was delivered after `earlier`, and move it there if need be."""
        if later in self._followers(earlier):
            return
        if later.time > earlier.time or self._push(later, past=earlier):
            self.follow(earlier, later)

    def follow(self, earlier: Entry, later: Entry) -> None:
        """`link`, for an entry that is known to be later already."""
        if not earlier.follower:
            earlier.follower = later
        elif not earlier.second:
            earlier.second = later
        else:
            self._other_followers.setdefault(earlier, []).append(later)

    def _followers(self, entry: Entry) -> Iterator[Entry]:
        return filter(None, (entry.follower, entry.second, *self._other_followers.get(entry, ())))

    def _push(self, start: Entry, *, past: Entry) -> bool:
        """Move `start` and whatever must follow it. False if that leads back to `past`."""
        pushed = {start: past.time + 1}
        # In their current order, entries come after their predecessors, so each is visited once.
        due = [(start.place, start)]
        while due:
            _, entry = heappop(due)
            if entry is past:
                return False
            for follower in self._followers(entry):
                if pushed.get(follower, follower.time) <= pushed[entry]:
                    if follower not in pushed:
                        heappush(due, (follower.place, follower))
                    pushed[follower] = pushed[entry] + 1
        self.disturbed.append((start.time, max(pushed.values())))
        for entry, time in pushed.items():
            entry.moved_to = time
        return True


class Lane:
    """Some of a thread's entries, each once and oldest first. It sorts only where it must."""

    __slots__ = ("_entries", "_mended", "_order", "_unsorted")

    def __init__(self, order: Order) -> None:
        self._order = order
        self._entries: list[Entry] = []
        self._unsorted: list[Entry] | None = None  # there are many lanes, and few have any
        self._mended = len(order.disturbed)

    def add(self, entry: Entry) -> None:
        self._unsorted = self._unsorted or []
        self._unsorted.append(entry)
        if len(self._unsorted) >= _MOST_UNSORTED:
            self._sort()

    def discard(self, entry: Entry) -> None:
        entries = self.entries
        index = bisect_left(entries, entry.place, key=place_of)
        if entries[index : index + 1] == [entry]:
            del entries[index]

    @property
    def entries(self) -> list[Entry]:
        if self._unsorted or self._mended < len(self._order.disturbed):
            self._sort()
        return self._entries

    @property
    def last(self) -> Entry | None:
        return entries[-1] if (entries := self.entries) else None

    def _sort(self) -> None:
        entries, disturbed = self._entries, self._order.disturbed
        # An entry that moved stayed within its span, so the span's edges can still be found.
        for since, until in _joined(disturbed[self._mended :]):
            start = bisect_left(entries, since, key=_time_of)
            end = bisect_right(entries, until, start, key=_time_of)
            entries[start:end] = sorted(entries[start:end], key=place_of)
        self._mended = len(disturbed)
        if self._unsorted:
            _merge(sorted(dict.fromkeys(self._unsorted), key=place_of), into=entries)
            self._unsorted = None


def _joined(spans: list[tuple[int, int]]) -> Iterator[tuple[int, int]]:
    """Merge overlapping spans."""
    spans.sort(reverse=True)
    while spans:
        since, until = spans.pop()
        while spans and spans[-1][0] <= until:
            until = max(until, spans.pop()[1])
        yield since, until


def _merge(new: list[Entry], into: list[Entry]) -> None:
    start = done = bisect_left(into, new[0].place, key=place_of)
    end = bisect_right(into, new[-1].place, start, key=place_of)
    if start == end:  # nearly always: they are the newest, or the page before the oldest
        into[start:start] = new
        return
    merged: list[Entry] = []
    for entry in new:
        index = bisect_left(into, entry.place, done, end, key=place_of)
        merged += into[done:index]
        done = index
        if into[index : index + 1] != [entry]:
            merged.append(entry)
    into[start:done] = merged
