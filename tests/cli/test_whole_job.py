"""One script steers a session from its start to its archiving."""

import json
import os
from math import inf
from pathlib import Path

import pytest

from tests.cli.test_recipes import script
from tests.piped import piped
from tests.terminal import PROGRAM
from tests.wiring import until

JOB = """
exits() {
    expected=$1; shift; code=0
    session-monitor "$@" || code=$?
    [ $code = $expected ] || { echo "$1 exited $code" >&2; exit 1; }
}
set -e
id=$(exits 0 start --detach --agent "Engineering Lead" --environment Sandbox --budget 1 \
    --repository https://github.com/acme/shop#fix --rubric rubric.md "Fix the cart")
exits 0 wait "$id" --json --fail-on denied --fail-on thread-failed
exits 0 send "$id" "Now the docs"
exits 4 wait "$id" --json
exits 0 budget "$id" 5
exits 124 wait "$id" --json --timeout 2 --interrupt-on-timeout
exits 0 outputs "$id" -o outputs >&2
exits 0 archive "$id"
"""
START = ("start", "--detach", "--agent", "Engineering Lead", "--environment", "Sandbox")


async def test_a_graded_job_from_start_to_archive(service, wiring, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", f"{Path(PROGRAM).parent}:{os.environ['PATH']}")
    Path("rubric.md").write_text("- The tests pass\n")
    async with script(JOB) as job:

        def comes(condition):
            return until(condition, lambda: job.err)

        [session] = (await comes(lambda: service.sessions)).values()
        await comes(lambda: session.primary.watchers)
        session.primary.says("The cart is fixed.")
        session.delivers("fix.patch", b"+ fixed")
        session.evaluates("satisfied", "They pass.")
        session.primary.rests()
        await comes(lambda: "Now the docs" in session.messages)
        session.spends(100)
        await comes(lambda: session.budget == 500)
        session.primary.works()
        await comes(lambda: session.interrupts)
        assert await job.ends() == 0, job.err
    created = next(each.body for each in service.received if each.method == "POST")
    assert created["resources"][0]["checkout"]["name"] == "fix"
    assert created["initial_events"][0]["rubric"]["content"] == "- The tests pass\n"
    waits = map(json.loads, job.out.splitlines())
    assert [(each["state"], each["budget_cents"]) for each in waits] == [
        ("finished", 100),
        ("at_budget", 100),
        ("interrupted", 500),
    ]
    assert (Path("outputs/fix.patch").read_text(), bool(session.archived_at)) == ("+ fixed", True)


@pytest.mark.parametrize(
    "step", ["start", "wait", "send", "budget", "interrupt", "outputs", "archive"]
)
async def test_a_step_that_the_service_refuses_exits_1(service, session, wiring, step):
    rest = {"send": ["Go on"], "budget": ["9"]}.get(step, [])
    only_reads = step in ("wait", "outputs")
    service.faults.refuse(403, on="any" if only_reads else "post", times=inf)
    status, out, err = await piped(*(START if step == "start" else (step, session.id, *rest)))
    assert (status, out, "403" in err, "Traceback" in err) == (1, "", True, False), err


async def test_a_missed_outcome_exits_3(session, wiring, calendar):
    calendar.skipped = -600
    session.user_says("Go.")
    session.aims_for("Fix the cart", "- The tests pass")
    session.evaluates("failed", "They do not.")
    session.primary.rests()
    status, out, _ = await piped("wait", session.id, "--json")
    assert (status, json.loads(out)["state"]) == (3, "failed")
