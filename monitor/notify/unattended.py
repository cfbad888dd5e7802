"""Reports what happens when there is no screen."""

import asyncio
import time
from collections.abc import Sequence

from monitor.approvals.answers import Answer, Failed, Recorded
from monitor.approvals.inbox import Inbox
from monitor.notify.alerts import Alerts
from monitor.state.session import Session
from monitor.state.standing import SessionState, standing
from monitor.sync.fleet.fleet import Fleet
from monitor.sync.fleet.schedule import PollSchedule
from monitor.text import counted, one_line

_TICK = 0.25


class Unattended:
    """Prints a line for each answer, alert and fault."""

    def __init__(self, fleet: Fleet, inbox: Inbox, command: Sequence[str]) -> None:
        self._fleet, self._inbox = fleet, inbox
        # With no screen to show the queue, every request must be announced.
        self._alerts = Alerts(fleet, inbox, command, burst_gap=0)
        self._troubles: set[str] = set()
        self._inbox.on_concluded.append(self._report)

    def report_earlier_stops(self) -> None:
        """Print these without notifying, or the command would run for them at every launch."""
        self._alerts.on_found.append(self._report_earlier_stop)

    async def run(self) -> None:
        fleet = self._fleet
        while True:
            for alert in self._alerts.due(time.monotonic()):
                fleet.tell(f"{_named(alert.session)}: {alert.words}")
            self._report_troubles()
            await asyncio.sleep(_TICK * (1 + len(fleet.sessions) / 500))

    def _report_earlier_stop(self, session: Session) -> None:
        if (stands := standing(session)).state is SessionState.FAILED:
            self._fleet.tell(f"{_named(session)}: The session had already failed: {stands.words}")
        elif session.is_at_budget and stands.state is not SessionState.FINISHED:
            self._fleet.tell(f"{_named(session)}: The session was already at its budget")

    def _report(self, answer: Answer) -> None:
        """Print a line for an answer. The inbox reports the reason for a failure."""
        if isinstance(answer.state, Recorded | Failed):
            request, verb = answer.request, "allowed" if answer.verdict == "allow" else "denied"
            if isinstance(answer.state, Failed):
                verb = f"tried to {answer.verdict}"
            call, asker = request.call, one_line(request.asker, 60)
            what = one_line(call.description, exact=True)
            self._fleet.tell(
                f"{_named(request.session)}: {verb} {asker}'s {what} ({one_line(call.id)}) "
                f"by {one_line(answer.rule or answer.by)}"
            )

    def _report_troubles(self) -> None:
        """Print each problem once, even though its message changes with every retry."""
        troubles = {id_: live.trouble for id_, live in self._fleet.sessions.items()}
        troubles |= {"Policy": self._inbox.rulebook.trouble, "Sending": self._inbox.held_up}
        troubles["The list"] = self._fleet.list_trouble
        present = {what for what, why in troubles.items() if why}
        for what in present - self._troubles:
            self._fleet.tell(f"{self._name(what)}: {troubles[what]}", bad=True)
        for what in self._troubles.intersection(troubles) - present:
            self._fleet.tell(f"{self._name(what)}: all is well again.")
        self._troubles = present

    def _name(self, what: str) -> str:
        live = self._fleet.sessions.get(what)
        return _named(live.session) if live else what


async def report_polling(schedule: PollSchedule, fleet: Fleet) -> None:
    """Print a line when polling starts or ends, or the polled sessions double or halve."""
    told = 0
    while True:
        await asyncio.sleep(fleet.pacing.listing)
        if (count := schedule.polled) != told and not told / 2 < count < told * 2:
            told = count
            fleet.tell(
                f"Polling {counted(count, 'session')} for lack of streams, which is slower."
                if count
                else "Every working session has a stream again."
            )


def _named(session: Session) -> str:
    return one_line(session.id) + (f" ({one_line(session.title, 60)})" if session.title else "")
