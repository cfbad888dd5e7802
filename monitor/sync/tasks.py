"""Work in the background, and waiting for state to change."""

import asyncio
import logging
from collections.abc import Awaitable, Callable, Coroutine
from contextlib import suppress
from typing import Any, Protocol, TypeVar

from monitor.api.errors import ServiceError
from monitor.api.retry import Backoff, retry
from monitor.state.changes import Changes

log = logging.getLogger(__name__)

T = TypeVar("T")

_AFTER_A_BUG = 0.25  # seconds, before the first restart


class Tell(Protocol):
    """Says something to the operator."""

    def __call__(self, words: str, *, bad: bool = False) -> None: ...


def ignore(words: str, *, bad: bool = False) -> None:
    """For when there is nobody to tell."""


async def until(
    changes: Changes, condition: Callable[[], object], within: float | None = None
) -> bool:
    """Wait for a change that makes the condition true. False if the time ran out first."""
    with suppress(TimeoutError):
        async with asyncio.timeout(within):
            while not condition():
                await _next_change(changes)
    return bool(condition())


async def _next_change(changes: Changes) -> None:
    """Thousands of these wait at once, and a future is a tenth of the size of an Event."""
    changed = asyncio.get_running_loop().create_future()

    def wake() -> None:
        if not changed.done():
            changed.set_result(None)

    changes.listeners.append(wake)
    try:
        await changed
    finally:
        changes.listeners.remove(wake)


class Tasks:
    """A group that is stopped together. If one of them fails, the operator is told."""

    def __init__(self, tell: Tell, within: "Tasks | None" = None) -> None:
        self.tell, self._within = tell, within
        self._tasks: set[asyncio.Task[Any]] = set()

    def subgroup(self) -> "Tasks":
        return Tasks(self.tell, self)

    def start(self, work: Coroutine[Any, Any, T]) -> "asyncio.Task[T]":
        if self._within:
            task = self._within.start(work)
        else:
            task = asyncio.create_task(work)
            task.add_done_callback(self._report_failure)
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)
        return task

    def supervise(self, work: Callable[[], Awaitable[object]]) -> "asyncio.Task[None]":
        """Start it, and again if a bug of ours should end it."""

        async def succeeds() -> bool:
            try:
                await work()
            except Exception as error:
                self._report(error)
                return False
            return True

        async def supervised() -> None:
            await retry(succeeds, Backoff(_AFTER_A_BUG), until=bool)

        return self.start(supervised())

    async def stop(self) -> None:
        while self._tasks:  # a library can swallow a cancellation
            for task in self._tasks:
                task.cancel()
            await asyncio.wait(self._tasks, timeout=0.1)

    def _report_failure(self, task: "asyncio.Task[Any]") -> None:
        if not task.cancelled() and (error := task.exception()):
            self._report(error)

    def _report(self, error: BaseException) -> None:
        if isinstance(error, ServiceError):
            self.tell(str(error), bad=True)
        else:
            log.error("A background task failed", exc_info=error)
            self.tell(f"A bug in the monitor: {error!r}. --log-file records the details.", bad=True)
