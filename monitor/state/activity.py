"""What a thread or a call is doing, in the operator's words."""

from bisect import bisect_left
from enum import StrEnum
from math import inf

from monitor.protocol import bodies
from monitor.protocol.events import FAILING_STOPS, Event
from monitor.state.calls import Call
from monitor.state.changes import Topic, derived
from monitor.state.order import place_of
from monitor.state.session import Session
from monitor.state.threads import Thread
from monitor.text import one_line


class Activity(StrEnum):
    RUNNING = "running"
    WRITING = "writing"
    THINKING = "thinking"
    IDLE = "idle"
    WAITING = "waiting for you"
    AWAITS_RESULT = "waits for a tool result"
    AWAITS_WORKER = "waits for a worker"
    RETRYING = "retrying"
    FAILED = "failed"
    AT_BUDGET = "at budget"
    TERMINATED = "terminated"
    ARCHIVED = "archived"


class Stage(StrEnum):
    WAITING = "waiting"
    AWAITS_RESULT = "waits for its result"
    ALLOWED = "allowed"
    RUNNING = "running"
    RAN = "ran"
    FAILED = "failed"
    DENIED = "denied"
    ABANDONED = "closed unanswered"
    NO_RESULT = "no result"


NEEDS_ATTENTION = (Activity.WAITING, Activity.FAILED, Activity.AT_BUDGET, Activity.AWAITS_RESULT)
FINISHED = (Activity.IDLE, Activity.TERMINATED, Activity.ARCHIVED)
_FATAL = ("terminal", "exhausted")


def last_status(session: Session, thread: Thread) -> Event | None:
    """The thread's latest status event, from its own stream or the session's."""
    primary = session.primary.transcript
    own, shared = thread.transcript.statuses(thread.id), primary.statuses(thread.id)
    if thread.is_primary and not own:
        own = primary.statuses(None)  # the earliest sessions have no thread events
    if not (own and shared):
        return (own or shared)[-1].event if own or shared else None
    mine, theirs = own[-1], shared[-1]
    if theirs.event.id in thread.transcript.by_id:
        return mine.event
    return theirs.event if mine.event.id in primary.by_id else max(mine, theirs, key=place_of).event


def status(session: Session, thread: Thread) -> str:
    """Running, idle, rescheduled or terminated. Events outrank a fetched status, which can lag."""
    said, info = last_status(session, thread), thread.info
    if session.ended or thread.is_archived:
        return "terminated"
    if said is None:
        unknown = "idle" if session.stop_reason == "end_turn" and not thread.run_id else "running"
        fetched = ((info and info.status) or unknown).replace("rescheduling", "rescheduled")
        return _grader_status(session, thread) or fetched
    if info and info.status == "terminated" and (info.updated_at or 0) > (said.at or 0):
        return "terminated"
    return said.status


def _grader_status(session: Session, thread: Thread) -> str | None:
    """A thread with no status events, on which an evaluation has followed, is the grader."""
    of_kind = session.primary.transcript.of_kind
    lanes = (of_kind(bodies.Grading), of_kind(bodies.Evaluation))
    last = max((lane[-1] for lane in lanes if lane), key=place_of, default=None)
    if last is None or thread.is_primary or (last.event.at or 0) < thread.started:
        return None
    if thread.info and thread.info.status == "terminated":
        return None
    return "idle" if last.event.kind is bodies.Evaluation else "running"


def is_working(session: Session, thread: Thread) -> bool:
    return status(session, thread) in ("running", "rescheduled")


def activity(session: Session, thread: Thread) -> Activity:
    waiting = session.approvals.waiting
    calls = waiting.by_thread.get(thread, ())
    if thread.is_archived:
        return Activity.ARCHIVED
    if thread in waiting.unread.values() or any(call in waiting.requests for call in calls):
        return Activity.WAITING
    if calls:
        return Activity.AWAITS_RESULT
    said = last_status(session, thread)
    match status(session, thread):
        case "terminated":
            return Activity.FAILED if _ended_in_failure(session, thread) else Activity.TERMINATED
        case "rescheduled":
            return Activity.RETRYING
        case "idle" if said and said.stop_reason in FAILING_STOPS:
            return Activity.FAILED
        case "idle" if said and said.stop_reason == "budget_reached":
            return Activity.AT_BUDGET
        case "idle" if any(c.event.permission == "allow" for c in worker_calls(session, thread)):
            return Activity.AWAITS_WORKER
        case "idle":
            return Activity.IDLE
    if _failed_while_running(thread, said):
        return Activity.FAILED
    for preview in thread.transcript.open_previews[-1:]:
        if not preview.stalled:
            thinking = preview.entry.event.kind is bodies.Thinking
            return Activity.THINKING if thinking else Activity.WRITING
    return Activity.RETRYING if _error_at_end(thread) == "retrying" else Activity.RUNNING


@derived(Topic.STATUS, Topic.THREADS, Topic.REQUESTS)
def activities(session: Session) -> dict[Thread, Activity]:
    """Every thread's activity at the last change of status. It may miss writing and thinking."""
    return {thread: activity(session, thread) for thread in session.threads.all}


@derived(Topic.STATUS, Topic.THREADS, Topic.REQUESTS)
def _by_activity(session: Session) -> dict[Activity, list[Thread]]:
    groups: dict[Activity, list[Thread]] = {}
    for thread, doing in activities(session).items():
        groups.setdefault(doing, []).append(thread)
    return groups


def threads_that(session: Session, *doings: Activity) -> list[Thread]:
    groups = _by_activity(session)
    return [thread for doing in doings for thread in groups.get(doing, ())]


def anyone_is_busy(session: Session) -> bool:
    return not _by_activity(session).keys() <= {*FINISHED, Activity.FAILED}


def is_blocked(session: Session, thread: Thread) -> bool:
    waits = activities(session).get(thread) in (Activity.WAITING, Activity.AWAITS_RESULT)
    return waits or bool(worker_calls(session, thread))


def worker_calls(session: Session, thread: Thread) -> list[Call]:
    """The allowed built-in calls that the thread is waiting for a self-hosted worker to run."""
    said = last_status(session, thread)
    calls = filter(None, map(session.approvals.calls.get, said.listed if said else ()))
    return [
        call
        for call in calls
        if call.event.type == "agent.tool_use"
        and stage(session, call) in (Stage.RUNNING, Stage.ALLOWED)
    ]


def _failed_while_running(thread: Thread, said: Event | None) -> bool:
    """With `async_tools`, the error that ends a turn may be followed by no status at all."""
    error, started = thread.transcript.last_error, said and thread.transcript.by_id.get(said.id)
    if not error or _error_at_end(thread) not in _FATAL:
        return False
    return said is None or bool(started and started.place < error.place)


def _ended_in_failure(session: Session, thread: Thread) -> bool:
    """Whether the thread failed before it terminated."""
    before_the_end = (t.transcript.statuses(thread.id)[-2:] for t in (thread, session.primary))
    return _error_at_end(thread) in _FATAL or any(
        entry.event.stop_reason in FAILING_STOPS for entries in before_the_end for entry in entries
    )


def _error_at_end(thread: Thread) -> str | None:
    """The retry status of an error after which the thread has done nothing."""
    error = thread.transcript.last_error
    return (
        error.event.retry_status if error and error.event.thread_id in (None, thread.id) else None
    )


def stage(session: Session, call: Call) -> Stage:
    approvals = session.approvals
    answer, result = approvals.answer(call.id), approvals.result(call.id)
    if approvals.is_denied(call):
        return Stage.DENIED
    if result:
        return Stage.FAILED if result.is_error else Stage.RAN
    if approvals.is_open(call):
        return Stage.WAITING
    if approvals.waits_for_result(call):
        return Stage.AWAITS_RESULT
    if approvals.asks(call) and not answer:
        return Stage.ABANDONED
    if call.event.unreadable and not answer:
        return Stage.NO_RESULT  # nothing shows that it runs
    thread = approvals.thread_of(call)
    said = last_status(session, thread)
    waits_on_another = bool(said and said.stop_reason == "requires_action" and not session.ended)
    # A child's result is on its own thread, which may not have been read.
    if approvals.was_left_behind(call) and is_read(session, thread) and not waits_on_another:
        return Stage.NO_RESULT
    return Stage.ALLOWED if answer else Stage.RUNNING


def how_it_closed(session: Session, call: Call) -> str:
    """Why a call is no longer open, when this monitor did not answer it."""
    approvals = session.approvals
    answer = approvals.answer(call.id)
    if answer and answer.answer != "allow":
        reason = getattr(answer.body, "deny_message", None)
        return f"denied elsewhere ({one_line(reason, 200)})" if reason else "denied elsewhere"
    if call.is_custom and approvals.result(call.id):
        return "its result was sent from elsewhere"
    if approvals.is_settled(call.id):
        return "allowed elsewhere" if answer else "it already has a result"
    if session.ended:
        return f"the session was {session.ended}"
    if status(session, approvals.thread_of(call)) == "terminated":
        return "its thread has ended"
    return "its thread was interrupted or moved on"


def is_read(session: Session, thread: Thread) -> bool:
    """Whether the thread's transcript is complete, up to its latest change of status."""
    said = last_status(session, thread)
    return thread.transcript.complete and (said is None or said.id in thread.transcript.by_id)


def task_of(thread: Thread) -> str | None:
    """What a child was first asked to do, or what the coordinator was last told."""
    transcript = thread.transcript
    if thread.is_primary:
        told = [e for e in transcript.of_kind(bodies.UserMessage)[-20:] if not e.event.is_queued]
        return _text(told[-1].event) if told else None
    received = transcript.of_kind(bodies.Received)
    return _text(received[0].event) if received else None


def words_before(thread: Thread, call: Call) -> str | None:
    """The last thing that the thread said before making the call."""
    messages = thread.transcript.of_kind(bodies.AgentMessage)
    entry = thread.transcript.by_id.get(call.id)
    before = bisect_left(messages, entry.place, key=place_of) if entry else len(messages)
    return _text(messages[before - 1].event) if before else None


def last_words(thread: Thread, since: float = 0) -> str | None:
    messages = thread.transcript.of_kind(bodies.AgentMessage)
    return (
        _text(messages[-1].event) if messages and (messages[-1].event.at or inf) > since else None
    )


def _text(event: Event) -> str | None:
    body = event.body
    return body.text if isinstance(body, bodies.Content) else None
