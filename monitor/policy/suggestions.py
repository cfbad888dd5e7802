"""Rules for what the operator has allowed again and again, and never denied."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from monitor.policy.match import Match
from monitor.policy.offers import offers
from monitor.policy.policy import Allow, Policy
from monitor.policy.rules.actions import Action, Running, actions_of
from monitor.policy.rules.rule import Rule, canonical
from monitor.policy.rules.scopes import Exact
from monitor.policy.shell.usage import only_looks
from monitor.policy.warnings import warnings
from monitor.state.calls import Call

REPEATEDLY = 3  # times


class Answered(NamedTuple):
    call: Call
    agent: str | None


def suggestions(
    allowed: Iterable[Answered], denied: Iterable[Call], policy: Policy
) -> list[tuple[Rule, int]]:
    """Each rule with the number of allowed calls that it bears on, the most useful first."""
    spared: defaultdict[Rule, set[tuple[int, int]]] = defaultdict(set)  # by call and action
    for number, (call, agent) in enumerate(allowed):
        # What has a warning deserves a person every time.
        if not (warnings(call) or isinstance(policy.decide(call, agent), Allow)):
            actions = list(enumerate(actions_of(call.use)))
            for rule in _candidates(call, agent, policy):
                is_exact = isinstance(rule.scope, Exact)
                spared[rule] |= {(number, at) for at, a in actions if is_exact or rule.covers(a)}
    refused = [(call, _to_blame(call)) for call in denied]
    chosen, covered = [], set[tuple[int, int]]()
    for rule in sorted(spared, key=lambda rule: -_calls(spared[rule])):  # the narrower, in a tie
        is_wanted = _calls(spared[rule] - covered) >= REPEATEDLY
        if is_wanted and not any(_bears_on(rule, *each) for each in refused):
            chosen.append((rule, _calls(spared[rule])))
            covered |= spared[rule]
    return chosen


def _calls(actions: set[tuple[int, int]]) -> int:
    return len({call for call, _ in actions})


def _candidates(call: Call, agent: str | None, policy: Policy) -> Iterator[Rule]:
    offered = [rule for rules in offers(call, agent, policy) for rule in rules if not rule.agent]
    scoped = [rule for rule in offered if rule.scope and not isinstance(rule.scope, Exact)]
    # Three edits are no reason to allow every edit, nor one command's exact input if a prefix does.
    yield from scoped or (offered[-1:] if call.use.tool == "web_search" else offered[:1])


def _to_blame(call: Call) -> list[Action]:
    """Whoever denied `cd shop && make deploy` had nothing against `cd`."""
    actions = actions_of(call.use)
    return [
        action
        for action in actions
        if not (isinstance(action.subject, Running) and only_looks(action.subject.command.words))
    ] or actions


def _bears_on(rule: Rule, call: Call, actions: list[Action]) -> bool:
    if isinstance(rule.scope, Exact):
        return (rule.tool, rule.scope.input) == (call.use.tool, canonical(call.use))
    return any(rule.catches(action) is Match.YES for action in actions)
