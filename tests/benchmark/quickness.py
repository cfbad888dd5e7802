"""How soon the screen answers a key, a delta or a request, and how fast events are read."""

import asyncio
import statistics
import sys
import time
from asyncio.subprocess import PIPE

from tests.benchmark.rig import KEYS, LONG, empty_app, loaded, p95


async def throughput(stage, report, rounds):
    source = await stage("history", events=30_000)
    for how in ("pages", "stream"):
        for _ in range(rounds):
            for who in ("sdk", "monitor"):
                session = source if how == "pages" else await stage("history", events=0)
                reader = await asyncio.create_subprocess_exec(
                    sys.executable, "-m", "tests.benchmark.readers", who, how, session, stdout=PIPE
                )
                if how == "stream":
                    await reader.stdout.readline()
                    await stage("burst", session=session, source=source)
                report.add((who, how), float((await reader.communicate())[0]))
        report.row(f"Events into state, {how}", ("monitor", how), "/s", ("sdk", how), at_least=3)


async def thread_keys(terminal):
    """There and back between two working threads. Only the pane's title has the name and a dot."""
    await terminal.time("]", "worker-00 ·")
    steps = [("]", "worker-01 ·"), ("[", "worker-00 ·")] * (KEYS // 2)
    return p95([await terminal.time(key, title) for key, title in steps])


async def streaming(stage, report, rounds):
    session = await stage("history", events=LONG, children=25)
    for _ in range(rounds):
        with empty_app() as terminal:
            await terminal.paints("painted")
            times = [await terminal.time("x", f"key-{n + 1}-") for n in range(KEYS)]
            report.add("empty key", p95(times))
        async with loaded(session) as terminal:
            await stage("chatter", session=session)
            await asyncio.sleep(1)
            before, began = terminal.processor_seconds, time.perf_counter()
            report.add("switch", await thread_keys(terminal))
            report.add(
                "busy", 100 * (terminal.processor_seconds - before) / (time.perf_counter() - began)
            )
            await asyncio.sleep(0.3)
            await terminal.time("m", "Message to")
            times = [await terminal.time("Z", "Z" * (n + 1)) for n in range(KEYS)]
            report.add("type", p95(times))
            await stage("chatter")
    for name, key in (("switch", "changing thread"), ("type", "typing a message")):
        report.row(f"Key to repaint under 1,250 deltas/s, p95, {key}", name, " ms", "empty key", 4)
    report.row("Processor use meanwhile", "busy", "%")


async def previews(stage, report, rounds):
    for _ in range(rounds):
        for size in (1000, 50_000):
            session, times = await stage("history", events=0), []
            async with loaded(session) as terminal:
                await stage("begin_preview", session=session, size=size)
                for number in range(KEYS):
                    await asyncio.sleep(0.1)
                    sent = await stage("delta", session=session, text=f" delta{number}x")
                    times.append((await terminal.paints(f"delta{number}x") - sent) * 1000)
            report.add(("delta", size), statistics.median(times))
    report.row(
        "A delta to the screen, 50 KB against 1 KB", ("delta", 50_000), " ms", ("delta", 1000), 2
    )


async def workflow(stage, report, rounds):
    sessions = {n: await stage("workflow", threads=n, working=min(n, 64)) for n in (5, 1000)}
    for _ in range(rounds):
        for threads, session in sessions.items():
            async with loaded(session) as terminal:
                await stage("chatter", session=session, rate=10)
                await terminal.time("j\r", "▾")
                report.add(("run", threads), await thread_keys(terminal))
                await stage("chatter")
    report.row("Key to repaint, p95, 1,000 threads against 5", ("run", 1000), " ms", ("run", 5), 2)


async def idle(stage, report, rounds):
    session = await stage("history", events=LONG)
    async with loaded(session) as terminal:
        for _ in range(rounds):
            before = terminal.processor_seconds
            await asyncio.sleep(20)
            report.add("idle", (terminal.processor_seconds - before) / 20 * 100)
        for number in range(rounds * 3):
            start, sent = len(terminal.output), await stage("ask", session=session, command="ls")
            report.add("request", (await terminal.paints("wants to run", start) - sent) * 1000)
            await stage("withdraw", session=session)
            await asyncio.sleep(5 + number / 100)  # the modal closes by itself
    report.row("Processor use on an idle session", "idle", "%", at_most=0.3)
    report.row("A call leaving the service to its modal on screen", "request", " ms")
