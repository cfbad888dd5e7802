"""Search, the next error, the timeline, and a replay on screen."""

import json

import pytest

from tests.simulator import Service


def finished_child(session, name, output):
    child = session.spawn(name)
    call = child.uses("bash", command="cat log")
    call.returns(output)
    child.rests()
    return child, call


async def test_search_is_text_with_smart_case_and_unfolds_its_match(session, operator):
    lead = session.primary
    lead.uses("bash", command="cat log").returns("noise\n" * 300 + "Needle[0] here\n" + "x\n" * 50)
    for number in range(50):
        lead.says(f"filler {number}")
    lead.says("a needle[0] too")
    await operator.attaches(session)
    await operator.presses("/")
    await operator.types("needle[0]")
    await operator.sees("2 of 2")
    await operator.presses("up")
    await operator.sees("1 of 2", "Needle[0] here")
    await operator.presses("escape", "/")
    await operator.types("Needle")
    await operator.sees("1 of 1")
    await operator.types(".")
    await operator.sees("0 matches")


async def test_searching_all_threads_reads_them_and_steps_across(service, session, operator):
    finished_child(session, "first", "touched cart.py")
    second, call = finished_child(session, "second", "also cart.py")
    release = service.faults.hold("read", f"{second.id}/events")
    await operator.attaches(session, size=(120, 30))
    await operator.presses("/", "tab")
    await operator.types("cart.py")
    await operator.sees(
        "1 of 1", "history is still missing: 2 of 3 threads read", "touched cart.py"
    )
    release.set()
    await operator.sees("1 of 2", "first: 1", "second: 1")
    await operator.presses("enter")
    await operator.sees("2 of 2", "also cart.py")
    assert operator.app.home.pane.current.event.id == call.id


async def test_e_goes_from_one_error_or_denial_to_the_next(session, operator):
    lead = session.primary
    failed = lead.uses("bash", command="false")
    failed.returns("exit 1", is_error=True)
    lead.uses("bash", command="true").returns("fine")
    denied = lead.asks("bash", command="reboot")
    denied.answered_elsewhere("deny")
    await operator.attaches(session)
    for call in (failed, denied, failed):
        await operator.presses("e")
        assert operator.app.home.pane.current.event.id == call.id


async def test_e_on_a_failed_thread_goes_first_to_what_stopped_it(session, operator):
    child = session.spawn("tester")
    child.uses("bash", command="make old").returns("exit 1", is_error=True)
    child.fails("Overloaded")
    for number in range(30):
        child.says(f"Step {number}")
    child.fails("Out of memory", "exhausted")
    await operator.attaches(session, size=(80, 24))
    await operator.presses("]")
    await operator.sees("Step 29")
    await operator.presses("e")
    assert "▌" in operator.row_with("Out of memory")[20:]
    await operator.presses("g", "e")
    await operator.sees("make old", "Overloaded")


class TestTimeline:
    @pytest.fixture
    def time(self):
        return [1_800_000_000.0]

    @pytest.fixture
    def service(self, time):
        return Service(clock=lambda: time[0])

    async def test_it_shows_where_the_time_went(self, session, operator, time):
        child = session.spawn("reviewer")
        draft = child.drafts()
        time[0] += 25
        draft.finish("thought hard")
        call = child.asks("bash", command="make")
        time[0] += 50
        call.answered_elsewhere("allow")
        time[0] += 25
        call.returns("done")
        session.spends(42, child)
        await operator.attaches(session, size=(80, 24), clock=lambda: time[0])
        await operator.presses("T")
        await operator.sees("50s, 50% of the time", "reviewer $0.42", "═══", "▆▆▆")
        lane = operator.row_with("!!!")
        assert lane.count("!") == pytest.approx(2 * lane.count("═"), abs=2)
        await operator.clicks("═══")
        await operator.sees("· tool ·")
        await operator.presses("0", "H", "H", "+", "+")
        await operator.sees("25s of it", "waiting for a person")
        assert "═" not in operator.row_with("!!!")
        await operator.presses("enter")
        assert operator.app.home.pane.current.event.id == call.id

    async def test_the_cursor_steps_and_the_zoom_goes_back_out(self, session, operator, time):
        call = session.primary.uses("bash", command="make")
        time[0] += 100
        call.returns("done")
        await operator.attaches(session, size=(80, 24), clock=lambda: time[0])
        await operator.presses("T", "H", "+")
        await operator.sees("50s of it")
        here = operator.row_with("a cell is")
        await operator.presses("left", "left")
        assert operator.row_with("a cell is") != here
        await operator.presses("right", "right")
        assert operator.row_with("a cell is") == here
        await operator.presses(*"H" * 6)
        await operator.sees("08:00:00 · tool", "50s of it")
        await operator.presses("-")
        assert "of it" not in operator.screen

    async def test_the_queue_opens_from_it_for_a_custom_tool_too(self, session, operator):
        await operator.attaches(session)
        await operator.presses("T", "a")
        await operator.sees("No request is waiting.")
        session.primary.calls_custom("lookup", order=7)
        await operator.until(lambda: operator.inbox.awaited_results)
        await operator.presses("a")
        assert operator.view == "Queue"

    async def test_it_reads_only_the_lanes_in_sight(self, service, session, operator):
        run = session.workflow("Audit")
        for number in range(1000):
            run.spawn(f"auditor-{number}").rests()
        await operator.attaches(session, size=(80, 24))
        await operator.presses("T", "G")
        await operator.sees("1,001 threads", "auditor-999")
        assert sum("/threads/" in request.path for request in service.received) < 60


async def test_a_replay_has_the_same_screens_and_can_send_nothing(session, operator, tmp_path):
    session.spawn("reviewer").asks("bash", command="make deploy")
    path = tmp_path / "events.jsonl"
    path.write_text("\n".join(["oops", *map(json.dumps, session.primary.events)]))
    await operator.replays(path, size=(200, 30))
    await operator.waits(10)
    await operator.sees("REPLAY", "1 approval waiting", "line 1 is not JSON")
    for key in "dTL?":
        await operator.presses(key)
        assert operator.view != "Main"
        await operator.presses("escape")
    await operator.presses("a", "y")
    await operator.sees("This is a replay: nothing can be sent.")


@pytest.mark.parametrize(("format", "suffix"), [("Markdown", "md"), ("JSON Lines", "jsonl")])
async def test_the_palette_exports_the_session(
    session, operator, tmp_path, monkeypatch, format, suffix
):
    monkeypatch.chdir(tmp_path)
    session.primary.says("worth keeping")
    await operator.attaches(session)
    await operator.runs_command(f"Export the session as {format}")
    await operator.sees("Exported")
    [path] = tmp_path.glob(f"{session.id}-*.{suffix}")
    assert "worth keeping" in path.read_text()


async def test_an_export_that_is_stopped_by_detaching_says_so(
    service, session, operator, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    await operator.attaches(session)
    service.faults.hold("read")
    await operator.runs_command("Export the session as Markdown")
    await operator.until(lambda: operator.app.supervisor.exports.under_way)
    [words] = await operator.app.supervisor.stop()
    assert "was stopped, and left no file" in words
    assert [path for path in tmp_path.iterdir() if path.is_file()] == []
