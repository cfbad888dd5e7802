"""Requests through random faults. The seed fixes the work and the faults, but not their timing."""

import argparse
import asyncio
import os
import resource
import sys
import tempfile
import time
from pathlib import Path

from monitor.cli import tuning
from tests import simulator
from tests.soak.killed import soak_killed
from tests.soak.runs import soak, soak_many
from tests.wiring import Wiring

IN_MEMORY = Path("/dev/shm")  # on a disk, the in-flight records take a tenth of the time
REPORTS = 20  # of progress, in a run


class Progress:
    def __init__(self, requests):
        self._step = self._next = requests / REPORTS
        self._began = time.monotonic()

    def __call__(self, done):
        if done >= self._next:
            self._next = (done // self._step + 1) * self._step
            print(f"{done:,} requests: {self.cost}", file=sys.stderr, flush=True)

    @property
    def cost(self):
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1000
        took, used = time.monotonic() - self._began, sum(os.times()[:4])
        return f"{took:.0f} s, {used:.0f} s on the processor, {peak:.0f} MB at most"


async def main():
    parser = argparse.ArgumentParser("python -m tests.soak", description=__doc__)
    parser.add_argument("requests", type=int, nargs="?", default=2000)
    parser.add_argument("seed", type=int, nargs="?", default=1)
    kinds = parser.add_mutually_exclusive_group()
    kinds.add_argument("--many", action="store_true", help=soak_many.__doc__)
    kinds.add_argument("--killed", action="store_true", help=soak_killed.__doc__)
    arguments, service = parser.parse_args(), simulator.Service()
    work = arguments.requests, arguments.seed, (progress := Progress(arguments.requests))
    tuning.once_started()
    for name in [name for name in os.environ if name.startswith("ANTHROPIC_")]:
        del os.environ[name]
    async with simulator.serve(service) as url:
        with tempfile.TemporaryDirectory(dir=IN_MEMORY if IN_MEMORY.is_dir() else None) as folder:
            os.environ.update(ANTHROPIC_BASE_URL=url, ANTHROPIC_API_KEY=service.key)
            os.environ.update(XDG_STATE_HOME=folder, XDG_CONFIG_HOME=folder, no_proxy="127.0.0.1")
            if arguments.killed:
                faults = await soak_killed(service, *work)
                checked = "missing from the decision log"
            else:
                wiring, run = (
                    Wiring(url, service.key, Path(folder)),
                    (soak, soak_many)[arguments.many],
                )
                faults = (await run(service, wiring, *work)).struck
                checked = "queued twice or reopened"
                await wiring.close()
    print(f"{arguments.requests:,} requests, {faults.total():,} faults of {len(faults)} kinds")
    print(f"With the simulator: {progress.cost}")
    print(f"None lost, answered twice, sent to the wrong session or thread, {checked}.")


asyncio.run(main())
