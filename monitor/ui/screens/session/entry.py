"""One entry with nothing folded, and the events behind it as the service sent them."""

import json

from textual.app import ComposeResult

from monitor.live.inbox import Inbox
from monitor.protocol.bodies import Content, Failure
from monitor.protocol.events import Event
from monitor.state.order import Entry
from monitor.state.session import Session
from monitor.state.threads import Thread
from monitor.text import one_line
from monitor.ui.render.calls import call_text
from monitor.ui.render.context import RenderContext
from monitor.ui.render.entries import render_entry
from monitor.ui.render.figures import time_of_day
from monitor.ui.render.lines import Frame, Part, line, prose, ready
from monitor.ui.render.tools import as_json
from monitor.ui.screens.dialog import Dialog, divider
from monitor.ui.screens.session import keys
from monitor.ui.widgets.pager import Pager, Paging

_RAW = "Raw JSON"


class WholeEntry(Paging, Dialog):
    KEYS = keys.ENTRY
    WIDEST = 130

    def __init__(self, session: Session, inbox: Inbox, thread: Thread, entry: Entry) -> None:
        super().__init__()
        self._session, self._inbox = session, inbox
        self._thread, self._entry = thread, entry
        self._events: list[Event] = []
        self.pager = Pager(self._write)

    def contents(self) -> ComposeResult:
        yield self.pager

    @property
    def heading(self) -> str:
        event = self._entry.event
        when = time_of_day(event.at) if event.at else None
        return " · ".join(
            filter(None, (self._session.threads.name(self._thread), event.type, when))
        )

    def catch_up(self) -> None:
        approvals, event_id = self._session.approvals, self._entry.event.id
        self._entry = self._thread.transcript.by_id.get(event_id, self._entry)
        joined = (self._entry.event, approvals.answer(event_id), approvals.result(event_id))
        if (events := [event for event in joined if event]) != self._events:
            self._events = events
            self.pager.rewrite()

    def _write(self, frame: Frame) -> list[Part]:
        context = RenderContext(
            self._session, self._inbox, self.app.now(), self._thread, frame, whole=True
        )
        parts = list(render_entry(self._entry.event, context).parts)
        for event in self._events:
            words = line((f"{_RAW} · {one_line(event.type)}", "muted"))
            parts.append(ready(line(), divider(frame.width, words)))
            if excess := event.excess:
                parts += prose(f"It is {excess}. An export has all of it.", frame, "error")
            else:
                parts += as_json(event.raw, event.size, frame)
        return parts

    def do_raw(self) -> None:
        self.pager.go_to(_RAW)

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
