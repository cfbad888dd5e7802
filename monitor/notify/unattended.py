"""Reports what happens when there is no screen."""

import asyncio
import time
from collections.abc import Sequence

from monitor.approvals.answers import Answer, Recorded
from monitor.approvals.inbox import Inbox
from monitor.notify.alerts import Alerts
from monitor.sync.fleet.fleet import Fleet
from monitor.text import one_line

_TICK = 0.25


class Unattended:
    """Prints a line for each answer, alert and fault."""

    def __init__(self, fleet: Fleet, inbox: Inbox, command: Sequence[str]) -> None:
        self._fleet, self._inbox = fleet, inbox
        # With no screen to show the queue, every request must be announced.
        self._alerts = Alerts(fleet, inbox, command, burst_gap=0)
        self._troubles: set[str] = set()
        self._inbox.on_concluded.append(self._report)

    async def run(self) -> None:
        fleet = self._fleet
        while True:
            for alert in self._alerts.due(time.monotonic()):
                fleet.tell(f"{one_line(alert.session.id)}: {alert.words}")
            self._report_troubles()
            await asyncio.sleep(_TICK * (1 + len(fleet.sessions) / 500))

    def _report(self, answer: Answer) -> None:
        if isinstance(answer.state, Recorded):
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
