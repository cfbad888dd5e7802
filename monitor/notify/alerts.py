"""Decides what is worth interrupting the operator for, once for each burst."""

import asyncio
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from math import inf

from monitor.api.errors import ServiceError
from monitor.api.pace import Priority
from monitor.approvals.inbox import Inbox
from monitor.approvals.warnings import has_unread_scripts
from monitor.notify.command import notify
from monitor.notify.description import LISTED, alert_fields, with_details
from monitor.protocol.wire import Json
from monitor.state.activity import Activity, last_status, threads_that
from monitor.state.failures import error_text, what_stopped
from monitor.state.session import Session
from monitor.state.stalls import may_be_silent, stalls
from monitor.state.standing import Cause, SessionState, has_finished, overdue_results, standing
from monitor.state.threads import Thread
from monitor.sync.fleet.fleet import Fleet
from monitor.sync.session.following import Depth, LiveSession
from monitor.sync.session.link import Connecting
from monitor.sync.session.report import ended_at_work
from monitor.text import counted, one_line

_GATHERING = 0.5  # so that requests which come together are counted together
_SILENCE_CHECK = 30.0  # silence brings no event to notice it by
_FOR_SCRIPTS = 5.0  # seconds that an alert waits for the warnings of the scripts that are named
_FATAL = (Cause.TERMINAL_ERROR, Cause.RETRIES_EXHAUSTED, Cause.REFUSAL)  # the turn never ended
_NEED_A_PERSON = ("request", "result", "stalled", "unreadable")

Facts = dict[str, dict[object, str]]  # for each kind of alert: what is so, and the words for it


@dataclass(frozen=True)
class Alert:
    session: Session
    kind: str
    words: str


@dataclass(slots=True)
class _Known:
    since: float  # when the session was first read, by the service's clock
    facts: Facts
    last_new: dict[str, float] = field(default_factory=dict)
    children_read: frozenset[str] = frozenset()


class Alerts:
    def __init__(
        self, fleet: Fleet, inbox: Inbox, command: Sequence[str] = (), burst_gap: float = 5
    ) -> None:
        """More of the same within `burst_gap` seconds is not told again."""
        self._fleet, self._inbox = fleet, inbox
        self._command, self._burst_gap = command, burst_gap
        self._began = fleet.clock.moment()
        self._known: dict[str, _Known] = {}
        self._changed = set(fleet.sessions.values())
        self._due: dict[tuple[LiveSession, str], float] = {}
        self._silence_checked_at = -inf
        self._reading: asyncio.Task[None] | None = None
        # Told of each session whose past raises no alert, when it is first read.
        self.on_found: list[Callable[[Session], None]] = []
        fleet.on_change.append(self._changed.add)

    def due(self, now: float) -> list[Alert]:
        """To be asked often. It also runs the notify command for each."""
        sessions = self._fleet.sessions
        if now - self._silence_checked_at >= _SILENCE_CHECK:
            self._silence_checked_at = now
            self._changed.update(
                live
                for live in sessions.values()
                if live.depth is not Depth.POLLED
                or standing(live.session).state is SessionState.WORKING
            )
            self._known = {id_: known for id_, known in self._known.items() if id_ in sessions}
            if (live := self._fleet.current) and (not self._reading or self._reading.done()):
                self._reading = self._fleet.tasks.start(self._read_quiet_children(live))
        while self._changed:
            self._compare(self._changed.pop(), now)
        ripe = [case for case, due in self._due.items() if due + self._delay(*case) <= now]
        alerts = []
        for live, kind in ripe:
            del self._due[live, kind]
            if (known := self._known.get(live.session.id)) and (facts := known.facts.get(kind)):
                words = self._words(live.session, kind, facts)
                alerts.append(Alert(live.session, kind, words))
                if self._command:
                    description = alert_fields(live.session, kind, words, self._inbox)
                    self._fleet.tasks.start(self._run_command(description, live))
        return alerts

    def _delay(self, live: LiveSession, kind: str) -> float:
        listed = (
            self._inbox.requests_in(live.session) if self._command and kind == "request" else []
        )
        return _FOR_SCRIPTS if any(map(has_unread_scripts, listed[:LISTED])) else 0

    async def _read_quiet_children(self, live: LiveSession) -> None:
        """A child that is off screen is not read, and only reading it shows that it is silent."""
        session = live.session
        with suppress(ServiceError):  # the next check tries again
            for thread in threads_that(session, Activity.RUNNING):
                is_quiet = may_be_silent(session, thread, self._fleet.clock())
                if is_quiet and not thread.is_primary and live is self._fleet.current:
                    await live.history.read_child(thread, Priority.BACKGROUND)
                    session.changes.announce()

    def _compare(self, live: LiveSession, now: float) -> None:
        session = live.session
        is_read = live.link != Connecting() if live.depth is Depth.OPEN else live.checked_at
        if not self._inbox.attends(session):
            self._known.pop(session.id, None)
        if not (self._inbox.attends(session) and is_read) or live.is_unconfirmed:
            return
        known = self._known.get(session.id)
        if not known and self._inbox.is_for_many and _changed_at(session) > self._began():
            known = _Known(self._began(), {})  # it changed between launch and its first check
        facts = self._facts(live, known.since if known else session.newest)
        gathering = _GATHERING if known else 0
        for listener in () if known else self.on_found:
            listener(session)
        # Of how things stood at first, only what still needs a person is told.
        known = known or _Known(session.newest, facts | {kind: {} for kind in _NEED_A_PERSON})
        for kind, present in facts.items():
            before = known.facts.get(kind, {})
            if present.keys() - before.keys():
                is_soon = now - known.last_new.get(kind, -inf) < self._burst_gap
                if not (is_soon and present.keys() & before.keys()):
                    self._due.setdefault((live, kind), now + gathering)
                known.last_new[kind] = now
        known.facts = {kind: present for kind, present in facts.items() if present}
        self._known[session.id] = known
        if not (live.depth is Depth.OPEN or session.ended):
            self._read_ended_children(live, known)

    def _read_ended_children(self, live: LiveSession, known: _Known) -> None:
        """Once each. A child's fatal error reaches the primary as a plain termination."""
        session = live.session

        async def read(child: Thread) -> None:
            with suppress(ServiceError):
                await live.history.read_child(child, Priority.BACKGROUND)
                session.changes.announce()

        for child in session.threads.all[1:]:
            if child.id not in known.children_read and ended_at_work(session, child):
                known.children_read |= {child.id}
                if (said := last_status(session, child)) and (said.at or inf) > known.since:
                    self._fleet.tasks.start(read(child))

    def _facts(self, live: LiveSession, since: float) -> Facts:
        session, name = live.session, live.session.threads.name
        now, stands = self._fleet.clock(), standing(session)
        ended = f"The session was {session.ended}" if session.ended else None
        is_over = (ended or has_finished(session)) and stands.cause not in _FATAL
        waiting = [request.call.id for request in self._inbox.requests_in(session)]
        # Where all is told, a request past the end of the list is told again once it is on it.
        listed = [] if self._burst_gap else [(call,) for call in waiting[:LISTED]]
        return {
            "request": dict.fromkeys([*waiting, *listed, *session.approvals.waiting.unread], ""),
            "result": {
                call.id: f"{one_line(call.use.tool)} has waited over a minute for its result"
                for call in overdue_results(session, now)
            },
            "unreadable": {True: session.unreadable} if session.unreadable else {},
            "failure": _failures(session, since),
            "stalled": {
                (thread.id, stall.since): f"{name(thread)} {stall.words}"
                for thread, stall in stalls(session, now).items()
            },
            "budget": {True: "The session has reached its budget"} if session.is_at_budget else {},
            # Among many, tidying away a session that had finished is nothing new.
            "finished": {live.depth is Depth.OPEN and ended: ended or _how_it_stopped(session)}
            if is_over
            else {},
        }

    def _words(self, session: Session, kind: str, facts: dict[object, str]) -> str:
        said = list(dict.fromkeys(facts.values()))
        if kind == "request":
            requests = self._inbox.requests_in(session)
            who = f", the oldest from {requests[0].asker}" if requests else ""
            return f"{counted(self._inbox.count_in(session), 'approval')} waiting{who}"
        return "; ".join(said[:3]) + (f"; and {len(said) - 3:,} more" if said[3:] else "")

    async def _run_command(self, description: Json, live: LiveSession) -> None:
        if trouble := await notify(self._command, await with_details(description, live)):
            self._fleet.tell(f"--notify-command {trouble}.", bad=True)


def _changed_at(session: Session) -> float:
    return max(standing(session).since, (session.info and session.info.created_at) or 0)


def _failures(session: Session, since: float) -> dict[object, str]:
    found: dict[object, str] = {}
    stands = standing(session)
    stopped = stands.cause in _FATAL
    if stopped and stands.since > since:
        # Known by its error, so that the termination which follows is not a second failure.
        error = what_stopped(session, session.primary)
        found[error.event.id if error else stands.since] = f"The session failed: {stands.words}"
    for thread in threads_that(session, Activity.FAILED):
        said, text = last_status(session, thread), error_text(what_stopped(session, thread))
        if said and (said.at or inf) > since and not (stopped and thread.is_primary):
            found[said.id] = f"{session.threads.name(thread)} failed" + (
                f": {text}" if text else ""
            )
    for run_id, run in session.runs.items():
        if run.status == "error" and run.ended_at > since:
            found[run_id] = f"the workflow run {one_line(run.name, 80)} failed"
    return found


def _how_it_stopped(session: Session) -> str:
    now = standing(session)
    if now.state is SessionState.FINISHED:
        return "The session finished"
    return f"The session stopped: {now.words}"
