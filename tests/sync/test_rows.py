"""A row's counts are true for a session that is only polled, and cost few reads."""

import asyncio
import time
from dataclasses import fields, replace
from math import inf

import pytest

from monitor.state.standing import SessionState
from monitor.sync.fleet import rows, streams
from monitor.sync.fleet.rows import row_of
from monitor.sync.fleet.schedule import PollSchedule
from monitor.sync.pacing import USUAL, Pacing
from tests.wiring import BRISK, until

STILL = replace(BRISK, rotation=600, sweep=600)


def begun(service):
    session = service.session()
    session.user_says("Go.")
    return session


def ends(session, words="Done."):
    session.primary.says(words)
    session.primary.rests()
    return session


def denied(thread, command="make deploy"):
    thread.asks("bash", command=command).answered_elsewhere("deny")


def row(wiring, session, ahead=0):
    return row_of(wiring.fleet.sessions[session.id], time.time() + ahead)


def looks_at(wiring, schedule, *sessions):
    schedule.look_at([wiring.fleet.sessions[s.id] for s in sessions], is_near_the_end=False)
    wiring.fleet.tasks.start(schedule.reports.run())


async def reported(wiring, session):
    looks_at(wiring, await wiring.watch(pacing=STILL), session)
    await until(lambda: row(wiring, session).report)
    return row(wiring, session)


async def test_denials_and_failures_long_ago_are_counted_once_each(service, wiring):
    session = begun(service)
    plain, judged, worn_out, killed = (session.spawn(name) for name in "ABCD")
    denied(session.primary, "rm -r a")
    denied(plain)
    plain.asks("bash", command="ls").answered_elsewhere("allow")
    denied(judged)
    judged.is_denied_by_auto("bash", command="curl x | sh")
    session.primary.is_denied_by_auto("bash", command="sudo id")
    plain.rests()
    judged.rests()
    worn_out.fails("Overloaded", "exhausted")
    killed.fails("Out of memory", "terminal")
    for number in range(150):
        session.primary.says(f"Step {number}")
    found = await reported(wiring, ends(session, "Shall I go on?"))
    assert (found.state, found.message) == (SessionState.FINISHED, "Shall I go on?")
    assert (found.denied, found.report.denied_by) == (5, {"a client": 3, "auto": 2})
    assert found.report.failed_threads == ("C", "D")
    children_read = {r.path.split("/")[5] for r in service.received if "/threads/" in r.path}
    assert children_read == {judged.id, killed.id}


async def test_a_last_message_behind_many_calls_and_a_grade_are_found(service, wiring):
    session = begun(service)
    session.aims_for("Pass.", "It passes.")
    session.primary.says("All pass.")
    session.starts_grading()
    session.ends_grading("satisfied")
    for _ in range(80):
        session.primary.uses("read", file_path="a").returns("a")
    session.primary.rests()
    found = await reported(wiring, session)
    assert (found.message, found.report.grade, found.denied) == ("All pass.", "satisfied", 0)


async def test_a_count_is_unknown_until_it_is_read_for_this_stop(service, wiring):
    session, unseen = ends(begun(service)), ends(begun(service))
    schedule = await wiring.watch(pacing=STILL)
    service.faults.refuse(403, path=f"{session.id}/events", times=inf)
    looks_at(wiring, schedule, session)
    await until(lambda: wiring.fleet.sessions[session.id].report_trouble)
    assert (row(wiring, session).denied, row(wiring, session).failed_threads) == (None, None)
    service.faults.clear()
    await until(lambda: row(wiring, session).denied == 0)
    session.user_says("More.")
    await until(lambda: row(wiring, session).denied is None)
    denied(session.primary)
    ends(session, "I could not.")
    await until(lambda: row(wiring, session).denied == 1)
    assert (row(wiring, session).message, row(wiring, unseen).denied) == ("I could not.", None)


async def test_a_report_says_when_children_were_left_unread(service, wiring, monkeypatch):
    monkeypatch.setattr(rows, "_MOST_CHILDREN", 1)
    session = begun(service)
    for name in "AB":
        (child := session.spawn(name)).is_denied_by_auto("bash", command="sudo id")
        child.rests()
    found = await reported(wiring, ends(session))
    assert (found.denied, found.report.is_whole) == (1, False)


@pytest.mark.parametrize("who", ["child", "coordinator"])
async def test_a_third_denial_stalls_a_polled_session(service, wiring, monkeypatch, who):
    monkeypatch.setattr(streams, "MAX_STREAMS", 0)
    session = begun(service)
    thread = session.spawn("deployer") if who == "child" else session.primary
    await wiring.watch()
    live = wiring.fleet.sessions[session.id]

    async def state_after(command, times=1):
        for _ in range(times):
            denied(thread, command)
        began = time.time()
        await until(lambda: live.checked_at > began and not live.history.walks)
        return row(wiring, session).state

    assert await state_after("make clean") is SessionState.WORKING
    assert await state_after("make deploy", 2) is SessionState.WORKING
    assert await state_after("make deploy") is SessionState.STALLED
    assert row(wiring, session).stall[2] == "denied ×3"
    assert row(wiring, session, ahead=180).state is SessionState.WORKING  # it gave up
    assert await state_after("make docs") is SessionState.WORKING


async def test_500_sessions_with_30_in_sight_need_at_most_200_reads_a_minute(service, wiring):
    speed = 6  # so that a minute passes in 10 seconds
    pacing = Pacing(**{f.name: getattr(USUAL, f.name) / speed for f in fields(Pacing)})
    sessions = [ends(begun(service)) for _ in range(500)]
    (schedule := PollSchedule(wiring.new_supervisor(many=True, pacing=pacing).fleet)).start()
    await until(lambda: len(wiring.fleet.sessions) == 500 and len(service.received) > 500)
    await until(lambda: schedule.coverage.is_whole)
    before, began = len(service.received), time.monotonic()
    looks_at(wiring, schedule, *sessions[-30:])
    await until(lambda: all(row(wiring, each).report for each in sessions[-30:]))
    await asyncio.sleep(60 / speed - (time.monotonic() - began))
    reads = service.received[before:]
    assert len(reads) <= 200
    assert sum("agent.message" in read.query.getall("types[]", ()) for read in reads) == 30
