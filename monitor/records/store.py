"""Keeps events' bodies on disk, so that a long session costs little memory.

The file has no name and only this user can read it. It is created at the first write, and deleted
when its last event is freed or the process exits. If a write fails, those events stay in memory.
"""

import os
import tempfile
import weakref
from array import array
from contextlib import suppress
from functools import cached_property

from monitor.protocol.events import Event

_SHELF_EVENTS = 256  # Python caches ints up to 256, so an event's index costs no memory
_SHELF_BYTES = 2**18


class DiskStore:
    def __init__(self) -> None:
        self._file = _ShelfFile()
        self._shelf = _Shelf(self._file)

    def __call__(self, event: Event) -> None:
        if isinstance(event.shelf, _Shelf) and event.shelf.file is self._file:
            return
        self._shelf.add(event)
        if self._shelf.is_full:
            with suppress(OSError):
                self._shelf.write()
            self._shelf = _Shelf(self._file)


class _ShelfFile:
    def __init__(self) -> None:
        self._size = 0

    @cached_property
    def _descriptor(self) -> int:
        file = tempfile.TemporaryFile(buffering=0, prefix="session-monitor-")  # noqa: SIM115
        weakref.finalize(self, file.close)
        return file.fileno()

    def append(self, data: bytearray) -> int:
        """Returns where it starts."""
        start = self._size
        if os.pwrite(self._descriptor, data, start) < len(data):
            raise OSError("the disk is full")
        self._size += len(data)
        return start

    def read(self, start: int, size: int) -> bytes:
        return os.pread(self._descriptor, size, start)


class _Shelf:
    """Some events that came one after another, and are written together."""

    def __init__(self, file: _ShelfFile) -> None:
        self.file = file
        self.times = array("Q")
        self._edges = array("I", [0])
        self._unwritten = bytearray()
        self._start: int | None = None  # in the file

    @property
    def is_full(self) -> bool:
        return len(self.times) == _SHELF_EVENTS or len(self._unwritten) >= _SHELF_BYTES

    def add(self, event: Event) -> None:
        self._unwritten += event.packed
        self._edges.append(len(self._unwritten))
        self.times.append(event.nanoseconds)
        event.move_to(self, len(self.times) - 1)

    def write(self) -> None:
        self._start = self.file.append(self._unwritten)
        self._unwritten = bytearray()

    def size(self, index: int) -> int:
        return self._edges[index + 1] - self._edges[index]

    def packed(self, index: int) -> bytes:
        start, end = self._edges[index], self._edges[index + 1]
        if self._start is None:
            return bytes(self._unwritten[start:end])
        return self.file.read(self._start + start, end - start)
