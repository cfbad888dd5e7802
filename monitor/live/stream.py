"""The session's own stream: reopened for as long as it takes, and its gap filled each time."""

import asyncio
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial

from monitor.api.errors import BadReply, ServiceError
from monitor.api.pace import Priority
from monitor.live.context import Context
from monitor.live.history import History
from monitor.live.link import Connecting, Link, Live, Reconnecting
from monitor.state.order import Run

_MAY_BE_GONE = (400, 404, 410)


class SessionStream:
    def __init__(self, context: Context, history: History, clock: Callable[[], float]) -> None:
        self._context, self._history, self._clock = context, history, clock
        self.link: Link = Connecting()
        self.run: Run | None = None  # of the connection that is open now
        self._patience: asyncio.Timeout | None = None
        self._why_dropped = ""

    async def follow(self) -> None:
        pauses = self._context.pauses()
        while True:
            began, error = time.monotonic(), ServiceError()
            try:
                await self._connect()
            except ServiceError as failure:
                error = failure
            finally:
                was_live = isinstance(self.link, Live)
                since = self.link.since if isinstance(self.link, Reconnecting) else self._clock()
                self._set_link(Reconnecting(since, str(error) or None))
            if was_live and time.monotonic() - began > self._context.pacing.steady:
                pauses = self._context.pauses()
            if error.status in _MAY_BE_GONE and self._context.session.info:
                with suppress(ServiceError):
                    await self._history.read_session()
            await asyncio.sleep(max(next(pauses), error.retry_after))

    def drop(self, why: str) -> None:
        """Give up a connection that looks open but is not."""
        if self._patience and not self._patience.expired():
            self._why_dropped = why
            self._patience.reschedule(0)

    async def _connect(self) -> None:
        context = self._context
        async with context.client.stream(context.session.id, None, Priority.APPROVALS) as frames:
            self.run = Run(fresh=True)
            filling = context.keep(partial(self._fill_gap, self._history.has_begun))
            context.changed()
            try:
                async with asyncio.timeout(None) as self._patience:
                    await context.listen(context.session.primary, frames, self.run)
            except TimeoutError:
                raise BadReply(self._why_dropped) from None
            finally:
                self.run = self._patience = None
                filling.cancel()

    async def _fill_gap(self, there_is_one: bool) -> None:
        await self._context.until(lambda: self._history.has_newest)
        if there_is_one:
            await self._context.persist("what was missed", self._history.catch_up)
        self._set_link(Live())

    def _set_link(self, link: Link) -> None:
        self.link = link
        self._context.changed()
