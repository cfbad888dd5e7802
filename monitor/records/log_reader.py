"""Reads a log of JSON lines that only grows, a batch at a time, in constant memory."""

import os
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Generic, TypeVar

from monitor.protocol.wire import Model, loads

Line = TypeVar("Line", bound=Model)

_BATCH = 2**16  # bytes: about a millisecond of parsing


@dataclass
class LogReader(Generic[Line]):
    path: Path
    model: type[Line]
    containing: str = ""  # lines without this text are skipped, which is much quicker than parsing
    position: int = 0  # in bytes; the next read goes on from here
    on_damage: Callable[[int], None] = lambda line_number: None
    on_restart: Callable[[], None] = lambda: None  # the file was replaced, removed or shortened

    def __post_init__(self) -> None:
        self.size = 0
        self._inode: int | None = None
        self._line_number = 0

    def __iter__(self) -> Iterator[Line]:
        for batch in self.batches():
            yield from batch

    def batches(self) -> Iterator[list[Line]]:
        """The lines that have not been read yet. A missing file has none. Raises OSError."""
        try:
            file = self.path.open("rb")
        except FileNotFoundError:
            self._note_file(None, 0)
            return
        with file:
            status = os.fstat(file.fileno())
            self._note_file(status.st_ino, status.st_size)
            file.seek(self.position)
            while self.position < self.size and (lines := file.readlines(_BATCH)):
                if not lines[-1].endswith(b"\n") and not self._parse(lines[-1]):
                    # A monitor may still be writing it, so it is read again next time.
                    yield self._take(lines[:-1])
                    if lines[-1].strip():
                        self.on_damage(self._line_number + 1)
                    return
                yield self._take(lines)

    def _note_file(self, inode: int | None, size: int) -> None:
        if self._inode not in (None, inode) or size < self.position:
            self.position = self._line_number = 0
            self.on_restart()
        self._inode, self.size = inode, size

    def _take(self, lines: list[bytes]) -> list[Line]:
        batch, wanted, first = [], self.containing.encode(), self._line_number + 1
        self.position += len(whole := b"".join(lines))
        self._line_number += len(lines)
        for number, line in enumerate(lines if wanted in whole else (), first):
            if wanted in line:
                if parsed := self._parse(line):
                    batch.append(parsed)
                elif line.strip():
                    self.on_damage(number)
        return batch

    def _parse(self, line: bytes) -> Line | None:
        try:
            return self.model.model_validate_json(line)
        except ValueError:
            pass  # it also refuses lone surrogates and deep nesting, which agents can send
        try:
            return self.model.model_validate(loads(line.decode("utf-8-sig", "replace")))
        except ValueError:
            return None
