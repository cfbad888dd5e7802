"""Decides what is worth interrupting the operator for, once for each burst."""

from dataclasses import dataclass
from math import inf

from monitor.live.link import Connecting
from monitor.policy.warnings import warnings
from monitor.protocol.wire import Json
from monitor.state.activity import Activity, last_status
from monitor.state.calls import Call
from monitor.text import counted, one_line
from monitor.ui.desk import Desk

_GATHERING = 0.5  # so that requests which come together are counted together
_BURST_GAP = 5.0
_LISTED = 25


@dataclass(frozen=True)
class Alert:
    kind: str
    words: str


class News:
    def __init__(self, desk: Desk) -> None:
        self._desk = desk
        self._attached_at: float | None = None  # by the service's clock
        self._known: dict[str, set[object]] = {}
        self._last_news: dict[str, float] = {}
        self._due: dict[str, float] = {}

    def alerts(self, now: float) -> list[Alert]:
        desk = self._desk
        if isinstance(desk.acting.link, Connecting):
            return []
        is_first_look = self._attached_at is None
        if self._attached_at is None:
            self._attached_at = desk.session.newest
        facts = self._facts(self._attached_at)
        for kind, present in facts.items():
            # Of how things stood on attaching, only a waiting request is news.
            known = self._known.get(kind, set() if kind == "request" else present)
            if present - known:
                goes_on = present & known and now - self._last_news.get(kind, -inf) < _BURST_GAP
                if not goes_on:
                    self._due.setdefault(kind, now + _GATHERING * (not is_first_look))
                self._last_news[kind] = now
        self._known = facts
        ripe = [kind for kind, due in self._due.items() if due <= now]
        self._due = {kind: due for kind, due in self._due.items() if kind not in ripe}
        return [Alert(kind, self._words(kind)) for kind in ripe if facts[kind]]

    def _facts(self, since: float) -> dict[str, set[object]]:
        desk, session = self._desk, self._desk.session
        failures = (last_status(session, thread) for thread in desk.threads_that(Activity.FAILED))
        at_rest = session.stop_reason == "end_turn" and not desk.anyone_is_busy
        return {
            "request": {call.id for call in desk.requests} | {*session.approvals.waiting.unread},
            "failure": {said for said in failures if said and (said.at or inf) > since},
            "budget": {True} if session.is_at_budget else set(),
            "finished": {session.ended} if session.ended or at_rest else set(),
        }

    def _words(self, kind: str) -> str:
        desk = self._desk
        match kind:
            case "request":
                who = f", the oldest from {desk.asker(desk.requests[0])}" if desk.requests else ""
                return f"{counted(desk.waiting_count, 'approval')} waiting{who}"
            case "failure":
                return f"{desk.names(desk.threads_that(Activity.FAILED))} failed"
            case "budget":
                return "The session has reached its budget"
        return (
            f"The session was {desk.session.ended}"
            if desk.session.ended
            else "The session finished"
        )


def description(desk: Desk, alert: Alert) -> Json:
    """What --notify-command is given. It holds no tool input, which may be sent anywhere."""
    session = desk.session

    def request(call: Call) -> Json:
        thread = session.approvals.thread_of(call)
        return {
            "call": call.id,
            "thread": thread.id or None,
            "agent": desk.name(thread),
            "tool": one_line(call.use.tool),
            "flags": warnings(call),
        }

    return {
        "version": 1,
        "kind": alert.kind,
        "message": alert.words,
        "session": session.id,
        "title": session.title and one_line(session.title),
        "waiting": desk.waiting_count,
        "requests": [request(call) for call in desk.requests[:_LISTED]],
    }
