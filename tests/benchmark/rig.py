"""What the measurements share: the simulator's process, a timed terminal, and the report."""

import asyncio
import json
import os
import random
import re
import statistics
import sys
import time
from asyncio.subprocess import PIPE
from bisect import bisect_left
from collections import defaultdict
from contextlib import asynccontextmanager
from pathlib import Path

from tests.terminal import PROGRAM, Terminal

LONG = 100_000  # events
KEYS = 40  # in each round
ALL_IS_READ = ("Nothing waits for you", "It is your turn", "Nothing was waiting")


class Stage:
    """Calls on tests.benchmark.stage, which runs in another process."""

    async def start(self):
        self._process = await asyncio.create_subprocess_exec(
            sys.executable, "-m", "tests.benchmark.stage", stdin=PIPE, stdout=PIPE, limit=2**24
        )
        os.environ.update(json.loads(await self._process.stdout.readline()))

    async def stop(self):
        self._process.kill()
        await self._process.wait()

    async def __call__(self, name, **arguments):
        self._process.stdin.write(json.dumps([name, arguments]).encode() + b"\n")
        return json.loads(await self._process.stdout.readline())


class Timed(Terminal):
    def __init__(self, *command, **popen):
        super().__init__(*command, size=(120, 40), **popen)

    async def paints(self, text, start=0, patience=120):
        """When the text, or any of a tuple, was first written after this much of the output."""
        texts = [each.encode() for each in ([text] if isinstance(text, str) else text)]
        wanted, deadline = re.compile(b"|".join(map(re.escape, texts))), time.monotonic() + patience
        while not (match := wanted.search(self.output, start)):
            is_coming = time.monotonic() < deadline and self._is_open
            assert is_coming, f"{text!r} never came.\n{self.screen}"
            start = max(start, len(self.output) - max(map(len, texts)))
            await asyncio.sleep(0.005)
        found = match.start()
        return self.arrivals[bisect_left(self.arrivals, found + 1, key=lambda read: read[1])][0]

    async def time(self, action, text):
        """Milliseconds from a key, or a call, until the text is painted."""
        await asyncio.sleep(random.uniform(0.08, 0.12))  # out of step with any frame clock
        start, began = len(self.output), time.perf_counter()
        self.type(action) if isinstance(action, str) else action()
        return (await self.paints(text, start) - began) * 1000

    @property
    def peak_megabytes(self):
        status = Path(f"/proc/{self.process.pid}/status").read_text()
        return int(re.search(r"VmHWM:\s+(\d+)", status)[1]) * 1024 / 1e6

    @property
    def processor_seconds(self):
        """Of its threads, to the nanosecond: ticks are too coarse for an idle program."""
        threads = Path(f"/proc/{self.process.pid}/task").glob("*/schedstat")
        return sum(int(thread.read_text().split()[0]) for thread in threads) / 1e9


def empty_app():
    return Timed(sys.executable, str(Path(__file__).with_name("empty_app.py")))


@asynccontextmanager
async def loaded(session, *flags, program=(PROGRAM,)):
    """The program, once it has read all of the session's history."""
    with Timed(*program, session, *flags) as terminal:
        terminal.loaded_at = await terminal.paints(ALL_IS_READ, patience=600)
        await asyncio.sleep(0.5)
        yield terminal


def p95(samples):
    return statistics.quantiles(samples, n=20)[-1]


class Report:
    def __init__(self):
        self._samples = defaultdict(list)

    def add(self, name, value):
        self._samples[name].append(value)

    def row(self, work, name, unit, baseline=None, at_most=None, at_least=None):
        """The target is for the ratio of the medians or, with no baseline, for the median."""
        value = statistics.median(self._samples[name])
        cells = [work, self._spread(name, unit), "", "", ""]
        if baseline:
            value /= statistics.median(self._samples[baseline])
            cells[2:4], unit = [self._spread(baseline, unit), f"{value:.2f}×"], "×"
        if (limit := at_least or at_most) is not None:
            is_met = value >= limit if at_least else value <= limit
            cells[4] = (
                f"{'≥' if at_least else '≤'} {limit}{unit}: {'met' if is_met else '**missed**'}"
            )
        print(f"| {' | '.join(cells)} |", flush=True)

    def _spread(self, name, unit):
        samples = self._samples[name]
        middle = statistics.median(samples)
        digits = 0 if middle >= 100 else 1 if middle >= 5 else 2
        return f"{middle:,.{digits}f}{unit} ({min(samples):,.{digits}f}–{max(samples):,.{digits}f})"
