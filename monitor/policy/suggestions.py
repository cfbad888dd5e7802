"""Rules for what the operator has allowed again and again, and never denied."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from monitor.policy.effects.model import READ_ONLY, Run, Step, Write
from monitor.policy.effects.requests import effects_of
from monitor.policy.effects.warnings import warnings
from monitor.policy.offers import offers
from monitor.policy.policy import Allow, Circumstances, Policy, kind_of
from monitor.policy.rules.catching import catches
from monitor.policy.rules.index import Index
from monitor.policy.rules.match import Match
from monitor.policy.rules.rule import Rule, canonical
from monitor.policy.rules.scopes import Exact
from monitor.state.calls import Call

REPEATEDLY = 3  # times


class Answered(NamedTuple):
    call: Call
    agent: str | None


def suggestions(
    allowed: Iterable[Answered], denied: Iterable[Call], policy: Policy
) -> list[tuple[Rule, int]]:
    """Each rule with the number of allowed calls that it bears on, the most useful first."""
    spared: defaultdict[Rule, set[tuple[int, ...]]] = defaultdict(set)  # by call, step and effect
    for number, (call, agent) in enumerate(allowed):
        # What has a warning deserves a person every time.
        if not (warnings(call) or isinstance(policy.decide(call, Circumstances(agent)), Allow)):
            for rule in _candidates(call, agent, policy):
                spared[rule] |= {(number, *part) for part in _parts_covered(rule, call)}
    refused = [(call, _to_blame(call)) for call in denied]
    chosen, covered = [], set[tuple[int, ...]]()
    for rule in sorted(spared, key=lambda rule: -_calls(spared[rule])):  # the narrower, in a tie
        is_wanted = _calls(spared[rule] - covered) >= REPEATEDLY
        if is_wanted and not any(_bears_on(rule, *each) for each in refused):
            chosen.append((rule, _calls(spared[rule])))
            covered |= spared[rule]
    return chosen


def _calls(parts: set[tuple[int, ...]]) -> int:
    return len({call for call, *_ in parts})


def _parts_covered(rule: Rule, call: Call) -> Iterator[tuple[int, int]]:
    """The position of each effect that the rule accounts for."""
    with_it, without = (Policy(rules).judge(call.use, Circumstances()) for rules in ((rule,), ()))
    for step, (after, before) in enumerate(zip(with_it, without, strict=True)):
        for at, effect in enumerate(before.coverage.missing):
            if isinstance(rule.scope, Exact) or effect not in after.coverage.missing:
                yield step, at


def _candidates(call: Call, agent: str | None, policy: Policy) -> Iterator[Rule]:
    offered = [
        rule
        for rules in offers(call, Circumstances(agent), policy)
        for rule in rules
        if not rule.agent
    ]
    scoped = [rule for rule in offered if rule.scope and not isinstance(rule.scope, Exact)]
    # Three edits are no reason to allow every edit, nor one command's exact input if a prefix does.
    yield from scoped or (offered[-1:] if call.use.tool == "web_search" else offered[:1])


def _to_blame(call: Call) -> list[Step]:
    """Whoever denied `cd shop && make deploy` had nothing against `cd`."""
    steps = effects_of(call.use)
    return [step for step in steps if not _only_looks(step)] or steps


def _only_looks(step: Step) -> bool:
    runs = [effect for effect in step.effects if isinstance(effect, Run)]
    writes = any(isinstance(effect, Write) for effect in step.effects)
    return bool(runs) and not writes and all(READ_ONLY in run.sets for run in runs)


def _bears_on(rule: Rule, call: Call, steps: list[Step]) -> bool:
    if isinstance(rule.scope, Exact):
        return (rule.tool, rule.scope.input) == (call.use.tool, canonical(call.use))
    index, tool = Index([rule]), kind_of(call.use)
    return any(each.match is Match.YES for step in steps for each in catches(index, tool, step))
