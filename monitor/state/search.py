"""Finds text in transcripts, a slice at a time, and carries on as they grow."""

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from monitor.protocol import bodies
from monitor.protocol.events import Event
from monitor.state.activity import Stage, stage
from monitor.state.order import Entry, place_of
from monitor.state.session import Session
from monitor.state.threads import Thread

_SLICE = 1000


class Search:
    def __init__(self, query: str) -> None:
        self.query = query
        self._ignores_case = query == query.lower()
        self.pattern = re.compile(re.escape(query), re.IGNORECASE if self._ignores_case else 0)
        self._matches: defaultdict[Thread, set[Entry]] = defaultdict(set)
        self._read: defaultdict[Thread, int] = defaultdict(int)
        # Bytes fold case for ASCII only, so the quick test takes the query's longest such stretch.
        stretch = max(re.findall("[ -~]*", query), key=len) if self._ignores_case else query
        self._needle = stretch.encode(errors="surrogatepass")

    def is_behind(self, thread: Thread) -> bool:
        return self._read[thread] < len(thread.transcript.arrivals)

    def advance(self, thread: Thread) -> None:
        """Search the next slice of what the thread has."""
        start = self._read[thread]
        entries = thread.transcript.arrivals[start : start + _SLICE]
        self._read[thread] += len(entries)
        self._matches[thread].update(entry for entry in entries if self._found_in(entry.event))

    def matches(self, thread: Thread) -> list[Entry]:
        """The entries that hold the query, in order. A result counts for its call's entry."""
        by_id = thread.transcript.by_id
        found = self._matches.get(thread, ())
        return sorted({by_id.get(e.event.call_id or "", e) for e in found}, key=place_of)

    def _found_in(self, event: Event) -> bool:
        # Packed events hold their strings as they are, so most need no unpacking to be ruled out.
        if self._needle not in (event.packed.lower() if self._ignores_case else event.packed):
            return False
        return any(self.pattern.search(text) for text in _texts(event.body))


def _texts(body: bodies.Body) -> Iterator[str]:
    match body:
        case bodies.Content():
            yield body.text
        case bodies.ToolUse():
            yield body.name
            yield from _leaves(body.input)
        case bodies.Confirmation():
            yield body.deny_message or ""
        case bodies.Failure():
            yield body.error.message or ""
        case bodies.Evaluation():
            yield body.explanation or ""
        case bodies.OutcomeDefined():
            yield body.description


def _leaves(value: Any) -> Iterator[str]:
    due = [value]
    while due:
        item = due.pop()
        if isinstance(item, dict | list):
            due += item.values() if isinstance(item, dict) else item
        else:
            yield str(item)


def is_trouble(session: Session, event: Event) -> bool:
    """An error, a call that failed, or a denial."""
    if call := session.approvals.calls.get(event.id):
        return stage(session, call) in (Stage.FAILED, Stage.DENIED)
    return event.kind in (bodies.Failure, bodies.Malformed) or event.verdict in _BAD_VERDICTS


_BAD_VERDICTS = ("deny", "error", "retries_exhausted", "refusal")
