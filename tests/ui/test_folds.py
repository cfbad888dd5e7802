"""Calls that rules allowed are folded together, and each can still be reached."""

import pytest

RULES = ["bash:echo", 'bash exactly {"command": "rm -r build"}']


@pytest.fixture
def allowed(session, operator):
    async def allowed(thread, *commands, fails=False):
        for command in commands:
            call = thread.asks("bash", command=command)
            await operator.until(lambda call=call: call.answer)
            call.returns(f"output of {command}", is_error=fails)
        return call

    return allowed


def echoes(count, start=0):
    return [f"echo {number}." for number in range(start, start + count)]


def under_the_cursor(operator):
    return "\n".join(row for row in operator.rows if "││▌" in row)


async def test_a_run_takes_two_rows_and_leaves_the_last_words_in_sight(session, operator, allowed):
    child = session.spawn("reviewer")
    session.primary.says("Do not push.")
    await operator.attaches(session, size=(80, 24), allow=RULES)
    await allowed(child, *echoes(12))
    await operator.sees("Do not push.", "12 calls allowed by rules  reviewer", "echo 11.")
    assert "echo 10." not in operator.screen
    await operator.presses("enter")
    await operator.sees("$ echo 11.", "allowed by rule bash:echo")


async def test_the_cursor_opens_a_run_and_visits_each_call(session, operator, allowed):
    session.primary.says("before")
    await operator.attaches(session, size=(80, 16), allow=RULES)
    await allowed(session.primary, *echoes(8))
    session.primary.says("after")
    await operator.sees("8 calls allowed", "after")
    await operator.presses("tab")
    for command in reversed(echoes(8)):
        await operator.presses("k")
        assert command in under_the_cursor(operator)
    await operator.presses("G")
    await operator.sees("8 calls allowed", "before")
    await operator.presses("g")
    for command in echoes(8):
        await operator.presses("j")
        assert command in under_the_cursor(operator)


async def test_search_a_click_and_going_to_a_decision_open_a_run(session, operator, allowed):
    await operator.attaches(session, allow=RULES)
    await allowed(session.primary, *echoes(5))
    await operator.sees("5 calls allowed")
    await operator.presses("/")
    await operator.types("of echo 2")
    await operator.until(lambda: "output of echo 2." in under_the_cursor(operator))
    await operator.presses("escape", "G")
    await operator.clicks("5 calls allowed")
    await operator.sees(*echoes(5))
    await operator.presses("G", "L", "tab", "G", "up", "enter")
    assert "allowed by rule bash:echo" in under_the_cursor(operator)


async def test_failures_warnings_and_calls_still_running_are_never_folded(
    session, operator, allowed
):
    lead = session.primary
    await operator.attaches(session, size=(100, 40), allow=RULES)
    await allowed(lead, *echoes(2))
    await allowed(lead, "echo oops", fails=True)
    await allowed(lead, *echoes(3), "rm -r build", *echoes(2))
    lead.thinks()
    await allowed(lead, *echoes(2))
    lead.asks("bash", command="echo slowly")
    await operator.sees(
        "2 calls allowed", "3 calls allowed", "4 calls allowed", "› bash  echo slowly"
    )
    await operator.sees("output of echo oops", "rm -r build", "▲ deletes recursively")
    await operator.presses("e")
    assert "echo oops" in under_the_cursor(operator)


async def test_a_childs_call_comes_out_of_the_fold_when_it_fails(session, operator, allowed):
    child = session.spawn("reviewer")
    await operator.attaches(session, allow=RULES)
    await operator.until(lambda: child.watchers)
    await allowed(child, *echoes(2))
    call = child.asks("bash", command="echo last")
    await operator.sees("3 calls allowed")
    call.returns("no", is_error=True)
    await operator.sees("2 calls allowed", "✗ reviewer asks")


async def test_what_a_person_allowed_is_not_folded(session, operator):
    for command in echoes(2):
        call = session.primary.asks("bash", command=command)
        call.answered_elsewhere("allow")
        call.returns("fine")
    await operator.attaches(session, allow=RULES)
    await operator.sees(*echoes(2))
