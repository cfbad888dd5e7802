"""Which waiting requests new rules would answer."""

from collections.abc import Sequence
from dataclasses import replace

from monitor.approvals.inbox import Inbox
from monitor.approvals.warnings import circumstances_of
from monitor.policy.policy import Ask, Policy
from monitor.policy.rules.rule import Rule
from monitor.state.requests import Request
from monitor.state.session import Session


def would_answer(inbox: Inbox, rules: Sequence[Rule], only: Session | None = None) -> list[Request]:
    """The waiting requests that the rules would answer, oldest first, in `only` or all sessions."""
    policies: dict[Session, Policy] = {}
    answered = []
    for request in inbox.requests:
        session = request.session
        if only not in (None, session) or not inbox.is_left_to_rules(request):
            continue
        if session not in policies:
            policies[session] = Policy((*inbox.rulebook.rules(session.id), *rules))
        given = circumstances_of(request)
        # A request whose scripts are still being read would be answered a moment later.
        given = replace(given, scripts=given.scripts or ())
        if not isinstance(policies[session].decide(request.call, given), Ask):
            answered.append(request)
    return answered
