"""Follows one thread from its first event until the session ends: each event once, none kept."""

import asyncio
from collections.abc import AsyncIterator, Callable
from typing import Any

from monitor.api.client import Client
from monitor.api.errors import ServiceError
from monitor.api.pace import Priority
from monitor.protocol.events import Event, parse_event, parse_frame
from monitor.state.order import Delivery
from monitor.state.session import Session
from monitor.sync.pacing import USUAL
from monitor.sync.session.history import History
from monitor.sync.session.seen import Seen
from monitor.sync.session.stream import Stream

_ENDINGS = ("session.status_terminated", "session.deleted")


class Tail(Stream):
    _previews = False

    def __init__(self, client: Client, session_id: str, check_every: float = 15) -> None:
        session = Session(session_id)  # it gets the threads and the ending, but no transcript
        super().__init__(History(client, session), session.primary, USUAL)
        self._check_every, self._seen, self._has_complained = check_every, Seen(), False
        self._ending = ""  # set once the last events have been passed on

    async def find(self, name: str | None) -> None:
        """Read the session, and choose the thread with this id or label."""
        if name:
            self.thread = await self._history.find_thread(name, Priority.BULK)
        else:
            await self._history.read_session(Priority.BULK)
            await self._history.read_threads(Priority.BULK)

    async def run(self, take: Callable[[Event], None], say: Callable[[str], None]) -> str:
        """Returns how it ended. Raises ServiceError only where trying again cannot help."""
        self._take, self._say = take, say
        try:
            await self.follow()
        except ServiceError:
            await self._catch_up()  # the stream may be refused because the session is over
            if not self._ending:
                raise
        return self._ending

    def _is_over(self) -> bool:
        return bool(self._ending)

    def _retries(self, error: ServiceError) -> bool:
        return error.retryable

    def _closed(self) -> None:
        if self.error and self.error.retryable and not self._has_complained:
            self._has_complained = True
            self._say(f"{self.error} Trying again.")

    async def _read(self, frames: AsyncIterator[Any], delivery: Delivery) -> None:
        await self._catch_up()  # after the stream has opened, so that nothing falls between
        listening = asyncio.create_task(self._listen(frames))
        try:
            # A stream can stay open and silent, even once its session is gone.
            while not self._ending:
                await asyncio.wait([listening], timeout=self._check_every)
                if listening.done() and not self.session.ended:
                    return listening.result()
                await self._catch_up()
                self._has_complained = False
        finally:
            listening.cancel()
            await asyncio.gather(listening, return_exceptions=True)

    async def _listen(self, frames: AsyncIterator[Any]) -> None:
        is_new = self._seen.sieve()
        async for raw in frames:
            if isinstance(event := parse_frame(raw), Event) and is_new(raw):
                self._pass_on(event)
                if self.session.ended:
                    return

    async def _catch_up(self) -> None:
        """The status is read first: all that happened before an ending is then in the history."""
        await self._history.read_session(Priority.BULK)
        if self.session.ended != "deleted":
            if self.thread_id:
                await self._history.read_threads(Priority.BULK)
            async for page in self._history.read_forward(self.thread, self._seen):
                for raw in page:
                    self._pass_on(parse_event(raw))
        if self.session.ended:
            self._ending = f"Session {self.session.id} was {self.session.ended}."
        elif self.thread.is_archived:
            self._ending = f"Thread {self.thread.id} was archived."

    def _pass_on(self, event: Event) -> None:
        self.session.threads.add_from(event, self.thread)
        if event.type in _ENDINGS:
            self.session.add(self.session.primary, [event], Delivery())
        if not event.is_queued:  # it comes again, in its place
            self._take(event)
