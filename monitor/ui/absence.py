"""The summary for an operator who comes back after a while."""

from collections import Counter
from math import inf

from rich.text import Text

from monitor.protocol.money import dollars
from monitor.state.activity import FINISHED, Activity, last_status
from monitor.state.threads import Thread
from monitor.text import counted
from monitor.ui.desk import Desk
from monitor.ui.render.figures import duration
from monitor.ui.render.lines import Piece, joined, line
from monitor.ui.render.tools import tool_name

AWAY = 120.0
_LINGERS = 15.0  # after the operator is back


class Absence:
    def __init__(self, desk: Desk, now: float) -> None:
        self._desk = desk
        self._kept, self._kept_until = Text(), -inf
        self._begin(now)

    def operator_is_here(self, now: float) -> None:
        if now - self._left_at >= AWAY:
            self._kept, self._kept_until = self.summary(now), now + _LINGERS
        self._begin(now)

    def summary(self, now: float) -> Text:
        if now - self._left_at < AWAY:
            return self._kept if now < self._kept_until else Text()
        desk = self._desk
        facts: list[Piece] = [self._waiting()]
        if failed := self._became(Activity.FAILED):
            facts.append((f"failed: {desk.names(failed)}", "error"))
        if finished := self._became(*FINISHED):
            facts.append(f"finished: {desk.names(finished)}")
        if allowed := desk.acting.rulebook.allowed[self._allowed :]:
            tools = Counter(tool_name(call.use) for call in allowed[-200:])
            mostly = ", ".join(tool for tool, _ in tools.most_common(3))
            facts.append(f"rules allowed {counted(len(allowed), 'call')} ({mostly})")
        if cost := (desk.session.spent or 0) - self._spent:
            facts.append(f"it cost {dollars(cost)}")
        return line((f"Away {duration(now - self._left_at)}: ", "info.bold"), joined(facts))

    def _begin(self, now: float) -> None:
        self._left_at = now
        self._left_by_wall_clock = self._desk.now()
        self._spent = self._desk.session.spent or 0
        self._allowed = len(self._desk.acting.rulebook.allowed)

    def _waiting(self) -> Piece:
        if not (requests := self._desk.requests):
            return "nothing waits"
        waited = duration(self._desk.now() - (requests[0].event.at or self._desk.now()))
        return f"{counted(len(requests), 'approval')} waiting, the oldest for {waited}", "warning"

    def _became(self, *activities: Activity) -> list[Thread]:
        def is_recent(thread: Thread) -> bool:
            said = last_status(self._desk.session, thread)
            return bool(said and said.at and said.at > self._left_by_wall_clock)

        return list(filter(is_recent, self._desk.threads_that(*activities)))
