"""When wait takes a session to be done, and what a script is told of a race."""

import asyncio
from dataclasses import replace
from math import inf

import pytest

from monitor.approvals.deny_after import deny_overdue
from monitor.notify.unattended import Unattended
from monitor.state.standing import SessionState, standing
from monitor.sync.fleet.schedule import PollSchedule
from monitor.sync.session.ending import ending_of
from tests.piped import piped, running
from tests.wiring import BRISK, until


async def test_a_run_that_outlives_the_turn_can_start_another(session, wiring, calendar):
    calendar.skipped = -60
    session.user_says("Go.")
    auditor = (run := session.workflow("Audit")).spawn("auditor")
    session.primary.says("I have started the audit.")
    session.ends_turn()
    calendar.skipped = 0
    await wiring.watch(session)
    live = wiring.fleet.sessions[session.id]
    ending = asyncio.create_task(ending_of(live, grace=2))
    await until(lambda: live.is_live)
    auditor.rests()
    run.ends()
    await until(lambda: standing(live.session).state is SessionState.FINISHED)
    session.primary.says("The findings.")
    session.primary.fails("Busy.", "exhausted")
    assert (await ending).state is SessionState.FAILED


def interrupt(session):
    session.primary.emit({"type": "user.interrupt"})
    session.primary.interrupted()


def miss_the_outcome(session):
    session.aims_for("x", "y")
    session.evaluates("failed", "No.")
    session.primary.rests()


def leave_a_child_working(session):
    session.spawn("reviewer")
    session.ends_turn()


def fail_a_run(session):
    session.workflow("Audit").ends("error")
    session.primary.rests()


@pytest.mark.parametrize(
    "go_wrong", [interrupt, miss_the_outcome, leave_a_child_working, fail_a_run]
)
async def test_archiving_does_not_make_a_success(session, wiring, go_wrong):
    session.user_says("Go.")
    go_wrong(session)
    session.archive()
    assert (await piped("wait", session.id))[0] == 3


@pytest.mark.parametrize("queued", ["user.message", "user.define_outcome"])
@pytest.mark.parametrize("has_failed", [False, True])
async def test_work_that_is_queued_keeps_a_session_going_unless_it_failed(
    session, wiring, queued, has_failed
):
    session.user_says("Go.")
    session.primary.fails("Busy.", "exhausted") if has_failed else session.primary.rests()
    session.primary.emit({"type": queued, "content": [], "description": "x", "processed_at": None})
    await wiring.watch()
    state = standing(wiring.fleet.sessions[session.id].session).state
    assert state is (SessionState.FAILED if has_failed else SessionState.WORKING)


async def test_wait_ends_though_no_stream_can_be_opened(service, session, wiring):
    session.user_says("Go.")
    session.primary.says("Done.")
    session.primary.rests()
    service.faults.refuse(503, on="stream", times=inf)
    await wiring.watch(session)
    ending = await ending_of(wiring.fleet.sessions[session.id], grace=0.01)
    assert ending.state is SessionState.FINISHED


async def test_a_denial_that_came_second_is_not_reported_as_taken(service, session, wiring):
    session.stale_answers_pass = True
    call = session.primary.asks("bash", command="make deploy")
    release = service.faults.hold("post")
    async with running("deny", session.id, call.id) as deny:
        await until(lambda: any(request.method == "POST" for request in service.received))
        call.answered_elsewhere("allow")
        release.set()
        assert (await deny.ends(), "allowed" in deny.err) == (1, True)


async def test_deny_after_leaves_a_request_to_the_rule_that_will_try_again(
    service, session, wiring
):
    service.faults.refuse(503, on="post", times=4)
    call = session.primary.asks("bash", command="ls")
    supervisor = wiring.new_supervisor(
        allow=["bash:ls"], many=True, pacing=replace(BRISK, rule_retry=1)
    )
    supervisor.start()
    PollSchedule(supervisor.fleet).start()
    wiring.fleet.tasks.start(deny_overdue(wiring.inbox, 0, wiring.fleet.pacing))
    assert await call.decided()


async def test_a_new_session_that_fails_before_its_first_check_is_told(service, session, wiring):
    await wiring.watch()
    wiring.fleet.tasks.start(Unattended(wiring.fleet, wiring.inbox, ()).run())
    (new := service.session()).user_says("Go.")
    new.primary.fails("Busy.", "exhausted")
    await until(lambda: any(new.id in words and "failed" in words for words in wiring.told))


async def test_the_notify_command_hears_of_a_request_past_its_list(session, wiring, tmp_path):
    (told := tmp_path / "told").touch()
    *first, last = [session.primary.asks("bash", command="ls") for _ in range(26)]
    await wiring.watch()
    wiring.fleet.tasks.start(Unattended(wiring.fleet, wiring.inbox, ("tee", "-a", str(told))).run())
    await until(lambda: first[0].id in told.read_text())
    first[0].answered_elsewhere("allow")
    await until(lambda: last.id in told.read_text())
