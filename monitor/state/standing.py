"""How a session stands as a whole. Its own status does not tell: a blocked one can read running."""

from dataclasses import dataclass
from enum import Enum, auto

from monitor.protocol import bodies
from monitor.state.activity import FINISHED, Activity, activities, anyone_is_busy, threads_that
from monitor.state.changes import Topic, derived
from monitor.state.session import Session
from monitor.text import counted, one_line

_FAILURES = {"retries_exhausted": "retries exhausted", "refusal": "the model refused"}
_BAD_GRADES = ("failed", "max_iterations_reached")


class Phase(Enum):
    BLOCKED = auto()
    AT_BUDGET = auto()
    FAILED = auto()  # or was refused
    WORKING = auto()
    NOT_STARTED = auto()
    FINISHED = auto()
    CUT_SHORT = auto()  # interrupted, or ended before it had finished


@dataclass(frozen=True)
class Standing:
    phase: Phase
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
    said, transcript = session.last_status, session.primary.transcript
    if not (said and said.stop_reason == "end_turn") or anyone_is_busy(session):
        return False
    idle, messages = transcript.by_id[said.id], transcript.of_kind(bodies.UserMessage)
    return not (session.has_open_run or (messages and messages[-1].place > idle.place))


def _going_on(session: Session) -> tuple[Phase, str]:
    waiting = session.approvals.waiting
    if waiting.requests or waiting.unread:
        return Phase.BLOCKED, "waits for an answer"
    working = threads_that(
        session, Activity.RUNNING, Activity.WRITING, Activity.THINKING, Activity.RETRYING
    )
    if session.is_at_budget and not has_finished(session):
        return Phase.AT_BUDGET, "at its budget"
    if has_finished(session):
        return _result(session)
    if session.stop_reason in _FAILURES and not (working or session.has_open_run):
        return Phase.FAILED, _FAILURES[session.stop_reason]
    if waiting.results:
        return Phase.WORKING, "waits for a custom tool's result"
    if session.last_status is None and session.status == "idle":
        has_a_message = session.primary.transcript.of_kind(bodies.UserMessage)
        return (Phase.WORKING, "starting") if has_a_message else (Phase.NOT_STARTED, "not started")
    threads = len(activities(session)) - len(threads_that(session, *FINISHED[1:]))
    if threads > 1 and working:
        return Phase.WORKING, f"{len(working)} of {counted(threads, 'thread')} working"
    return Phase.WORKING, "working"


def _result(session: Session) -> tuple[Phase, str]:
    """Of a turn that has ended."""
    transcript = session.primary.transcript
    began = transcript.of_kind(bodies.UserMessage)[-1:]
    for entry in transcript.of_kind(bodies.Evaluation)[-1:]:
        grade = getattr(entry.event.body, "result", None)
        if grade in _BAD_GRADES and not (began and began[0].place > entry.place):
            return Phase.FAILED, f"outcome: {grade.replace('_', ' ')}"
    last = transcript.story.last
    body = last.event.body if last else None
    if isinstance(body, bodies.Interrupt) and body.session_thread_id in (None, session.primary.id):
        return Phase.CUT_SHORT, "interrupted"
    if isinstance(body, bodies.Workflow) and body.result and body.result.type == "error":
        return Phase.FAILED, "a workflow run failed"
    return Phase.FINISHED, "finished"


def _ended(session: Session) -> tuple[Phase, str]:
    transcript = session.primary.transcript
    before = [e.event for e in transcript.statuses(None)[-2:] if e.event.status != "terminated"]
    reason = before[-1].stop_reason if before else None
    errors = [entry.event for entry in transcript.of_kind(bodies.Failure)[-1:]]
    if (
        errors
        and errors[0].retry_status == "terminal"
        and isinstance(body := errors[0].body, bodies.Failure)
    ):
        return Phase.FAILED, one_line(body.error.message or "failed", 200)
    if reason in _FAILURES:
        return Phase.FAILED, _FAILURES[reason]
    if reason == "end_turn" and not session.has_open_run:
        return Phase.FINISHED, f"finished, and {session.ended}"
    return Phase.CUT_SHORT, session.ended or ""
