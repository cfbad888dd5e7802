"""Requests through random faults: `python -m tests.soak [REQUESTS] [SEED] [--many]`.

The seed fixes the work and the faults. How they interleave is up to the machine.
"""

import argparse
import asyncio
import gc
import os
import random
import resource
import sys
import tempfile
import time
from collections import Counter, defaultdict
from dataclasses import replace
from itertools import cycle
from pathlib import Path

from monitor.cli import tuning
from monitor.sync import tasks
from tests import simulator
from tests.wiring import BRISK, Wiring, until

# In one session after another. A cut costs each child a stream and a reading, so a long run with
# the most threads throughout would be little else.
THREADS = (25, 2, 3, 4, 5, 2, 3, 4, 5, 8)
AT_ONCE = 6  # calls of one thread, at most
SESSIONS = 50
A_SESSION = 200  # requests. The simulator keeps every event, so a long run moves on to another.
PACING = replace(BRISK, busy_check=0.1, idle_check=0.2, steady=0.02, spread=0.3)
AMONG_MANY = replace(PACING, listing=0.2, polled_check=0.3, streamed_check=0.3)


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


class Referee:
    """Makes requests, strikes with faults, answers, and holds the monitor to what is true."""

    def __init__(self, service, supervisor, requests, seed):
        fleet = supervisor.fleet
        self.service, self.supervisor, self.chance = service, supervisor, random.Random(seed)
        self.struck, self.answered, self.left = Counter(), 0, requests
        self._faults = faults_of(service, self.chance)
        self._plan = [
            (self.chance.choice(["allow", "allow", "deny"]), self.chance.choice([*self._faults]))
            for _ in range(requests)
        ]
        self._expected = defaultdict(dict)  # by session, and then by call
        self._unanswered, self._closed = defaultdict(set), defaultdict(set)  # as the monitor knows
        self._violations = []
        fleet.on_change.append(self._check_the_session)
        fleet.changes.listeners.append(self._check_the_queue)
        fleet.tasks.start(self._answer())

    def asks(self, thread, id=None):
        self.left -= 1
        number, session = self.left, thread.session
        verdict, fault = self._plan[number]
        call = thread.asks("bash", command=str(number), id=id)
        reason = str(number) if verdict == "deny" else None
        answer = simulator.Answer(call.id, verdict, thread.address, reason)
        self._expected[session.id][call.id] = answer
        self._unanswered[session.id].add(call.id)
        if number % 5 == 0:
            self.struck[fault] += 1
            self._faults[fault]()
        return call

    async def works(self, thread, ids):
        """One turn, with a call for each id."""
        thread.says("One more step.")
        for call in [self.asks(thread, id) for id in ids]:
            if await call.decided():
                call.returns("done")
            self.answered += 1

    async def _answer(self):
        inbox = self.supervisor.inbox
        while True:
            await tasks.until(inbox.changes, lambda: inbox.requests)
            for request in inbox.requests:
                number = request.call.use.input["command"]
                verdict, _ = self._plan[int(number)]
                inbox.answer([request], verdict, number if verdict == "deny" else "")
            await asyncio.sleep(0)

    def _check_the_queue(self):
        queue = [
            (request.session.id, request.call.id) for request in self.supervisor.inbox.requests
        ]
        if len(queue) != len(set(queue)):
            self._violations.append(f"twice in the queue: {queue}")

    def _check_the_session(self, live):
        id_, approvals = live.session.id, live.session.approvals
        again = self._closed[id_].intersection(call.id for call in approvals.waiting.requests)
        self._violations += (f"open again after its answer: {id_} {call}" for call in again)
        answered = {call for call in self._unanswered[id_] if approvals.answer(call)}
        self._unanswered[id_] -= answered
        self._closed[id_] |= answered

    async def sees_through(self, scripts):
        def lost():
            return f"Lost: { {s.id: s.open_requests for s in sessions() if s.open_requests} }"

        sessions, inbox = self.service.sessions.values, self.supervisor.inbox
        working = asyncio.gather(*scripts)
        try:
            while not working.done():
                so_far = self.answered
                await until(lambda n=so_far: working.done() or self.answered > n, lost)
                assert not self._violations, self._violations
            await working
        finally:
            working.cancel()
        await until(lambda: not (inbox.in_flight or inbox.count), lambda: f"{inbox.requests}")
        assert not (wrong := self._violations + self.service.mistakes), wrong

    def settles(self, session, cut_off=None):
        """Each of its requests got its own answer, once. One that was cut off may have got none."""
        expected = self._expected.pop(session.id, {})
        too_late = [expected.pop(cut_off.id)] if cut_off and not cut_off.answer else []
        self._closed.pop(session.id, None)
        assert Counter(session.answers) == Counter(expected.values())
        assert set(session.repeats) <= set(too_late), session.repeats


async def soak(service, wiring, requests, seed):
    """Open sessions, one at a time, in which up to 25 threads ask."""
    service.page_size = 200
    supervisor = wiring.new_supervisor(pacing=PACING, first_pause=0.002)
    supervisor.start()
    referee = Referee(service, supervisor, requests, seed)

    async def work(thread, until_left):
        while referee.left > until_left:
            count = min(referee.chance.randint(1, AT_ONCE), referee.left - until_left)
            await referee.works(thread, [None] * count)

    sizes = cycle(THREADS)
    while referee.left:
        session, until_left = service.session(), max(referee.left - A_SESSION, 0)
        threads = [
            session.primary,
            *(session.spawn(f"agent{n % 7}") for n in range(1, next(sizes))),
        ]
        live = supervisor.open(session.id)
        await tasks.until(wiring.fleet.changes, lambda live=live: live.is_live)
        await referee.sees_through(work(thread, until_left) for thread in threads)
        await until(lambda live=live: not live.session.approvals.waiting.requests)
        referee.settles(session)
        supervisor.close()
        del service.sessions[session.id], service.received[:]
        service.faults.expire_cursors()
        gc.collect()
        if referee.answered % 1000 == 0:
            print(f"{referee.answered:,} answered, {_cost()}", file=sys.stderr)
    return referee


async def soak_many(service, wiring, requests, seed):
    """50 watched sessions at a time, which use the same call ids, and come and go."""
    service.page_size = 20
    await wiring.watch(pacing=AMONG_MANY, first_pause=0.002)
    referee = Referee(service, wiring.supervisor, requests, seed)
    chance, ended = referee.chance, []

    async def turn(thread, name):
        for step in range(chance.randint(1, 2)):
            if referee.left:
                await referee.works(thread, [f"sevt_{name}_{step}"])

    async def life(session):
        for number in range(chance.randint(1, 2)):
            await asyncio.sleep(chance.uniform(0, 0.4))  # at times, until its stream is let go
            session.user_says("Go on.")
            children = [session.spawn(f"agent{n}") for n in range(chance.randint(0, 2))]
            threads = [*children, session.primary]
            await asyncio.gather(*(turn(t, f"{number}_{n}") for n, t in enumerate(threads)))
            for thread in threads:
                thread.rests()
        end = chance.choice([None, session.archive, session.delete, session.terminate])
        is_cut_off = end and referee.left and chance.random() < 0.5
        ended.append((session, referee.asks(session.primary) if is_cut_off else None))
        await asyncio.sleep(chance.uniform(0, 0.1))
        if end:
            end()

    async def one_after_another():
        while referee.left:
            await life(service.session())

    await referee.sees_through(one_after_another() for _ in range(SESSIONS))
    for session, cut_off in ended:
        referee.settles(session, cut_off)
    left = {session.id for session, _ in ended if not (session.deleted or session.archived_at)}
    watched = wiring.fleet.sessions.keys()
    await until(lambda: watched == left, lambda: f"Wrongly watched or not: {watched ^ left}")
    await until(lambda: not service.streams)
    return referee


def _cost():
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1000
    return f"{time.process_time():.0f} s on the processor and {peak:.0f} MB at most"


async def main():
    parser = argparse.ArgumentParser("python -m tests.soak", description=__doc__)
    parser.add_argument("requests", type=int, nargs="?", default=2000)
    parser.add_argument("seed", type=int, nargs="?", default=1)
    parser.add_argument("--many", action="store_true", help=soak_many.__doc__)
    arguments, service, began = parser.parse_args(), simulator.Service(), time.monotonic()
    tuning.once_started()
    async with simulator.serve(service) as url:
        os.environ.update(ANTHROPIC_BASE_URL=url, ANTHROPIC_API_KEY=service.key)
        with tempfile.TemporaryDirectory() as folder:
            wiring, run = Wiring(url, service.key, Path(folder)), (soak, soak_many)[arguments.many]
            struck = (await run(service, wiring, arguments.requests, arguments.seed)).struck
            await wiring.close()
    print(f"{arguments.requests:,} requests, {struck.total():,} faults of {len(struck)} kinds")
    print(f"{time.monotonic() - began:.0f} s; with the simulator, {_cost()}")
    print("None lost, queued twice, reopened, answered twice or to the wrong session or thread.")


if __name__ == "__main__":
    asyncio.run(main())
