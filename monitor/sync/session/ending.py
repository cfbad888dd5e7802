"""Waits for a session to end, and reads its last message."""

from contextlib import suppress

from monitor.api.errors import ServiceError
from monitor.api.pace import Priority
from monitor.state.activity import last_words
from monitor.state.standing import Standing, has_stopped, standing, work_after
from monitor.sync.session.following import LiveSession
from monitor.sync.session.history import at_least
from monitor.sync.tasks import until

_LONG_OVER = 60  # seconds: after which a stop needs no settling time


async def ending_of(live: LiveSession, grace: float) -> Standing:
    """Wait until it is over, and has stayed so: a child's report can start another turn."""
    session = live.session

    def is_over() -> bool:
        return bool(live.checked_at) and has_stopped(session)

    await until(session.changes, lambda: live.checked_at)
    is_old = live.history.clock() - session.newest > _LONG_OVER
    # A queued message has no time, and may have been sent a moment ago.
    if is_over() and is_old and not work_after(session, session.last_status):
        return standing(session)
    while True:
        await until(session.changes, is_over)
        if session.ended:
            return standing(session)
        if not await until(session.changes, lambda: not is_over(), grace):
            with suppress(ServiceError):  # its trouble is told, and it is tried again
                if not live.is_live:
                    await live.check(Priority.APPROVALS)
                if is_over():
                    return standing(session)


async def last_message(live: LiveSession) -> str | None:
    """Without a stream, a message that is known may not be the last."""
    is_known = live.is_live and last_words(live.session.primary)
    if not (is_known or live.session.ended == "deleted"):
        await live.history.read_back(Priority.VIEW, at_least(1), types=["agent.message"], limit=1)
    return last_words(live.session.primary)
