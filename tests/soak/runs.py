"""The two soaks in which the monitor shares a process with the simulator."""

import asyncio
from collections import deque
from dataclasses import replace
from itertools import cycle

from monitor.sync import tasks
from tests.soak.referee import Referee
from tests.wiring import BRISK, until

# In one session after another. A cut costs each child a stream and a reading, so a long run with
# the most threads throughout would be little else.
THREADS = (25, 8, *(2, 3, 4, 5) * 6)
AT_ONCE = 6  # calls of one thread, at most
SESSIONS = 50
A_SESSION = 200  # requests. The simulator keeps every event, so a long run moves on to another.
PACING = replace(BRISK, busy_check=0.1, idle_check=0.2, steady=0.02, spread=0.3)
AMONG_MANY = replace(PACING, listing=0.2, polled_check=0.3, streamed_check=0.3, stream_retry=0.3)


async def soak(service, wiring, requests, seed, progress=lambda done: None):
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
        progress(requests - referee.left)
    return referee


async def soak_many(service, wiring, requests, seed, progress=lambda done: None):
    """50 watched sessions at a time, which use the same call ids, and come and go."""
    service.page_size = 20
    await wiring.watch(pacing=AMONG_MANY, first_pause=0.002)
    referee = Referee(service, wiring.supervisor, requests, seed)
    chance, ended, gone = referee.chance, deque(), deque()
    watched = wiring.fleet.sessions.keys()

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
            await clear_away()
            progress(requests - referee.left)

    async def clear_away():
        """The simulator keeps every session and request, and every list would grow longer."""
        del service.received[:]
        if len(ended) > SESSIONS:
            gone.append(ended.popleft())
            if not ((session := gone[-1][0]).deleted or session.archived_at):
                session.archive()
        if len(gone) > SESSIONS:
            session, cut_off = gone.popleft()
            await until(lambda: session.id not in watched, lambda: f"{session.id} is still watched")
            referee.settles(session, cut_off)
            del service.sessions[session.id]

    await referee.sees_through(one_after_another() for _ in range(SESSIONS))
    for session, cut_off in (*gone, *ended):
        referee.settles(session, cut_off)
    left = {session.id for session, _ in ended if not (session.deleted or session.archived_at)}
    await until(lambda: watched == left, lambda: f"Wrongly watched or not: {watched ^ left}")
    await until(lambda: not service.streams)
    return referee
