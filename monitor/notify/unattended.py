"""Supervising with nobody at a screen. A request that no rule decides is never allowed."""

import asyncio
import time
from collections.abc import Sequence
from contextlib import suppress

from monitor.api.errors import ServiceError
from monitor.api.pace import Priority
from monitor.approvals.answers import Answer, Progress
from monitor.approvals.inbox import Inbox
from monitor.notify.alerts import Alerts
from monitor.state.activity import last_words
from monitor.state.requests import Request
from monitor.state.standing import SessionState, Standing, standing
from monitor.sync.fleet.fleet import Fleet
from monitor.sync.session.following import LiveSession
from monitor.sync.session.history import at_least
from monitor.sync.tasks import until
from monitor.text import one_line

DENY_AFTER = "--deny-after"  # how the decision log's `rule` starts, for such a denial
_TICK = 0.25
_LONG_OVER = 60  # seconds: more than the service's clock and this one should differ by
_NOT_OVER = (SessionState.BLOCKED, SessionState.WORKING, SessionState.NOT_STARTED)


class Unattended:
    """It tells of each answer, alert and fault in a line."""

    def __init__(
        self, fleet: Fleet, inbox: Inbox, command: Sequence[str], deny_after: float | None
    ) -> None:
        self._fleet, self._inbox, self._deny_after = fleet, inbox, deny_after
        self._alerts = Alerts(
            fleet, inbox, command, burst_gap=0
        )  # its reader must hear of every request
        self._deny_at: dict[Request, float] = {}
        self._troubles: set[str] = set()
        self._inbox.on_concluded.append(self._report)

    async def run(self) -> None:
        fleet = self._fleet
        while True:
            now = time.monotonic()
            for alert in self._alerts.due(now):
                fleet.tell(f"{one_line(alert.session.id)}: {alert.words}")
            self._deny_overdue(now)
            self._report_troubles()
            await asyncio.sleep(_TICK * (1 + len(fleet.sessions) / 500))

    def _deny_overdue(self, now: float) -> None:
        """Counted from when this run first saw it, so that someone can be told in time."""
        if (seconds := self._deny_after) is None:
            return
        self._deny_at = {r: self._deny_at.get(r, now + seconds) for r in self._inbox.requests}
        late = (request for request, due in self._deny_at.items() if due <= now)
        overdue = [
            r for r in late if not ((a := self._inbox.last_answer(r)) and a.is_to_be_retried)
        ]
        self._deny_at |= dict.fromkeys(overdue, now + self._fleet.pacing.rule_retry)
        reason = f"Nobody approved this within {seconds:g} seconds. Go on without it."
        self._inbox.answer(overdue, "deny", reason, by="rule", rule=f"{DENY_AFTER} {seconds:g}")

    def _report(self, answer: Answer) -> None:
        if answer.progress is Progress.RECORDED:
            request, verb = answer.request, "allowed" if answer.verdict == "allow" else "denied"
            what = f"{request.asker}'s {request.call.use.tool} ({request.call.id})"
            self._fleet.tell(one_line(f"{request.session.id}: {verb} {what} by {answer.rule}", 600))

    def _report_troubles(self) -> None:
        """Once each, though their words change with every try."""
        troubles = {id_: live.trouble for id_, live in self._fleet.sessions.items()}
        troubles |= {"Policy": self._inbox.rulebook.trouble, "Sending": self._inbox.held_up}
        troubles["The list"] = self._fleet.list_trouble
        present = {what for what, why in troubles.items() if why}
        for what in present - self._troubles:
            self._fleet.tell(f"{one_line(what)}: {troubles[what]}", bad=True)
        for what in self._troubles.intersection(troubles) - present:
            self._fleet.tell(f"{one_line(what)}: all is well again.")
        self._troubles = present


async def ending_of(live: LiveSession, grace: float) -> Standing:
    """Wait until it is over, and has stayed so: a child's report can start another turn."""
    session = live.session

    def is_over() -> bool:
        if not live.checked_at:
            return False
        phase = standing(session).phase
        is_winding_down = phase is SessionState.AT_BUDGET and session.status == "running"
        return phase not in _NOT_OVER and not is_winding_down

    await until(session.changes, lambda: live.checked_at)
    if is_over() and live.history.clock() - session.newest > _LONG_OVER:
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
    if not (last_words(live.session.primary) or live.session.ended == "deleted"):
        await live.history.read_back(Priority.VIEW, at_least(1), types=["agent.message"], limit=1)
    return last_words(live.session.primary)
