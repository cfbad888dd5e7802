"""Asks the service about the things that a stream can fail to say."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress
from itertools import cycle

from monitor.api.errors import ServiceError, Unreachable
from monitor.sync.pacing import Pacing
from monitor.sync.session.children import Children
from monitor.sync.session.history import History
from monitor.sync.session.stream import SessionStream
from monitor.sync.tasks import until


async def check_periodically(
    history: History, stream: SessionStream, children: Children, pacing: Pacing
) -> None:
    """A stream can fall silent, and a session or a thread can end, without a word."""

    async def stream_keeps_up() -> None:
        if not await stream.check():
            children.reopen_all()

    changes = history.session.changes
    await until(changes, lambda: history.has_newest)
    checks: list[Callable[[], Awaitable[object]]]
    checks = [stream_keeps_up, history.read_session, history.read_threads]
    for check in cycle(checks):
        await asyncio.sleep(pacing.busy_check)
        await until(changes, lambda: children.anyone_works, pacing.idle_check - pacing.busy_check)
        try:
            await check()
        except ServiceError as error:
            if isinstance(error, Unreachable) or error.status in (401, 403):
                stream.drop(str(error))
                children.reopen_all()


async def list_new_threads(history: History, pacing: Pacing) -> None:
    """An event gives a thread's name, but not its agent's model or its cost."""
    threads, known = history.session.threads, 0
    while True:
        await until(threads.changes, lambda: threads.count > known)  # noqa: B023
        known = threads.count
        if any(thread.info is None for thread in threads.all[1:]):
            with suppress(ServiceError):  # the periodic check reads them too
                await history.read_threads()
            await asyncio.sleep(pacing.grace)
