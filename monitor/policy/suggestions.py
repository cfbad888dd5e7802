"""Rules for what the operator has allowed again and again, and never denied."""

from collections import Counter
from collections.abc import Collection, Iterable
from dataclasses import replace
from typing import NamedTuple

from monitor.policy.effects.model import READ_ONLY, Run, Step, Write
from monitor.policy.effects.requests import effects_of
from monitor.policy.effects.warnings import warnings
from monitor.policy.offers import needed, offers
from monitor.policy.policy import Allow, Circumstances, Policy, kind_of
from monitor.policy.rules.catching import catches
from monitor.policy.rules.index import Index
from monitor.policy.rules.match import Match
from monitor.policy.rules.projects import Project
from monitor.policy.rules.rule import Rule, canonical
from monitor.state.calls import Call

REPEATEDLY = 3  # times


class Answered(NamedTuple):
    call: Call
    given: Circumstances
    times: int = 1
    project: Project | None = None  # where a rule for it belongs


def suggestions(
    allowed: Iterable[Answered], denied: Iterable[Answered], policy: Policy
) -> list[tuple[Rule, int]]:
    """Each rule with the number of allowed calls that it was offered for, the most useful first."""
    counts = Counter[Rule]()
    for each in allowed:
        for rule in _defaults(each, policy):
            counts[replace(rule, project=each.project)] += each.times
    wanted = {rule: count for rule, count in counts.most_common() if count >= REPEATEDLY}
    index = Index(list(wanted))
    for each in denied:
        if not wanted:
            break
        if refused := [r for r in _bearing_on(each.call, index) if each.given.binds(r)]:
            wanted = {rule: count for rule, count in wanted.items() if rule not in refused}
            index = Index(list(wanted))
    return list(wanted.items())


def _defaults(answered: Answered, policy: Policy) -> Collection[Rule]:
    call, given = answered.call, answered.given
    if warnings(call) or isinstance(policy.decide(call, given), Allow):
        return ()  # what has a warning deserves a person every time
    # Three reads are no reason to allow every read.
    return needed(
        default if default.scope or default.tool == "web_search" else rules[0]
        for rules, default in offers(call, given, policy)
    )


def _bearing_on(call: Call, index: Index) -> list[Rule]:
    caught = (each for step in _to_blame(call) for each in catches(index, kind_of(call.use), step))
    exact = index.exactly(call.use.tool, canonical(call.use)) if index.has_exact else []
    return [*exact, *(each.rule for each in caught if each.match is Match.YES)]


def _to_blame(call: Call) -> list[Step]:
    """Whoever denied `cd shop && make deploy` had nothing against `cd`."""
    steps = effects_of(call.use)
    return [step for step in steps if not _only_looks(step)] or list(steps)


def _only_looks(step: Step) -> bool:
    runs = [effect for effect in step.effects if isinstance(effect, Run)]
    writes = any(isinstance(effect, Write) for effect in step.effects)
    return bool(runs) and not writes and all(READ_ONLY in run.sets for run in runs)
