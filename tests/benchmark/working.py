"""`watch --headless` over many sessions that work, on a service that limits reads.

Opening a stream takes three reads, so the read budget sets how long these parts take.
"""

import asyncio
import os
import time

from tests.benchmark.rig import Timed, p95
from tests.terminal import PROGRAM

HEADLESS = (PROGRAM, "watch", "--headless", "--allow", "bash:ls")
REQUESTS = 100


async def working_300(stage, report, rounds):
    await all_working(stage, report, 300)


async def working_1000(stage, report, rounds):
    await all_working(stage, report, 1000)


async def all_working(stage, report, size):
    running, _ = await stage("workspace", sessions=size, working=size)
    with Timed(*HEADLESS) as terminal:
        at = await terminal.paints(f"Watching {size:,} sessions", patience=size)
        report.add((size, "launch"), at - terminal.began)
        report.row(f"{size:,} working: all are streamed", (size, "launch"), " s")
        await answer_by_rule(stage, report, running)
        report_load(report, f"{size:,} working", terminal)


async def answer_by_rule(stage, report, running):
    await stage("ask_at_random", sessions=running, count=REQUESTS)
    deadline = time.monotonic() + 300
    while len(waits := await stage("waits")) < REQUESTS:
        assert time.monotonic() < deadline, f"Only {len(waits)} of {REQUESTS} were answered."
        await asyncio.sleep(0.5)
    work = f"{len(running):,} working: request to a rule's answer, p95"
    report.add(work, p95(waits))
    report.row(work, work, " s", at_most=2)


async def newcomer(stage, report, rounds):
    """It is made 5 s after launch, when most of the others have not been checked yet."""
    work = "A session made 5 s after launch, among 500: request to a rule's answer"
    for _ in range(rounds):
        await stage("workspace", sessions=500)
        with Timed(PROGRAM, "watch", "--headless", "--allow", "bash:make") as terminal:
            await asyncio.sleep(5)
            _, asked = await stage("wake")
            report.add(work, await terminal.paints(": allowed") - asked)
    report.row(work, work, " s", at_most=10)


def report_load(report, title, terminal):
    """Times that depend on a busy machine mean little without these."""
    for work, value, unit in (
        ("wall time", time.perf_counter() - terminal.began, " s"),
        ("processor time", terminal.processor_seconds, " s"),
        ("the machine's load", os.getloadavg()[0], ""),
    ):
        report.add((title, work), value)
        report.row(f"{title}: {work}", (title, work), unit)
