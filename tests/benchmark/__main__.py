"""Runs each measurement in rounds that alternate with its baseline, and prints a Markdown table."""

import argparse
import asyncio
import compileall
import os
import statistics
import sys
import tempfile
import time
from asyncio.subprocess import PIPE
from functools import partial

import monitor
from tests.benchmark.rig import Report, Stage, Timed, empty_app, loaded, p95
from tests.terminal import PROGRAM

LONG = 100_000
KEYS = 40  # in each round


async def launch(stage, report, rounds):
    kinds = {"tool calls and messages": True, "messages only": False}
    sessions = {
        k: await stage("history", events=LONG, tools=t, request=True) for k, t in kinds.items()
    }
    for _ in range(rounds * 2):
        with empty_app() as terminal:
            report.add("empty", (await terminal.paints("painted") - terminal.began) * 1000)
        for kind, session in sessions.items():
            with Timed(PROGRAM, session) as terminal:
                await terminal.paints("Approvals")
                shown = await terminal.paints(
                    "deploy-the-needle", terminal.output.find(b"Approvals")
                )
                report.add(kind, (shown - terminal.began) * 1000)
    for kind in kinds:
        report.row(f"Launch to an old request, {kind}", kind, " ms", "empty", at_most=2.5)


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
    for name, key in (("switch", "switching thread"), ("type", "typing a message")):
        report.row(f"Key to repaint under 1,250 deltas/s, p95, {key}", name, " ms", "empty key", 6)
    report.row("Processor use meanwhile", "busy", "%")


async def length(stage, report, rounds):
    sizes = (1000, 10_000, LONG)
    sessions = {size: await stage("history", events=size, children=1) for size in sizes}
    for _ in range(rounds):
        for size, session in sessions.items():
            async with loaded(session) as terminal:
                report.add(("load", size), terminal.loaded_at - terminal.began)
                await moves(terminal, report, size)
                report.add(("memory", size), terminal.peak_megabytes)
                await terminal.time("/", "this thread")
                report.add(("search", size), await terminal.time("exordium", "1 of 1"))
    for move in ("Switching thread", "Jumping to the top", "Resizing"):
        report.row(f"{move}, 100,000 events against 1,000", (move, LONG), " ms", (move, 1000), 1.5)
    for size in sizes:
        report.row(f"Launch until {size:,} events are read", ("load", size), " s")
    for size in sizes:
        limit = 250 if size == LONG else None
        report.row(f"Peak memory at {size:,} events", ("memory", size), " MB", at_most=limit)
    for size in sizes:
        report.row(f"Searching {size:,} events", ("search", size), " ms")


async def moves(terminal, report, size):
    switch, top, resize = [], [], []
    for turn in range(9):
        await terminal.time("]", "worker-00 ·")
        switch.append(await terminal.time("[", "Peroration"))
        top.append(await terminal.time("g", "Exordium"))
        await terminal.time("G", "Peroration")
        resize.append(await terminal.time(partial(terminal.resize, 121 + turn, 40), "Peroration"))
        await asyncio.sleep(0.2)
    for move, times in (
        ("Switching thread", switch),
        ("Jumping to the top", top),
        ("Resizing", resize),
    ):
        report.add((move, size), statistics.median(times))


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
    report.row("Processor use on an idle session", "idle", "%", at_most=1)
    report.row("A call leaving the service to its modal on screen", "request", " ms")


async def stalls(stage, report, rounds):
    session = await stage("history", events=LONG)
    tours = {
        "searching for a common letter": [("/", "this thread"), ("e", " of "), ("\r", " of ")],
        "the timeline": [("\x1b", "Tab"), ("T", "Timeline")],
        "looking for the next error": [("\x1b", "Tab"), ("e", "No error")],
    }
    for _ in range(rounds):
        with tempfile.NamedTemporaryFile("r") as log:
            probed = (sys.executable, "-m", "tests.benchmark.probed", log.name)
            async with loaded(session, program=probed) as terminal:
                spans = {"reading history": (await terminal.paints("Threads"), terminal.loaded_at)}
                for tour, steps in tours.items():
                    began = time.perf_counter()
                    for key, text in steps:
                        await terminal.time(key, text)
                    spans[tour] = (began, time.perf_counter() + 1)
                    await asyncio.sleep(1)
            beats = [tuple(map(float, line.split())) for line in log]
        for span, (start, end) in spans.items():
            report.add(span, max(late for at, late in beats if start <= at <= end) * 1000)
    for span in spans:
        report.row(f"Longest stall at 100,000 events, {span}", span, " ms", at_most=100)


PARTS = [launch, throughput, streaming, length, previews, workflow, idle, stalls]


async def main():
    parser = argparse.ArgumentParser("python -m tests.benchmark", description=__doc__)
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--only", nargs="+", choices=[part.__name__ for part in PARTS])
    arguments = parser.parse_args()
    for name in [name for name in os.environ if name.startswith(("ANTHROPIC_", "TEXTUAL"))]:
        del os.environ[name]
    compileall.compile_dir(monitor.__path__[0], quiet=1)  # as installing from a wheel does
    print("| Work | Median (range) | Baseline | Ratio | Target |\n|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        os.environ.update(XDG_STATE_HOME=folder, XDG_CONFIG_HOME=folder, no_proxy="127.0.0.1")
        os.environ.update(TERM="xterm-256color", COLORTERM="truecolor")
        for part in PARTS:
            if not arguments.only or part.__name__ in arguments.only:
                await (stage := Stage()).start()
                try:
                    await part(stage, Report(), arguments.rounds)
                finally:
                    await stage.stop()


asyncio.run(main())
