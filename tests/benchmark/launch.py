"""How soon a request that was already waiting is on screen."""

import os
import tempfile
from pathlib import Path

from tests.benchmark.rig import LONG, Timed, empty_app
from tests.terminal import PROGRAM

DECISIONS = Path(__file__).parents[1] / "fixtures" / "decisions-v1.jsonl"


async def to_the_request(session, **popen):
    with Timed(PROGRAM, session, **popen) as terminal:
        await terminal.paints("Approvals")
        shown = await terminal.paints("deploy-the-needle", terminal.output.find(b"Approvals"))
        return (shown - terminal.began) * 1000


async def launch(stage, report, rounds):
    session = await stage("history", events=LONG, request=True)
    with tempfile.TemporaryDirectory() as state:
        (log := Path(state, "session-monitor", "decisions.jsonl")).parent.mkdir()
        line = DECISIONS.read_bytes().splitlines(keepends=True)[0]
        with log.open("wb") as file:
            file.writelines(line for _ in range(1_000_000))
        for _ in range(rounds * 3):
            with empty_app() as terminal:
                report.add("empty", (await terminal.paints("painted") - terminal.began) * 1000)
            report.add("launch", await to_the_request(session))
            env = {**os.environ, "XDG_STATE_HOME": state}
            report.add("logged", await to_the_request(session, env=env))
    report.row("Launch to an old request", "launch", " ms", "empty", at_most=2.4)
    report.row("The same with 1,000,000 lines in the decision log", "logged", " ms", "launch", 1.2)
