"""Runs of calls that rules allowed, each shown as one entry until the operator goes into it."""

from collections.abc import Sequence

from monitor.approvals.inbox import Inbox
from monitor.protocol import bodies
from monitor.state.order import Entry
from monitor.state.requests import Request
from monitor.state.session import Session
from monitor.state.threads import Thread
from monitor.ui.render.calls import warnings_passed


class Folds:
    """Of one thread. A call that failed, has a warning or is still at work here ends a run."""

    def __init__(self, session: Session, inbox: Inbox, thread: Thread) -> None:
        self._session, self._inbox, self._thread = session, inbox, thread
        self._allowed: dict[Entry, bool] = {}  # for good; with whether the call is the thread's own
        self._opened: set[Entry] = set()

    def around(self, entries: Sequence[Entry], index: int) -> range:
        """The entries that are shown as one with this: the calls, and thoughts between them."""
        if self._is_routine(entries[index]) or self._is_a_thought(entries[index]):
            first, last = self._reach(entries, index, -1), self._reach(entries, index, 1)
            if self._is_routine(entries[first]) and self._is_routine(entries[last]):
                return range(first, last + 1)
        return range(index, index + 1)

    def open(self, entries: Sequence[Entry]) -> None:
        self._opened.update(entries)

    def close_all(self) -> None:
        self._opened.clear()

    def _reach(self, entries: Sequence[Entry], start: int, step: int) -> int:
        """To the run's furthest call that way."""
        for index in range(start + step, len(entries) if step > 0 else -1, step):
            if self._is_routine(entries[index]):
                start = index
            elif not self._is_a_thought(entries[index]):
                break
        return start

    def _is_a_thought(self, entry: Entry) -> bool:
        return entry.event.kind is bodies.Thinking and entry not in self._opened

    def _is_routine(self, entry: Entry) -> bool:
        if entry in self._opened or not (entry in self._allowed or self._look_up(entry)):
            return False
        # A child's result is on its own thread, which may never be read.
        result = self._session.approvals.result(entry.event.id)
        return not (result.is_error if result else self._allowed[entry])

    def _look_up(self, entry: Entry) -> bool:
        call = self._session.approvals.asked.get(entry.event.id)
        if call is None:
            return False
        request = Request(self._session, call)
        ours = self._inbox.own_answer(request)
        if ours and ours.rule and ours.first_in_history == "allow" and not warnings_passed(ours):
            self._allowed[entry] = request.thread is self._thread
        return entry in self._allowed
