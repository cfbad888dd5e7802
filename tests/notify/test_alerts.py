"""States that read as calm from a session's status, as each screen and command reports them."""

import time

import pytest

from monitor.notify.alerts import Alerts
from monitor.notify.away import AWAY, AwaySummary
from monitor.records.visits import Visits
from tests.piped import piped
from tests.wiring import until


def wrap_a_request(session):
    """As another implementation of the API lists it."""
    call = {"id": "call", "name": "bash", "input": {}, "evaluated_permission": "ask"}
    stop = {"stop_reason": {"type": "requires_action", "event_ids": ["call"]}}
    for seq, (type_, data) in enumerate([("agent.tool_use", call), ("session.status_idle", stop)]):
        session.primary.emit(
            {"seq": seq, "type": type_, "data": data, "id": None, "processed_at": None}
        )


def told(alerts, at=0):
    """Also what would wait to be gathered."""
    now = time.monotonic() + at
    return [(alert.kind, alert.words) for alert in alerts.due(now) + alerts.due(now + 1)]


@pytest.mark.parametrize("command", ["pending", "wait"])
async def test_a_command_fails_on_events_that_it_cannot_read(session, wiring, command):
    wrap_a_request(session)
    status, out, err = await piped(command, session.id)
    assert (status, "Nothing waits" in out + err, "cannot be read" in err) == (1, False, True)


async def test_a_watcher_tells_of_events_that_it_cannot_read(session, wiring, tmp_path):
    wrap_a_request(session)
    schedule = await wiring.watch()
    assert schedule.coverage.unreadable == 1
    assert [kind for kind, _ in told(Alerts(wiring.fleet, wiring.inbox))] == ["unreadable"]
    away = AwaySummary(wiring.fleet, wiring.inbox, Visits(tmp_path / "visits.json"), 0)
    assert away.summary(AWAY).facts == [("a request may be waiting unread in 1 session", "error")]


async def test_the_screen_gives_no_all_clear_over_events_that_it_cannot_read(session, operator):
    wrap_a_request(session)
    await operator.attaches(session)
    await operator.sees("an event cannot be read", "The queue may be incomplete.")
    assert "running" not in operator.screen
    assert operator.inbox.why_no_queue == "Requests may still be unread."


async def test_a_terminal_error_is_one_failure_with_its_text(session, wiring):
    session.user_says("Go.")
    live = await wiring.attach(session)
    assert told(alerts := Alerts(wiring.fleet, wiring.inbox)) == []
    error = {"message": "No credit.", "retry_status": {"type": "terminal"}}
    failure = session.primary.emit({"type": "session.error", "error": error})
    await until(lambda: failure["id"] in live.session.primary.transcript.by_id)
    assert told(alerts) == [("failure", "The session failed: fatal error: No credit.")]
    session.primary.terminates()
    await until(lambda: live.session.ended)
    assert told(alerts, at=60) == []


@pytest.mark.parametrize("async_tools", [False, True])
async def test_wait_ends_when_retries_are_exhausted(service, wiring, async_tools):
    session = service.session(async_tools=async_tools)
    session.user_says("Go.")
    session.queue_message("And then this.")
    session.primary.fails("Busy.", "exhausted")
    assert session.status == ("running" if async_tools else "idle")
    status, _, err = await piped("wait", session.id)
    assert (status, "retries exhausted: Busy." in err) == (3, True)


async def test_a_result_that_does_not_come_alerts_after_a_minute(session, wiring, calendar):
    session.primary.calls_custom("deploy")
    await wiring.watch(clock=calendar)
    assert told(alerts := Alerts(wiring.fleet, wiring.inbox)) == []
    calendar.skipped = 61
    assert told(alerts, at=61) == [
        ("result", "custom:deploy has waited over a minute for its result")
    ]


async def test_an_interrupt_frees_a_thread_that_waits_for_a_worker(session, operator):
    session.primary.calls_worker("bash", command="ls")
    await operator.attaches(session)
    await operator.sees("Waiting for a self-hosted worker")
    await operator.presses("i")
    await operator.sees("1 thread will stop")
    await operator.presses("enter")
    await until(lambda: not session.waiting)
