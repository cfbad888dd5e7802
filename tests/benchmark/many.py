"""`watch` over a workspace in which one session in ten runs, or 1,000 of 5,000.

The read budget sets these times, so each size is launched once. A round is one more request of
each kind.
"""

import asyncio
import random
import time
from bisect import bisect_left

from tests.benchmark.rig import Timed
from tests.benchmark.working import answer_by_rule, report_load
from tests.terminal import PROGRAM

SETTLED = 90  # seconds, in which every periodic read comes round


async def many(stage, report, rounds):
    await watch(stage, report, rounds, 50, first=10, streamed=1, listed=15, reads=60, memory=120)
    await watch(stage, report, rounds, 500, first=90, streamed=1, listed=15, reads=200, memory=150)


async def thousands(stage, report, rounds):
    await watch(stage, report, rounds, 5000, working=1000, reads=600, memory=250)


async def watch(stage, report, rounds, size, working=None, **targets):
    def row(work, name, unit, *values):
        for value in values:
            report.add((size, work), value)
        report.row(f"{size:,} sessions: {work}", (size, work), unit, at_most=targets.get(name))

    running, idle = await stage("workspace", sessions=size, working=working)
    with Timed(PROGRAM, "watch", "--no-popup", "--allow", "bash:ls") as terminal:
        at = await terminal.paints(f"{len(running):,} working", patience=900)
        row("the running ones are checked", None, " s", at - terminal.began)
        if working:
            await answer_by_rule(stage, report, running)
            row("peak memory so far", None, " MB", terminal.peak_megabytes)
        at = await terminal.paints(f"checked {size:,} of {size:,}", patience=3600)
        row("first full check", "first", " s", at - terminal.began)

        await asyncio.sleep(5)
        began, used = time.perf_counter(), terminal.processor_seconds
        await asyncio.sleep(SETTLED)
        used = terminal.processor_seconds - used
        count = sum(began <= at < began + SETTLED for at in await stage("reads"))
        row("reads a minute, settled", "reads", "", count * 60 / SETTLED)
        row("processor, settled", None, "%", used * 100 / SETTLED)

        waits = {"running": [], "idle": [], "new": []}
        for _ in range(rounds):
            for kind, session in zip(
                waits, (random.choice(running), random.choice(idle), None), strict=True
            ):
                waits[kind].append(await to_the_queue(stage, terminal, session, kind))
        for kind, seconds in waits.items():
            target = "streamed" if kind == "running" else "listed"
            row(f"slowest request to the queue, {kind} session", target, " s", max(seconds))
        row("peak memory", "memory", " MB", terminal.peak_megabytes)
        report_load(report, f"{size:,} sessions", terminal)
    row("reads refused", None, "", await stage("refused"))
    reads, targets["budget"] = await stage("reads"), 600
    busiest = max(bisect_left(reads, at + 60) - index for index, at in enumerate(reads))
    row("reads in the busiest minute", "budget", "", busiest)


async def to_the_queue(stage, terminal, session, kind):
    await asyncio.sleep(random.uniform(0, 5))  # out of step with the lists
    start = len(terminal.output)
    if kind == "running":
        asked = await stage("ask", session=session, command="make")
    else:
        session, asked = await stage("wake", session=session)
    shown = await terminal.paints("1 approval waiting", start, patience=900)
    start = len(terminal.output)
    await stage("withdraw", session=session)
    if kind != "running":
        await stage("rest", session=session)
    await terminal.paints("Nothing waits for you", start, patience=900)
    return shown - asked
