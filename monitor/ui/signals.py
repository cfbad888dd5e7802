"""Reaches an operator who is looking elsewhere: the title, the bell and desktop notifications."""

import os
from collections.abc import Callable
from math import inf

from monitor.approvals.inbox import Inbox
from monitor.notify.alerts import Alert
from monitor.sync.fleet.fleet import Fleet
from monitor.text import counted, one_line
from monitor.ui import terminal

_BURST_GAP = 5.0  # seconds in which requests of further sessions do not ring again


class Signals:
    def __init__(self, fleet: Fleet, inbox: Inbox, write: Callable[[str], None]) -> None:
        self._fleet, self._inbox, self._write = fleet, inbox, write
        self._title = ""
        self._rang_for_requests_at = -inf

    def send(self, alerts: list[Alert], now: float) -> None:
        session = self._fleet.current and self._fleet.current.session
        count = f"({self._inbox.count}) " if self._inbox.count else ""
        title = count + ((session.title or session.id) if session else terminal.NAME)
        if title != self._title:
            self._title = title
            self._write(terminal.title(title))
        if not self._inbox.count:
            self._rang_for_requests_at = -inf
        for kind in dict.fromkeys(alert.kind for alert in alerts):
            if kind == "request" and self._inbox.is_for_many:
                if now - self._rang_for_requests_at < _BURST_GAP:
                    continue
                self._rang_for_requests_at = now
            words = self._words([alert for alert in alerts if alert.kind == kind])
            self._write(terminal.BELL + terminal.notification(words, os.environ))

    def _words(self, alike: list[Alert]) -> str:
        first, *others = alike
        if not self._inbox.is_for_many:
            return first.words
        more = f" (and {counted(len(others), 'other session')})" if others else ""
        return f"{one_line(first.session.title or first.session.id, 60)}: {first.words}{more}"
