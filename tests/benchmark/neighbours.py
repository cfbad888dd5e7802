"""Three watchers and a status bar's `pending` on 500 sessions, beside another client.

The service refuses reads past 1,200 in any minute, and the other client makes 300 a minute. The
limit sets these times, so there is one round.
"""

import asyncio
import os
import time
from asyncio.subprocess import DEVNULL
from bisect import bisect_left
from contextlib import AsyncExitStack

import httpx

from tests.piped import running, spawn
from tests.simulator.server import BETA, VERSIONS

TRIAL, SETTLING = 240, 120  # seconds


async def one_machine(stage, report, rounds):
    reads, other, pendings = await trial(stage, ["one"] * 3)
    show(report, "One machine: reads in the busiest minute", busiest_minute(reads), "", 600)
    show(report, "One machine: another client's reads refused", refused(other), "%", 0)
    show(report, "One machine: first `pending`", pendings[0], " s")
    show(report, "One machine: slowest later `pending`", max(pendings[1:]), " s")


async def three_machines(stage, report, rounds):
    reads, other, _ = await trial(stage, ["one", "two", "three"])
    early, late = (
        [each for each in other if (each[0] >= SETTLING) == is_late] for is_late in (0, 1)
    )
    show(report, "Three machines: reads tried in the busiest minute", busiest_minute(reads), "")
    show(report, "Three machines: another client's reads refused, settling", refused(early), "%")
    show(report, "Three machines: another client's reads refused, settled", refused(late), "%", 1)


async def trial(stage, machines):
    """When the monitors read, how the other client fared, and the seconds that `pending` took."""
    _, idle = await stage("workspace", sessions=500)
    pendings = []
    async with AsyncExitStack() as stack:
        watchers = [
            await stack.enter_async_context(
                running("watch", "--headless", "--allow", "bash:ls", env=on(machine))
            )
            for machine in machines
        ]
        bar = asyncio.create_task(status_bar(on(machines[0]), pendings))
        other = await other_client(idle[0])
        bar.cancel()
        await asyncio.wait([bar])
        assert bar.cancelled(), bar.exception()
        for watcher in watchers:
            assert watcher.process.returncode is None, watcher.err
    return await stage("reads"), other, pendings


def on(machine):
    """A machine is a state folder."""
    return os.environ | {"XDG_STATE_HOME": os.path.join(os.environ["XDG_STATE_HOME"], machine)}


async def status_bar(environment, times):
    while True:
        began = time.monotonic()
        pending = await spawn("pending", env=environment, stdout=DEVNULL, stderr=DEVNULL)
        try:
            await pending.wait()
        finally:
            if pending.returncode is None:
                pending.kill()
        times.append(time.monotonic() - began)
        await asyncio.sleep(60 - times[-1])


async def other_client(session):
    """It never slows down. Returns the time and the status of each read."""
    headers = {
        "x-api-key": os.environ["ANTHROPIC_API_KEY"],
        "anthropic-version": VERSIONS[-1],
        "anthropic-beta": BETA,
    }
    url, began = f"{os.environ['ANTHROPIC_BASE_URL']}/v1/sessions/{session}", time.monotonic()
    reads = []
    async with httpx.AsyncClient(headers=headers, trust_env=False, timeout=60) as http:
        for number in range(TRIAL * 5):
            await asyncio.sleep(began + number / 5 - time.monotonic())
            reads.append((number / 5, (await http.get(url)).status_code))
    assert {status for _, status in reads} <= {200, 429}
    return reads


def refused(reads):
    return 100 * sum(status == 429 for _, status in reads) / len(reads)


def busiest_minute(reads):
    return max(bisect_left(reads, at + 60) - index for index, at in enumerate(reads))


def show(report, work, value, unit, at_most=None):
    report.add(work, value)
    report.row(work, work, unit, at_most=at_most)
