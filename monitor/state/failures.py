"""What stopped a thread that has failed."""

from monitor.protocol import bodies
from monitor.protocol.events import FAILING_STOPS
from monitor.state.activity import Activity, activity
from monitor.state.order import Entry
from monitor.state.session import Session
from monitor.state.threads import Thread
from monitor.text import one_line


def what_stopped(session: Session, thread: Thread) -> Entry | None:
    """The thread's last error or, if it stopped without one, the stop event."""
    if activity(session, thread) is not Activity.FAILED:
        return None
    stop = None
    for entry in reversed(thread.transcript.story.entries):
        event = entry.event
        if event.thread_id not in (None, thread.id) or event.is_queued:
            continue
        if event.kind is bodies.Failure:
            return stop if stop and stop.event.stop_reason == "refusal" else entry
        if event.stop_reason in FAILING_STOPS:
            stop = entry
        elif stop and event.kind not in (bodies.SessionStatus, bodies.ThreadStatus):
            break  # an error before its last work did not stop it
    return stop


def error_text(entry: Entry | None) -> str | None:
    """The service's own words for an error or a refusal, safe to show on one line."""
    match entry and entry.event.body:
        case bodies.Failure(error=error) | bodies.Workflow(result=bodies.RunResult(error=error)):
            text = error and (error.message or error.type)
        case bodies.Status(stop_details=bodies.StopDetails(explanation=text)):
            pass
        case _:
            return None
    return one_line(text, 200) if text else None
