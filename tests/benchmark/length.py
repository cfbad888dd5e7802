"""What a long session costs, attached or replayed."""

import asyncio
import statistics
import sys
import tempfile
import time
from contextlib import asynccontextmanager
from functools import partial
from pathlib import Path

from tests.benchmark.rig import LONG, loaded

TOURS = {
    "searching for a common letter": [("/", "this thread"), ("e", " of "), ("\r", " of ")],
    "the timeline": [("\x1b", "Tab"), ("T", "Timeline")],
    "looking for the next error": [("\x1b", "Tab"), ("e", "No error")],
}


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


@asynccontextmanager
async def probed(*arguments):
    """The loaded program, and a function for its longest stall since a time, in milliseconds."""
    with tempfile.NamedTemporaryFile("r") as log:

        def longest_stall(since):
            beats = (line.split() for line in Path(log.name).read_text().splitlines()[:-1])
            return max(float(late) for at, late in beats if float(at) >= since) * 1000

        program = (sys.executable, "-m", "tests.benchmark.probed", log.name)
        async with loaded(*arguments, program=program) as terminal:
            yield terminal, longest_stall


async def tour(terminal, longest_stall):
    """The longest stall in each thing that goes through every event."""
    stalls = {"reading history": longest_stall(await terminal.paints("Threads"))}
    for name, steps in TOURS.items():
        began = time.perf_counter()
        for key, text in steps:
            await terminal.time(key, text)
        await asyncio.sleep(1)
        stalls[name] = longest_stall(began)
    return stalls


async def stalls(stage, report, rounds):
    session = await stage("history", events=LONG)
    for _ in range(rounds):
        async with probed(session) as (terminal, longest_stall):
            for name, stall in (found := await tour(terminal, longest_stall)).items():
                report.add(name, stall)
    for name in found:
        report.row(f"Longest stall at 100,000 events, {name}", name, " ms", at_most=100)


async def million(stage, report, rounds):
    """One round, for it takes minutes, and memory hardly varies."""
    session = await stage("history", events=1_000_000, children=1)
    with tempfile.TemporaryDirectory() as folder:
        await stage("save", session=session, path=(saved := f"{folder}/saved.jsonl"))
        for how, arguments in (("replayed", ("replay", saved)), ("attached", (session,))):
            async with probed(*arguments) as (terminal, longest_stall):
                await at_a_million(terminal, longest_stall, report, how)


async def at_a_million(terminal, longest_stall, report, how):
    events = f"1,000,000 events {how}"

    def row(work, value, unit, at_most=None):
        report.add(work, value)
        report.row(work, work, unit, at_most=at_most)

    shown = max([await terminal.paints(text) for text in ("worker-00", "Reading")])
    row(f"{events}: threads and progress on screen", shown - terminal.began, " s", 2)
    row(f"{events}: all read", terminal.loaded_at - terminal.began, " s")
    await terminal.time("g", "Exordium")
    await terminal.time("G", "Peroration")
    await terminal.time("/", "this thread")
    row(f"{events}: searching all", await terminal.time("exordium", "1 of 1") / 1000, " s")
    await terminal.time("\x1b", "Tab")
    row(f"{events}: longest stall", longest_stall(shown), " ms")
    row(f"{events}: peak memory", terminal.peak_megabytes, " MB", 400)
