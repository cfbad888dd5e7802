"""Reads a session's events and prints how many a second: `readers WHO pages|stream SESSION`.

The monitor's read budget is lifted here, or it would be the budget that was measured.
"""

import asyncio
import os
import sys
import time
from pathlib import Path

from monitor.api.pace import Priority
from monitor.cli import tuning
from monitor.state.order import Delivery
from monitor.state.session import Session
from monitor.sync.session.history import History
from monitor.sync.session.stream import listen
from tests.wiring import Wiring


async def monitor(how, session_id):
    tuning.once_started()
    wiring = Wiring(os.environ["ANTHROPIC_BASE_URL"], os.environ["ANTHROPIC_API_KEY"], Path())
    session = Session(session_id)
    client = wiring.client()
    if how == "pages":
        history = History(client, session)
        await history.read_threads()
        began = time.perf_counter()
        await history.read_back(Priority.BACKGROUND)
    else:
        async with client.stream(session_id, None, Priority.VIEW) as frames:
            print("open", flush=True)
            await anext(frames)
            began = time.perf_counter()
            await listen(session, session.primary, frames, Delivery())
    return len(session.primary.transcript.by_id) / (time.perf_counter() - began)


async def sdk(how, session_id):
    import anthropic

    events, count = anthropic.AsyncAnthropic().beta.sessions.events, 0
    if how == "pages":
        await events.list(session_id, limit=10)  # builds its models
        began = time.perf_counter()
        async for _ in events.list(session_id, limit=1000):
            count += 1
    else:
        async with await events.stream(session_id) as stream:
            print("open", flush=True)
            await anext(stream)
            began = time.perf_counter()
            async for _ in stream:
                count += 1
    return count / (time.perf_counter() - began)


if __name__ == "__main__":
    who, *rest = sys.argv[1:]
    print(asyncio.run({"monitor": monitor, "sdk": sdk}[who](*rest)), flush=True)
