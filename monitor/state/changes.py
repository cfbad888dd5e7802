"""How state reports changes.

Code that changes state marks a topic. A computed value is `derived` from topics, a view can `watch`
topics to skip redrawing, and code that must wake up adds a listener.
"""

from collections.abc import Callable
from enum import IntEnum, auto
from functools import wraps
from typing import Any, Protocol, TypeVar


class Topic(IntEnum):
    THREADS = auto()  # which there are, and what was fetched of each
    STATUS = auto()  # of the session, a thread or a workflow run
    REQUESTS = auto()  # what waits, and what has become of answers
    DETAILS = auto()  # the title, the budget and the cost


class Changes:
    def __init__(self) -> None:
        self.listeners: list[Callable[[], None]] = []
        self._marks = [0] * (max(Topic) + 1)
        self._derived: dict[object, tuple[int, Any]] = {}

    def mark(self, topic: Topic) -> None:
        self._marks[topic] += 1

    def announce(self, *topics: Topic) -> None:
        """Mark the topics, if any, and call the listeners. Call this once a change is complete."""
        for topic in topics:
            self.mark(topic)
        for listener in tuple(self.listeners):
            listener()

    def watch(self, *topics: Topic) -> Callable[[], bool]:
        """A function that returns whether any of the topics has changed since its last call."""
        seen = -1

        def has_changed() -> bool:
            nonlocal seen
            before, seen = seen, self._count(topics)
            return before != seen

        return has_changed

    def derive(self, key: object, topics: tuple[Topic, ...], work_out: Callable[[], Any]) -> Any:
        count, known = self._count(topics), self._derived.get(key)
        if known is None or known[0] != count:
            known = self._derived[key] = count, work_out()
        return known[1]

    def _count(self, topics: tuple[Topic, ...]) -> int:
        return sum(map(self._marks.__getitem__, topics))


class Changing(Protocol):
    @property
    def changes(self) -> Changes: ...


Owner = TypeVar("Owner", bound=Changing)
T = TypeVar("T")


def derived(*topics: Topic) -> Callable[[Callable[[Owner], T]], Callable[[Owner], T]]:
    """Cache a function's value on its argument until one of the topics changes."""

    def decorate(work_out: Callable[[Owner], T]) -> Callable[[Owner], T]:
        @wraps(work_out)
        def current(owner: Owner) -> T:
            value: T = owner.changes.derive(work_out, topics, lambda: work_out(owner))
            return value

        return current

    return decorate
