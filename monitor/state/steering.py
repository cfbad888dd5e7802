"""What may be done to a session and its threads. Each function gives the reason why not."""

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
