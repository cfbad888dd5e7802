"""With the service's clock 10 minutes behind ours or ahead, everything is as if the two agreed."""

import asyncio
import time

import pytest

from monitor.notify.alerts import Alerts
from monitor.notify.away import AwaySummary
from monitor.state.standing import SessionState, standing_at
from monitor.sync.fleet.schedule import PollSchedule
from monitor.sync.session.ending import ending_of
from tests.piped import records
from tests.wiring import BRISK, until


@pytest.fixture(params=[-610, 610], ids=["behind", "ahead"])
def calendar(calendar, request):
    calendar.skipped = request.param
    return calendar


def finish(session):
    session.user_says("Go.")
    session.primary.says("Done.")
    session.primary.rests()


async def checked(wiring, session):
    await wiring.watch(session)
    return wiring.fleet.sessions[session.id]


async def test_wait_lets_a_fresh_stop_settle(session, wiring):
    finish(session)
    ending = asyncio.create_task(ending_of(await checked(wiring, session), grace=30))
    await asyncio.sleep(0)  # in which it would return, had it taken the stop for an old one
    assert not ending.done()
    ending.cancel()


async def test_wait_returns_at_once_for_an_old_stop(session, wiring, calendar):
    finish(session)
    calendar.skipped += 120
    ending = ending_of(await checked(wiring, session), grace=600)
    assert (await asyncio.wait_for(ending, 30)).state is SessionState.FINISHED


@pytest.mark.parametrize(("quiet", "state"), [(0, "WORKING"), (700, "STALLED")])
async def test_only_a_thread_that_is_silent_stalls(session, wiring, calendar, quiet, state):
    session.user_says("Go.")
    session.primary.says("Working on it.")
    calendar.skipped += quiet
    live = await checked(wiring, session)
    assert standing_at(live.session, wiring.fleet.clock()).state is SessionState[state]
    assert live.checked_at == pytest.approx(calendar(), abs=60)


async def alerts_of_a_new_watch(wiring, calendar):
    """Launched well after what has happened, and well before what follows."""
    calendar.skipped += 5
    supervisor = wiring.new_supervisor(many=True, pacing=BRISK)
    alerts = Alerts(supervisor.fleet, supervisor.inbox)
    PollSchedule(supervisor.fleet).start()
    await until(lambda: supervisor.fleet.sessions)
    calendar.skipped += 5
    return alerts


async def test_only_a_session_made_after_launch_is_news(service, session, wiring, calendar):
    finish(session)
    alerts, told = await alerts_of_a_new_watch(wiring, calendar), []
    finish(new := service.session())
    await until(lambda: told.extend(alerts.due(time.monotonic())) or told)
    assert [(alert.session.id, alert.kind) for alert in told] == [(new.id, "finished")]


async def test_a_stop_between_launch_and_the_first_check_is_news(session, wiring, calendar):
    session.user_says("Go.")
    alerts, told = await alerts_of_a_new_watch(wiring, calendar), []
    session.primary.rests()
    await until(lambda: wiring.fleet.sessions[session.id].session.status == "idle")
    await until(lambda: told.extend(alerts.due(time.monotonic())) or told)
    assert [alert.kind for alert in told] == ["finished"]


@pytest.mark.parametrize(("ago", "heading"), [(30, None), (310, "Since you left, 5m")])
async def test_the_time_since_the_last_visit(session, wiring, calendar, ago, heading):
    supervisor = wiring.new_supervisor()
    session.user_says("Go.")
    supervisor.visits.note(session.id, calendar(), 0)
    calendar.skipped += ago
    session.primary.rests()
    live = supervisor.open(session.id)
    away = AwaySummary(supervisor.fleet, supervisor.inbox, supervisor.visits, 0)
    away.resume(live.session)  # before any reply
    await until(lambda: live.checked_at and live.session.info)
    summary = away.summary(1)
    assert (summary and summary.heading[:18]) == heading


@pytest.mark.parametrize(("minutes_over_a_day", "is_done"), [(-5, False), (5, True)])
async def test_what_starts_as_done(session, wiring, calendar, minutes_over_a_day, is_done):
    calendar.skipped -= (age := 24 * 3600 + 60 * minutes_over_a_day)
    finish(session)
    calendar.skipped += age
    supervisor = wiring.new_supervisor(many=True, pacing=BRISK)
    supervisor.fleet.tasks.start(supervisor.done.keep_fresh())
    PollSchedule(supervisor.fleet).start()
    live = await until(lambda: supervisor.fleet.sessions.get(session.id))
    await until(lambda: live.checked_at and supervisor.done._marks.first_use)
    assert supervisor.done.is_done(live) is is_done


async def test_status_does_not_call_a_fresh_thread_silent(session, wiring):
    session.user_says("Go.")
    [row] = await records("status", session.id)
    assert row["state"] == "working"
