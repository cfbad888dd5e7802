"""The jsonl export, and how any export reaches its file."""

import os
import stat
import tempfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol, TextIO

from monitor.protocol.wire import Json, dumps
from monitor.records.decisions import Decision
from monitor.records.markdown import Markdown
from monitor.text import json_without_secrets

FORMAT = "session-monitor-export"
VERSION = 1


class Writer(Protocol):
    def thread(self, raw: Any) -> None: ...

    def begin_thread(self, thread_id: str | None) -> None:
        """The events that follow are this child's or, for None, the primary's."""

    def event(self, raw: Any) -> None: ...

    def end(self, count: int) -> None: ...

    def close(self) -> None: ...


def event_record(thread_id: str | None, raw: Any) -> Json:
    return {"record": "event", "thread_id": thread_id, "event": raw}


class JsonLines:
    """Everything is escaped to ASCII: printing the file cannot control a terminal."""

    def __init__(self, file: TextIO, session: Json, _: Iterable[Decision]) -> None:
        self._file = file
        self._thread_id: str | None = None
        self._write({"record": "header", "format": FORMAT, "version": VERSION, "session": session})

    def thread(self, raw: Any) -> None:
        self._write({"record": "thread", "thread": raw})

    def begin_thread(self, thread_id: str | None) -> None:
        self._thread_id = thread_id

    def event(self, raw: Any) -> None:
        self._write(event_record(self._thread_id, raw))

    def end(self, count: int) -> None:
        self._write({"record": "end", "events": count})

    def close(self) -> None:
        pass

    def _write(self, record: Json) -> None:
        self._file.write(json_without_secrets(dumps(record, separators=(",", ":"))) + "\n")


@dataclass(frozen=True)
class Format:
    suffix: str
    writer: Callable[[TextIO, Json, Iterable[Decision]], Writer]


FORMATS = {"jsonl": Format(".jsonl", JsonLines), "markdown": Format(".md", Markdown)}


@contextmanager
def whole_or_nothing(path: Path) -> Iterator[TextIO]:
    """Yields a temporary file, which replaces `path` only after all of it is written."""
    if path.exists() and not path.is_file():  # a pipe or a device cannot be replaced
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
