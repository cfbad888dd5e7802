"""Messages, interrupts, archiving, the budget and the details."""

import pytest

from monitor.simulator import define_agent
from tests.wiring import CHECKING


async def test_a_message_is_queued_until_it_is_processed(session, operator):
    session.spawn("reviewer")
    await operator.attaches(session)
    await operator.presses("]", "m")
    await operator.sees("This goes to the coordinator, not to reviewer.")
    await operator.types("Stop")
    await operator.presses("ctrl+j")
    await operator.pastes("and\r\nthink\x1b[2J\n")
    assert operator.view == "Message"
    await operator.presses("enter", "[")
    await operator.sees("User  queued")
    assert session.messages == ["Stop\nand\nthink‹ESC›[2J\n"]
    session.primary.rests()
    await operator.no_longer_sees("queued")
    assert operator.screen.count("❯ User") == 1


async def test_a_paste_that_the_terminal_did_not_mark_does_not_send(session, operator):
    await operator.attaches(session)
    await operator.presses("m")
    await operator.types("one\ntwo\n", gap=0.001)
    assert (operator.view, operator.app.screen.field.text) == ("Message", "one\ntwo")


async def test_a_draft_survives_esc_and_a_refusal(service, session, operator):
    await operator.attaches(session)
    await operator.presses("m")
    await operator.types("hello")
    await operator.presses("escape", "m")
    service.faults.refuse(400, on="post", message="Not now")
    await operator.presses("enter")
    await operator.sees("Not now", "draft")
    await operator.presses("m", "enter")
    await operator.sees("Message sent")
    assert session.messages == ["hello"]


@pytest.mark.parametrize("fault", ["lose_reply", "lose_request"])
async def test_a_message_is_sent_once_whatever_was_lost(service, session, operator, fault):
    await operator.attaches(session)
    getattr(service.faults, fault)()
    await operator.presses("m")
    await operator.types("hello\n")
    if fault == "lose_request":
        await operator.sees("kept as a draft")
        await operator.presses("m", "enter")
    await operator.sees("Message sent")
    assert session.messages == ["hello"]


async def test_a_blocked_session_says_so_and_offers_the_queue(session, operator):
    call = session.primary.asks("bash", command="ls")
    await operator.attaches(session)
    await operator.presses("m")
    await operator.sees("The session waits on a request", "Tab open the queue")
    await operator.types("next")
    await operator.presses("tab", "o", "a", "y")
    await operator.until(lambda: call.answer)
    await operator.presses("m", "enter")
    await operator.until(lambda: session.messages == ["next"])


async def test_a_session_at_its_budget_offers_to_raise_it(session, operator):
    session.primary.works()
    session.spends(500)
    await operator.attaches(session)
    await operator.presses("m")
    await operator.sees("The session is at its budget")
    await operator.presses("tab")
    assert operator.view == "BudgetEditor"


@pytest.mark.parametrize("whom", ["primary", "child", "advisor"])
async def test_interrupting_one_thread_always_names_it(session, operator, whom):
    thread = {"child": lambda: session.spawn("a"), "advisor": session.advisor}.get(
        whom, lambda: session.primary
    )()
    session.spawn("bystander")
    await operator.attaches(session)
    await operator.presses(*["]"] * (whom != "primary"), "i")
    await operator.sees("1 thread will stop")
    await operator.presses("enter")
    await operator.until(lambda: session.interrupts == [thread.id])


async def test_interrupting_all_names_what_stops_and_what_closes(session, operator):
    session.spawn("writer")
    session.spawn("reviewer").asks("bash", command="make deploy")
    await operator.attaches(session)
    await operator.presses("I")
    await operator.sees("Engineering Lead, writer, reviewer", "1 request will close", "make deploy")
    await operator.presses("enter")
    await operator.until(lambda: session.interrupts == [None] and not operator.inbox.requests)


async def test_an_interrupt_says_where_it_has_no_effect(session, operator):
    session.workflow("Audit").spawn("worker")
    await operator.attaches(session)
    await operator.presses("]", "i")
    await operator.sees("no effect on a workflow run's thread")
    await operator.presses("x")
    await operator.sees("while its workflow run is open")


async def test_a_running_child_is_interrupted_and_then_archived(service, session, operator):
    child = session.spawn("writer")
    service.faults.lag_archive(2)
    await operator.attaches(session)
    await operator.sees("Threads · 2")
    await operator.presses("]", "x")
    await operator.sees("It is interrupted first")
    await operator.presses("enter")
    await operator.sees("writer is archived")
    assert (session.interrupts, child.archived) == ([child.id], True)


async def test_an_idle_child_is_archived_with_no_interrupt(session, operator):
    child = session.spawn("writer")
    child.rests()
    await operator.attaches(session)
    await operator.presses("]", "x", "enter")
    await operator.until(lambda: child.archived)
    assert session.interrupts == []


async def test_the_budget_is_shown_before_it_is_sent(session, operator):
    session.spends(300)
    await operator.attaches(session)
    await operator.presses("b")
    await operator.types("2\n")
    await operator.sees("$2.00 is not above the $3.00")
    await operator.presses("backspace")
    await operator.types("7,500\n")
    await operator.sees("7,500 is ambiguous")
    await operator.presses("backspace")
    await operator.sees("The new cap is $7.50")
    assert session.budget == 500
    await operator.presses("enter")
    await operator.sees("$3.00 of $7.50")
    assert session.budget == 750


@pytest.mark.parametrize("keys", ["i enter", "I enter", "x enter", "b 9 enter"])
async def test_a_refusal_is_shown_in_the_services_words(service, session, operator, keys):
    session.spawn("writer")
    await operator.attaches(session)
    service.faults.refuse(400, on="post", message="Computer says no")
    await operator.presses("]", *keys.split())
    await operator.sees("Computer says no")
    assert (session.interrupts, session.budget) == ([], 500)


async def test_the_palette_opens_a_confirmation_and_gives_reasons(service, session, operator):
    session.primary.works()
    await operator.attaches(session)
    await operator.runs_command("Archive this thread")
    await operator.sees("The primary thread cannot be archived")
    await operator.runs_command("Interrupt all threads")
    await operator.is_on("InterruptAll")
    assert {request.method for request in service.received} == {"GET"}


async def test_details_show_the_agent_and_no_credential(service, operator):
    server = {
        "type": "url",
        "name": "github",
        "url": "https://me:hunter2@mcp.test/hunter3?k=hunter4",
    }
    agent = define_agent("Lead", system="Be careful.", mcp_servers=[server], version=7)
    session = service.session(agent=agent)
    session.vault_ids = ["vlt_1"]
    repository = {"type": "github_repository", "url": "https://x:hunter5@git.test/shop"}
    session.resources = [repository | {"authorization_token": "hunter6"}]
    child = session.spawn("reviewer")
    await operator.attaches(session, size=(100, 60), pacing=CHECKING)
    session.spends(42, child)
    await operator.presses("d")
    await operator.sees("Lead · version 7", "bash: always_ask", "github · mcp.test", "Be careful.")
    await operator.sees("vlt_1", "env_demo", "https://git.test/shop", "$0.42         reviewer")
    assert "hunter" not in operator.screen
    await operator.presses("tab", "tab", "c")
    assert operator.app.clipboard == session.id


async def test_details_list_skills_custom_tools_the_roster_and_outcomes(service, operator):
    tools = [{"type": "custom", "name": "lookup"}]
    skills = [{"type": "anthropic", "skill_id": "xlsx"}]
    session = service.session(agent=define_agent("Lead", tools=tools, skills=skills))
    session.spawn("reviewer")
    session.aims_for("Green tests", "All of them pass")
    session.evaluates("needs_revision", "Two fail")
    await operator.attaches(session, size=(100, 60))
    await operator.presses("d")
    await operator.sees("custom lookup", "xlsx · latest", "Green tests · Two fail")
    assert "reviewer · version 1" in operator.row_with("Roster")
    assert session.roster.advisor_model in operator.row_with("Advisor")


@pytest.mark.parametrize("key", "mIb")
async def test_a_dialog_that_outlives_its_session_says_so(service, session, operator, key):
    await operator.attaches(session)
    await operator.presses(key)
    session.delete()
    await operator.sees("The session was deleted.")
    assert "Enter" not in operator.screen
