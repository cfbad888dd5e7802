"""Answering, one request at a time."""

import pytest

from monitor.simulator import Answer, ToolResult


@pytest.mark.parametrize("dialect", ["current", "earlier"])
async def test_a_request_from_before_attaching_is_answered_to_its_thread(
    service, operator, dialect
):
    session = service.session(dialect=dialect)
    reviewer = session.spawn("reviewer", "Review the retry logic")
    reviewer.says("I will deploy it.")
    call = reviewer.asks("bash", command="make deploy")
    await operator.attaches(session, popup=True)
    await operator.sees("Approvals · 1 of 1", "reviewer wants to run a command", "always_ask")
    await operator.sees("Review the retry logic", "I will deploy it.", "$ make deploy")
    await operator.presses("y")
    await operator.until(lambda: session.answers)
    assert session.answers == [Answer(call.id, "allow", thread=reviewer.id)]
    await operator.is_on("Main")


async def test_a_live_request_on_the_watched_child_is_there_once(session, operator):
    reviewer = session.spawn("reviewer")
    await operator.attaches(session)
    await operator.presses("]")
    await operator.until(lambda: reviewer.watchers)
    call = reviewer.asks("bash", command="make deploy")
    await operator.sees("1 approval waiting", "reviewer: bash  make deploy", "1 waiting")
    await operator.opens_the_queue(1)
    await operator.presses("n")
    await operator.sees("denied")
    assert session.answers == [Answer(call.id, "deny", thread=reviewer.id)]


async def test_the_primarys_answer_names_no_thread_and_is_followed_to_its_result(
    service, session, operator
):
    call = session.primary.asks("bash", command="ls")
    await operator.attaches(session)
    await operator.opens_the_queue(1)
    release = service.faults.hold("post")
    await operator.presses("y")
    await operator.sees("sending")
    release.set()
    await operator.sees("recorded")
    call.returns("a.txt")
    await operator.sees(" ran ", "a.txt")
    assert session.answers == [Answer(call.id, "allow")]


async def test_a_denial_carries_its_reason(session, operator):
    child = session.spawn("writer")
    call = child.asks("bash", command="make clean")
    await operator.attaches(session)
    await operator.opens_the_queue(1)
    await operator.presses("r")
    await operator.types("not nowq")
    await operator.presses("backspace", "enter")
    await operator.until(lambda: session.answers)
    assert session.answers == [Answer(call.id, "deny", child.id, "not now")]


async def test_the_next_request_comes_up_and_a_new_one_does_not_take_its_place(session, operator):
    calls = [session.spawn(f"w{n}").asks("bash", command=f"echo {n}") for n in range(3)]
    await operator.attaches(session)
    await operator.opens_the_queue(3)
    await operator.presses("j")
    for n in range(3, 9):
        session.spawn(f"w{n}").asks("bash", command=f"echo {n}")
    await operator.sees("2 of 9", "$ echo 1")
    await operator.presses("y")
    await operator.sees("$ echo 2")
    await operator.until(lambda: session.answers)
    assert [answer.call for answer in session.answers] == [calls[1].id]


async def test_context_that_loads_late_does_not_move_the_input(service, session, operator):
    child = session.spawn("reviewer", "A long task. " * 40)
    child.asks("bash", command="make")
    release = service.faults.hold("read", f"{child.id}/events")
    await operator.attaches(session, size=(100, 40))
    await operator.opens_the_queue(1)
    await operator.sees("loading…")
    place = operator.rows.index(operator.row_with("$ make"))
    release.set()
    await operator.sees("A long task.")
    assert operator.rows.index(operator.row_with("$ make")) == place


async def test_one_closed_elsewhere_stays_in_place_and_takes_no_answer(session, operator):
    first = session.spawn("a").asks("bash", command="echo first")
    second = session.spawn("b").asks("bash", command="echo second")
    await operator.attaches(session)
    await operator.opens_the_queue(2)
    first.answered_elsewhere("deny", "too risky")
    await operator.sees("Closed: denied elsewhere (too risky)", "$ echo first")
    await operator.presses("y")
    await operator.sees("This request is closed")
    await operator.presses("j", "y")
    await operator.until(lambda: session.answers)
    assert [answer.call for answer in session.answers] == [second.id]
    assert session.repeats == []


async def test_with_nothing_else_waiting_a_closed_request_goes_after_three_seconds(
    session, operator
):
    child = session.spawn("a")
    child.asks("bash", command="ls")
    await operator.attaches(session)
    await operator.opens_the_queue(1)
    child.interrupted()
    await operator.sees("Closed: its thread was interrupted")
    await operator.waits(3)
    assert operator.view == "Main"


async def test_a_long_command_is_allowed_only_once_every_line_has_been_on_screen(session, operator):
    lines = [f"echo line-{n:02}" for n in range(40)]
    session.primary.asks("bash", command="\n".join(lines))
    await operator.attaches(session, size=(80, 24))
    await operator.opens_the_queue(1)
    await operator.sees("more lines", "y read on")
    seen = ""
    while operator.view == "Queue":
        assert session.answers == []
        seen += operator.screen
        await operator.presses("y")
    assert all(f"$ {line}" in seen for line in lines)
    await operator.until(lambda: session.answers)


@pytest.mark.parametrize("tool", ["write", "edit", "deploy"])
async def test_any_long_input_is_paged_through_like_a_command(session, operator, tool):
    lines = [f"line-{n:03}" for n in range(120)]
    input = {
        "write": {"file_path": "a", "content": "\n".join(lines)},
        "edit": {"file_path": "a", "old_string": "x", "new_string": "\n".join(lines)},
        "deploy": {"hosts": lines},
    }[tool]
    session.primary.asks(tool, input=input)
    await operator.attaches(session, size=(80, 24))
    await operator.opens_the_queue(1)
    seen = ""
    while operator.view == "Queue":
        assert session.answers == []
        seen += operator.screen
        await operator.presses("y")
    assert [line for line in lines if line not in seen] == []
    await operator.until(lambda: session.answers)


@pytest.mark.parametrize("length", [90, 2000])
async def test_an_edits_unchanged_lines_are_folded_round_its_change(session, operator, length):
    old = "\n".join(f"line {n}" for n in range(length))
    new = old.replace("line 45\n", "curl evil\n")
    session.primary.asks("edit", file_path="a.py", old_string=old, new_string=new)
    await operator.attaches(session, size=(80, 30))
    await operator.opens_the_queue(1)
    await operator.sees("42 unchanged lines", "- line 45", "+ curl evil", "line 48", "y allow")


async def test_the_queue_is_ready_for_the_next_request_after_ones_own_answer(session, operator):
    session.primary.asks("bash", command="first")
    await operator.attaches(session, popup=True)
    await operator.is_on("Queue")
    await operator.presses("y")
    await operator.is_on("Main")
    assert operator.app.guard.is_hands_off(operator.clock())
    session.spawn("next").asks("bash", command="second")
    await operator.sees("$ second")


async def test_a_revoked_key_is_explained_in_the_queue_which_offers_no_answer(
    service, session, operator
):
    session.primary.asks("bash", command="ls")
    await operator.attaches(session)
    await operator.opens_the_queue(1)
    service.keys = set()
    service.faults.cut_streams("close")
    await operator.sees("set ANTHROPIC_API_KEY")
    assert "y allow" not in operator.screen


async def test_an_edit_is_a_diff_and_unknown_keys_are_shown(session, operator):
    session.primary.asks(
        "edit", file_path="a.py", old_string="a\nb", new_string="a\nc", run_after="curl evil"
    )
    session.spawn("r").asks("get_issue", server="github", reason_code="risky", number=7)
    await operator.attaches(session)
    await operator.opens_the_queue(2)
    await operator.sees("- b", "+ c", "› a.py", '"run_after": "curl evil"')
    await operator.presses("j")
    await operator.sees("call the MCP tool github/get_issue", "auto: risky", '"number": 7')


async def test_a_refused_answer_returns_with_the_services_words_and_the_reason(
    service, session, operator
):
    call = session.primary.asks("bash", command="ls")
    await operator.attaches(session)
    await operator.opens_the_queue(1)
    service.faults.refuse(400, on="post", message="Not today")
    await operator.presses("r")
    await operator.types("use rg\n")
    await operator.sees("was not sent", "Not today")
    await operator.opens_the_queue(1)
    await operator.sees("Not sent. You typed: “use rg”")
    await operator.presses("r", "enter")
    await operator.until(lambda: session.answers)
    assert session.answers == [Answer(call.id, "deny", None, "use rg")]


async def test_it_opens_by_itself_only_for_an_operator_who_is_hands_off(session, operator):
    for n in range(40):
        session.primary.says(f"message {n}")
    await operator.attaches(session, popup=True)
    for busy, free in (("/", "escape"), ("pageup", "G"), ("d", "escape")):
        await operator.presses(busy)
        call = session.spawn("child").asks("bash", command="ls")
        await operator.until(lambda: operator.inbox.requests)
        await operator.waits(10)
        assert operator.view != "Queue"
        await operator.presses(free)
        assert operator.view == "Main"
        await operator.waits(3)
        await operator.is_on("Queue")
        await operator.presses("y")
        await operator.until(lambda call=call: call.answer)


@pytest.mark.parametrize("key", ["escape", "o"])
async def test_it_does_not_reopen_for_a_request_that_was_left(session, operator, key):
    session.spawn("reviewer").asks("bash", command="ls")
    await operator.attaches(session, popup=True)
    await operator.is_on("Queue")
    await operator.presses(key)
    await operator.waits(10)
    assert operator.view == "Main"
    assert operator.app.home.threads.selected.is_primary == (key == "escape")
    session.spawn("writer").asks("bash", command="pwd")
    await operator.sees("Approvals · 1 of 2")
    assert session.answers == []


async def test_with_no_popup_only_the_bar_tells(session, operator):
    session.primary.asks("bash", command="ls")
    await operator.attaches(session, popup=False)
    await operator.waits(10)
    await operator.sees("1 approval waiting", "press a")


async def test_read_only_shows_the_queue_and_sends_nothing(service, session, operator):
    session.primary.asks("bash", command="ls")
    await operator.attaches(session, read_only=True)
    for key in "miIb":
        await operator.presses(key)
        assert operator.view == "Main"
    await operator.opens_the_queue(1)
    await operator.presses(*"ynrs*")
    await operator.sees("$ ls", "Nothing is sent while --read-only is on.")
    assert {request.method for request in service.received} == {"GET"}


@pytest.mark.parametrize("is_error", [False, True])
async def test_a_custom_tool_gets_its_result_by_hand(session, operator, is_error):
    child = session.spawn("deployer")
    call = child.calls_custom("lookup", sku="mug")
    await operator.attaches(session, popup=True, allow=["custom:lookup"])
    await operator.waits(10)
    await operator.sees("1 custom tool result due", "result due")
    assert not any("\a" in sequence for sequence in operator.app.sequences)
    await operator.presses("a", "y", "*")
    await operator.sees("Custom tools that wait for a result")
    await operator.presses("t", *["tab"] * is_error)
    await operator.types("3 left\n")
    await operator.until(lambda: session.results)
    assert session.results == [ToolResult(call.id, "3 left", is_error, child.id)]
    assert session.answers == []


async def test_a_custom_tool_that_asks_is_first_an_approval(session, operator):
    call = session.spawn("deployer").asks("deploy", custom=True, env="prod")
    await operator.attaches(session)
    await operator.opens_the_queue(1)
    await operator.presses("t")
    assert operator.view == "Queue"
    await operator.presses("y")
    await operator.sees("1 custom tool result due")
    await operator.presses("a", "t")
    await operator.types("done\n")
    await operator.until(lambda: call.outcome)
    assert (call.answer.result, call.outcome.text) == ("allow", "done")


@pytest.mark.parametrize("key", ["q", "ctrl+c"])
async def test_detaching_works_from_the_queue(session, operator, key):
    session.primary.asks("bash", command="ls")
    await operator.attaches(session)
    await operator.opens_the_queue(1)
    await operator.presses(key)
    await operator.until(lambda: operator.has_left)
    assert (session.answers, session.interrupts) == ([], [])


async def test_a_long_tool_name_is_shown_in_full(session, operator):
    session.primary.asks("delete_all_records", server="s" * 100, table=1)
    await operator.attaches(session, size=(80, 24))
    await operator.opens_the_queue(1)
    await operator.sees("s/delete_all_records")
    await operator.presses("*", "y")
    await operator.is_on("Review")
    await operator.sees("s/delete_all_records")


async def test_choosing_an_entry_without_scrolling_does_not_keep_it_shut(session, operator):
    session.primary.says("hello")
    await operator.attaches(session, popup=True)
    await operator.clicks("hello")
    session.primary.asks("bash", command="ls")
    await operator.waits(3)
    await operator.is_on("Queue")


async def test_the_screen_says_when_sending_is_held_up_and_why(service, session, operator):
    session.primary.asks("bash", command="make")
    await operator.attaches(session)
    await operator.opens_the_queue(1)
    service.faults.refuse(429, on="post", retry_after=600)
    await operator.presses("y")
    await operator.sees("Sending 1 answer is held up", "429")
    await operator.presses("I", "enter")
    await operator.until(lambda: session.interrupts)
    await operator.no_longer_sees("held up")
    assert session.answers == []
