"""The jsonl export, and how any export reaches its file."""

import os
import stat
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol, TextIO

from monitor.protocol.wire import Json, dumps
from monitor.records.markdown import Markdown

FORMAT = "session-monitor-export"
VERSION = 1


class Writer(Protocol):
    def begin(self, session: Json, threads: list[Any]) -> None: ...

    def begin_thread(self, thread_id: str | None) -> None:
        """The events that follow are this child's or, for None, the primary's."""

    def event(self, raw: Any) -> None: ...

    def end(self, count: int) -> None: ...


class JsonLines:
    """Everything is escaped to ASCII: printing the file cannot control a terminal."""

    def __init__(self, file: TextIO) -> None:
        self._file = file
        self._thread_id: str | None = None

    def begin(self, session: Json, threads: list[Any]) -> None:
        self._write({"record": "header", "format": FORMAT, "version": VERSION, "session": session})
        for thread in threads:
            self._write({"record": "thread", "thread": thread})

    def begin_thread(self, thread_id: str | None) -> None:
        self._thread_id = thread_id

    def event(self, raw: Any) -> None:
        self._write({"record": "event", "thread_id": self._thread_id, "event": raw})

    def end(self, count: int) -> None:
        self._write({"record": "end", "events": count})

    def _write(self, record: Json) -> None:
        self._file.write(dumps(record, separators=(",", ":")) + "\n")


@dataclass(frozen=True)
class Format:
    suffix: str
    writer: Callable[[TextIO], Writer]


FORMATS = {"jsonl": Format(".jsonl", JsonLines), "markdown": Format(".md", Markdown)}


@contextmanager
def whole_or_nothing(path: Path) -> Iterator[TextIO]:
    """A file that takes the place of `path` only once all of it is written."""
    if path.exists() and not path.is_file():  # a pipe or a device has nothing to spoil
        with path.open("w", encoding="utf-8") as file:
            yield file
        return
    target = Path(os.path.realpath(path))
    descriptor, draft = tempfile.mkstemp(dir=target.parent, prefix=".session-monitor-")
    try:
        with open(descriptor, "w", encoding="utf-8") as file:
            yield file
            file.flush()
            os.fsync(descriptor)
        with suppress(FileNotFoundError):
            os.chmod(draft, stat.S_IMODE(target.stat().st_mode))
        os.replace(draft, target)
    finally:
        Path(draft).unlink(missing_ok=True)
