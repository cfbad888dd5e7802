"""A second launch of `watch` starts from what the first one checked."""

import time
from dataclasses import replace

import pytest

from monitor.actions.done import why_keep_listed
from monitor.notify.alerts import Alerts
from monitor.records.checks import CheckStore
from monitor.sync.fleet.memory import CheckMemory, Clocks
from monitor.sync.fleet.schedule import PollSchedule
from monitor.sync.fleet.scope import EVERY_SESSION, Scope
from monitor.ui.app import Options
from tests.operator import RecordedMonitor
from tests.simulator import Answer
from tests.sync.test_memory import asks_unseen, finished, were_read
from tests.wiring import BRISK, until

NO_ROTATION = replace(BRISK, polled_check=600)


@pytest.fixture
def launch(wiring, tmp_path):
    def launch(scope=EVERY_SESSION, pacing=NO_ROTATION, ago=0, **fleet):
        clocks = Clocks(lambda: time.time() - ago, lambda: time.monotonic() - ago)
        memory = CheckMemory(CheckStore(tmp_path / "checks.sqlite", "account"), print, clocks)
        supervisor = wiring.new_supervisor(many=True, pacing=pacing, **fleet)
        return PollSchedule(supervisor.fleet, scope, memory)

    return launch


@pytest.fixture
def watch(launch, wiring):
    async def watch(**how):
        schedule = launch(**how)
        wiring.supervisor.start()
        schedule.start()
        return schedule

    return watch


@pytest.fixture
def first_launch(watch, wiring, service):
    async def first_launch():
        """Four minutes ago."""
        schedule = await watch(ago=245)
        await until(lambda: schedule.coverage.is_whole)
        for live in wiring.fleet.sessions.values():
            await live.read_report(0)
        await wiring.supervisor.stop()
        were_read(service)

    return first_launch


async def test_the_overview_is_there_before_the_list_but_gives_no_all_clear(
    service, wiring, operator, first_launch, launch
):
    finished(service, "Audit")
    gone = finished(service, "Cleanup")
    await first_launch()
    gone.archive()
    listing, schedule = service.faults.hold("read"), launch()
    app = RecordedMonitor(wiring.supervisor, schedule, Options(False), operator.clock)
    await operator.runs(app, (100, 30))
    await operator.sees("Audit is done.", "Cleanup", "oldest 4m", "The queue may be incomplete.")
    assert all(map(why_keep_listed, wiring.fleet.sessions.values()))  # so none can be archived
    listing.set()
    await operator.sees("Nothing waits for you.", "checked 1 of 1", "oldest 4m")
    assert were_read(service) == set()


async def test_a_checks_age_is_true_when_the_services_clock_differs(
    service, wiring, first_launch, watch
):
    finished(service)
    await first_launch()
    schedule = await watch(clock=lambda: time.time() - 600)
    await until(lambda: schedule.coverage.is_whole)
    assert 240 <= wiring.fleet.clock() - schedule.coverage.oldest < 400


async def test_a_request_far_back_in_a_changed_session_is_found(
    service, wiring, first_launch, watch
):
    session = service.session()
    session.user_says("Go.")
    (child := session.spawn("reviewer")).says("Fine.")
    child.rests()
    session.primary.rests()
    await first_launch()
    session.user_says("Again.")
    call = child.asks("bash", command="make")
    for _ in range(80):
        session.primary.uses("bash", command="ls").returns("")
    session.primary.rests()
    listing = service.faults.hold("read")
    await watch()
    await until(lambda: wiring.fleet.sessions)
    listing.set()
    await until(lambda: wiring.queue == [call.id])


async def test_a_remembered_session_that_wakes_is_answered_to_its_thread(
    service, wiring, first_launch, watch
):
    session = finished(service)
    await first_launch()
    schedule = await watch(allow=["bash:ls"])
    await until(lambda: schedule.coverage.is_whole)
    assert (were_read(service), session.answers) == (set(), [])
    call = (child := session.spawn("reviewer")).asks("bash", command="ls")
    await until(lambda: session.answers)
    assert session.answers == [Answer(call.id, "allow", child.id)]


async def test_a_remembered_session_is_still_checked_in_rotation(
    service, wiring, first_launch, watch
):
    session = finished(service)
    await first_launch()
    call = asks_unseen(session)
    await watch(pacing=BRISK)
    await until(lambda: wiring.queue == [call])


async def test_a_named_session_is_read(service, wiring, first_launch, watch):
    session = finished(service)
    await first_launch()
    call = asks_unseen(session)
    await watch(scope=Scope((session.id,)))
    await until(lambda: wiring.queue == [call])


async def test_opening_an_unconfirmed_row_reads_it_afresh(service, wiring, first_launch, watch):
    session = finished(service)
    await first_launch()
    call = session.primary.asks("bash", command="make")
    listing = service.faults.hold("read")
    await watch()
    await until(lambda: wiring.fleet.sessions)
    assert not wiring.supervisor.open(session.id).session.last_status
    listing.set()
    await until(lambda: wiring.queue == [call.id])


async def test_what_finished_between_two_launches_raises_no_alert(
    service, wiring, first_launch, watch
):
    session = finished(service)
    await first_launch()
    session.user_says("Again.")
    session.primary.fails("It broke.", "exhausted")
    listing, schedule = service.faults.hold("read"), await watch()
    alerts = Alerts(wiring.fleet, wiring.inbox, ())
    await until(lambda: wiring.fleet.sessions)
    assert alerts.due(0) == []
    listing.set()
    await until(lambda: schedule.coverage.is_whole)
    assert alerts.due(10) + alerts.due(100) == []


async def test_a_refused_credential_fails_as_on_a_first_launch(
    service, wiring, first_launch, watch
):
    finished(service)
    await first_launch()
    service.faults.refuse(401, times=100)
    await watch()
    await until(lambda: wiring.fleet.failure)


async def test_rows_outside_the_scope_are_not_shown(service, wiring, first_launch, watch):
    mine, _ = finished(service), finished(service)
    mine.metadata["owner"] = "ana"
    await first_launch()
    service.faults.hold("read")
    await watch(scope=Scope(metadata=(("owner", "ana"),)))
    await until(lambda: wiring.fleet.sessions)
    assert list(wiring.fleet.sessions) == [mine.id]
