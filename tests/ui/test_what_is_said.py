"""The screen and the bell tell what the service meant, where its events are easy to misread."""

from monitor.simulator import Answer
from tests.ui.test_attention import hears, rings


async def test_a_child_that_exhausts_its_retries_and_then_terminates_has_failed(session, operator):
    child = session.spawn("writer")
    await operator.attaches(session)
    child.fails("Overloaded", "exhausted")
    child.terminates()
    await hears(operator, "writer failed")
    assert "failed" in operator.row_with("✗ writer")


async def test_a_session_is_not_finished_while_a_workflow_run_is_open(session, operator):
    session.primary.works()
    await operator.attaches(session)
    run = session.workflow("audit", description="Checks every invoice")
    session.primary.rests()
    session.ends_turn()
    await operator.sees("Checks every invoice")
    await operator.until(lambda: operator.session.stop_reason == "end_turn")
    await operator.waits(10)
    await operator.waits(10)
    assert rings(operator) == []
    assert "your turn" not in operator.screen
    run.ends()
    await hears(operator, "The session finished")


async def test_a_run_that_ends_in_error_rings_as_a_failure(session, operator):
    session.primary.works()
    run = session.workflow("audit")
    session.primary.rests()
    session.ends_turn()
    await operator.attaches(session)
    run.ends("error")
    await hears(operator, "the workflow run audit failed")
    await operator.sees("The workflow program failed.")
    await hears(operator, "The session stopped: a workflow run failed")
    assert "finished" not in "".join(rings(operator))


async def test_the_request_of_a_runs_thread_outlasts_the_end_of_the_turn(session, operator):
    session.primary.works()
    await operator.attaches(session)
    worker = session.workflow("audit").spawn("checker")
    call = worker.asks("bash", command="make audit")
    session.primary.rests()
    session.ends_turn()
    await operator.until(lambda: operator.session.stop_reason == "end_turn")
    await operator.opens_the_queue(1)
    await operator.presses("y")
    await operator.until(lambda: session.answers)
    assert session.answers == [Answer(call.id, "allow", worker.id)]


async def test_the_grader_runs_only_while_it_grades(session, operator):
    session.primary.works()
    session.aims_for("Green tests", "All pass")
    await operator.attaches(session, size=(140, 30))
    grader = session.starts_grading()

    def grader_is(status):
        return any(grader.name in row[:40] and status in row[:40] for row in operator.rows)

    await operator.until(lambda: grader_is("running"))
    session.ends_grading()
    await operator.until(lambda: grader_is("idle"))
    session.primary.rests()
    await hears(operator, "The session finished")


async def test_the_service_decides_on_an_interrupt_at_the_budget(service, session, operator):
    session.primary.uses("bash", command="sleep 600")
    session.spends(500)
    await operator.attaches(session)
    await operator.sees("at its budget")
    await operator.presses("I", "enter")
    await operator.until(lambda: "user.interrupt" in str(service.received))


async def test_a_documents_text_and_a_failing_servers_name_are_shown(session, operator):
    source = {"type": "text", "media_type": "text/plain", "data": "Refunds take five days."}
    session.queue_message("", [{"type": "document", "title": "Terms", "source": source}])
    session.primary.fails("Connection refused", server="billing-mcp")
    await operator.attaches(session)
    await operator.sees("Terms", "Refunds take five days.", "billing-mcp", "Connection refused")


async def test_an_export_that_fails_says_that_no_file_was_written(
    service, session, operator, tmp_path, monkeypatch
):
    (folder := tmp_path / "here").mkdir()
    monkeypatch.chdir(folder)
    await operator.attaches(session)
    service.faults.refuse(403, path="/events", times=99, message="Forbidden.")
    await operator.runs_command("Export the session as Markdown")
    await operator.sees("No file was written.", "Forbidden")
    assert list(folder.iterdir()) == []


async def test_the_bar_says_whose_turn_it_is_and_which_key_replies(session, operator):
    session.primary.says("Shall I also fix the cart?")
    await operator.attaches(session, size=(80, 24))
    await operator.sees("Nothing waits for you.")
    session.primary.rests()
    await operator.sees("your turn", "m to reply")
    await operator.presses("m")
    await operator.types("Yes")
    await operator.presses("enter")
    await operator.no_longer_sees("your turn")
    assert session.messages == ["Yes"]


async def test_the_bar_gives_no_all_clear_before_the_threads_are_known(service, session, operator):
    listing = service.faults.hold("read", "/threads")
    await operator.opens(session.id)
    await operator.until(lambda: operator.session.primary.transcript.complete)
    await operator.until(lambda: session.primary.watchers)
    call = session.primary.asks("bash", command="make deploy")
    await operator.until(lambda: call.id in operator.session.approvals.calls)
    await operator.settles()
    assert "Nothing waits" not in operator.screen
    await operator.sees("Reading the list of threads…")
    listing.set()
    await operator.sees("1 approval waiting")


async def test_at_80_columns_the_figures_give_way_to_the_title(service, operator):
    session = service.session("Migrate billing to the new ledger", budget=500)
    session.primary.asks("bash", command="ls")
    await operator.attaches(session, size=(120, 24), allow=["read"])
    await operator.sees("idle · needs action", "$0.00 of $5.00")
    await operator.resizes(80, 24)
    await operator.sees(session.title, "needs action  $0.00", "● live")
    assert "idle ·" not in operator.rows[0]
