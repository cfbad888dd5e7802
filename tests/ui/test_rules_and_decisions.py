"""What `L` shows, in a session, in the queue and in the overview."""

from monitor.policy.rules.syntax import parse_rule
from tests.decisions import decision


async def test_hits_outlast_a_run_and_count_other_monitors(wiring, session, operator, tmp_path):
    (policy := tmp_path / "p.toml").write_text('allow = ["read", "bash:make"]\nask = ["edit"]')
    wiring.log.append(decision(rule="read"))
    await operator.attaches(session, policy=policy)
    await operator.presses("L")
    await operator.sees("1 hit", "1 unused")
    assert "unused" in operator.row_with("allow bash:make")
    assert "unused" not in operator.row_with("ask   edit")
    wiring.log.append(decision(rule="read, bash:make"))
    await operator.sees("2 hits")
    assert "unused" not in operator.screen


async def test_the_transcript_names_the_rule_of_an_earlier_run(wiring, session, operator):
    call = session.primary.asks("bash", command="make test")
    await wiring.attach(session, allow=["bash:make"])
    await wiring.supervisor.stop()
    assert call.answer
    await operator.attaches(session)
    await operator.sees("allowed by rule bash:make")


async def test_it_opens_over_the_queue_but_not_for_typed_text(session, operator):
    call = session.primary.asks("bash", command="make")
    await operator.attaches(session, allow=["read"])
    await operator.opens_the_queue(1)
    await operator.types("eLx")
    assert "[Rules" not in operator.screen
    await operator.presses("L")
    await operator.sees("[Rules 1]", "Only for this session")
    await operator.presses("y", "escape")
    await operator.sees("Approvals · 1 of 1")
    assert not operator.has_answered
    await operator.presses("y")
    await operator.until(lambda: call.answer)


async def test_the_overview_has_one_sessions_rules_and_every_decision(service, operator):
    shop, other = service.session("Shop"), service.session("Other")
    call = shop.primary.asks("bash", command="make test")
    await operator.watches(shop, other)
    await operator.until(lambda: operator.inbox.requests)
    operator.inbox.rulebook.add(shop.id, [parse_rule("bash:make")])
    await operator.until(lambda: call.answer)
    await operator.presses("L")
    await operator.sees("Only for Shop", "allow bash:make", "1 hit", "1 rule")
    assert "No rules" not in operator.screen
    await operator.presses("x")
    await operator.sees("No rules")
    assert not operator.inbox.rulebook.rules(shop.id)
    await operator.presses("tab")
    await operator.sees("allowed by rule", "bash make test")
    await operator.presses("enter")
    await operator.until(lambda: operator.app.fleet.current)
    assert operator.session.id == shop.id
