"""What --notify-command is given. It holds no tool input, since it may be sent anywhere."""

import asyncio
from contextlib import suppress

from monitor.api.errors import ServiceError
from monitor.api.pace import Priority
from monitor.approvals.inbox import Inbox
from monitor.approvals.warnings import request_warnings
from monitor.protocol import bodies
from monitor.protocol.wire import Json
from monitor.state.activity import Activity, last_status, threads_that
from monitor.state.failures import error_text, what_stopped
from monitor.state.requests import Request
from monitor.state.session import Session
from monitor.state.standing import standing
from monitor.state.threads import Thread
from monitor.sync.session.ending import last_message
from monitor.sync.session.following import LiveSession
from monitor.text import one_line, visible, without_secrets

LISTED = 25  # requests
_LONGEST_MESSAGE = 2000  # characters
_FOR_DETAILS = 5.0  # seconds that an alert waits for them to be read
_ABOUT_A_STOP = ("finished", "failure", "budget")


def alert_fields(session: Session, kind: str, words: str, inbox: Inbox) -> Json:
    error = standing(session).error
    return {
        "version": 1,
        "kind": kind,
        "message": words,
        "session": session.id,
        "title": session.title and one_line(session.title),
        "waiting": inbox.count_in(session),
        "requests": list(map(_described, inbox.requests_in(session)[:LISTED])),
    } | ({"error": error} if error else {})


async def with_details(description: Json, live: LiveSession) -> Json:
    """Add the details that need extra reads. If a read fails, the alert is sent without them."""
    details: Json = {}
    with suppress(ServiceError, TimeoutError):
        async with asyncio.timeout(_FOR_DETAILS):
            if description["kind"] in _ABOUT_A_STOP and (text := await last_message(live)):
                details["last_message"] = _shortened(text)
            if description["kind"] == "failure" and "error" not in description:
                details["error"] = await _read_latest_error(live)
    return description | {name: value for name, value in details.items() if value}


def _shortened(text: str) -> str:
    """Masked before it is cut, or a part of a secret could be left."""
    shown = visible(without_secrets(text)[: _LONGEST_MESSAGE + 1])
    return shown if len(shown) <= _LONGEST_MESSAGE else f"{shown[: _LONGEST_MESSAGE - 1]}…"


async def _read_latest_error(live: LiveSession) -> str | None:
    """The latest error of a workflow run or a child. A child's is only in its own history."""
    session = live.session

    def failed_at(thread: Thread) -> float:
        said = last_status(session, thread)
        return (said and said.at) or 0

    entries = list(filter(error_text, session.primary.transcript.of_kind(bodies.Workflow)))
    if thread := max(threads_that(session, Activity.FAILED), key=failed_at, default=None):
        if not (thread.is_primary or error_text(what_stopped(session, thread))):
            await live.history.read_child(thread, Priority.VIEW)
        entries += filter(None, [what_stopped(session, thread)])
    return error_text(max(entries, key=lambda entry: entry.event.at or 0, default=None))


def _described(request: Request) -> Json:
    return {
        "call": request.call.id,
        "thread": request.thread.id or None,
        "agent": request.asker,
        "tool": one_line(request.call.use.tool),
        "flags": request_warnings(request),
    }
