"""Finds threads that report running but make no progress."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import takewhile
from math import inf

from monitor.protocol import bodies
from monitor.protocol.events import Event
from monitor.state.activity import (
    Activity,
    Stage,
    activities,
    last_status,
    stage,
    threads_that,
    worker_calls,
)
from monitor.state.calls import Call
from monitor.state.changes import Topic, derived
from monitor.state.session import Session
from monitor.state.threads import Thread
from monitor.text import duration

SILENCE = 600.0  # seconds
_REPEATS = 3
_LOOKED_AT = 100  # entries, from the end
_LOOKED_AT_FOR_ALL = 500  # of the primary's, which has every child's requests
_GAVE_UP = 120.0  # seconds after a denial, if the thread has not asked again
_WORKING = (Activity.RUNNING, Activity.WRITING, Activity.THINKING)
_BUSY = (
    *_WORKING,
    Activity.RETRYING,
    Activity.WAITING,
    Activity.AWAITS_RESULT,
    Activity.AWAITS_WORKER,
)


@dataclass(frozen=True)
class Stall:
    since: float  # identifies the stall; 0 for repeated failures, as the first may be trimmed
    words: str  # they follow the thread's name
    short: str


def stalls(session: Session, now: float) -> dict[Thread, Stall]:
    threads = _in_their_turn(session)
    return {thread: found for thread in threads if (found := stall(session, thread, now))}


def stall(session: Session, thread: Thread, now: float) -> Stall | None:
    checks = (_silence, _repetition, _repeated_denial, _missing_worker)
    return next(filter(None, (check(session, thread, now) for check in checks)), None)


def last_sign(session: Session, thread: Thread) -> float:
    """The time of the thread's latest event that has been read."""
    said = last_status(session, thread)
    return max(thread.transcript.newest, (said and said.at) or 0)


def may_be_silent(session: Session, thread: Thread, now: float) -> bool:
    """Whether the thread has been quiet for a long time, and has not been read since."""
    return now - max(last_sign(session, thread), thread.read_until) >= SILENCE


def _silence(session: Session, thread: Thread, now: float) -> Stall | None:
    if activities(session).get(thread) not in _WORKING:
        return None
    since, until = last_sign(session, thread), min(now, thread.read_until)
    if not since or until - since < SILENCE or _has_cause_to_be_silent(session, thread):
        return None
    since = max(since, _last_answered(session, thread))
    if until - since < SILENCE:
        return None
    length = _minutes(until - since)
    return Stall(since, f"has been silent for {length}", f"silent {length}")


def _missing_worker(session: Session, thread: Thread, now: float) -> Stall | None:
    """A slow command looks the same as a missing worker, so the limit is that for silence."""
    if thread in session.approvals.waiting.by_thread or not worker_calls(session, thread):
        return None
    since = max(last_sign(session, thread), _last_answered(session, thread))
    if not since or now - since < SILENCE:
        return None
    length = _minutes(now - since)
    return Stall(since, f"has waited {length} for a self-hosted worker", f"no worker {length}")


def _minutes(seconds: float) -> str:
    return duration(round(seconds) // 60 * 60).removesuffix("00s")


def _has_cause_to_be_silent(session: Session, thread: Thread) -> bool:
    """Writing a message can take any time, and a coordinator waits for its children."""
    is_writing = any(not preview.stalled for preview in thread.transcript.open_previews)
    return is_writing or (
        thread.is_primary and (session.has_open_run or len(threads_that(session, *_BUSY)) > 1)
    )


def _last_answered(session: Session, thread: Thread) -> float:
    """When the thread last got an answer, on any stream. Waiting for a person is not silence."""
    approvals = session.approvals
    calls = _latest_calls(session, thread, thread)
    replies = (approvals.answer(call.id) or approvals.result(call.id) for call in calls)
    return max((inf if each.is_queued else each.at or 0 for each in replies if each), default=0)


def _repetition(session: Session, thread: Thread, now: float) -> Stall | None:
    if len(thread.transcript.troubles) < _REPEATS or thread not in _in_their_turn(session):
        return None
    failures = sum(stage(session, call) is Stage.FAILED for call in _failed_tries(session, thread))
    if failures < _REPEATS or may_be_silent(session, thread, now):
        return None
    return Stall(0, f"has failed the same call {failures} times running", f"failing ×{failures}")


def _repeated_denial(session: Session, thread: Thread, now: float) -> Stall | None:
    if thread not in _in_their_turn(session):
        return None
    approvals, tries = session.approvals, _denied_tries(session, thread)
    denials = sum(map(approvals.is_denied, tries))
    if denials < _REPEATS:
        return None
    denied_at = (approvals.answer(tries[0].id) or tries[0].event).at or now
    if not approvals.is_open(tries[0]) and now - denied_at >= _GAVE_UP:
        return None
    return Stall(0, f"has been denied the same call {denials} times running", f"denied ×{denials}")


def repeated_tries(session: Session) -> list[str]:
    """The ids of the calls that a trimmed session must keep, to count denials and failures."""
    return [
        call.id
        for thread in _in_their_turn(session)
        for call in (*_denied_tries(session, thread), *_failed_tries(session, thread))
    ]


def _failed_tries(session: Session, thread: Thread) -> list[Call]:
    """The thread's latest run of identical calls that failed or are under way, newest first."""
    tries: list[Call] = []
    has_failed = False
    for call in _latest_calls(session, thread, thread) if thread.transcript.troubles else ():
        how_far = stage(session, call)
        is_under_way = not has_failed and how_far in (Stage.WAITING, Stage.ALLOWED, Stage.RUNNING)
        if not (how_far is Stage.FAILED or is_under_way):
            break
        if tries and not _are_alike(call, tries[0]):
            break
        has_failed |= how_far is Stage.FAILED
        tries.append(call)
    return tries


def _denied_tries(session: Session, thread: Thread) -> list[Call]:
    """The thread's latest run of identical requests that are denied or open, newest first.

    Calls that needed no answer are passed over, since the primary has no copy of a child's.
    """
    approvals = session.approvals
    source = thread if thread.read_until == inf and thread.transcript.complete else session.primary
    if not source.transcript.troubles:
        return []
    calls = _latest_calls(session, thread, source)
    judged = [call for call in calls if approvals.asks(call) or approvals.is_denied(call)]

    def is_a_try(call: Call) -> bool:
        is_refused = approvals.is_denied(call) or approvals.is_open(call)
        return is_refused and _are_alike(call, judged[0])

    return list(takewhile(is_a_try, judged))


@derived(Topic.STATUS, Topic.THREADS, Topic.REQUESTS)
def _in_their_turn(session: Session) -> list[Thread]:
    """The threads in mid-turn. That includes waiting ones, so one stall spans all its retries."""
    idle = ((t, last_status(session, t)) for t in threads_that(session, Activity.IDLE))
    resuming = [t for t, said in idle if said and said.stop_reason == "requires_action"]
    return threads_that(session, *_BUSY) + resuming


def _latest_calls(session: Session, thread: Thread, source: Thread) -> Iterator[Call]:
    """The thread's calls in the source's events since its last instruction, newest first."""
    approvals, most = session.approvals, _LOOKED_AT if source is thread else _LOOKED_AT_FOR_ALL
    for entry in reversed(source.transcript.story.entries[-most:]):
        if _tells(entry.event, thread, source):
            return
        call = approvals.calls.get(entry.event.id)
        if call and approvals.thread_of(call) is thread:
            yield call


def _tells(event: Event, thread: Thread, source: Thread) -> bool:
    if source is not thread:
        return event.kind is bodies.Sent and getattr(event.body, "peer", None) == thread.id
    told = bodies.UserMessage if thread.is_primary else bodies.Received
    return event.kind is told and not event.is_queued


def _are_alike(one: Call, other: Call) -> bool:
    return (one.use.tool, one.use.input) == (other.use.tool, other.use.input)
