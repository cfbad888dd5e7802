"""`pending` once a minute, as a status bar runs it, until the first run's checks have expired."""

import asyncio
import os
import random
import resource
import sys
import time

from tests.benchmark.scripts import milliseconds
from tests.terminal import PROGRAM

SESSIONS = 500
RUNS = 11  # after the first


def processor_seconds():
    used = resource.getrusage(resource.RUSAGE_CHILDREN)
    return used.ru_utime + used.ru_stime


async def status_bar(stage, report, rounds):
    """Once: it takes 11 minutes. Before each run a stopped session asks, which must be listed."""
    _, idle = await stage("workspace", sessions=SESSIONS)
    began, times = time.monotonic(), []
    for run, session in enumerate(random.sample(idle, 1 + RUNS)):
        await asyncio.sleep(began + 60 * run - time.monotonic())
        await stage("wake", session=session)
        used, reads = processor_seconds(), len(await stage("reads"))
        times.append(await milliseconds(PROGRAM, "pending", prints=session) / 1000)
        used, reads = processor_seconds() - used, len(await stage("reads")) - reads
        which = "later" if run else "first"
        for name, value in (("time", times[-1]), ("processor", used), ("reads", reads)):
            report.add((which, name), value)
        report.add("load", os.getloadavg()[0])
        print(f"run {run}: {times[-1]:.1f} s, {reads} reads", file=sys.stderr, flush=True)
        await stage("withdraw", session=session)
        await stage("rest", session=session)
    report.add("slowest", max(times[1:]))
    report.add("refused", await stage("refused"))
    work = f"`pending` on {SESSIONS} sessions each minute"
    for which, runs in (("first", "the first run"), ("later", "later runs")):
        for name, unit in (("time", " s"), ("processor", " s"), ("reads", "")):
            report.row(f"{work}: {runs}, {name}", (which, name), unit)
    report.row(f"{work}: the slowest later run", "slowest", " s", at_most=10)
    report.row(f"{work}: reads refused", "refused", "")
    report.row(f"{work}: the machine's load", "load", "")
