"""Puts one thread's events in order, whatever order their pages and connections came in.

An entry's place is its timestamp, pushed just far enough to come after everything that a run
delivered before it. That is a least fixed point, so it does not depend on which run was read first.
Where two runs contradict each other, the one that was read first stands.
"""

from bisect import bisect_left
from dataclasses import dataclass
from heapq import heappop, heappush
from operator import attrgetter

from monitor.protocol.events import Event

Place = tuple[int, str]  # nanoseconds, then the id to break ties

UNPROCESSED = 2**70  # after every timestamp

place_of = attrgetter("place")


@dataclass(slots=True, eq=False)
class Entry:
    event: Event
    place: Place
    followers: "tuple[Entry, ...]" = ()


@dataclass(slots=True, eq=False)
class Run:
    """One connection, or one walk through pages: events whose order the service gave."""

    backwards: bool = False  # each page is older than the one before
    fresh: bool = False  # its events happened while the operator was attached
    edge: Entry | None = None  # the entry that the next page or frame joins on to


class Order:
    def __init__(self) -> None:
        self.moves = 0  # how often entries have changed place, so that lanes know to sort again

    def move(self, entry: Entry, nanoseconds: int) -> None:
        entry.place = (nanoseconds, entry.place[1])
        self.moves += 1

    def link(self, earlier: Entry, later: Entry, *, is_new: bool = False) -> None:
        """Record that `later` was delivered after `earlier`. A new entry is in no lane yet."""
        if later in earlier.followers:
            return
        if later.place[0] <= earlier.place[0]:
            if is_new:
                later.place = (earlier.place[0] + 1, later.place[1])
            elif not self._push(later, past=earlier):
                return
        earlier.followers += (later,)

    def _push(self, start: Entry, *, past: Entry) -> bool:
        """Move `start` and whatever must follow it. False if that leads back to `past`."""
        pushed = {start: past.place[0] + 1}
        # Taken in their present order, entries come after all that precede them: one visit each.
        due = [(start.place, start)]
        while due:
            _, entry = heappop(due)
            if entry is past:
                return False
            for follower in entry.followers:
                if pushed.get(follower, follower.place[0]) <= pushed[entry]:
                    if follower not in pushed:
                        heappush(due, (follower.place, follower))
                    pushed[follower] = pushed[entry] + 1
        for entry, nanoseconds in pushed.items():
            self.move(entry, nanoseconds)
        return True


class Lane:
    """Some of a thread's entries, oldest first. It sorts only when read, and only if it must."""

    __slots__ = ("_entries", "_order", "_sorted_at")

    def __init__(self, order: Order) -> None:
        self._order = order
        self._entries: list[Entry] = []
        self._sorted_at: int | None = order.moves

    def add(self, entry: Entry) -> None:
        if self._entries and entry.place < self._entries[-1].place:
            self._sorted_at = None
        self._entries.append(entry)

    def discard(self, entry: Entry) -> None:
        entries = self.entries
        index = bisect_left(entries, entry.place, key=place_of)
        if entries[index : index + 1] == [entry]:
            del entries[index]

    @property
    def entries(self) -> list[Entry]:
        if self._sorted_at != self._order.moves:
            self._entries.sort(key=place_of)
            self._sorted_at = self._order.moves
        return self._entries

    @property
    def last(self) -> Entry | None:
        return self.entries[-1] if self._entries else None
