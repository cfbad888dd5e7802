"""Watching many sessions, with no screen."""

import asyncio
import json
from dataclasses import replace
from math import inf

import pytest

from monitor.api.pace import Priority
from monitor.simulator import Answer
from monitor.state.stalls import repeated_tries, stalls
from monitor.state.standing import SessionState, standing
from monitor.sync.fleet import streams
from monitor.sync.fleet.schedule import PollSchedule
from monitor.sync.fleet.scope import Scope
from tests.wiring import BRISK, until

NO_ROTATION = replace(BRISK, rotation=600, polled_check=600)


def finished(service, title="Done", **rest):
    session = service.session(title, **rest)
    session.user_says("Go.")
    session.primary.rests()
    return session


async def test_the_same_call_id_in_two_sessions_is_two_requests(service, wiring):
    one, other = service.session(), service.session()
    one.primary.asks("bash", command="ls", id="sevt_same")
    child = other.spawn("reviewer")
    child.asks("bash", command="rm -r build", id="sevt_same")
    await wiring.watch()
    await until(lambda: wiring.queue == ["sevt_same"] * 2)
    wiring.inbox.answer(wiring.inbox.requests[1:], "deny")
    await until(lambda: not wiring.inbox.in_flight)
    assert (one.answers, other.answers) == ([], [Answer("sevt_same", "deny", child.id)])
    wiring.inbox.answer(wiring.inbox.requests, "allow")
    await until(lambda: not wiring.inbox.in_flight)
    assert one.answers == [Answer("sevt_same", "allow")]
    logged = map(json.loads, wiring.log.path.read_text().splitlines())
    assert [(d["session"], d["result"]) for d in logged] == [(other.id, "deny"), (one.id, "allow")]


@pytest.mark.parametrize("page_size", [2, 100])
async def test_lists_find_a_new_session_and_one_that_wakes(service, wiring, page_size):
    service.page_size, service.moves_updated_at = page_size, False
    oldest, *_ = [finished(service) for _ in range(5)]
    await wiring.watch(pacing=NO_ROTATION)
    oldest.user_says("One more thing.")
    await asyncio.sleep(0.002)
    calls = [each.primary.asks("bash", command="ls").id for each in (oldest, service.session())]
    await until(lambda: wiring.queue == calls)


async def test_a_request_of_which_no_list_gives_a_sign_is_found_in_rotation(service, wiring):
    session = finished(service)
    await wiring.watch()
    asking = {"type": "agent.tool_use", "name": "bash", "input": {}, "evaluated_permission": "ask"}
    call = session.primary.emit(asking)
    await until(lambda: wiring.queue == [call["id"]])


async def test_only_those_that_work_or_wait_are_streamed(service, wiring):
    working, resting = service.session(), finished(service)
    working.user_says("Go.")
    await wiring.watch()
    await until(lambda: working.primary.watchers)
    working.primary.rests()
    await until(lambda: not service.streams)
    assert not [r for r in service.received if resting.id in r.path and r.traffic == "stream"]


async def test_beyond_the_room_for_streams_the_rest_are_polled(service, wiring, monkeypatch):
    monkeypatch.setattr(streams, "MAX_STREAMS", 2)
    children = [service.session().spawn("reviewer") for _ in range(5)]
    schedule = await wiring.watch()
    calls = [child.asks("bash", command="ls").id for child in children]
    await until(lambda: wiring.queue == calls)
    assert (len(service.streams), schedule.coverage.polled) == (2, 3)


async def test_working_sessions_are_checked_before_older_pages_are_read(service, wiring):
    service.page_size = 5
    (oldest := service.session()).spawn("reviewer").asks("bash", command="ls")
    for _ in range(30):
        finished(service)
    await wiring.watch(pacing=NO_ROTATION)
    paths = [request.path for request in service.received if request.traffic == "read"]
    checked = list(dict.fromkeys(path.split("/")[3] for path in paths if path.count("/") > 2))
    assert checked.index(oldest.id) < 10  # the newest page has five


@pytest.mark.parametrize("end", ["archive", "delete"])
async def test_a_session_that_goes_takes_its_request_along(service, wiring, end):
    session, stays = service.session(), finished(service)
    session.primary.asks("bash", command="ls")
    schedule = await wiring.watch()
    await until(lambda: wiring.queue)
    getattr(session, end)()
    await until(lambda: list(wiring.fleet.sessions) == [stays.id] and not service.streams)
    assert (wiring.queue, schedule.coverage.total) == ([], 1)


@pytest.mark.parametrize("status", [403, 500])
async def test_an_unreadable_session_is_counted_and_tried_again(service, wiring, status):
    good, bad = service.session(), service.session()
    calls = [each.primary.asks("bash", command="ls").id for each in (good, bad)]
    service.faults.refuse(status, path=bad.id, times=inf)
    schedule = await wiring.watch()
    now = schedule.coverage
    assert (now.checked, now.unreadable, now.total, wiring.queue) == (1, 1, 2, calls[:1])
    service.faults.clear()
    await until(lambda: wiring.queue == calls and not schedule.coverage.unreadable)


async def test_sessions_that_hang_hold_up_no_other(service, wiring):
    good = service.session()
    call = good.primary.asks("bash", command="ls")
    for _ in range(6):
        service.faults.hold("any", service.session().id)
    wiring.new_supervisor(many=True, pacing=BRISK, allow=["bash:ls"]).start()
    (schedule := PollSchedule(wiring.fleet)).start()
    await until(lambda: good.answers == [Answer(call.id, "allow")])
    assert (schedule.coverage.checked, schedule.coverage.total) == (1, 7)


async def test_a_post_that_hangs_holds_up_no_other_session(service, wiring):
    stuck, good = service.session(), service.session()
    service.faults.hold("post", stuck.id)
    for session in (stuck, good):
        session.primary.asks("bash", command="ls")
    await wiring.watch(allow=["bash:ls"])
    await until(lambda: good.answers and len(wiring.inbox.in_flight) == 1)


@pytest.mark.parametrize("page_size", [1, 100])
async def test_every_agent_in_scope_is_watched_and_no_other(service, wiring, page_size):
    service.page_size = page_size
    *ours, other = [service.session(agent=name) for name in "AAABC"]
    fleet = wiring.new_supervisor(many=True, pacing=BRISK, allow=["bash:ls"]).fleet
    schedule = PollSchedule(fleet, await Scope.resolve(fleet.client, (), ["A", "B"]))
    schedule.start()
    await until(lambda: schedule.coverage.is_whole)
    ours.append(service.session(agent="B"))
    for session in (other, *ours):
        session.primary.asks("bash", command="ls")
    await until(lambda: all(session.answers for session in ours))
    assert (set(fleet.sessions), other.answers) == ({session.id for session in ours}, [])


async def test_rows_in_sight_are_checked_before_the_rest(service, wiring):
    oldest, *_ = [finished(service) for _ in range(40)]
    fleet = wiring.new_supervisor(many=True, pacing=NO_ROTATION).fleet
    schedule = PollSchedule(fleet)
    schedule.look_at([fleet.get_or_add(oldest.id)], is_near_the_end=False)
    schedule.start()
    await until(lambda: schedule.coverage.is_whole)
    by_time = sorted(fleet.sessions, key=lambda id_: fleet.sessions[id_].checked_at)
    assert by_time[0] == oldest.id


async def test_rows_in_sight_do_not_keep_working_sessions_waiting(service, wiring):
    stopped, works = [finished(service) for _ in range(40)], service.session()
    works.user_says("Go.")
    fleet = wiring.new_supervisor(many=True, pacing=NO_ROTATION).fleet
    schedule = PollSchedule(fleet)
    schedule.look_at([fleet.get_or_add(each.id) for each in stopped], is_near_the_end=False)
    schedule.start()
    await until(lambda: schedule.coverage.is_whole)
    by_time = sorted(fleet.sessions, key=lambda id_: fleet.sessions[id_].checked_at)
    assert by_time.index(works.id) < 30


async def test_named_sessions_are_all_that_is_read(service, wiring):
    named, other = service.session(), service.session()
    other.primary.asks("bash", command="ls")
    await wiring.watch(named, allow=["bash:ls"])
    named.primary.asks("bash", command="ls")
    await until(lambda: named.answers)
    assert all(named.id in request.path for request in service.received)


async def test_a_named_session_that_was_wrong_at_first_is_tried_again(service, wiring):
    good, bad = service.session(), service.session()
    call = bad.primary.asks("bash", command="ls")
    service.faults.refuse(500, path=bad.id, times=inf)
    await wiring.watch(good, bad)
    service.faults.clear()
    await until(lambda: wiring.queue == [call.id])


async def test_a_list_that_fails_says_so_and_the_streams_go_on(service, wiring):
    child = service.session().spawn("reviewer")
    await wiring.watch()
    await until(lambda: wiring.fleet.sessions[child.session.id].is_live)
    service.faults.refuse(500, on="read", times=inf)
    await until(lambda: wiring.fleet.list_trouble)
    call = child.asks("bash", command="ls")
    await until(lambda: wiring.queue == [call.id])
    service.faults.clear()
    await until(lambda: not wiring.fleet.list_trouble)


async def test_a_stream_that_falls_silent_is_found_out(service, wiring):
    child = service.session().spawn("reviewer")
    await wiring.watch(pacing=replace(BRISK, streamed_check=0.1))
    await until(lambda: wiring.fleet.sessions[child.session.id].is_live)
    service.faults.cut_streams("silence")
    call = child.asks("bash", command="ls")
    await until(lambda: wiring.queue == [call.id] and child.primary.watchers)


async def test_a_change_that_a_silent_stream_does_not_tell_is_read_at_once(service, wiring):
    session = service.session()
    session.user_says("Go.")
    await wiring.watch(pacing=NO_ROTATION)
    await until(lambda: wiring.fleet.sessions[session.id].is_live)
    service.faults.cut_streams("silence")
    call = session.primary.asks("bash", command="ls")
    await until(lambda: wiring.queue == [call.id])


async def test_a_fetch_that_lands_after_a_deletion_does_not_undo_it(service, session, wiring):
    live = await wiring.attach(session)
    fetched = live.session.info
    session.delete()
    await until(lambda: live.session.ended == "deleted")
    session.deleted = False  # so that the service replies as it did to a fetch that was on its way
    await live.history.read_session(Priority.VIEW)
    assert live.session.info is not fetched
    assert live.session.ended == "deleted"


async def test_sessions_of_one_agent_share_its_definition_unless_it_differs(service, wiring):
    *_, altered = (service.session() for _ in range(3))
    altered.primary.agent = altered.primary.agent | {"system": "Be brief."}
    await wiring.watch()
    ours, one, other = (live.session.info.agent for live in wiring.fleet.sessions.values())
    assert (one is other, one.id == ours.id, ours.system) == (True, True, "Be brief.")


async def test_a_busy_session_is_forgotten_as_it_goes_and_not_read_again(service, wiring):
    lead = (session := service.session()).primary
    session.user_says("Go.")
    old = session.spawn("reviewer").asks("bash", command="ls")
    await wiring.watch(pacing=NO_ROTATION)
    live = wiring.fleet.sessions[session.id]
    await until(lambda: live.is_live)
    for number in range(3000):
        lead.says(f"step {number}")
    new = lead.asks("bash", command="ls")
    await until(lambda: wiring.queue == [old.id, new.id])
    await until(lambda: len(live.session.primary.transcript.by_id) < 700)
    service.page_size, service.received[:] = 100, []
    await live.check(Priority.VIEW)
    assert 0 < sum(request.path.endswith("/events") for request in service.received) < 10
    assert wiring.queue == [old.id, new.id]


async def test_a_session_that_is_left_before_its_first_check_ends_is_still_checked(
    service, session, wiring, calendar
):
    calendar.skipped = -600
    call = session.spawn("reviewer").asks("bash", command="make deploy")
    calendar.skipped = 0
    for number in range(150):
        session.primary.says(f"step {number}")
    release = service.faults.hold("any", query="types[]")
    (supervisor := wiring.new_supervisor(many=True, pacing=BRISK)).start()
    PollSchedule(supervisor.fleet).start()
    live = supervisor.open(session.id)
    await until(lambda: live.is_live)
    supervisor.close()
    release.set()
    await until(lambda: wiring.queue == [call.id])


async def test_an_interrupt_outlasts_the_trimming_of_its_session(session, wiring):
    session.user_says("Go.")
    session.primary.emit({"type": "user.interrupt"})
    session.primary.interrupted()
    await wiring.watch()
    (watched := wiring.fleet.sessions[session.id].session).trim(recent=0)
    assert standing(watched).state is SessionState.INTERRUPTED


@pytest.mark.parametrize(("commands", "stalled"), [("xxx", True), ("xyxx", False)])
async def test_repeated_failures_are_counted_across_trimmings(session, wiring, commands, stalled):
    session.user_says("Go.")
    await wiring.watch()
    live = wiring.fleet.sessions[session.id]
    await until(lambda: live.is_live)
    for command in commands:
        session.primary.uses("bash", command=command).returns("no", is_error=command == "x")
        session.primary.says("Once more.")
        last = session.primary.events[-1]["id"]
        await until(lambda last=last: last in live.session.primary.transcript.by_id)
        live.session.trim(0, repeated_tries(live.session))
    assert bool(stalls(live.session, wiring.fleet.clock())) is stalled
