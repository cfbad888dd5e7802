"""The one way to try something again: `retry` is the loop, and a `Backoff` sets its pauses."""

import asyncio
import random
import time
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from math import inf
from typing import TypeVar

from monitor.api.errors import ServiceError

T = TypeVar("T")


@dataclass
class Backoff:
    """Pauses that double up to 60 times the first, each shortened at random."""

    first: float
    retries: float = inf
    steady: float = inf  # after a connection that lasted this long, the pauses start again
    clock: Callable[[], float] = time.monotonic
    _used: int = field(default=0, init=False)
    _connected_at: float = field(default=inf, init=False)

    @property
    def is_spent(self) -> bool:
        return self._used >= self.retries

    def connected(self) -> None:
        self._connected_at = self.clock()

    def next_pause(self, error: ServiceError | None = None) -> float:
        """Never shorter than the service asked for with retry-after."""
        if self.clock() - self._connected_at > self.steady:
            self._used = 0
        pause = self.first * min(1 << self._used, 60) * random.uniform(0.5, 1)
        self._used, self._connected_at = self._used + 1, inf
        return max(pause, error.retry_after if error else 0)


def is_retryable(error: ServiceError) -> bool:
    return error.retryable


def is_safe_to_resend(error: ServiceError) -> bool:
    """There is no idempotency key, so a POST is sent again only if it surely had no effect."""
    return error.retryable and not error.may_have_acted


def always(_: ServiceError) -> bool:
    return True


async def retry(
    attempt: Callable[[], Awaitable[T]],
    backoff: Backoff,
    *,
    when: Callable[[ServiceError], object] = is_retryable,
    until: Callable[[T], object] = lambda _: True,
    on_failure: Callable[[ServiceError], object] = lambda _: None,
    sleep: Callable[[float], Awaitable[object]] = asyncio.sleep,
) -> T:
    """Try again after an error that `when` accepts, and after a result that `until` rejects.

    `on_failure` gets each error that will be retried. Once the backoff is spent, the last error
    is raised or the last result is returned.
    """
    while True:
        try:
            result = await attempt()
        except ServiceError as error:
            if backoff.is_spent or not when(error):
                raise
            on_failure(error)
            pause = backoff.next_pause(error)
        else:
            if backoff.is_spent or until(result):
                return result
            pause = backoff.next_pause()
        await sleep(pause)
