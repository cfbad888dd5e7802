"""How long `policy suggest` and `policy check --past` take on a long decision log."""

import asyncio
import json
import os
import random
import resource
from asyncio.subprocess import DEVNULL
from pathlib import Path

from tests.benchmark.launch import DECISIONS
from tests.conftest import RECORDINGS
from tests.policy.calls import real_calls
from tests.terminal import PROGRAM

LINES = 1_000_000


def write_log(path, projects, lines):
    """Real commands in their projects. A person answers 3 in 10, and denies 1 in 30 of those.

    One line in 50 has a command that no other has.
    """
    chance, line = random.Random(0), json.loads(DECISIONS.read_text().splitlines()[0])
    calls = [(name, r.use.input["command"]) for name, each in projects.items() for r in each]
    with path.open("w") as file:
        for number in range(lines):
            at = chance.randrange(len(calls))
            (project, command), by_key = calls[at], chance.random() < 0.3
            line |= {
                "session": f"sesn_{number // 200}",
                "call": f"sevt_{number}",
                "tool": "bash",
                "agent": chance.choice(("coder", "reviewer")),
                "input": {"command": command + f" # {number}" * (number % 50 == 0)},
                "result": "deny" if by_key and at % 30 == 0 else "allow",
                "by": "key" if by_key else "rule",
                "rule": None if by_key else "bash:@read-only",
                "coordinator": "Lead",
                "repositories": [f"github.com/example/{project}"],
            }
            print(json.dumps(line), file=file)


async def processor_seconds(*arguments):
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    process = await asyncio.create_subprocess_exec(
        PROGRAM, *arguments, stdout=DEVNULL, stderr=DEVNULL
    )
    assert await process.wait() == 0
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before


async def decision_log(stage, report, rounds):
    if not (projects := real_calls(RECORDINGS.parent / "commands")):
        print("| A long decision log | skipped: no calls in ../shared/commands | | | |")
        return
    (log := Path(os.environ["XDG_STATE_HOME"], "session-monitor", "decisions.jsonl")).parent.mkdir()
    write_log(log, projects, LINES)
    await processor_seconds("policy", "init")
    for action in ("suggest", "check --past"):
        for _ in range(rounds):
            report.add(action, await processor_seconds("policy", *action.split()))
        report.row(f"`policy {action}` on {LINES:,} lines, processor time", action, " s", None, 30)
