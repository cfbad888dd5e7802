"""Which of many sessions have a stream, and what those cost in reads."""

import resource
from dataclasses import replace
from math import inf

import pytest

from monitor.api.pace import ReadBudget
from monitor.notify.unattended import report_polling
from monitor.sync.fleet.checks import AT_ONCE
from monitor.sync.fleet.schedule import PollSchedule
from monitor.sync.fleet.streams import StreamSlots
from monitor.ui.render.overview import how_much_is_checked
from tests.sync.test_schedule import NO_ROTATION, finished
from tests.wiring import BRISK, until


def working(service, count):
    return [service.session().spawn("reviewer") for _ in range(count)]


def all_live(wiring):
    return all(live.is_live for live in wiring.fleet.sessions.values())


def paths(service, ending):
    return [request.path for request in service.received if request.path.endswith(ending)]


async def test_refused_streams_are_polled_counted_and_tried_again(service, wiring):
    service.limits.open_streams, children = 2, working(service, 8)
    schedule = await wiring.watch(pacing=replace(BRISK, stream_retry=0.5))
    wiring.fleet.tasks.start(report_polling(schedule, wiring.fleet))
    await until(lambda: (schedule.polled, schedule.coverage.unreadable) == (6, 0))
    assert "6 polled" in how_much_is_checked(schedule.coverage, 0).plain
    calls = [child.asks("bash", command="ls").id for child in children]
    await until(lambda: wiring.queue == calls and any("Polling" in w for w in wiring.told))
    service.limits.open_streams = inf
    await until(lambda: all_live(wiring) and "has a stream again" in wiring.told[-1])
    assert (len(service.streams), schedule.polled) == (8, 0)


async def test_after_a_few_refusals_the_other_streams_are_not_tried(service, wiring):
    service.limits.open_streams, _ = 0, working(service, 30)
    schedule = await wiring.watch(pacing=NO_ROTATION)
    await until(lambda: schedule.polled == 30 and schedule.coverage.is_whole)
    assert len(set(paths(service, "/stream"))) < 30


async def test_one_refused_stream_costs_no_other_session_its_own(service, wiring):
    *_, refused = working(service, 8)
    service.faults.refuse(403, on="stream", path=refused.session.id, times=inf)
    schedule = await wiring.watch()
    await until(lambda: (len(service.streams), schedule.polled) == (7, 1))


async def test_an_outage_is_not_taken_for_a_refusal(service, wiring):
    working(service, 5)
    schedule = await wiring.watch(pacing=NO_ROTATION)
    service.faults.offline = True
    await until(lambda: len(paths(service, "/stream")) > 5 * 4)
    assert (schedule.polled, schedule.coverage.unreadable) == (0, 5)
    service.faults.offline = False
    await until(lambda: all_live(wiring))


async def test_streams_reopen_a_few_at_a_time_for_two_reads_each(service, wiring):
    children = working(service, 3 * AT_ONCE)
    await wiring.watch(pacing=NO_ROTATION)
    await until(lambda: all_live(wiring))
    release, service.received[:] = service.faults.hold("stream"), []
    service.faults.cut_streams("close")
    calls = [child.asks("bash", command="ls").id for child in children]
    await until(lambda: len(paths(service, "/stream")) >= AT_ONCE)
    assert len(paths(service, "/stream")) < len(children)
    release.set()
    await until(lambda: wiring.queue == calls and all_live(wiring))
    assert len(paths(service, "/stream")) == len(paths(service, "/events")) == len(children)


async def test_a_stream_is_checked_only_if_the_list_shows_work_that_it_missed(service, wiring):
    (session := service.session()).user_says("Go.")
    await wiring.watch(pacing=replace(BRISK, rotation=600, streamed_check=0))
    service.received.clear()
    await until(lambda: len(paths(service, "/sessions")) > 8)
    assert not paths(service, "/events")
    service.faults.cut_streams("silence")
    session.primary.says("Nobody hears this.")
    await until(lambda: session.primary.watchers)


async def test_a_silent_stream_is_found_out_when_its_session_stops_running(service, wiring):
    service.page_size = 2
    (session := service.session()).user_says("Go.")
    for _ in range(3):
        finished(service)
    await wiring.watch(pacing=replace(NO_ROTATION, sweep=600))
    service.faults.cut_streams("silence")
    call = session.primary.asks("bash", command="ls")
    await until(lambda: wiring.queue == [call.id])


@pytest.mark.parametrize("are_working", [False, True])
async def test_a_new_session_is_checked_before_those_found_at_launch(service, wiring, are_working):
    service.page_size = 20
    for _ in range(60):
        working(service, 1) if are_working else finished(service)
    pacing, budget = replace(NO_ROTATION, listing=0.3), ReadBudget(per_minute=1200, burst=30)
    wiring.new_supervisor(many=True, pacing=pacing, budget=budget).start()
    (schedule := PollSchedule(wiring.fleet)).start()
    await until(lambda: schedule.listed)
    call = service.session().primary.asks("bash", command="ls")
    await until(lambda: wiring.queue == [call.id])
    assert schedule.coverage.checked < 50


@pytest.mark.parametrize(
    ("soft", "hard", "raised", "room"),
    [(256, resource.RLIM_INFINITY, 1256, 1000), (256, 1024, 1024, 768), (64, 64, 64, 32)],
)
def test_the_limit_on_open_files_is_raised_as_far_as_it_may_be(
    monkeypatch, soft, hard, raised, room
):
    limits = [(soft, hard)]
    monkeypatch.setattr(resource, "getrlimit", lambda _: limits[-1])
    monkeypatch.setattr(resource, "setrlimit", lambda _, new: limits.append(new))
    assert StreamSlots(BRISK, lambda: None, streams_all=False).room == room
    assert limits[-1] == (raised, hard)
