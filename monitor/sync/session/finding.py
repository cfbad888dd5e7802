"""Finds a session's open requests, however old, reading as little as will tell.

An open call is either listed by its thread's last stop or made after it. So statuses are read back
until every thread has stopped once, calls only as far as a thread has worked since, and each older
call that is listed is fetched from the time of its listing.
"""

from collections.abc import Callable
from math import inf

from monitor.api.errors import Refused
from monitor.api.pace import Priority
from monitor.protocol.bodies import CALL_TYPES, DECIDING_TYPES, STATUS_TYPES, WORKFLOW_TYPES
from monitor.protocol.events import Event, parse_event
from monitor.state.activity import last_status, status
from monitor.state.order import Delivery
from monitor.state.session import Session
from monitor.state.threads import Thread
from monitor.sync.session.history import Enough, History

_SKEW = 1.0  # seconds: timestamps can run a little backwards
_TIE = 0.001
_PAGES_FOR_A_CALL = 10


async def find_requests(
    history: History, priority: Priority, newest: list[Event], *, only_listed: bool = False
) -> None:
    """The newest events have been read, and are not all that there are.

    Calls that no stop lists can take most of the history to find, so one who will read it all
    anyway asks for only the listed ones.
    """
    session = history.session
    walks = [(STATUS_TYPES, _unstopped), (DECIDING_TYPES, _unlisted)][: 1 if only_listed else 2]
    try:
        if session.info and session.info.agent and session.info.agent.may_run_workflows:
            await history.read_back(priority, types=WORKFLOW_TYPES)
        if not (session.threads.are_listed or session.has_open_run):
            return  # the newest events showed it at rest
        await history.know_threads(priority)
        for types, unknown_since in walks:
            enough = _back_to(session, unknown_since)
            if not enough(newest):
                await history.read_back(priority, enough, types=types)
            await _fetch_listed_calls(history, priority)
    except Refused as error:
        if error.status != 400:
            raise
        await history.read_back(priority)  # a filter that it does not know only makes this slower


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
    """Only those enter: what became of the calls around them has not been read."""
    session, sought = history.session, set[str]()
    while unread := session.approvals.waiting.unread.keys() - sought:
        sought.add(call_id := unread.pop())
        listed_at = session.approvals.evidence(call_id)[-1].at
        for skew in (_TIE, _SKEW):  # in a burst, even a second can hold more than those pages
            if call_id in session.approvals.waiting.unread:
                await _fetch_call(history, priority, call_id, listed_at and listed_at + skew)


async def _fetch_call(
    history: History, priority: Priority, call_id: str, until: float | None
) -> None:
    session, types, left = history.session, sorted(CALL_TYPES), _PAGES_FOR_A_CALL
    async for page in history.client.history(session.id, priority, types=types, until=until):
        wanted = session.approvals.waiting.unread
        found = [r for r in page.items if isinstance(r, dict) and str(r.get("id")) in wanted]
        session.add(session.primary, [parse_event(raw) for raw in found], Delivery(backwards=True))
        if call_id not in session.approvals.waiting.unread or not (left := left - 1):
            break
