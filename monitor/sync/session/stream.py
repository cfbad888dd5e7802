"""Streams into state. The session's own is reopened for as long as it takes, its gap filled."""

import asyncio
import random
import time
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import suppress
from functools import partial
from math import inf
from typing import Any

from monitor.api.errors import BadReply, ServiceError
from monitor.api.pace import Priority
from monitor.protocol.events import PreviewDelta, parse_frame
from monitor.state.order import Delivery
from monitor.state.session import Session
from monitor.state.threads import Thread
from monitor.sync.pacing import Pacing
from monitor.sync.session.history import History
from monitor.sync.session.link import Connecting, Link, Live, Reconnecting
from monitor.sync.tasks import Tasks

_MAY_BE_GONE = (400, 404, 410)
_AT_ONCE = 0.002  # a frame that comes sooner than this was already in the buffer


async def listen(
    session: Session,
    thread: Thread,
    frames: AsyncIterator[Any],
    run: Delivery,
    gathering: Callable[[], float] = lambda: 0,
) -> None:
    came_at = time.monotonic()
    try:
        async for raw in frames:
            had_to_wait = time.monotonic() - came_at > _AT_ONCE
            if frame := parse_frame(raw):
                session.add_frame(thread, frame, run)
            if isinstance(frame, PreviewDelta):
                if thread.is_on_screen:
                    session.changes.announce()
                if had_to_wait and (pause := gathering()):  # so that deltas are read together
                    # Out of step with other streams, or a key would wait behind all of them.
                    await asyncio.sleep(pause * random.uniform(0.5, 1.5))
            came_at = time.monotonic()
    finally:
        thread.transcript.stall_previews()


class SessionStream:
    def __init__(
        self,
        history: History,
        tasks: Tasks,
        pacing: Pacing,
        fill_gap: Callable[[bool], Awaitable[None]],
        *,
        previews: bool,
    ) -> None:
        """`fill_gap` is told whether reading had begun before the connection opened."""
        self._history, self._session, self._tasks = history, history.session, tasks
        self._pacing, self._fill_gap, self._previews = pacing, fill_gap, previews
        self.link: Link = Connecting()
        self.run: Delivery | None = None  # of the connection that is open now
        self._patience: asyncio.Timeout | None = None
        self._why_dropped = ""

    async def follow(self) -> None:
        history, pauses = self._history, self._history.pauses()
        while not self._session.ended:
            began, error = time.monotonic(), ServiceError()
            try:
                await self._connect()
            except ServiceError as failure:
                error = failure
            finally:
                was_live = isinstance(self.link, Live)
                since = self.link.since if isinstance(self.link, Reconnecting) else history.clock()
                self._set_link(Reconnecting(since, str(error) or None))
            if was_live and time.monotonic() - began > self._pacing.steady:
                pauses = history.pauses()
            if error.status in _MAY_BE_GONE and self._session.info:
                with suppress(ServiceError):
                    await history.read_session()
            await asyncio.sleep(max(next(pauses), error.retry_after))

    async def check(self, priority: Priority = Priority.APPROVALS) -> bool:
        """Catch up. False if that shows the stream to have fallen silent, and it is dropped."""
        run, primary = self.run, self._session.primary
        last, newest = run and run.edge, primary.transcript.newest
        await self._history.catch_up(priority)
        if run and primary.transcript.newest > newest:
            await asyncio.sleep(self._pacing.grace)
            if run is self.run and run.edge is last:
                self.drop("The stream fell silent.")
                return False
        return True

    def drop(self, why: str) -> None:
        """Give up a connection that looks open but is not."""
        if self._patience and not self._patience.expired():
            self._why_dropped = why
            self._patience.reschedule(0)

    async def _connect(self) -> None:
        session, client = self._session, self._history.client
        priority = Priority.APPROVALS if self._previews else Priority.VIEW
        async with client.stream(session.id, None, priority, self._previews) as frames:
            self.run = Delivery(fresh=True)
            filling = self._tasks.supervise(partial(self._go_live, self._history.has_begun))
            session.changes.announce()
            try:
                async with asyncio.timeout(None) as self._patience:
                    await listen(session, session.primary, frames, self.run)
            except TimeoutError:
                raise BadReply(self._why_dropped) from None
            finally:
                self.run = self._patience = None
                filling.cancel()

    async def _go_live(self, has_gap: bool) -> None:
        await self._fill_gap(has_gap)
        self._set_link(Live())

    def _set_link(self, link: Link) -> None:
        primary, self.link = self._session.primary, link
        now = self._history.clock()
        primary.read_until = inf if isinstance(link, Live) else min(primary.read_until, now)
        self._session.changes.announce()
