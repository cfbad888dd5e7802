"""The rules that the operator is editing for a request."""

from collections.abc import Sequence
from dataclasses import replace

from monitor.policy.offers import Ladder, needed
from monitor.policy.rules.rule import Rule, RuleVerdict
from monitor.policy.rules.syntax import parse_rule


class Draft:
    def __init__(self, ladders: Sequence[Ladder], agent: str | None) -> None:
        """`agent` is the asker's name, if a rule can be for it."""
        self.ladders, self.agent = ladders, agent if _can_be_named(agent) else None
        self.is_for_all = self.agent is None
        self.row = 0
        self.verdict: RuleVerdict = "allow"
        self.reason = ""
        self._rungs = [ladder.rules.index(ladder.default) for ladder in ladders]
        self._edited: dict[int, Rule] = {}

    @property
    def rules(self) -> tuple[Rule, ...]:
        """Allowing covers every row, but denying `make deploy` in `cd x && make deploy` spares
        `cd`.
        """
        rows = range(len(self.ladders)) if self.verdict == "allow" else [self.row]
        return needed(map(self.rule_in, rows))

    def rule_in(self, row: int) -> Rule:
        rule = self.as_typed(row)
        agent = rule.agent or (None if self.is_for_all else self.agent)
        return replace(rule, agent=agent, verdict=self.verdict, reason=self.reason or None)

    def as_typed(self, row: int) -> Rule:
        """It names an agent only if the operator typed one."""
        return self._edited.get(row) or self.ladders[row].rules[self._rungs[row]]

    def rung(self, row: int) -> int | None:
        """None if the row was edited."""
        return None if row in self._edited else self._rungs[row]

    def move(self, by: int) -> None:
        self.row = max(0, min(self.row + by, len(self.ladders) - 1))

    def widen(self, by: int) -> None:
        """Step to a wider or narrower rule. An edited row returns to the rule that was offered."""
        if not self._edited.pop(self.row, None):
            widest = len(self.ladders[self.row].rules) - 1
            self._rungs[self.row] = max(0, min(self._rungs[self.row] + by, widest))

    def edit(self, text: str) -> None:
        """Raises ValueError with a message that suggests a fix."""
        self._edited[self.row] = parse_rule(text, self.verdict)

    def set_verdict(self, verdict: RuleVerdict, reason: str = "") -> None:
        if (verdict == "allow") != (self.verdict == "allow"):
            # A denial for one agent would not bind its children.
            self.is_for_all = verdict != "allow" or self.agent is None
            if verdict == "allow":  # a rule that was typed to deny may be far too wide to allow
                self._edited = {r: e for r, e in self._edited.items() if e.verdict == "allow"}
        self.verdict, self.reason = verdict, reason.strip() if verdict != "allow" else ""


def _can_be_named(agent: str | None) -> bool:
    try:
        return parse_rule(str(Rule("read", agent))).agent == agent
    except ValueError:
        return False
