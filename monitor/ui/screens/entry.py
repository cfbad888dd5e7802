"""One entry with nothing folded, and the events behind it as the service sent them."""

import json

from textual.app import ComposeResult

from monitor.protocol.bodies import Content, Failure
from monitor.protocol.events import Event
from monitor.state.order import Entry
from monitor.state.threads import Thread
from monitor.text import one_line
from monitor.ui import keys
from monitor.ui.desk import Desk
from monitor.ui.dialog import Dialog, divider
from monitor.ui.render.calls import call_text
from monitor.ui.render.entries import render_entry
from monitor.ui.render.figures import time_of_day
from monitor.ui.render.lines import Frame, Part, line, prose, ready
from monitor.ui.render.look import Look
from monitor.ui.render.tools import as_json
from monitor.ui.widgets.sheet import Reading, Sheet

_RAW = "Raw JSON"


class WholeEntry(Reading, Dialog):
    KEYS = keys.ENTRY
    WIDEST = 130

    def __init__(self, desk: Desk, thread: Thread, entry: Entry) -> None:
        super().__init__(desk)
        self._thread, self._entry = thread, entry
        self._events: list[Event] = []
        self.sheet = Sheet(self._write)

    def contents(self) -> ComposeResult:
        yield self.sheet

    @property
    def heading(self) -> str:
        event = self._entry.event
        when = time_of_day(event.at) if event.at else None
        return " · ".join(filter(None, (self.desk.name(self._thread), event.type, when)))

    def catch_up(self) -> None:
        approvals, event_id = self.desk.session.approvals, self._entry.event.id
        self._entry = self._thread.transcript.by_id.get(event_id, self._entry)
        joined = (self._entry.event, approvals.answer(event_id), approvals.result(event_id))
        if (events := [event for event in joined if event]) != self._events:
            self._events = events
            self.sheet.rewrite()

    def _write(self, frame: Frame) -> list[Part]:
        look = Look(self.desk, self._thread, frame, whole=True)
        parts = list(render_entry(self._entry.event, look).parts)
        for event in self._events:
            words = line((f"{_RAW} · {one_line(event.type)}", "muted"))
            parts.append(ready(line(), divider(frame.width, words)))
            if excess := event.excess:
                parts += prose(f"It is {excess}. An export has all of it.", frame, "error")
            else:
                parts += as_json(event.raw, event.size, frame)
        return parts

    def do_raw(self) -> None:
        self.sheet.go_to(_RAW)

    def do_copy(self) -> None:
        self.app.copy(entry_text(self.desk, self._thread, self._entry))


def entry_text(desk: Desk, thread: Thread, entry: Entry) -> str:
    event = entry.event
    if preview := thread.transcript.previews.get(event.id):
        return preview.text
    if call := desk.session.approvals.calls.get(event.id):
        return call_text(desk, call)
    match event.body:
        case Content() as body:
            return body.text
        case Failure(error=problem) if problem.message:
            return problem.message
    return event.id if event.excess else json.dumps(event.raw, ensure_ascii=False)
