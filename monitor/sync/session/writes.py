"""Reads the calls with which a session's threads wrote files."""

from collections.abc import Iterable

from monitor.api.pace import Priority
from monitor.records.store import DiskStore
from monitor.state.activity import is_read
from monitor.state.session import Session
from monitor.state.threads import Thread
from monitor.sync.session.following import Depth, LiveSession
from monitor.sync.session.history import History, at_least

NEWEST_THREADS = 25
_NEWEST_EVENTS = 5000  # of the primary's
_TYPES = ("agent.tool_use", "agent.tool_result", "user.tool_confirmation")


async def read_writes(live: LiveSession, askers: Iterable[Thread]) -> Session:
    """Returns a session that holds those of the primary, the askers and the newest threads.

    That is a separate copy unless the session is open and its history has been read. Calls without
    the statuses around them would look like open requests.
    """
    session, history = live.session, live.history
    threads = dict.fromkeys([*askers, *session.threads.all[-NEWEST_THREADS:]])
    children = [thread for thread in threads if not thread.is_primary]
    if not (live.depth is Depth.OPEN and session.primary.transcript.complete):
        copy = Session(session.id, DiskStore())
        copy.info = session.info
        for info in filter(None, (thread.info for thread in (session.primary, *children))):
            copy.threads.update(info)
        copy.threads.mark_listed()
        history = History(history.client, copy)
        session, children = copy, [copy.threads.child(child.id) for child in children]
        await history.read_back(Priority.VIEW, at_least(_NEWEST_EVENTS), types=_TYPES)
    for child in children:
        if not is_read(session, child):
            await history.read_child(child, Priority.VIEW)
    return session
