"""What a long session costs, attached or replayed."""

import asyncio
import statistics
import sys
import tempfile
import time
from functools import partial

from tests.benchmark.rig import LONG, loaded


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
        limit = 130 if size == LONG else None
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
