"""What wait says at the end, and its flags for a CI job."""

import json
from argparse import Namespace
from dataclasses import replace
from math import inf

import pytest

from monitor.cli.waiting import outcome_of
from monitor.state.standing import SessionState
from tests.piped import piped, running
from tests.simulator.faults import Target
from tests.wiring import QUIET, until


@pytest.fixture
def long_ago(calendar, service, monkeypatch):
    """What happens first is old, so wait need not see whether it settles."""
    monkeypatch.setattr(
        type(calendar), "skipped", property(lambda _: -600 * (not service.received))
    )


def finish(session, message="Done."):
    session.primary.says(message)
    session.primary.rests()


async def test_the_summary_counts_denials_by_author_and_names_failed_threads(session, wiring):
    session.user_says("Go.")
    session.primary.asks("bash", command="rm -r old").answered_elsewhere("deny", "No.")
    worker = session.spawn("worker")
    rules = ("--deny", "bash:git push", "--deny-after", "0")
    async with running("wait", session.id, *rules, "--json") as wait:
        for command in ("git push", "git push -f", "make deploy"):
            assert not await worker.asks("bash", command=command).decided()
        worker.fails("Busy.", "exhausted")
        session.spends(42)
        finish(session, "I could not.")
        assert await wait.ends() == 0
    assert wait.err.splitlines()[-7:] == [
        f"{session.id}: finished",
        "4 calls were denied: 2 by bash:git push, 1 by a client, 1 by --deny-after 0.",
        "  Engineering Lead: bash rm -r old",
        "  worker: bash git push",
        "  worker: bash git push -f",
        "  worker: bash make deploy",
        "1 thread failed: worker.",
    ]
    assert json.loads(wait.out) == {
        "session": session.id,
        "title": session.title,
        "state": "finished",
        "waiting": 0,
        "denied": 4,
        "failed_threads": 1,
        "error": None,
        "message": "I could not.",
        "cost_cents": 42,
        "budget_cents": 500,
    }


def deny(session):
    session.primary.asks("bash", command="make").answered_elsewhere("deny")


def lose_a_worker(session):
    session.spawn("worker").fails("It broke.", "terminal")


@pytest.mark.parametrize(
    ("go_wrong", "conditions", "code"),
    [
        (deny, ["denied"], 3),
        (deny, ["thread-failed"], 0),
        (lose_a_worker, ["denied"], 0),
        (lose_a_worker, ["denied", "thread-failed"], 3),
    ],
)
async def test_fail_on(long_ago, session, wiring, go_wrong, conditions, code):
    session.user_says("Go.")
    go_wrong(session)
    finish(session)
    status, out, err = await piped("wait", session.id, *(f"--fail-on={c}" for c in conditions))
    assert (status, out, f"of --fail-on {conditions[-1]}." in err) == (code, "Done.\n", code == 3)


async def test_fail_on_leaves_any_other_code_as_it_is(long_ago, session, wiring):
    session.user_says("Go.")
    deny(session)
    session.spends(500)
    status, out, _ = await piped("wait", session.id, "--fail-on", "denied", "--json")
    assert (status, json.loads(out)["state"]) == (4, "at_budget")


async def test_counts_that_cannot_be_read_are_not_taken_for_none(
    long_ago, service, session, wiring, monkeypatch
):
    session.user_says("Go.")
    finish(session)
    service.faults.refuse(403, times=inf)
    counted = ("agent.tool_use", "span.outcome_evaluation_end")  # only the count asks for both
    monkeypatch.setattr(Target, "matches", lambda _, got: all(t in str(got.query) for t in counted))
    status, out, err = await piped("wait", session.id, "--json")
    assert (status, "could not be counted" in err) == (0, True)
    assert (json.loads(out)["denied"], json.loads(out)["message"]) == (None, "Done.")
    assert (await piped("wait", session.id, "--fail-on", "denied"))[0] == 1


async def test_a_timeout_gives_a_command_that_stops_the_session(session, wiring):
    session.user_says("Go.")
    status, out, err = await piped("wait", session.id, "--timeout", "1", "--workspace", "wrkspc_1")
    assert (status, out, session.status) == (124, "", "running")
    stop = f"session-monitor interrupt {session.id} --workspace wrkspc_1"
    assert f"The session is still spending. Stop it with: {stop}\n" in err


async def test_a_session_that_stopped_in_time_settles_and_is_not_interrupted(session, wiring):
    session.user_says("Go.")
    session.primary.rests()
    live = await wiring.attach(session, pacing=replace(QUIET, grace=0.3))
    arguments = Namespace(timeout=0.01, interrupt_on_timeout=True)
    outcome = await outcome_of(live, wiring.supervisor, arguments)
    assert (outcome.state, session.interrupts) == (SessionState.FINISHED, [])


async def test_a_timeout_interrupts_every_thread_if_asked_to(session, wiring):
    session.user_says("Go.")
    worker = session.spawn("worker")
    line = ("wait", session.id, "--timeout", "1", "--interrupt-on-timeout", "--json")
    status, out, err = await piped(*line)
    assert (status, json.loads(out)["state"], "spending" in err) == (124, "interrupted", False)
    await until(lambda: (session.status, worker.status) == ("idle", "idle"))


async def test_an_interrupt_that_fails_is_not_reported_as_done(service, session, wiring):
    session.user_says("Go.")
    service.faults.refuse(403, on="post")
    status, _, err = await piped("wait", session.id, "--timeout", "1", "--interrupt-on-timeout")
    assert (status, "The interrupt failed." in err, "still spending" in err) == (124, True, True)


@pytest.mark.parametrize("flags", [["--interrupt-on-timeout"], ["--fail-on", "errors"]])
async def test_a_wrong_line_exits_2(flags):
    status, _, err = await piped("wait", "sesn_1", *flags)
    assert (status, flags[0] in err) == (2, True)
