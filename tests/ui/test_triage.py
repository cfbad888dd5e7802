"""Batches, rules and the list of decisions."""

import pytest

from monitor.simulator import Answer


def ask(session, *commands):
    return [session.spawn(f"w{n}").asks("bash", command=c) for n, c in enumerate(commands)]


async def test_fifteen_short_requests_fit_and_take_three_keys(session, operator):
    calls = [
        session.spawn("tester").asks("bash", command=f"pytest tests/test_{n:02}.py", timeout_ms=900)
        for n in range(15)
    ]
    await operator.attaches(session, size=(80, 24))
    await operator.opens_the_queue(15)
    await operator.presses("*", "y")
    await operator.sees(*(f"pytest tests/test_{n:02}.py · timeout_ms 900" for n in range(15)))
    assert session.answers == []
    await operator.presses("y")
    await operator.until(lambda: len(session.answers) == 15)
    assert session.answers == [Answer(call.id, "allow", call.thread.id) for call in calls]


async def test_the_reviewed_set_is_frozen(session, operator):
    same, twin, gone = ask(session, "make", "make", "ls")
    await operator.attaches(session)
    await operator.opens_the_queue(3)
    await operator.presses("*", "y")
    await operator.sees("2× 2 threads")
    late = session.spawn("late").asks("bash", command="make")
    gone.answered_elsewhere("deny")
    await operator.sees("1 dropped out", "denied elsewhere", "2 requests")
    await operator.presses("y")
    await operator.sees("Approvals · 1 of 1")
    await operator.until(lambda: same.answer and twin.answer)
    assert (late.answer, session.repeats) == (None, [])


async def test_one_refusal_does_not_stop_the_rest(service, session, operator):
    first, *rest = ask(session, "a", "b", "c")
    await operator.attaches(session)
    await operator.opens_the_queue(3)
    service.faults.refuse(400, on="post")
    await operator.presses("*", "n", "n")
    await operator.until(lambda: len(session.answers) == 2)
    assert [(a.call, a.result) for a in session.answers] == [(call.id, "deny") for call in rest]
    assert [r.call.id for r in operator.inbox.requests] == [first.id]


async def test_a_batch_is_denied_with_one_reason(session, operator):
    first, _, third = ask(session, "a", "b", "c")
    await operator.attaches(session)
    await operator.opens_the_queue(3)
    await operator.presses("space", "j", "j", "space", "r", "r")
    await operator.types("later\n")
    await operator.until(lambda: len(session.answers) == 2)
    assert session.answers == [Answer(c.id, "deny", c.thread.id, "later") for c in (first, third)]


async def test_another_answer_key_cancels_a_review(session, operator):
    ask(session, "a", "b")
    await operator.attaches(session)
    await operator.opens_the_queue(2)
    await operator.presses("*", "n", "y")
    await operator.sees("Cancelled by another key")
    assert not operator.has_answered


async def test_a_long_review_must_be_read_to_its_end(session, operator):
    ask(session, "ls", "\n".join(f"step {n}" for n in range(60)))
    await operator.attaches(session, size=(80, 24))
    await operator.opens_the_queue(2)
    await operator.presses("*", "y")
    seen = ""
    while operator.view == "Review":
        seen += operator.screen
        await operator.presses("y")
    assert all(f"$ step {n} " in seen for n in range(60))


async def test_marking_all_skips_a_flagged_request(session, operator):
    flagged, plain = ask(session, "rm -rf build", "ls")
    await operator.attaches(session)
    await operator.opens_the_queue(2)
    await operator.sees("▲ deletes recursively")
    await operator.presses("*")
    await operator.sees("Skipped 1 request with a warning", "1 marked")
    await operator.presses("y", "y")
    await operator.until(lambda: plain.answer)
    assert flagged.answer is None


async def test_a_rule_is_chosen_made_counted_and_removed(session, operator):
    first, second, chained = ask(session, "git status", "git status -s", "git status; ls")
    await operator.attaches(session, size=(120, 30))
    await operator.opens_the_queue(3)
    await operator.presses("s", "a", "right")
    await operator.sees("It allows 2 waiting requests", "git status -s")
    await operator.presses("left", "left")
    await operator.sees("It allows 1 waiting request ")
    await operator.presses("right", "right")
    await operator.presses("y")
    await operator.until(lambda: first.answer and second.answer)
    await operator.sees("1 rule", "Approvals · 1 of 1")
    await operator.presses("escape")
    await operator.sees("allowed by rule bash:git status")

    await operator.presses("L")
    await operator.sees("bash:git status", "2 hits")
    await operator.presses("tab")
    await operator.sees("[Decisions 2]")
    await operator.presses("tab", "x")
    await operator.no_longer_sees("1 rule")
    after = session.spawn("next").asks("bash", command="git status")
    await operator.until(lambda: len(operator.inbox.requests) == 2)
    assert (chained.answer, after.answer) == (None, None)


async def test_decisions_include_other_peoples_and_their_results(session, operator):
    theirs, ours = ask(session, "make theirs", "make ours")
    theirs.answered_elsewhere("allow")
    theirs.returns("it broke", is_error=True)
    await operator.attaches(session, size=(120, 30))
    await operator.opens_the_queue(1)
    await operator.presses("n")
    await operator.until(lambda: ours.answer)
    await operator.presses("L", "j")
    await operator.sees("it broke")
    assert "denied by you" in operator.row_with("make ours")
    assert "allowed elsewhere" in operator.row_with("make theirs")
    assert "failed" in operator.row_with("make theirs")
    await operator.presses("enter")
    assert operator.app.home.pane.current.event.id == theirs.id


async def test_a_decision_from_an_earlier_run_is_still_ones_own(wiring, session, operator):
    call = session.primary.asks("read", file_path="a.txt")
    await wiring.attach(session, allow=["read"])
    await wiring.supervisor.stop()
    assert call.answer
    await operator.attaches(session)
    await operator.presses("L")
    await operator.sees("allowed by rule")


@pytest.mark.parametrize("marks", ["were never made", "closed elsewhere"])
async def test_keys_meant_for_a_batch_do_not_fall_on_a_flagged_request(session, operator, marks):
    flagged, *plain = ask(session, "rm -rf data", *["ls"] * (marks == "closed elsewhere"))
    await operator.attaches(session)
    await operator.opens_the_queue(1 + len(plain))
    await operator.presses("*", "*")
    for call in plain:
        await operator.sees("1 marked")
        call.answered_elsewhere("allow")
        await operator.no_longer_sees("1 marked")
    await operator.presses("y", "y")
    await operator.sees("Nothing is marked")
    assert not operator.has_answered
    await operator.presses("k", "n")
    await operator.until(lambda: flagged.answer)


async def test_a_rule_is_made_only_once_what_it_allows_has_been_on_screen(session, operator):
    writes = [
        session.spawn("writer").asks(
            "write", file_path=f"/tmp/file-{n:02}", content="x\n" * 10 + "finis"
        )
        for n in range(20)
    ]
    await operator.attaches(session, size=(80, 24))
    await operator.opens_the_queue(20)
    await operator.presses("s")
    seen = ""
    while operator.view == "RuleMaker":
        assert session.answers == []
        seen += operator.screen
        await operator.presses("y")
    assert all(text in seen for text in ["finis", *(f"file-{n:02}" for n in range(20))])
    await operator.until(lambda: all(call.answer for call in writes))
