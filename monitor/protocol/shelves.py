"""Where events keep their bodies in memory. `records/store.py` has the shelf that is a file."""

import zlib
from array import array
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate
from typing import Protocol


class Shelf(Protocol):
    """Where events keep their times and their packed bodies."""

    @property
    def times(self) -> Sequence[int]:
        """In nanoseconds, and 0 for an event that has none."""

    def size(self, index: int) -> int: ...

    def packed(self, index: int) -> bytes: ...


@dataclass(slots=True)
class OwnShelf:
    times: tuple[int]
    _packed: bytes

    def size(self, index: int) -> int:
        return len(self._packed)

    def packed(self, index: int) -> bytes:
        return self._packed


class CompressedShelf:
    __slots__ = ("_compressed", "_ends", "times")

    def __init__(self, times: Sequence[int], packed: Sequence[bytes]) -> None:
        self.times = array("q", times)
        self._ends = array("I", accumulate(map(len, packed), initial=0))
        self._compressed = zlib.compress(b"".join(packed), 1)

    def size(self, index: int) -> int:
        return self._ends[index + 1] - self._ends[index]

    def packed(self, index: int) -> bytes:
        return zlib.decompress(self._compressed)[self._ends[index] : self._ends[index + 1]]
