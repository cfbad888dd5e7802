"""Emptying the overview from its rows."""

import pytest

from monitor.ui.app import Options
from tests.operator import Operator

SMALL = (80, 24)


def stopped(service, title, said="It is done.", **rest):
    session = service.session(title, **rest)
    session.user_says("Do it.")
    session.primary.says(said)
    session.primary.rests()
    return session


def posts(service):
    return [request for request in service.received if request.method == "POST"]


async def shown(operator, count, *texts, **rest):
    await operator.watches(size=SMALL, **rest)
    await operator.sees(f"checked {count} of {count}", *texts)


def chosen_row(operator):
    return operator.row_with("▌")


async def test_thirty_results_are_worked_down_without_opening_a_session(service, operator):
    jobs = [stopped(service, f"Job {n:02}", f"Result {n:02}.") for n in range(30)][::-1]
    await shown(operator, 30, "30 to read")
    await operator.waits(4)
    for job in jobs[:5]:
        await operator.until(lambda: operator.screen.count(f"Result {job.title[-2:]}.") == 2)  # noqa: B023
        await operator.presses("space", *["j"] * (job is not jobs[4]))
    await operator.presses("x")
    await operator.sees("Archive 5 sessions?", "cannot be undone", *(job.id for job in jobs[:5]))
    await operator.presses("enter")
    await operator.sees("Archived 5 sessions.", "25 to read")
    for job in jobs[5:]:
        await operator.until(lambda: operator.screen.count(f"Result {job.title[-2:]}.") == 2)  # noqa: B023
        if job in jobs[5:7]:
            await operator.presses("m")
            await operator.types("Yes\n")
            await operator.until(lambda: job.messages == ["Yes"])  # noqa: B023
            job.primary.says("Thanks.")
            job.primary.rests()
            await operator.until(lambda: "✓" in chosen_row(operator))
            await operator.until(lambda: operator.screen.count("Thanks.") == 2)
        await operator.presses("d")
    await operator.sees("▸ 25 done  Nothing is left to read.")
    assert "Job" not in operator.screen
    assert [job for job in jobs if job.archived_at] == jobs[:5]
    assert (len(posts(service)), operator.app.supervisor.visited) == (7, {})


async def test_marks_survive_a_restart_and_yield_to_activity(service, wiring, operator):
    stopped(service, "Quiet")
    busy = stopped(service, "Busy")
    first = Operator(wiring)
    await shown(first, 2, "2 to read")
    await first.presses("*", "d")
    await first.sees("Mark 2 sessions done?", "Quiet", "Busy")
    await first.presses("enter")
    await first.leaves()
    busy.user_says("Again.")
    busy.primary.rests()
    await shown(operator, 2, "1 to read", "▸ 1 done", "Busy")
    assert "Quiet" not in operator.screen
    assert posts(service) == []


async def test_d_on_the_fold_undoes_the_last_mark_and_on_a_done_row_that_one(service, operator):
    for title in ("Third", "Second", "First"):
        stopped(service, title)
    await shown(operator, 3, "3 to read")
    await operator.waits(4)
    await operator.presses("d", "d", "d", "d")
    await operator.sees("To read again: Third", "▸ 2 done")
    await operator.presses("j", "enter", "G")
    title = "First" if "First" in chosen_row(operator) else "Second"
    await operator.presses("d")
    await operator.sees(f"To read again: {title}", "▾ 1 done", "2 to read")


async def test_d_on_the_last_row_moves_up_to_what_is_left_and_not_to_the_fold(service, operator):
    for title in ("Third", "Second", "First"):
        stopped(service, title)
    await shown(operator, 3, "3 to read")
    await operator.presses("G", "d", "d", "d")
    await operator.sees("▸ 3 done")


async def test_a_long_session_that_was_opened_is_done_at_the_next_launch(service, wiring, operator):
    session = service.session("Long")
    session.user_says("Do it.")
    for number in range(150):
        session.primary.says(f"Step {number}.")
    session.primary.rests()
    first = Operator(wiring)
    await first.attaches(session)
    await first.leaves()
    await shown(operator, 1, "▸ 1 done")


async def test_opening_a_session_marks_it_and_a_request_brings_it_back(service, operator):
    session = stopped(service, "Notes")
    await shown(operator, 1, "1 to read")
    await operator.presses("enter")
    await operator.until(lambda: operator.app.supervisor.done.is_done(operator.app.fleet.current))
    await operator.presses("S")
    await operator.sees("▸ 1 done")
    session.user_says("More.")
    session.primary.asks("bash", command="make deploy")
    await operator.sees("1 needs you", "Notes")
    await operator.presses("g")
    for key in "dx":
        await operator.presses(key)
        assert "has an open request" in operator.app.said[-1]
    await operator.presses("*", "d", "enter")
    await operator.sees("Left out: The session has an open request", "nothing to do")


async def test_on_first_use_old_results_start_as_done(service, operator, calendar):
    calendar.skipped = -90_000
    stopped(service, "Old")
    service.session("Old request").primary.asks("bash", command="ls")
    calendar.skipped = -80_000
    stopped(service, "Recent")
    calendar.skipped = 0
    await shown(operator, 3, "1 needs you", "1 to read", "▸ 1 done", "Recent")


async def test_a_batch_is_frozen_and_goes_on_after_a_refusal(service, operator):
    sessions = [stopped(service, title) for title in ("Aa", "Bb", "Cc", "Wakes")]
    running = service.session("Runs")
    running.user_says("Work.")
    await shown(operator, 5)
    await operator.presses("*", "x")
    await operator.sees("Archive 4 of 5 sessions?", "Interrupt it first")
    late = stopped(service, "Late")
    sessions[3].user_says("Again.")
    sessions[3].primary.rests()
    running.primary.rests()
    await operator.sees("Archive 3 of 5 sessions?", "6 sessions")
    service.faults.refuse(403, on="post", message="Not yours")
    await operator.presses("enter")
    await operator.sees("Archived 2 of 3 sessions.", "Not yours")
    assert sum(bool(each.archived_at) for each in sessions[:3]) == 2
    assert not any(each.archived_at for each in (late, running, sessions[3]))


async def test_many_are_interrupted_and_messaged_and_a_refused_text_is_kept(service, operator):
    sessions = [service.session(title) for title in ("Aa", "Bb")]
    for session in sessions:
        session.user_says("Work.")
    await shown(operator, 2, "2 working")
    await operator.presses("*", "i", "enter")
    await operator.sees("Interrupt sent to 2 sessions.", "2 to read")
    assert [each.interrupts for each in sessions] == [[None], [None]]
    await operator.presses("*", "m")
    await operator.types("Go on\n")
    await operator.sees("Send this to 2 sessions?", "Go on", "Aa", "Bb")
    service.faults.refuse(400, on="post", message="Not now")
    await operator.presses("enter")
    await operator.sees("Message sent to 1 of 2 sessions.")
    drafts = {live.session.id: each.draft for live, each in operator.app.supervisor.steered.items()}
    assert sorted((s.messages, drafts[s.id]) for s in sessions) == [([], "Go on"), (["Go on"], "")]


async def test_a_long_list_is_paged_to_its_end_before_it_is_confirmed(service, operator):
    sessions = [stopped(service, f"Job {n}") for n in range(20)]
    await shown(operator, 20)
    await operator.presses("*", "x")
    await operator.sees("Enter read on")
    await operator.presses("enter")
    await operator.sees("Enter confirm")
    assert posts(service) == []
    await operator.presses("enter")
    await operator.until(lambda: all(each.archived_at for each in sessions))


@pytest.mark.parametrize("is_open", [False, True])
async def test_a_budget_is_removed_after_a_confirmation(service, operator, is_open):
    session = stopped(service, "Capped", budget=500)
    await (operator.attaches(session) if is_open else shown(operator, 1))
    await operator.presses("b", "tab")
    await operator.sees("Remove the budget?", "This is permanent")
    assert session.budget == 500
    await operator.presses("enter")
    await operator.sees("The budget is removed.")
    assert session.budget is None


@pytest.mark.parametrize("text", ["dd", "du -h", "x\n", "* x", "make\n"])
async def test_stray_text_hides_and_sends_nothing(service, operator, text):
    stopped(service, "Notes")
    await shown(operator, 1, "1 to read")
    await operator.types(text)
    await operator.waits(1)
    assert "1 to read" in operator.screen
    assert posts(service) == []


async def test_read_only_refuses_each_key_that_sends(service, operator):
    stopped(service, "Notes", budget=500)
    await shown(operator, 1, read_only=True)
    for key in ("m", "i", "b", "x", "space", "m", "i", "x"):
        await operator.presses(key)
        assert operator.view == "Overview"
    assert operator.app.said.count("Nothing is sent while --read-only is on.") == 7


async def test_picking_only_filters(service, operator):
    stopped(service, "dmx")
    await operator.opens(None, options=Options(False))
    await operator.sees("dmx")
    await operator.presses("d", "m", "x")
    assert (operator.view, operator.app.screen.filter.text) == ("Overview", "dmx")


async def test_a_filter_can_be_kept_to_mark_its_rows(service, operator):
    for title in ("Audit 1", "Audit 2", "Other"):
        stopped(service, title)
    await shown(operator, 3)
    await operator.presses("/")
    await operator.types("audit")
    await operator.presses("tab", "*", "d", "enter", "escape")
    await operator.sees("▸ 2 done", "Other")
