"""Requests from 25 threads through random faults: `python -m tests.soak [REQUESTS] [SEED]`."""

import asyncio
import os
import random
import sys
import tempfile
import time
from collections import Counter
from dataclasses import replace
from pathlib import Path

from monitor import simulator
from monitor.live import tasks
from tests.wiring import QUIET, Wiring, until

THREADS = 25
PACING = replace(QUIET, busy_check=0.1, idle_check=0.2, spread=0.1, steady=0.02)


def faults_of(service, chance):
    faults = service.faults

    def outage():
        faults.offline = True
        asyncio.get_running_loop().call_later(0.05, setattr, faults, "offline", False)

    def refusal(status, on, **how):
        return lambda: faults.refuse(status, on=on, times=chance.randint(1, 3), **how)

    cuts = ("close", "reset", "mid_frame", "silence", "error")
    return {f"cut: {how}": lambda how=how: faults.cut_streams(how) for how in cuts} | {
        "outage": outage,
        "429": refusal(429, "any", retry_after=0.01),
        "503 on a read": refusal(503, "read"),
        "500 on a post": refusal(500, "post"),
        "proxy page": refusal(502, "stream", html=True),
        "lost reply": faults.lose_reply,
        "lost request": faults.lose_request,
        "empty page": faults.empty_pages,
        "expired cursor": faults.expire_cursors,
        "looping cursor": faults.loop_cursor,
        "repeated events": lambda: faults.repeat_events(5),
        "clock skew": lambda: faults.skew(-0.03),
    }


async def soak(service, wiring, requests, seed):
    """The seed fixes the work and the faults. How they interleave is up to the machine."""
    chance, struck = random.Random(seed), Counter()
    faults = faults_of(service, chance)
    schedule = {n: chance.choice(list(faults)) for n in range(requests) if n % 4 == 0}
    verdicts = [chance.choice(["allow", "allow", "deny"]) for _ in range(requests)]
    session, service.page_size = service.session(), 200
    threads = [session.primary, *(session.spawn(f"agent{n % 7}") for n in range(THREADS - 1))]
    live = await wiring.attach(session, pacing=PACING, first_pause=0.002)
    numbers, expected, violations = iter(range(requests)), {}, []

    async def work(thread):
        for number in numbers:
            thread.says(f"step {number}")
            call = thread.asks("bash", command=str(number))
            expected[call.id] = simulator.Answer(call.id, verdicts[number], thread.address)
            if fault := schedule.get(number):
                struck[fault] += 1
                faults[fault]()
            if await call.decided():
                call.returns("done")

    recorded = set()

    def check_the_queue():
        queue = wiring.queue
        if len(queue) != len(set(queue)):
            violations.append(f"twice in the queue: {queue}")
        violations.extend(f"in the queue after its answer: {id_}" for id_ in recorded & set(queue))
        recorded.update(id_ for id_ in expected.keys() - recorded if approvals.answer(id_))

    async def answer():
        while True:
            await tasks.until(wiring.inbox.changes, lambda: wiring.inbox.requests)
            for request in wiring.inbox.requests:
                wiring.inbox.answer([request], verdicts[int(request.call.use.input["command"])])

    approvals = live.session.approvals
    live.session.changes.listeners.append(check_the_queue)
    wiring.fleet.tasks.start(answer())
    working = asyncio.gather(*map(work, threads))
    try:
        while not working.done():
            so_far = len(session.answers)
            await until(
                lambda so_far=so_far: working.done() or len(session.answers) > so_far,
                lambda: f"Lost: {session.open_requests}",
            )
    finally:
        working.cancel()
    await until(lambda: not (wiring.inbox.in_flight or approvals.waiting.requests))
    assert violations == []
    assert len(session.answers) == requests
    assert {answer.call: answer for answer in session.answers} == expected
    assert (session.repeats, service.mistakes) == ([], [])
    return struck


async def main(requests=2000, seed=1):
    service, began = simulator.Service(), time.monotonic()
    async with simulator.serve(service) as url:
        os.environ.update(ANTHROPIC_BASE_URL=url, ANTHROPIC_API_KEY=service.key)
        with tempfile.TemporaryDirectory() as folder:
            wiring = Wiring(url, service.key, Path(folder))
            struck = await soak(service, wiring, requests, seed)
            await wiring.close()
    print(f"{requests} requests, {THREADS} threads, {struck.total()} faults of {len(struck)} kinds")
    print(f"{len(service.received)} HTTP requests in {time.monotonic() - began:.0f} s")
    print("None lost, queued twice or after its answer, answered twice or to the wrong thread.")


if __name__ == "__main__":
    asyncio.run(main(*map(int, sys.argv[1:])))
