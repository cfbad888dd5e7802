"""Ids and timestamps. Both repeat from run to run, given the same script and clock."""

import itertools
import time
from collections.abc import Callable
from datetime import UTC, datetime, timedelta
from functools import lru_cache

SECOND = 1_000_000

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
# Multiplying by an odd number permutes the counter: ids stay unique but do not sort by time.
_SCRAMBLE = 0x9E3779B97F4A7C15F39CC1
_ID_SPACE = 16**22


class Ids:
    def __init__(self) -> None:
        self._counter = itertools.count(1)

    def new(self, prefix: str) -> str:
        return f"{prefix}_01{next(self._counter) * _SCRAMBLE % _ID_SPACE:022X}"


class Clock:
    """Microseconds since the epoch. Stamps strictly increase."""

    def __init__(self, seconds: Callable[[], float]) -> None:
        self._seconds = seconds
        self._latest = 0

    def now(self) -> int:
        return max(round(self._seconds() * SECOND), self._latest)

    def stamp(self) -> int:
        self._latest = max(self.now(), self._latest + 1)
        return self._latest


def format_time(at: int) -> str:
    seconds, micros = divmod(at, SECOND)
    return f"{_format_seconds(seconds)}.{micros:06}Z"


@lru_cache(maxsize=64)
def _format_seconds(seconds: int) -> str:
    return time.strftime("%Y-%m-%dT%H:%M:%S", time.gmtime(seconds))


def parse_time(timestamp: object) -> int | None:
    try:
        return (datetime.fromisoformat(str(timestamp)) - _EPOCH) // timedelta(microseconds=1)
    except (TypeError, ValueError):  # TypeError: it names no zone
        return None
