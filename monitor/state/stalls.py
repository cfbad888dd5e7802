"""Threads that read as running and are getting nowhere, as far as the events read can tell."""

from dataclasses import dataclass

from monitor.protocol import bodies
from monitor.protocol.events import Event
from monitor.state.activity import Activity, last_status, threads_that
from monitor.state.session import Session
from monitor.state.threads import Thread
from monitor.text import duration

SILENCE = 600.0  # seconds
_REPEATS = 3
_LOOKED_AT = 200  # entries, from the end


@dataclass(frozen=True)
class Stall:
    since: float
    words: str  # they follow the thread's name
    short: str


def stalls(session: Session, now: float) -> dict[Thread, Stall]:
    working = threads_that(session, Activity.RUNNING, Activity.WRITING, Activity.THINKING)
    return {thread: found for thread in working if (found := stall(session, thread, now))}


def stall(session: Session, thread: Thread, now: float) -> Stall | None:
    """For a thread that works."""
    since = last_sign(session, thread)
    # A coordinator has nothing to say while its children work.
    others = threads_that(session, Activity.RUNNING, Activity.WAITING) if thread.is_primary else ()
    if since and min(now, thread.read_until) - since >= SILENCE and len(others) <= 1:
        return Stall(
            since,
            f"has been silent for {duration(now - since)}",
            f"silent {(now - since) // 60:.0f}m",
        )
    if len(failures := _failures_running(session, thread)) >= _REPEATS:
        words = f"has failed the same call {len(failures)} times running"
        return Stall(failures[-1].at or 0, words, f"failing ×{len(failures)}")
    return None


def last_sign(session: Session, thread: Thread) -> float:
    """When it last did anything that has been read."""
    said = last_status(session, thread)
    return max(thread.transcript.newest, (said and said.at) or 0)


def _failures_running(session: Session, thread: Thread) -> list[Event]:
    """Its latest calls that are alike and have all failed, newest first."""
    failures: list[Event] = []
    for entry in reversed(thread.transcript.story.entries[-_LOOKED_AT:]):
        event = entry.event
        if event.kind is not bodies.ToolUse or event.thread_id not in (None, thread.id):
            continue
        result = session.approvals.result(event.id)
        if result is None and not failures:
            continue  # it is trying again
        answer = session.approvals.answer(event.id)
        if not (result and result.is_error) or (answer and answer.answer != "allow"):
            break
        if failures and _input(event) != _input(failures[0]):
            break
        failures.append(event)
    return failures


def _input(call: Event) -> object:
    return call.raw.get("name"), call.raw.get("input")
