"""Copies a session from the service into a writer, a page at a time."""

import re
from collections.abc import Callable
from contextlib import closing
from datetime import datetime
from pathlib import Path
from typing import TextIO

from monitor.api.client import Client
from monitor.api.errors import ServiceError
from monitor.api.pace import Priority
from monitor.records.decisions import DecisionLog
from monitor.records.export import FORMATS, whole_or_nothing
from monitor.state.session import Session
from monitor.sync.session.history import History
from monitor.sync.session.seen import Seen
from monitor.sync.tasks import Tasks
from monitor.text import counted

OnProgress = Callable[[int, int, int], None]  # threads done, threads in all, events written


class NotExported(ServiceError):
    """Its text says why, and that no file was written."""


async def export_to(
    path: Path, client: Client, session_id: str, format: str, log: DecisionLog, progress: OnProgress
) -> int:
    try:
        with whole_or_nothing(path) as file:
            return await export(file, client, session_id, format, log, progress)
    except BrokenPipeError:
        raise
    except (ServiceError, OSError) as error:
        why = f"Cannot write {path}: {error.strerror}." if isinstance(error, OSError) else error
        raise NotExported(f"No file was written. {why}") from None


async def export(
    file: TextIO,
    client: Client,
    session_id: str,
    format: str,
    log: DecisionLog,
    progress: OnProgress,
) -> int:
    """Returns how many events were written."""
    history = History(client, Session(session_id))
    session, threads = await history.read_session(Priority.BULK), history.session.threads
    sources, listed, count = [threads.primary], set[str](), 0

    async def add_new_threads() -> None:
        for thread_id, record in (await history.read_threads(Priority.BULK)).items():
            if thread_id not in listed:
                listed.add(thread_id)
                writer.thread(record)
                if record.get("parent_thread_id"):
                    sources.append(threads.get_or_add(thread_id))

    with closing(FORMATS[format].writer(file, session, log.of_session(session_id))) as writer:
        await add_new_threads()
        for done, thread in enumerate(sources):
            writer.begin_thread(None if thread.is_primary else thread.id)
            async for page in history.read_forward(thread, Seen()):
                for event in page:
                    writer.event(event)
                count += len(page)
                progress(done, len(sources), count)
            if thread is sources[-1]:  # children may have started meanwhile
                await add_new_threads()
            progress(done + 1, len(sources), count)
        writer.end(count)
    return count


def how_far(done: int, total: int, events: int) -> str:
    return f"{done} of {counted(total, 'thread')}, {counted(events, 'event')}"


class Exports:
    """Exports in the background, each to a new file in the current folder."""

    def __init__(self, client: Client, log: DecisionLog, tasks: Tasks) -> None:
        self._client, self._log, self._tasks = client, log, tasks
        self.under_way: list[Path] = []

    def start(self, session_id: str, format: str, now: float) -> None:
        stem = re.sub(r"[^\w-]", "_", session_id)
        path = Path(f"{stem}-{datetime.fromtimestamp(now):%Y%m%d-%H%M%S}{FORMATS[format].suffix}")
        self._tasks.start(self._write(session_id, format, path))

    async def _write(self, session_id: str, format: str, path: Path) -> None:
        tell = self._tasks.tell

        def progress(done: int, total: int, events: int) -> None:
            tell(f"Exporting: {how_far(done, total, events)}…")

        self.under_way.append(path)
        try:
            count = await export_to(path, self._client, session_id, format, self._log, progress)
            tell(f"Exported {counted(count, 'event')} to {path}")
        finally:
            self.under_way.remove(path)
