"""Follows one thread from its first event until the session ends: each event once, none kept."""

import asyncio
import time
from collections.abc import AsyncIterator, Callable
from contextlib import suppress
from typing import Any

from monitor.api.client import Client, NoSuchSession
from monitor.api.errors import BadReply, ServiceError
from monitor.api.pace import Priority, backoff
from monitor.protocol.events import Event, parse_event, parse_frame
from monitor.protocol.resources import SessionInfo, ThreadInfo
from monitor.state.order import Delivery
from monitor.state.session import Session
from monitor.sync.names import Candidate, one_of
from monitor.sync.session.reading import Reading, list_threads, patiently

_STEADY = 10  # seconds: a connection that lasted this long was not a failure
_ENDINGS = ("session.status_terminated", "session.deleted")


class Tail:
    def __init__(self, client: Client, session_id: str, check_every: float = 15) -> None:
        self._client, self._check_every = client, check_every
        self.session = Session(session_id)  # its threads and its ending, but no transcript
        self.thread = self.session.primary
        self._ending = ""  # set once the last events have been passed on

    async def find(self, name: str | None) -> None:
        """Read the session, and choose the thread with this id or label."""
        await self._read_session()
        await self._read_threads()
        threads = self.session.threads
        if name:
            known = [Candidate(thread.id, threads.label(thread)) for thread in threads.all]
            self.thread = threads.get_or_add(one_of(known, name, "thread").id)

    async def follow(self, take: Callable[[Event], None], say: Callable[[str], None]) -> str:
        """Returns how it ended. Raises ServiceError only where trying again cannot help."""
        self._take = take
        self._reading = Reading(self._client, self.session.id, self.thread_id)
        pauses, has_complained = backoff(self._client.settings.first_pause), False
        while not self._ending:
            began, wait = time.monotonic(), 0.0
            try:
                await self._connect()
            except ServiceError as error:
                if not error.retryable:
                    await self._catch_up()  # it may be refused because it is over
                    if not self._ending:
                        raise
                elif not has_complained:
                    has_complained = True
                    say(f"{error} Trying again.")
                wait = error.retry_after
            if time.monotonic() - began > _STEADY:
                pauses, has_complained = backoff(self._client.settings.first_pause), False
            if not self._ending:
                await asyncio.sleep(max(next(pauses), wait))
        return self._ending

    @property
    def thread_id(self) -> str | None:
        return None if self.thread.is_primary else self.thread.id

    async def _connect(self) -> None:
        stream = self._client.stream(self.session.id, self.thread_id, Priority.VIEW, previews=False)
        async with stream as frames:
            await self._catch_up()  # after the stream has opened, so that nothing falls between
            listening = asyncio.create_task(self._listen(frames))
            try:
                # A stream can stay open and silent, even once its session is gone.
                while not self._ending:
                    await asyncio.wait([listening], timeout=self._check_every)
                    if listening.done() and not self.session.ended:
                        return listening.result()
                    await self._catch_up()
            finally:
                listening.cancel()
                await asyncio.gather(listening, return_exceptions=True)

    async def _listen(self, frames: AsyncIterator[Any]) -> None:
        is_new = self._reading.seen.sieve()
        async for raw in frames:
            if isinstance(event := parse_frame(raw), Event) and is_new(raw):
                self._pass_on(event)
                if self.session.ended:
                    return

    async def _catch_up(self) -> None:
        """The status is read first: all that happened before an ending is then in the history."""
        with suppress(NoSuchSession):
            await self._read_session()
        if self.session.ended != "deleted":
            if self.thread_id:
                await self._read_threads()
            async for page in self._reading.new_pages():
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

    async def _read_session(self) -> None:
        try:
            raw = await patiently(self._client, lambda: self._client.session(self.session.id))
        except NoSuchSession:
            self.session.mark_deleted()
            raise
        if not (info := SessionInfo.read(raw)):
            raise BadReply("What the service sent is not a session: check ANTHROPIC_BASE_URL.")
        self.session.update(info)

    async def _read_threads(self) -> None:
        for raw in await list_threads(self._client, self.session.id):
            if info := ThreadInfo.read(raw):
                self.session.threads.update(info)
