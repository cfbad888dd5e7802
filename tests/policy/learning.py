"""An operator who starts from the starter file and takes each default offer."""

from monitor.policy.effects.warnings import warnings
from monitor.policy.offers import needed, offers
from monitor.policy.policy import Allow, Circumstances, Policy
from monitor.policy.rules.document import rules_in
from monitor.policy.starter import STARTER
from tests.conftest import RECORDINGS
from tests.policy.calls import real_calls


def learn(requests):
    """How many needed nobody, and each rule with the request that it was made for.

    A request with a warning is answered by hand: any rule for it would allow a warning.
    """
    policy, spared, made = Policy(tuple(rules_in(STARTER, "starter"))), 0, {}
    for request in requests:
        if isinstance(policy.decide(request, Circumstances()), Allow):
            spared += 1
        elif not warnings(request):
            rules = needed(each.default for each in offers(request, Circumstances(), policy))
            made |= dict.fromkeys(rules, request)
            policy = Policy(policy.rules + rules)
    return spared, made


if __name__ == "__main__":
    for project, requests in real_calls(RECORDINGS.parent / "commands").items():
        spared, made = learn(requests)
        print(f"{project}: {spared:,} of {len(requests):,} need no person", *made, sep="\n  ")
