"""What the commands with no screen cost."""

import asyncio
import sys
import time
from asyncio.subprocess import PIPE

from tests.benchmark.rig import LONG, Timed
from tests.terminal import PROGRAM

ONE_CALL = """
import os, sys, httpx
from pydantic import BaseModel

class Session(BaseModel):
    id: str

headers = {
    "x-api-key": os.environ["ANTHROPIC_API_KEY"],
    "anthropic-version": "2026-10-21",
    "anthropic-beta": "managed-agents-2026-04-01",
}
url = f"{os.environ['ANTHROPIC_BASE_URL']}/v1/sessions/{sys.argv[1]}"
print(Session.model_validate(httpx.get(url, headers=headers).json()).id)
"""
BATCH = 3000  # events between two requests


async def milliseconds(*command, prints):
    began = time.perf_counter()
    process = await asyncio.create_subprocess_exec(*command, stdout=PIPE)
    out, _ = await process.communicate()
    assert (process.returncode, prints in out.decode()) == (0, True), out
    return (time.perf_counter() - began) * 1000


async def pending(stage, report, rounds):
    session = await stage("history", events=LONG, request=True)
    for _ in range(rounds * 3):
        bare = await milliseconds(sys.executable, "-c", ONE_CALL, session, prints=session)
        report.add("bare", bare)
        report.add("pending", await milliseconds(PROGRAM, "pending", session, prints="the-needle"))
    work = "`pending` at 100,000 events, against httpx, pydantic and one call"
    report.row(work, "pending", " ms", "bare", at_most=2)


async def headless(stage, report, rounds):
    """Once: a million events take minutes. An answer shows that the events before it were read."""
    session = await stage("history", events=0)
    with Timed(PROGRAM, "watch", "--headless", "--allow", "bash:ls") as terminal:
        await terminal.paints("Watching 1 session")
        sent = 0
        for size in (LONG, 5 * LONG, 10 * LONG):
            while sent < size:
                start, sent = len(terminal.output), sent + BATCH
                await terminal.paints(await stage("flood", session=session, events=BATCH), start)
            report.add(size, terminal.peak_megabytes)
    work = "Peak memory of `watch --headless`"
    for size in (LONG, 5 * LONG, 10 * LONG):
        report.row(f"{work} at {size:,} events", size, " MB")
