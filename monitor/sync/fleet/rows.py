"""Makes a session's row, and reads the reports of the rows in sight."""

import asyncio
import time
from collections.abc import Callable, Sequence
from contextlib import suppress

from monitor.api.errors import ServiceError
from monitor.api.pace import Priority
from monitor.state.activity import last_words
from monitor.state.row import Row
from monitor.state.stalls import stalls
from monitor.state.standing import SessionState, has_stopped, standing_at
from monitor.sync.pacing import Pacing
from monitor.sync.session.following import LiveSession

_READERS = 3
_MOST_CHILDREN = 25  # that are read for one row: a workflow run can have a thousand


def row_of(live: LiveSession, now: float) -> Row:
    """From what has been read. For its counts, `live.read_report` must have come first."""
    session, report = live.session, live.report
    stands = standing_at(session, now)
    state: SessionState | None = stands.state
    words, error = stands.words, stands.error
    if live.trouble:
        state, error = SessionState.UNREADABLE, live.trouble
        words = f"cannot be read. {error}"
    elif not _is_checked(live):
        state, words = None, "not checked yet" + f" ({session.status})" * bool(session.status)
    elif state is SessionState.WAITING and not live.is_in_scope:
        words = "waits, but does not match --metadata"
    stall = None
    if state in (SessionState.STALLED, SessionState.WAITING):
        for thread, found in [*stalls(session, now).items()][:1]:
            name = "" if thread.is_primary else session.threads.name(thread)
            stall = name, found.words, found.short
    is_stopped = _is_checked(live) and has_stopped(session)
    return Row(
        session=session.id,
        title=session.title,
        agent=session.agent.name if session.agent else None,
        state=state,
        words=words,
        since=stands.since,
        has_stopped=is_stopped,
        waiting=session.approvals.waiting.count,
        error=error,
        cause=stands.cause,
        stall=stall,
        message=report.message if report else last_words(session.primary),
        report=report,
        cost_cents=session.spent,
        budget_cents=session.budget,
    )


def _is_checked(live: LiveSession) -> bool:
    return bool(live.checked_at or live.session.ended)


class ReportReader:
    """Reads a report once for each stop, and only while its row is in sight."""

    def __init__(self, in_sight: Callable[[], Sequence[LiveSession]], pacing: Pacing) -> None:
        self._in_sight, self._pacing = in_sight, pacing
        self._reading: set[LiveSession] = set()
        self._not_before: dict[str, float] = {}  # by id, after a failure

    async def run(self) -> None:
        async with asyncio.TaskGroup() as readers:
            for _ in range(_READERS):
                readers.create_task(self._read_those_due())

    async def _read_those_due(self) -> None:
        while True:
            if live := next(filter(self._is_due, self._in_sight()), None):
                self._reading.add(live)
                self._not_before[live.session.id] = time.monotonic() + self._pacing.polled_check
                try:
                    with suppress(ServiceError):  # the preview says why
                        await live.read_report(Priority.UPDATES, _MOST_CHILDREN)
                        del self._not_before[live.session.id]
                finally:
                    self._reading.discard(live)
            else:
                await asyncio.sleep(self._pacing.polling / 2)

    def _is_due(self, live: LiveSession) -> bool:
        session = live.session
        if live.report or live in self._reading or session.ended == "deleted":
            return False
        may_try = time.monotonic() >= self._not_before.get(session.id, 0)
        return may_try and bool(live.checked_at) and has_stopped(session)
