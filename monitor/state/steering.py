"""Which actions a session and its threads accept. Each `why_` function gives a reason or None."""

from monitor.protocol.bodies import Interrupt
from monitor.protocol.money import dollars
from monitor.state.activity import is_blocked, is_working, status, worker_calls
from monitor.state.session import Session
from monitor.state.threads import Thread


def waits_on_a_request(session: Session) -> bool:
    """If so, the service takes no message."""
    waiting = session.approvals.waiting
    waits = session.stop_reason == "requires_action" or is_blocked(session, session.primary)
    return waits and bool(waiting.requests or waiting.results) and not session.has_async_tools


def why_no_message(session: Session) -> str | None:
    if waits_on_a_request(session):
        return "The session waits on a request, and takes no message until that is answered."
    if worker_calls(session, session.primary) and not session.has_async_tools:
        return "The coordinator waits for a self-hosted worker. Interrupt it to send a message."
    if session.is_at_budget:
        return "The session is at its budget, and takes no message until that is raised."
    return None


def why_no_budget(session: Session) -> str | None:
    if session.budget is None:
        return "This session has no budget, and the service cannot give it one."
    return None


def why_not_this_budget(session: Session, cents: int) -> str | None:
    if session.budget is not None and cents <= (spent := session.spent or 0):
        return (
            f"{dollars(cents)} is not above the {dollars(spent)} that is spent already. "
            f"The cap must be at least {dollars(spent + 1)}."
        )
    return why_no_budget(session)


def is_running(session: Session) -> bool:
    return session.status in ("running", "rescheduling")


def is_stopping(session: Session) -> bool:
    """Whether the session was interrupted and has not yet reported idle."""
    transcript = session.primary.transcript
    statuses, interrupts = transcript.statuses(None), transcript.of_kind(Interrupt)
    return bool(statuses and interrupts) and interrupts[-1].place > statuses[-1].place


def why_no_session_archive(session: Session) -> str | None:
    if not is_running(session):
        return None
    if is_stopping(session):
        return "The session is still stopping. Archive it once it is idle."
    return "The session is running. Interrupt it first."


def why_keep_in_sight(session: Session) -> str | None:
    """Why the session must not be marked done or archived, or None."""
    waiting = session.approvals.waiting
    if waiting.requests or waiting.unread or waiting.results:
        return "The session has an open request. Answer it, or interrupt the session, first."
    return session.unreadable


def why_no_interrupt(session: Session, thread: Thread) -> str | None:
    if thread.run_id:
        return "An interrupt has no effect on a workflow run's thread."
    if not thread.id:
        return "This thread has no id, so it cannot be interrupted alone. I interrupts all."
    if status(session, thread) == "terminated":
        return "This thread has ended."
    if not (is_working(session, thread) or is_blocked(session, thread)):
        return "This thread is idle, so an interrupt would have no effect."
    return None


def why_no_archive(session: Session, thread: Thread) -> str | None:
    if thread.is_primary:
        return "The primary thread cannot be archived: select a child."
    if thread.is_archived:
        return "This thread is archived already."
    if (run := session.runs.get(thread.run_id or "")) and run.is_open:
        return "A thread cannot be archived while its workflow run is open."
    return None
