"""Finds text in transcripts, a slice at a time, and carries on as they grow."""

import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator
from itertools import chain
from typing import Any

from monitor.protocol import bodies
from monitor.protocol.events import Event
from monitor.state.activity import FAILING_STOPS
from monitor.state.order import Entry, place_of
from monitor.state.session import Session
from monitor.state.threads import Thread

_SLICE = 500


class Search:
    def __init__(self, query: str) -> None:
        self.query = query
        self._ignores_case = query == query.lower()
        self.pattern = re.compile(re.escape(query), re.IGNORECASE if self._ignores_case else 0)
        # By the id of the entry that shows it: a result counts for its call.
        self._found: defaultdict[Thread, dict[str, Entry]] = defaultdict(dict)
        self._sorted: dict[Thread, list[Entry]] = {}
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
        for entry in entries:
            if self._found_in(event := entry.event):
                self._found[thread][event.call_id or event.id] = entry
                self._sorted.pop(thread, None)

    def count(self, thread: Thread) -> int:
        return len(self._found.get(thread, ()))

    def matches(self, thread: Thread) -> list[Entry]:
        """The entries that hold the query, in order."""
        if thread not in self._sorted:
            by_id = thread.transcript.by_id
            shown = (by_id.get(key, entry) for key, entry in self._found[thread].items())
            self._sorted[thread] = sorted(shown, key=place_of)
        return self._sorted[thread]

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


def next_trouble(
    session: Session, here: Thread, after: Entry | None
) -> tuple[Thread, Entry] | None:
    """The next error, failed call or denial: in this thread, then in the others, then round."""
    story = here.transcript.story.entries
    cut = bisect_right(story, after.place, key=place_of) if after else 0
    others = ((t, t.transcript.story.entries) for t in session.threads.starting_after(here)[:-1])
    for thread, entries in chain([(here, story[cut:])], others, [(here, story[:cut])]):
        for entry in entries:
            if _is_trouble(session, entry.event):
                return thread, entry
    return None


def _is_trouble(session: Session, event: Event) -> bool:
    outcome = (event, session.approvals.answer(event.id), session.approvals.result(event.id))
    return (
        any(each.is_error or "deny" in (each.permission, each.answer) for each in outcome if each)
        or event.stop_reason in FAILING_STOPS
        or event.kind in (bodies.Failure, bodies.Malformed)
    )
