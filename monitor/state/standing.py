"""The overall state of a session. Its status is not enough: a blocked one can be `running`."""

from dataclasses import dataclass, replace
from enum import Enum, StrEnum, auto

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
from monitor.state.calls import Call
from monitor.state.changes import Topic, derived
from monitor.state.failures import error_text, what_stopped
from monitor.state.order import Entry
from monitor.state.session import Session
from monitor.state.stalls import stalls
from monitor.text import counted

RESULT_PATIENCE = 60.0  # seconds that the user's program has to send a custom tool's result


class SessionState(StrEnum):
    """The values are those that scripts are given."""

    WAITING = auto()
    NEEDS_RESULT = auto()  # only from standing_at
    AT_BUDGET = auto()
    FAILED = auto()  # or was refused
    STALLED = auto()  # only from standing_at
    WORKING = auto()
    FINISHED = auto()
    INTERRUPTED = auto()  # or ended before it had finished
    NOT_STARTED = auto()
    UNREADABLE = auto()


class Cause(Enum):
    """Why a session failed."""

    TERMINAL_ERROR = "fatal error"
    RETRIES_EXHAUSTED = "retries exhausted"
    REFUSAL = "the model refused"
    OUTCOME = "outcome"
    WORKFLOW_RUN = "a workflow run failed"


_CAUSES: dict[str | None, Cause] = {  # by stop reason, or by an error's retry status
    "terminal": Cause.TERMINAL_ERROR,
    "exhausted": Cause.RETRIES_EXHAUSTED,
    "retries_exhausted": Cause.RETRIES_EXHAUSTED,
    "refusal": Cause.REFUSAL,
}
_RESULT_DUE = "waits for a custom tool's result"
BAD_GRADES = ("failed", "max_iterations_reached")
_WORKING = (Activity.RUNNING, Activity.WRITING, Activity.THINKING, Activity.RETRYING)


@dataclass(frozen=True)
class Standing:
    state: SessionState
    words: str  # for a person: never branch on them
    since: float = 0
    cause: Cause | None = None
    error: str | None = None  # the text of the error, or why the session is unreadable


@derived(*Topic)
def standing(session: Session) -> Standing:
    """The session's state from its events alone, without the checks that need a clock."""
    said, info = session.last_status, session.info
    found = _ended(session) if session.ended else _going_on(session)
    since = (said and said.at) or (info and (info.updated_at or info.created_at)) or 0
    return replace(found, since=max(found.since, since))


def standing_at(session: Session, now: float) -> Standing:
    """`standing`, but also detects stalls and overdue results."""
    found = standing(session)
    if found.state is not SessionState.WORKING:
        return found
    for call in overdue_results(session, now):
        return Standing(SessionState.NEEDS_RESULT, _RESULT_DUE, call.event.at or found.since)
    for thread, stall in stalls(session, now).items():
        words = f"{session.threads.name(thread)} {stall.words}"
        return Standing(SessionState.STALLED, words, stall.since or found.since)
    return found


def overdue_results(session: Session, now: float) -> list[Call]:
    """Custom calls whose result the user's program should have sent by now."""

    def waits_since(call: Call) -> float:
        allowed = session.approvals.answer(call.id)
        return (allowed or call.event).at or now

    results = session.approvals.waiting.results
    return [call for call in results if now - waits_since(call) >= RESULT_PATIENCE]


def has_stopped(session: Session) -> bool:
    """Whether the session will do no more by itself, whatever is answered."""
    match standing(session).state:
        case SessionState.AT_BUDGET | SessionState.UNREADABLE:
            return session.status != "running"
        case SessionState.FINISHED | SessionState.FAILED | SessionState.INTERRUPTED:
            return True
    return False


def has_finished(session: Session) -> bool:
    """The turn has ended, and no thread, workflow run or message is left to start another."""
    said = session.last_status
    if not said or said.stop_reason != "end_turn" or session.unreadable:
        return False
    return not (anyone_is_busy(session) or session.has_open_run or work_after(session, said))


def work_after(session: Session, stop: Event | None) -> list[Event]:
    """The messages and outcomes that came after this event, with those that are still queued."""
    transcript = session.primary.transcript
    if stop is None:
        return []
    place = transcript.by_id[stop.id].place
    given = (transcript.of_kind(kind)[-2:] for kind in (bodies.UserMessage, bodies.OutcomeDefined))
    return [entry.event for entries in given for entry in entries if entry.place > place]


def _going_on(session: Session) -> Standing:
    waiting = session.approvals.waiting
    if waiting.requests or waiting.unread:
        return Standing(SessionState.WAITING, "waits for an answer")
    if why := session.unreadable:
        return Standing(SessionState.UNREADABLE, why, error=why)
    if has_finished(session):
        return _result(session)
    if session.is_at_budget:
        return Standing(SessionState.AT_BUDGET, "at its budget")
    working = threads_that(session, *_WORKING)
    if not (working or session.has_open_run) and (failure := _failed_turn(session)):
        return failure
    words = "working"
    threads = len(activities(session)) - len(threads_that(session, *FINISHED[1:]))
    if waiting.results:
        words = _RESULT_DUE
    elif not working and threads_that(session, Activity.AWAITS_WORKER):
        words = "waits for a self-hosted worker"
    elif session.last_status is None and session.status == "idle":
        if not session.primary.transcript.of_kind(bodies.UserMessage):
            return Standing(SessionState.NOT_STARTED, "not started")
        words = "starting"
    elif threads > 1 and working:
        words = f"{len(working)} of {counted(threads, 'thread')} working"
    return Standing(SessionState.WORKING, words)


def _failed_turn(session: Session) -> Standing | None:
    """The failure that ended the turn, even if the status is `running` or a message is queued."""
    entry = what_stopped(session, session.primary)
    stop = entry.event if entry else session.last_status
    cause = stop and _CAUSES.get(stop.stop_reason or stop.retry_status)
    said = last_status(session, session.primary)
    cause = cause or _CAUSES.get(session.stop_reason) or (said and _CAUSES.get(said.stop_reason))
    if not cause or not all(work.is_queued for work in work_after(session, stop)):
        return None
    return _failed(cause, entry)


def _failed(cause: Cause, entry: Entry | None, error: str | None = None) -> Standing:
    error = error or error_text(entry)
    words = f"{cause.value}: {error}" if error else cause.value
    return Standing(SessionState.FAILED, words, (entry and entry.event.at) or 0, cause, error)


def _result(session: Session) -> Standing:
    """The state of a session whose turn has ended."""
    transcript = session.primary.transcript
    began = transcript.of_kind(bodies.UserMessage)[-1:]
    for entry in transcript.of_kind(bodies.Evaluation)[-1:]:
        grade = getattr(entry.event.body, "result", None)
        if grade in BAD_GRADES and not (began and began[0].place > entry.place):
            return _failed(Cause.OUTCOME, entry, grade.replace("_", " "))
    last = transcript.story.last
    body = last.event.body if last else None
    if isinstance(body, bodies.Interrupt) and body.session_thread_id in (None, session.primary.id):
        return Standing(SessionState.INTERRUPTED, "interrupted")
    if isinstance(body, bodies.Workflow) and body.result and body.result.type == "error":
        return _failed(Cause.WORKFLOW_RUN, last)
    return Standing(SessionState.FINISHED, "finished")


def _ended(session: Session) -> Standing:
    transcript = session.primary.transcript
    before = [e.event for e in transcript.statuses(None)[-2:] if e.event.status != "terminated"]
    reason = before[-1].stop_reason if before else None
    for entry in transcript.of_kind(bodies.Failure)[-1:]:
        if entry.event.retry_status == "terminal":
            return _failed(Cause.TERMINAL_ERROR, entry)
    if failure := _failed_turn(session):
        return failure
    if reason in _CAUSES:
        return _failed(_CAUSES[reason], None)
    children = filter(None, (last_status(session, child) for child in session.threads.all[1:]))
    was_busy = any(e.status == "running" or e.stop_reason == "requires_action" for e in children)
    if reason != "end_turn" or was_busy or session.has_open_run:
        return Standing(SessionState.INTERRUPTED, session.ended or "")
    if work_after(session, before[-1]):
        return Standing(SessionState.INTERRUPTED, f"{session.ended} before a message was taken up")
    result = _result(session)
    return replace(result, words=f"{result.words}, and {session.ended}")
