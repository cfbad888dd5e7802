"""The program, with a heartbeat that writes down each time its event loop was held up."""

import asyncio
import sys
import time

from monitor.cli import main, tuning

BEAT = 0.004


def probe(path):
    tuning.before_importing()
    from monitor.ui.app import Screens

    log, run = open(path, "w", buffering=1), Screens.run_async  # noqa: SIM115

    async def beat():
        while True:
            before, used = time.perf_counter(), time.process_time()
            await asyncio.sleep(BEAT)
            # Time in which a shared machine ran something else is not the program's.
            late = min(time.perf_counter() - before - BEAT, time.process_time() - used)
            print(before, late, file=log)

    async def run_with_a_heartbeat(app):
        app.heartbeat = asyncio.create_task(beat())
        return await run(app)

    Screens.run_async = run_with_a_heartbeat


if __name__ == "__main__":
    probe(sys.argv[1])
    sys.exit(main(sys.argv[2:]))
