"""How long one large or costly entry holds up the screen."""

import asyncio
import os
import sys
import tempfile
import time
from contextlib import asynccontextmanager

from tests.benchmark.rig import loaded
from tests.simulator import Service, serve

SIZE = 10_000_000
LINE = "checkout.py:88: the retry loop swallows the timeout\n"


def lines(size=SIZE):
    return LINE * (size // len(LINE))


LARGE = {
    "a result of many lines": lambda thread: thread.uses("bash", command="cat").returns(lines()),
    "a result of one line": lambda thread: thread.uses("bash", command="cat").returns("x" * SIZE),
    "a message": lambda thread: thread.says(lines()),
    "a JSON input": lambda thread: thread.uses(
        "load", server="db", rows=[{"id": n, "note": LINE} for n in range(SIZE // 80)]
    ).returns("done"),
    "an edit": lambda thread: thread.uses(
        "edit", file_path="log", old_string=lines(SIZE // 2), new_string=lines(SIZE // 2).upper()
    ).returns("done"),
}
COSTLY = {
    "a table of 65,000 cells": "|h" * 180 + "|\n" + "|-" * 180 + "|\n" + "a\n" * 360,
    "nested quotes": "".join(">" * 11 + f"{n}\n" + "b\n" * 700 for n in range(60)),
    "nested images": "".join("![" * 18 + str(n) + "](b)" * 18 for n in range(800)),
    "code that a lexer backtracks in": "```mcfunction\n" + "0" * 1400 + "x?",
}
# Each is a key, and text that shows it to have been acted on.
SHOW, OPEN, END, RAW = ("]", "worker ·"), ("\r", "raw JSON"), ("G", "the end"), ("\t", "Raw JSON")


@asynccontextmanager
async def own_service():
    async with serve(service := Service()) as url:
        os.environ.update(ANTHROPIC_BASE_URL=url, ANTHROPIC_API_KEY=service.key)
        yield service


async def cost_of(write, *steps):
    """Each step's longest stall in milliseconds, and the megabytes that they add to the peak."""
    spans = []
    async with own_service() as service:
        session = service.session()
        write(session.spawn("worker"))
        session.primary.rests()
        with tempfile.NamedTemporaryFile("r") as log:
            probed = (sys.executable, "-m", "tests.benchmark.probed", log.name)
            async with loaded(session.id, program=probed) as terminal:
                await read_out_of_sight(terminal)
                before = terminal.peak_megabytes
                for key, text in steps:
                    began = time.perf_counter()
                    await terminal.time(key, text)
                    await asyncio.sleep(0.3)
                    spans.append((began, time.perf_counter()))
                grown = terminal.peak_megabytes - before
            beats = [tuple(map(float, row.split())) for row in log]
    return [max(late for at, late in beats if a <= at <= b) * 1000 for a, b in spans], grown


async def read_out_of_sight(terminal):
    """A search of all threads reads the worker's history, and draws none of it."""
    terminal.type("/\t%")
    await terminal.shows("0 matches · all threads")
    while "still missing" in terminal.screen or "searching" in terminal.screen:
        await asyncio.sleep(0.1)
    await terminal.time("\x1b", "next thread")


async def entries(stage, report, rounds):
    for kind, write in LARGE.items():
        for _ in range(rounds):
            (shown, opened, at_end, raw), _ = await cost_of(write, SHOW, OPEN, END, RAW)
            report.add(kind, max(shown, opened, at_end))
            report.add((kind, "raw"), raw)
        report.row(f"Longest stall on opening 10 MB, {kind}", kind, " ms", at_most=100)
        report.row("The same, going on to its raw JSON", (kind, "raw"), " ms", at_most=100)


async def costly(stage, report, rounds):
    for kind, text in COSTLY.items():
        for _ in range(rounds):
            stalls, grown = await cost_of(lambda thread, text=text: thread.says(text), SHOW, OPEN)
            report.add(kind, max(stalls))
            report.add((kind, "memory"), grown)
        report.row(f"Longest stall on opening {kind}", kind, " ms", at_most=100)
        report.row("Memory that it adds", (kind, "memory"), " MB")
