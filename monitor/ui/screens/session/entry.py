"""One entry with nothing folded or, in its place, the events behind it as the service sent them."""

import json
from collections.abc import Iterable

from rich.text import Text
from textual.app import ComposeResult

from monitor.approvals.inbox import Inbox
from monitor.protocol.bodies import Content, Failure
from monitor.protocol.events import Event
from monitor.state.order import Entry
from monitor.state.search import Search
from monitor.state.session import Session
from monitor.state.threads import Thread
from monitor.text import one_line
from monitor.ui.input.keys import Key, relabelled
from monitor.ui.render.calls import call_text
from monitor.ui.render.context import RenderContext
from monitor.ui.render.entries import render_entry
from monitor.ui.render.figures import time_of_day
from monitor.ui.render.lines import Part, TextFrame, line, prose, ready
from monitor.ui.render.tools import as_json
from monitor.ui.screens.dialog import Dialog, divider
from monitor.ui.screens.session import keys
from monitor.ui.widgets.canvas import Canvas
from monitor.ui.widgets.fields import Field
from monitor.ui.widgets.matches import Matches
from monitor.ui.widgets.pager import Pager, Paging
from monitor.ui.widgets.rows import Spot

_SEARCHING = tuple(key for key in keys.SEARCH if key.action != "scope")


class _Query(Field):
    def rows_wanted(self, width: int, height: int) -> int:
        return int(self.display)


class WholeEntry(Paging, Dialog):
    KEYS = keys.ENTRY
    WIDEST = 130

    def __init__(self, session: Session, inbox: Inbox, thread: Thread, entry: Entry) -> None:
        super().__init__()
        self._session, self._inbox = session, inbox
        self._thread, self._entry = thread, entry
        self._events: list[Event] = []
        self._shows_raw, self._other_top = False, Spot()
        self._query = _Query(placeholder="Search", one_line=True)
        self._query.display = False
        self._matches: Matches | None = None
        self._match: int | None = None
        self.pager = Pager(lambda frame: (self._raw if self._shows_raw else self._content)(frame))

    def contents(self) -> ComposeResult:
        yield self.pager
        yield self._query
        yield Canvas(self._position)

    @property
    def heading(self) -> str:
        event = self._entry.event
        when = time_of_day(event.at, self.app.today()) if event.at else None
        return " · ".join(
            filter(None, (self._session.threads.name(self._thread), event.type, when))
        )

    def catch_up(self) -> None:
        approvals, event_id = self._session.approvals, self._entry.event.id
        self._entry = self._thread.transcript.by_id.get(event_id, self._entry)
        joined = (self._entry.event, approvals.answer(event_id), approvals.result(event_id))
        if (events := [event for event in joined if event]) != self._events:
            self._events, self._matches = events, None
            self.pager.rewrite()
        if self.field:
            self._search_for(self.field.text)

    def _content(self, frame: TextFrame) -> list[Part]:
        context = RenderContext(
            self._session, self._inbox, self.app.now(), self._thread, frame, whole=True
        )
        return render_entry(self._entry.event, context).parts

    def _raw(self, frame: TextFrame) -> list[Part]:
        parts: list[Part] = []
        for event in self._events:
            title = divider(frame.width, line((f"Raw JSON · {one_line(event.type)}", "muted")))
            parts.append(ready(line(), title) if parts else ready(title))
            if excess := event.excess:
                parts += prose(f"It is {excess}. An export has all of it.", frame, "error")
            else:
                parts += as_json(event.raw, event.size, frame)
        return parts

    def _search_for(self, query: str) -> None:
        if query != (self._matches.search.query if self._matches else ""):
            search, self._match = Search(query) if query else None, None
            self.pager.highlight(search.pattern if search else None)
            self._matches = Matches(search, self.pager.parts) if search else None
        if (matches := self._matches) and matches.is_behind:
            matches.advance()
            self.app.changed()
            if matches.count and not matches.is_behind:
                self._show(matches, matches.first_from(self.pager.top))

    def _show(self, matches: Matches, number: int) -> None:
        self._match = number % matches.count
        self.pager.mark(matches.spot(self._match, self.pager.parts))

    def _step(self, direction: int) -> None:
        """A key that follows the query at once stays on the first match, not yet seen."""
        shown = self._matches, self._match
        self.catch_up()
        if self._matches and self._match is not None and shown == (self._matches, self._match):
            self._show(self._matches, self._match + direction)

    def _position(self, width: int, _: int) -> list[Text]:
        if not (matches := self._matches):
            return [Text()] * bool(self.field)
        if matches.is_behind:
            return [line((f"searching… {matches.count:,} so far", "muted"))]
        if self._match is None:
            return [line(("0 matches", "warning"))]
        return [line((f"{self._match + 1:,} of {matches.count:,}", "bold"))]

    def keys_now(self) -> Iterable[Key]:
        if self.field:
            return _SEARCHING
        return relabelled(self.KEYS, raw="entry") if self._shows_raw else self.KEYS

    def do_raw(self) -> None:
        self._shows_raw ^= True
        self.pager.rewrite()
        self.pager.top, self._other_top = self._other_top, self.pager.top

    def do_search(self) -> None:
        self._query.clear()
        self._query.display = True
        self.type_in(self._query)

    def do_next_match(self) -> None:
        self._step(1)

    def do_previous_match(self) -> None:
        self._step(-1)

    def do_close_search(self) -> None:
        self._query.display, self._matches = False, None
        self.pager.highlight(None)
        self.type_in(None)

    def do_copy(self) -> None:
        self.app.copy(entry_text(self._session, self._thread, self._entry))


def entry_text(session: Session, thread: Thread, entry: Entry) -> str:
    event = entry.event
    if preview := thread.transcript.previews.get(event.id):
        return preview.text
    if call := session.approvals.calls.get(event.id):
        return call_text(session, call)
    match event.body:
        case Content() as body:
            return body.text
        case Failure(error=problem) if problem.message:
            return problem.message
    return event.id if event.excess else json.dumps(event.raw, ensure_ascii=False)
