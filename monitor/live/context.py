"""What the parts of one attachment share: the client, the state, and their background tasks."""

import asyncio
import logging
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Coroutine, Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol, TypeVar

from monitor.api.client import Client
from monitor.api.errors import ServiceError
from monitor.api.pace import backoff
from monitor.protocol.events import PreviewDelta, parse_event, parse_frame
from monitor.protocol.wire import Json
from monitor.state.order import Run
from monitor.state.session import Session
from monitor.state.threads import Thread

log = logging.getLogger(__name__)

T = TypeVar("T")

_AT_ONCE = 0.002  # a frame that comes sooner than this was already in the buffer


class Listener(Protocol):
    def changed(self) -> None: ...

    def tell(self, words: str, *, bad: bool = False) -> None: ...


@dataclass(frozen=True)
class Pacing:
    """In seconds. The idle figures together keep an idle session under six reads a minute."""

    busy_check: float = 5
    idle_check: float = 20  # 3 reads a minute
    idle_reopening: float = 75  # of one child's stream: 1.6 reads a minute
    spread: float = 3  # over which children's streams reopen
    breather: float = 0.2  # for the first screen, before older history is read
    gathering: float = 0.15  # of the deltas of a preview that is not on screen
    grace: float = 2  # for a stream to deliver what history already has
    steady: float = 10  # a connection that lasted this long was not a failure
    parting: float = 3  # for answers in flight when the operator quits
    winding_down: float = 60  # for an interrupted thread to become idle


class Context:
    def __init__(
        self, client: Client, session: Session, pacing: Pacing, listener: Listener
    ) -> None:
        self.client, self.session, self.pacing = client, session, pacing
        self.tell = listener.tell
        self.watched = session.primary  # the thread whose events are on screen
        self.troubles: dict[str, str] = {}  # work that keeps failing, and why
        self.exports: list[Path] = []  # those being written
        self.on_change: list[Callable[[], None]] = [listener.changed]
        self._change = asyncio.Event()
        self._tasks: set[asyncio.Task[Any]] = set()

    def changed(self) -> None:
        for react in self.on_change:
            react()
        self._change.set()

    async def until(self, condition: Callable[[], object], within: float | None = None) -> bool:
        """Wait for a change that makes the condition true. False if the time ran out first."""
        with suppress(TimeoutError):
            async with asyncio.timeout(within):
                while not condition():
                    self._change.clear()
                    await self._change.wait()
        return bool(condition())

    async def send(self, event: Json) -> None:
        """The reply is a fact too: with it, the screen need not wait for the stream's echo."""
        reply = map(parse_event, await self.client.send(self.session.id, event))
        self.session.add(self.session.primary, [echo for echo in reply if echo.has_id], Run())
        self.changed()

    def pauses(self) -> Iterator[float]:
        return backoff(self.client.settings.first_pause)

    async def listen(self, thread: Thread, frames: AsyncIterator[Any], run: Run) -> None:
        heard_at = time.monotonic()
        try:
            async for raw in frames:
                had_to_wait = time.monotonic() - heard_at > _AT_ONCE
                if frame := parse_frame(raw):
                    self.session.add_frame(thread, frame, run)
                    if not isinstance(frame, PreviewDelta) or thread is self.watched:
                        self.changed()
                    elif had_to_wait and not thread.is_primary:
                        # Nobody sees this preview, so its deltas may gather and be read together.
                        await asyncio.sleep(self.pacing.gathering)
                heard_at = time.monotonic()
        finally:
            thread.transcript.stall_previews()

    async def persist(self, what: str, attempt: Callable[[], Awaitable[T]]) -> T:
        """Try for as long as it takes, with the failure on screen meanwhile."""
        pauses = self.pauses()
        try:
            while True:
                try:
                    return await attempt()
                except ServiceError as error:
                    self.troubles[what] = str(error)
                    self.changed()
                    await asyncio.sleep(max(next(pauses), error.retry_after))
        finally:
            self.troubles.pop(what, None)
            self.changed()

    def start(self, work: Coroutine[Any, Any, T]) -> "asyncio.Task[T]":
        """Run in the background. If it dies, the operator is told."""
        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(self._bury)
        return task

    def keep(self, work: Callable[[], Awaitable[None]]) -> "asyncio.Task[None]":
        """Run in the background, and again if a bug of ours should end it."""

        async def kept() -> None:
            for pause in self.pauses():
                try:
                    await work()
                    return
                except Exception as error:
                    self._report(error)
                    await asyncio.sleep(pause)

        return self.start(kept())

    async def stop(self) -> None:
        while self._tasks:
            for task in self._tasks:
                task.cancel()
            await asyncio.wait(self._tasks, timeout=0.1)

    def _bury(self, task: "asyncio.Task[Any]") -> None:
        self._tasks.discard(task)
        if not task.cancelled() and (error := task.exception()):
            self._report(error)

    def _report(self, error: BaseException) -> None:
        if isinstance(error, ServiceError):
            self.tell(str(error), bad=True)
        else:
            log.error("A background task failed", exc_info=error)
            self.tell(f"A bug in the monitor: {error!r}. --log-file records the details.", bad=True)
