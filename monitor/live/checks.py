"""Asks the service about the things that a stream can fail to say."""

import asyncio
from contextlib import suppress
from itertools import cycle, islice

from monitor.api.errors import ServiceError, Unreachable
from monitor.live.children import Children
from monitor.live.context import Context
from monitor.live.history import History
from monitor.live.stream import SessionStream
from monitor.protocol.bodies import DECIDING_TYPES

_LOOKS = 5  # for an announced call; after these, the periodic check goes on looking


class Checks:
    def __init__(
        self, context: Context, history: History, stream: SessionStream, children: Children
    ) -> None:
        self._context, self._history = context, history
        self._stream, self._children = stream, children

    async def periodically(self) -> None:
        """A stream can fall silent, and a session or a thread can end, without a word."""
        history, pacing = self._history, self._context.pacing
        await self._context.until(lambda: history.has_newest)
        for check in cycle((self._stream_keeps_up, history.read_session, history.read_threads)):
            await asyncio.sleep(pacing.busy_check)
            await self._context.until(
                lambda: self._children.anyone_works, within=pacing.idle_check - pacing.busy_check
            )
            try:
                await check()
            except ServiceError as error:
                if isinstance(error, Unreachable) or error.status in (401, 403):
                    self._reconnect(str(error))

    async def _stream_keeps_up(self) -> None:
        run = self._stream.run
        heard = run and run.edge
        if await self._history.catch_up() and run:
            await asyncio.sleep(self._context.pacing.grace)
            if run is self._stream.run and run.edge is heard:
                self._reconnect("The stream fell silent.")

    def _reconnect(self, why: str) -> None:
        self._stream.drop(why)
        self._children.reopen_all()

    async def new_threads(self) -> None:
        """An event gives a thread's name, but not its agent's model or its cost."""
        threads, known = self._context.session.threads, 0
        while True:
            await self._context.until(lambda: threads.count > known)  # noqa: B023
            known = threads.count
            if any(thread.info is None for thread in threads.all[1:]):
                with suppress(ServiceError):  # the periodic check reads them too
                    await self._history.read_threads()
                await asyncio.sleep(self._context.pacing.grace)

    async def announced_calls(self) -> None:
        """An idle event can come before its call, and no endpoint fetches one event."""
        approvals, sought = self._context.session.approvals, set[str]()
        while True:
            await self._context.until(lambda: approvals.waiting.unread.keys() - sought)
            unread = approvals.waiting.unread.keys() - sought
            sought.update(unread)
            for pause in islice(self._context.pauses(), _LOOKS):
                await asyncio.sleep(pause)
                if not unread & approvals.waiting.unread.keys():
                    break
                with suppress(ServiceError):
                    await self._history.look(DECIDING_TYPES)
