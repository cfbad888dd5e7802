"""`policy suggest`: rules for what a person has allowed again and again."""

from argparse import Namespace
from collections import Counter, OrderedDict
from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import dataclass
from itertools import repeat
from pathlib import Path

from monitor.cli.output import say, show
from monitor.cli.policies.loading import policy_for
from monitor.cli.policies.logged_calls import (
    call_of,
    fingerprint,
    is_a_timeout,
    is_by_a_person,
    logged_answers,
)
from monitor.cli.progress import progress_bar
from monitor.cli.wiring import decision_log
from monitor.policy.effects.warnings import warnings
from monitor.policy.policy import Allow, Circumstances, Policy
from monitor.policy.rules.document import quoted
from monitor.policy.rules.rule import Rule
from monitor.policy.suggestions import REPEATEDLY, Answered, suggestions
from monitor.records.decisions import Decision
from monitor.records.policy_file import default_path
from monitor.state.calls import Call
from monitor.text import counted

_MOST_ALLOWED = 5000  # distinct calls; the most recently allowed are kept


@dataclass
class _Repeated:
    decision: Decision
    times: int = 0

    @property
    def call(self) -> Call:
        return call_of(self.decision.tool, self.decision.input)


def suggest(arguments: Namespace) -> None:
    policy, path = policy_for(arguments), decision_log(arguments).path
    allowed, denied = _read(path)
    with progress_bar() as progress:
        found = suggestions(_samples(allowed, progress), denied, policy)
        counts = _calls_by_rule([rule for rule, _ in found], allowed, policy)
    if not counts:
        total = counted(sum(each.times for each in allowed), "call")
        say(
            f"Nothing to suggest from the {total} that you allowed in {path}. "
            f"A rule needs {REPEATEDLY} that the policy does not cover, and no denial."
        )
        return
    say(f"Add those that you want to `allow` in {(arguments.policies or [default_path()])[-1]}:")
    for rule, count in counts.most_common():
        show(f"  {quoted(str(rule))},  # allowed {count:,} times")


def _read(path: Path) -> tuple[list[_Repeated], list[Call]]:
    """The distinct calls that a person allowed, and those that were denied. No denial is lost."""
    allowed, denied = OrderedDict[bytes, _Repeated](), dict[bytes, Decision]()
    has_dropped = False
    with closing(logged_answers(path)) as answers:
        for each in answers:
            if each.result == "allow" and is_by_a_person(each):
                allowed.setdefault(key := fingerprint(each, each.agent), _Repeated(each)).times += 1
                allowed.move_to_end(key)
                if len(allowed) > _MOST_ALLOWED:
                    allowed.popitem(last=False)
                    has_dropped = True
            elif each.result == "deny" and not is_a_timeout(each):
                denied[fingerprint(each, None)] = each
    if has_dropped:
        say(f"Counting only the latest {_MOST_ALLOWED:,} different calls that you allowed.")
    return list(allowed.values()), [call_of(d.tool, d.input) for d in denied.values()]


def _samples(
    allowed: list[_Repeated], progress: Callable[[int, int, str], None]
) -> Iterator[Answered]:
    """Each call only as often as it takes to earn a rule."""
    for done, each in enumerate(allowed):
        progress(done, len(allowed), "Looking for rules")
        yield from repeat(Answered(each.call, each.decision.agent), min(each.times, REPEATEDLY))


def _calls_by_rule(rules: list[Rule], allowed: list[_Repeated], policy: Policy) -> Counter[Rule]:
    """How many of the calls that still need a person each rule bears on."""
    counts, proposed = Counter(dict.fromkeys(rules, 0)), Policy(tuple(rules))
    for each in allowed if rules else ():
        call, given = each.call, Circumstances(each.decision.agent)
        if not (warnings(call) or isinstance(policy.decide(call, given), Allow)):
            covering = (
                rule for step in proposed.judge(call.use, given) for rule in step.coverage.rules
            )
            for rule in {*proposed.decide(call, given).rules, *covering}:
                counts[rule] += each.times
    return counts
