"""How a session stands as a whole. Its own status does not tell: a blocked one can read running."""

from dataclasses import dataclass
from enum import Enum, auto

from monitor.protocol import bodies
from monitor.protocol.events import Event
from monitor.state.activity import (
    FINISHED,
    Activity,
    activities,
    anyone_is_busy,
    last_status,
    threads_that,
)
from monitor.state.changes import Topic, derived
from monitor.state.session import Session
from monitor.text import counted, one_line

_FAILURES = {"retries_exhausted": "retries exhausted", "refusal": "the model refused"}
_BAD_GRADES = ("failed", "max_iterations_reached")


class SessionState(Enum):
    BLOCKED = auto()
    AT_BUDGET = auto()
    FAILED = auto()  # or was refused
    WORKING = auto()
    NOT_STARTED = auto()
    FINISHED = auto()
    CUT_SHORT = auto()  # interrupted, or ended before it had finished


@dataclass(frozen=True)
class Standing:
    phase: SessionState
    words: str
    since: float


@derived(*Topic)
def standing(session: Session) -> Standing:
    said, info = session.last_status, session.info
    since = (said and said.at) or (info and (info.updated_at or info.created_at)) or 0
    phase, words = _ended(session) if session.ended else _going_on(session)
    return Standing(phase, words, since)


def has_finished(session: Session) -> bool:
    """The turn has ended, and no thread, workflow run or message is left to start another."""
    said = session.last_status
    return bool(said and said.stop_reason == "end_turn") and not (
        anyone_is_busy(session) or session.has_open_run or _has_work_after(session, said)
    )


def _has_work_after(session: Session, stop: Event | None) -> bool:
    transcript = session.primary.transcript
    given = [*transcript.of_kind(bodies.UserMessage)[-1:]]
    given += transcript.of_kind(bodies.OutcomeDefined)[-1:]
    return stop is not None and any(e.place > transcript.by_id[stop.id].place for e in given)


def _going_on(session: Session) -> tuple[SessionState, str]:
    waiting = session.approvals.waiting
    if waiting.requests or waiting.unread:
        return SessionState.BLOCKED, "waits for an answer"
    working = threads_that(
        session, Activity.RUNNING, Activity.WRITING, Activity.THINKING, Activity.RETRYING
    )
    if session.is_at_budget and not has_finished(session):
        return SessionState.AT_BUDGET, "at its budget"
    if has_finished(session):
        return _result(session)
    goes_on = working or session.has_open_run or _has_work_after(session, session.last_status)
    if session.stop_reason in _FAILURES and not goes_on:
        return SessionState.FAILED, _FAILURES[session.stop_reason]
    if waiting.results:
        return SessionState.WORKING, "waits for a custom tool's result"
    if session.last_status is None and session.status == "idle":
        has_a_message = session.primary.transcript.of_kind(bodies.UserMessage)
        return (
            (SessionState.WORKING, "starting")
            if has_a_message
            else (SessionState.NOT_STARTED, "not started")
        )
    threads = len(activities(session)) - len(threads_that(session, *FINISHED[1:]))
    if threads > 1 and working:
        return SessionState.WORKING, f"{len(working)} of {counted(threads, 'thread')} working"
    return SessionState.WORKING, "working"


def _result(session: Session) -> tuple[SessionState, str]:
    """Of a turn that has ended."""
    transcript = session.primary.transcript
    began = transcript.of_kind(bodies.UserMessage)[-1:]
    for entry in transcript.of_kind(bodies.Evaluation)[-1:]:
        grade = getattr(entry.event.body, "result", None)
        if grade in _BAD_GRADES and not (began and began[0].place > entry.place):
            return SessionState.FAILED, f"outcome: {grade.replace('_', ' ')}"
    last = transcript.story.last
    body = last.event.body if last else None
    if isinstance(body, bodies.Interrupt) and body.session_thread_id in (None, session.primary.id):
        return SessionState.CUT_SHORT, "interrupted"
    if isinstance(body, bodies.Workflow) and body.result and body.result.type == "error":
        return SessionState.FAILED, "a workflow run failed"
    return SessionState.FINISHED, "finished"


def _ended(session: Session) -> tuple[SessionState, str]:
    transcript = session.primary.transcript
    before = [e.event for e in transcript.statuses(None)[-2:] if e.event.status != "terminated"]
    reason = before[-1].stop_reason if before else None
    errors = [entry.event for entry in transcript.of_kind(bodies.Failure)[-1:]]
    if (
        errors
        and errors[0].retry_status == "terminal"
        and isinstance(body := errors[0].body, bodies.Failure)
    ):
        return SessionState.FAILED, one_line(body.error.message or "failed", 200)
    if reason in _FAILURES:
        return SessionState.FAILED, _FAILURES[reason]
    children = filter(None, (last_status(session, child) for child in session.threads.all[1:]))
    was_busy = any(e.status == "running" or e.stop_reason == "requires_action" for e in children)
    if reason != "end_turn" or was_busy or session.has_open_run:
        return SessionState.CUT_SHORT, session.ended or ""
    if _has_work_after(session, before[-1]):
        return SessionState.CUT_SHORT, f"{session.ended} before a message was taken up"
    phase, words = _result(session)
    return phase, f"{words}, and {session.ended}"
