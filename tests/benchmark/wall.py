"""How soon the wall answers a key while every tile streams."""

import asyncio
import time
from functools import partial

from tests.benchmark.rig import KEYS, LONG, empty_app, loaded, p95

SIZE = (200, 50)  # all 25 fit on one page


async def wall(stage, report, rounds):
    session = await stage("history", events=LONG, children=25)
    for _ in range(rounds):
        with empty_app() as terminal:
            await terminal.paints("painted")
            await terminal.time(partial(terminal.resize, *SIZE), "painted")
            times = [await terminal.time("x", f"key-{n + 1}-") for n in range(KEYS)]
            report.add("empty key", p95(times))
        async with loaded(session) as terminal:
            await terminal.time(partial(terminal.resize, *SIZE), "Threads")
            await terminal.time("w", "tile 1 of 25")
            await stage("chatter", session=session)
            await asyncio.sleep(2)
            before, began = terminal.processor_seconds, time.perf_counter()
            there = [("l", tile) for tile in range(2, 2 + KEYS // 2)]
            back = [("h", tile - 1) for _, tile in reversed(there)]
            times = [await terminal.time(key, f"tile {tile} of 25") for key, tile in there + back]
            report.add("key", p95(times))
            used = terminal.processor_seconds - before
            report.add("busy", 100 * used / (time.perf_counter() - began))
            await stage("chatter")
    report.row(
        "Key to repaint on a wall of 25 streaming threads, p95", "key", " ms", "empty key", 6
    )
    report.row("Processor use meanwhile", "busy", "%")
