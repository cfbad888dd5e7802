"""Finds text in transcripts, a slice at a time, and carries on as they grow."""

import re
from collections.abc import Iterator
from typing import Any

from monitor.protocol import bodies
from monitor.protocol.events import Event
from monitor.state.order import Entry, Lane, place_of
from monitor.state.session import Session
from monitor.state.threads import Thread
from monitor.state.transcript import Transcript

_SLICE = 500
_SLICE_BYTES = 2**21


class _Found:
    """The entries of one transcript that show a match: a result counts for its call."""

    def __init__(self, transcript: Transcript) -> None:
        self.transcript = transcript
        self.searched = 0  # of its arrivals
        self.lane = Lane(transcript.order)
        self._unmatched: dict[str, Entry] = {}  # by the id of a call that has not been read

    def add(self, entry: Entry) -> None:
        if call_id := entry.event.call_id:
            entry = self.transcript.by_id.get(call_id) or self._unmatched.setdefault(call_id, entry)
        self.lane.add(entry)

    def replace_unmatched(self, call: Entry) -> None:
        if self._unmatched and (result := self._unmatched.pop(call.event.id, None)):
            self.lane.discard(result)
            self.lane.add(call)


class Search:
    def __init__(self, query: str) -> None:
        self.query = query
        self._ignores_case = query == query.lower()
        self.pattern = re.compile(re.escape(query), re.IGNORECASE if self._ignores_case else 0)
        self._found: dict[Thread, _Found] = {}
        # Bytes fold case for ASCII only, so the quick test takes the query's longest such stretch.
        stretch = max(re.findall("[ -~]*", query), key=len) if self._ignores_case else query
        self._needle = stretch.encode(errors="surrogatepass")

    def is_behind(self, thread: Thread) -> bool:
        return self._in(thread).searched < len(thread.transcript.arrivals)

    def advance(self, thread: Thread) -> None:
        """Search the next slice of what the thread has."""
        found, size = self._in(thread), 0
        for entry in thread.transcript.arrivals[found.searched : found.searched + _SLICE]:
            found.searched += 1
            found.replace_unmatched(entry)
            if self._is_in(entry.event):
                found.add(entry)
            if (size := size + entry.event.size) > _SLICE_BYTES:
                break

    def count(self, thread: Thread) -> int:
        return len(self.matches(thread))

    def matches(self, thread: Thread) -> list[Entry]:
        """The entries that hold the query, in order."""
        return self._in(thread).lane.entries

    def _in(self, thread: Thread) -> _Found:
        found = self._found.get(thread)
        if found is None or found.transcript is not thread.transcript:  # it has been trimmed
            found = self._found[thread] = _Found(thread.transcript)
        return found

    def _is_in(self, event: Event) -> bool:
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
    """The next error, failed call or denial: in this thread, then in the others, wrapping round."""
    troubles = [event for thread in session.threads.all for event in thread.transcript.troubles]
    suspects = {id_ for event in troubles for id_ in (event.id, event.call_id) if id_}
    for entry in _troubled(session, here.transcript, suspects):
        if after is None or entry.place > after.place:
            return here, entry
    for thread in session.threads.starting_after(here):
        if entries := _troubled(session, thread.transcript, suspects):
            return thread, entries[0]
    return None


def _troubled(session: Session, transcript: Transcript, suspects: set[str]) -> list[Entry]:
    """The entries of the transcript's story that are errors, failed calls or denials, in order."""
    approvals, by_id, found = session.approvals, transcript.by_id, []
    for entry in map(by_id.__getitem__, by_id.keys() & suspects):
        event = entry.event
        outcome = (event, approvals.answer(event.id), approvals.result(event.id))
        if event.call_id not in by_id and any(each.is_trouble for each in outcome if each):
            found.append(entry)
    return sorted(found, key=place_of)
