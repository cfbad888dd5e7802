"""Follows a thread's stream, and reopens it for as long as it takes."""

import asyncio
import random
import time
from abc import ABC, abstractmethod
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import suppress
from functools import partial
from math import inf
from typing import Any

from monitor.api.errors import MAY_HAVE_ENDED, BadReply, ServiceError
from monitor.api.pace import Priority
from monitor.api.retry import retry
from monitor.protocol.events import PreviewDelta, parse_frame
from monitor.state.order import Delivery
from monitor.state.session import Session
from monitor.state.threads import Thread
from monitor.sync.pacing import Pacing
from monitor.sync.session.history import History
from monitor.sync.session.link import Connecting, Link, Live, Reconnecting
from monitor.sync.tasks import Tasks, until

_AT_ONCE = 0.002  # a frame that comes sooner than this was already in the buffer


async def listen(
    session: Session,
    thread: Thread,
    frames: AsyncIterator[Any],
    delivery: Delivery,
    gathering: Callable[[], float] = lambda: 0,
) -> None:
    came_at = time.monotonic()
    try:
        async for raw in frames:
            had_to_wait = time.monotonic() - came_at > _AT_ONCE
            if frame := parse_frame(raw):
                session.add_frame(thread, frame, delivery)
            if isinstance(frame, PreviewDelta):
                if thread.is_on_screen:
                    session.changes.announce()
                if had_to_wait and (pause := gathering()):  # so that deltas are read together
                    # Out of step with other streams, or a key would wait behind all of them.
                    await asyncio.sleep(pause * random.uniform(0.5, 1.5))
            came_at = time.monotonic()
    finally:
        thread.transcript.stall_previews()


class Stream(ABC):
    """The one reconnect loop. A subclass says what is done with each connection."""

    priority, _previews = Priority.VIEW, True

    def __init__(self, history: History, thread: Thread, pacing: Pacing) -> None:
        self._history, self._pacing = history, pacing
        self.session, self.thread = history.session, thread
        self.delivery: Delivery | None = None  # of the connection that is open now
        self.error: ServiceError | None = None  # why none is open, unless it closed cleanly
        self._backoff = history.client.settings.backoff(steady=pacing.steady)
        self._deadline: asyncio.Timeout | None = None
        self._why_dropped = ""

    @property
    def thread_id(self) -> str | None:
        return None if self.thread.is_primary else self.thread.id

    async def follow(self) -> None:
        await retry(self._connect, self._backoff, when=self._retries, until=bool, sleep=self._pause)

    def drop(self, why: str = "") -> None:
        """Give up a connection that looks open but is not."""
        if self._deadline and not self._deadline.expired():
            self._why_dropped = why
            self._deadline.reschedule(0)

    async def _connect(self) -> bool:
        """One connection. True if no other is needed."""
        if self._is_over():
            return True
        client, error = self._history.client, None
        opening = client.stream(self.session.id, self.thread_id, self.priority, self._previews)
        try:
            async with opening as frames, asyncio.timeout(None) as self._deadline:
                self._backoff.connected()
                self.delivery, self.error = Delivery(fresh=True), None
                try:
                    await self._read(frames, self.delivery)
                finally:
                    self._deadline = None  # closing takes time, and there is nothing left to drop
        except (ServiceError, TimeoutError) as cause:
            error = cause if isinstance(cause, ServiceError) else BadReply(self._why_dropped)
            raise error from None
        finally:
            self.delivery, self.error = None, error
            self.thread.read_until = min(self.thread.read_until, self._history.clock())
            self._closed()
            self.session.changes.announce()
        return self._is_over()

    @abstractmethod
    async def _read(self, frames: AsyncIterator[Any], delivery: Delivery) -> None: ...

    @abstractmethod
    def _closed(self) -> None:
        """A connection has ended, or could not be opened."""

    def _is_over(self) -> bool:
        return bool(self.session.ended)

    def _retries(self, error: ServiceError) -> bool:
        return True

    async def _pause(self, seconds: float) -> None:
        await asyncio.sleep(seconds)


class SessionStream(Stream):
    """The primary's stream. It is live once the gap behind the connection has been filled."""

    def __init__(
        self,
        history: History,
        tasks: Tasks,
        pacing: Pacing,
        fill_gap: Callable[[bool], Awaitable[None]],
        *,
        previews: bool,
        ask_for_turn: Callable[[], bool] = lambda: False,
    ) -> None:
        """`fill_gap` is told whether reading had begun before the connection opened.

        While `ask_for_turn` returns True, each connection waits for `take_turn`.
        """
        super().__init__(history, history.session.primary, pacing)
        self._tasks, self._fill_gap, self._previews = tasks, fill_gap, previews
        self.priority = Priority.APPROVALS if previews else Priority.UPDATES
        self.link: Link = Connecting()
        self._lost_at = history.clock.moment()
        self.failed_openings = 0  # in a row
        self.live_until: float | None = None  # when a live connection last closed cleanly
        self._ask_for_turn, self._has_turn = ask_for_turn, asyncio.Event()

    async def take_turn(self, priority: Priority) -> None:
        """Let it connect once, and wait until it is live or has failed."""
        self.priority, before = priority, self.link
        self._has_turn.set()
        await until(
            self.session.changes,
            lambda: self.link is not before or self._history.troubles or self._is_over(),
            self._history.client.settings.patience,
        )

    async def _connect(self) -> bool:
        if not (self._is_over() or self._has_turn.is_set()) and self._ask_for_turn():
            await self._has_turn.wait()
        self._has_turn.clear()
        self.failed_openings += 1  # until it is read
        return await super()._connect()

    async def check(self, priority: Priority = Priority.APPROVALS) -> bool:
        """Catch up. False if that shows the stream to have fallen silent, and it is dropped."""
        delivery = self.delivery
        last, newest = delivery and delivery.edge, self.thread.transcript.newest
        await self._history.catch_up(priority)
        if delivery and self.thread.transcript.newest > newest:
            await asyncio.sleep(self._pacing.grace)
            if delivery is self.delivery and delivery.edge is last:
                self.drop("The stream fell silent.")
                return False
        return True

    async def _read(self, frames: AsyncIterator[Any], delivery: Delivery) -> None:
        self.failed_openings = 0
        filling = self._tasks.supervise(partial(self._go_live, self._history.has_begun))
        self.session.changes.announce()
        try:
            await listen(self.session, self.thread, frames, delivery)
        finally:
            filling.cancel()

    async def _go_live(self, has_gap: bool) -> None:
        await self._fill_gap(has_gap)
        self.link, self.thread.read_until = Live(), inf
        self.session.changes.announce()

    def _closed(self) -> None:
        if isinstance(self.link, Live) and not self.error:
            self.live_until = self._history.clock()
        if not isinstance(self.link, Reconnecting):
            self._lost_at = self._history.clock.moment()
        self.link = Reconnecting(self._lost_at(), str(self.error) if self.error else None)

    async def _pause(self, seconds: float) -> None:
        if self.error and self.error.status in MAY_HAVE_ENDED and self.session.info:
            with suppress(ServiceError):
                await self._history.read_session()
        await asyncio.sleep(seconds)
