"""What a person wants comes before what a rule says, in this monitor and in others."""

import pytest

from monitor.approvals.answers import AwaitingRetry, WithdrawalCause, Withdrawn
from monitor.approvals.deny_after import deny_overdue
from monitor.policy.rules.syntax import parse_rule
from tests.approvals.test_inbox import answered, posts
from tests.piped import piped, shared_log
from tests.wiring import QUIET, until


@pytest.fixture
def call(session):
    return session.spawn("reviewer").asks("bash", command="ls")


def results(session):
    return [answer.result for answer in session.answers]


@pytest.mark.parametrize(
    ("rule", "verdict"), [("allow", "deny"), ("deny", "allow"), ("deny", "deny")]
)
async def test_a_person_overtakes_a_rule_that_waits_to_retry(
    service, session, call, wiring, rule, verdict
):
    service.faults.refuse(503, on="post", retry_after=600)
    await wiring.attach(session, **{rule: ["bash:ls"]})
    await until(lambda: wiring.inbox.held_up)
    await wiring.attach(session)
    await answered(wiring, verdict)
    assert results(session) == [verdict]
    logged = [(line.by, line.taken) for line in wiring.log.of_session(session.id)]
    assert logged == [("rule", None), ("key", True)]
    assert not list(wiring.log.path.with_suffix(".sending").iterdir())


async def test_the_deny_command_overtakes_a_watchers_allow(service, session, call, wiring):
    wiring.log = shared_log()
    service.faults.refuse(503, on="post", retry_after=600)
    await wiring.watch(allow=["bash:ls"])
    await until(lambda: wiring.inbox.held_up)
    await piped("deny", session.id, call.id)
    assert results(session) == ["deny"]


async def test_a_rule_that_judges_again_respects_a_denial_that_failed_elsewhere(
    service, session, call, wiring
):
    service.faults.refuse(503, on="post", times=8)
    await wiring.attach(session, allow=["bash:ls"])
    watcher = wiring.inbox
    [request] = await until(lambda: watcher.requests)
    assert isinstance(watcher.last_answer(request).state, AwaitingRetry)
    await wiring.attach(session)
    await answered(wiring, "deny")
    watcher.rulebook.add(session.id, [parse_rule("read")])  # so all are judged again
    await until(lambda: not watcher.in_flight)
    assert (len(posts(service)), watcher.requests) == (8, [request])
    assert isinstance(watcher.last_answer(request).state, Withdrawn)


async def test_deny_after_is_not_stopped_by_the_claim_of_a_killed_monitor(session, call, wiring):
    wiring.log.claim(session.id, call.id)
    await wiring.attach(session, allow=["bash:ls"])
    wiring.fleet.tasks.start(deny_overdue(wiring.inbox, 0, QUIET))
    await until(lambda: session.answers)
    assert results(session) == ["deny"]


@pytest.mark.parametrize(("verdict", "sent"), [("deny", []), ("allow", ["allow"])])
async def test_a_new_rule_follows_an_unsent_allow_but_not_an_unsent_denial(
    service, session, call, wiring, verdict, sent
):
    await wiring.attach(session)
    service.faults.refuse(400, on="post")
    await answered(wiring, verdict)
    wiring.inbox.rulebook.add(session.id, [parse_rule("bash:ls")])
    assert len(wiring.inbox.in_flight) == len(sent)
    await until(lambda: not wiring.inbox.in_flight)
    assert results(session) == sent


@pytest.mark.parametrize("cause", WithdrawalCause)
async def test_rules_answer_again_only_what_the_rules_withdrew(
    service, session, call, wiring, cause
):
    service.faults.refuse(429, on="post", retry_after=600)
    live = await wiring.attach(session, allow=["bash:ls"])
    inbox, rule = wiring.inbox, parse_rule("bash:ls")
    await until(lambda: inbox.held_up)
    if cause is WithdrawalCause.PERSON:
        inbox.withdraw(live.session, None, "Interrupted.")
    inbox.rulebook.remove(session.id, rule)
    await until(lambda: not inbox.in_flight)
    inbox.rulebook.add(session.id, [rule])
    assert bool(inbox.in_flight) == (cause is WithdrawalCause.RULES_CHANGED)
