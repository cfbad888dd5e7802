"""Finds a session's open requests, however old, reading as little as will tell.

An open call is either listed by its thread's last stop or made after it. So statuses are read back
until every thread has stopped once, calls only as far as a thread has worked since, and each older
call that is listed is fetched from the time of its listing.
"""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress
from functools import partial
from math import inf

from monitor.api.errors import ServiceError
from monitor.api.pace import Priority
from monitor.api.retry import always, retry
from monitor.protocol.bodies import DECIDING_TYPES, STATUS_TYPES, WORKFLOW_TYPES
from monitor.protocol.events import Event
from monitor.state.activity import last_status, status
from monitor.state.session import Session
from monitor.state.threads import Thread
from monitor.sync.session.history import Enough, History
from monitor.sync.tasks import until

_SKEW = 1.0  # seconds: timestamps can run a little backwards
_TIE = 0.001
_RETRIES = 4  # for an announced call; after these, the periodic check goes on looking


async def find_requests(
    history: History,
    priority: Priority,
    catch_up: Callable[[Priority], Awaitable[object]] | None = None,
    *,
    will_read_all: bool = False,
) -> None:
    """The one way to learn what is open. After the first time, `catch_up` replaces the search.

    Calls that no stop lists can take most of the history to find, so they are left to a caller
    that `will_read_all` of it anyway.
    """
    if catch_up:
        await catch_up(priority)
    else:
        await _search(history, priority, will_read_all)
    await _look_for_announced(history)
    if history.session.has_async_tools and not will_read_all:
        # The result that closes a child's request may be in the child's history alone.
        for thread in [*history.session.approvals.waiting.by_thread]:
            if not thread.is_primary:
                await history.read_child(thread, priority)


async def seek_announced_calls(history: History) -> None:
    """When a stream lists a call that it has not sent, look for that call a few times."""
    session, settings, sought = history.session, history.client.settings, set[str]()
    while True:
        await until(session.changes, lambda: session.approvals.waiting.unread.keys() - sought)  # noqa: B023
        sought = set(session.approvals.waiting.unread)
        await asyncio.sleep(settings.first_pause)
        with suppress(ServiceError):
            look = partial(_look_for_announced, history)
            await retry(look, settings.backoff(_RETRIES), when=always, until=bool)


async def _look_for_announced(history: History) -> bool:
    """An idle event can come before its call. True once every listed call has been read."""
    if history.session.approvals.waiting.unread:
        await history.look()
    return not history.session.approvals.waiting.unread


async def _search(history: History, priority: Priority, will_read_all: bool) -> None:
    session, newest = history.session, await history.read_newest(priority)
    if session.primary.transcript.complete:
        return
    if will_read_all:
        await history.know_threads(priority)
    if session.agent and session.agent.may_run_workflows:
        await history.read_back(priority, types=WORKFLOW_TYPES)
    if not (session.threads.are_listed or session.has_open_run):
        return  # the newest events showed it at rest
    await history.know_threads(priority)
    walks = [(STATUS_TYPES, _unstopped), (DECIDING_TYPES, _unlisted)]
    for types, unknown_since in walks[:1] if will_read_all else walks:
        enough = _back_to(session, unknown_since)
        if not enough(newest):
            await history.read_back(priority, enough, types=types)
        await _fetch_listed_calls(history, priority)


def _back_to(session: Session, unknown_since: Callable[[Session, Thread], float]) -> Enough:
    def enough(events: list[Event]) -> bool:
        turn_end = session.primary.transcript.last_stop(None)
        closed_until = (turn_end and turn_end.at) or 0
        needed = min(
            max(unknown_since(session, thread), 0 if thread.run_id else closed_until)
            for thread in session.threads.all
        )
        oldest = next((event.at for event in reversed(events) if event.at), inf)
        return needed == inf or oldest < needed - _SKEW or session.primary.transcript.complete

    return enough


def _unstopped(session: Session, thread: Thread) -> float:
    """Since when its statuses are needed."""
    if status(session, thread) == "terminated" or session.approvals.last_stop(thread):
        return inf
    return _start(thread)


def _unlisted(session: Session, thread: Thread) -> float:
    """Since when it may have made a call that no stop has listed or closed."""
    stop = session.approvals.last_stop(thread)
    if status(session, thread) == "terminated" or (stop and stop is last_status(session, thread)):
        return inf
    return (stop and stop.at) or _start(thread)


def _start(thread: Thread) -> float:
    return (thread.info and thread.info.created_at) or 0


async def _fetch_listed_calls(history: History, priority: Priority) -> None:
    session, sought = history.session, set[str]()
    while unread := session.approvals.waiting.unread.keys() - sought:
        sought.add(call_id := unread.pop())
        listed_at = session.approvals.evidence(call_id)[-1].at
        for skew in (_TIE, _SKEW):  # in a burst, even a second can hold more than those pages
            if call_id in session.approvals.waiting.unread:
                await history.read_listed_call(call_id, priority, listed_at and listed_at + skew)
