"""The rules in force, applied to each request before the screen hears of it."""

from collections.abc import Iterable

from monitor.live.context import Context
from monitor.live.outbox import Answer, Outbox
from monitor.policy.policy import Allow, Policy
from monitor.policy.rules import Rule
from monitor.state.calls import Call


class Rulebook:
    def __init__(self, context: Context, outbox: Outbox, rules: Iterable[Rule]) -> None:
        self._context, self._outbox = context, outbox
        self._approvals = context.session.approvals
        self.hits: dict[Rule, int] = dict.fromkeys(rules, 0)
        self.allowed: list[Call] = []
        self._judged: set[tuple[Call, str | None]] = set()
        self._last_judged: object = None

    def start(self) -> None:
        self._context.on_change.append(self._apply)
        self._apply()

    def stop(self) -> None:
        if self._apply in self._context.on_change:
            self._context.on_change.remove(self._apply)

    def add(self, rule: Rule) -> None:
        self.hits.setdefault(rule, 0)
        self._judged, self._last_judged = set(), None
        self._context.changed()

    def remove(self, rule: Rule) -> None:
        self.hits.pop(rule, None)
        self._context.changed()

    def would_allow(self, rule: Rule, call: Call) -> bool:
        # A denial that could not be sent is still what the person wants.
        earlier = self._outbox.confirmations.get(call.id)
        return not (earlier and earlier.verdict == "deny") and isinstance(
            Policy((rule,)).decide(call, self.agent_of(call)), Allow
        )

    def agent_of(self, call: Call) -> str | None:
        return self._approvals.thread_of(call).agent_name

    def _apply(self) -> None:
        if not self.hits or self._approvals.waiting is self._last_judged:
            return
        self._last_judged = self._approvals.waiting
        for call in self._outbox.requests:
            # Judged once, so that an answer which the service refuses goes to the person.
            if (case := (call, self.agent_of(call))) in self._judged:
                continue
            self._judged.add(case)
            if rule := next((rule for rule in self.hits if self.would_allow(rule, call)), None):
                self.hits[rule] += 1
                self.allowed.append(call)
                self._outbox.send(Answer(call, "allow", rule=rule))
