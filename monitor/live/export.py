"""Copies a session from the service into a writer, a page at a time."""

import re
from collections.abc import AsyncIterator, Callable
from datetime import datetime
from pathlib import Path

from monitor.api.client import Client
from monitor.api.pace import Priority
from monitor.api.paging import Page
from monitor.live.context import Context
from monitor.protocol.resources import ThreadInfo
from monitor.records.export import FORMATS, Writer, whole_or_nothing
from monitor.text import counted

Progress = Callable[[int, int, int], None]  # threads done, threads in all, events written


async def export(client: Client, session_id: str, writer: Writer, progress: Progress) -> int:
    """Returns how many events were written."""
    session = await client.session(session_id)
    pages = client.threads(session_id, Priority.BACKGROUND)
    threads = [thread async for page in pages for thread in page.items]
    children = [info.id for info in map(ThreadInfo.read, threads) if info and info.parent_thread_id]

    def history(thread_id: str | None) -> AsyncIterator[Page]:
        if thread_id is None:
            return client.history(session_id, Priority.BACKGROUND, order="asc")
        return client.thread_history(session_id, thread_id, Priority.BACKGROUND)

    writer.begin(session, threads)
    count, sources = 0, [None, *children]
    for done, thread_id in enumerate(sources):
        writer.begin_thread(thread_id)
        async for page in history(thread_id):
            for event in page.items:
                writer.event(event)
            count += len(page.items)
            progress(done + page.is_last, len(sources), count)
    writer.end(count)
    return count


def how_far(done: int, total: int, events: int) -> str:
    return f"{done} of {counted(total, 'thread')}, {counted(events, 'event')}"


def export_here(context: Context, format: str, now: float) -> None:
    """Export the attached session in the background, to a new file in the current folder."""
    session_id, kind = context.session.id, FORMATS[format]
    stem = re.sub(r"[^\w-]", "_", session_id)
    path = Path(f"{stem}-{datetime.fromtimestamp(now):%Y%m%d-%H%M%S}{kind.suffix}")

    def progress(done: int, total: int, events: int) -> None:
        context.tell(f"Exporting: {how_far(done, total, events)}…")

    async def write() -> None:
        context.exports.append(path)
        try:
            with whole_or_nothing(path) as file:
                count = await export(context.client, session_id, kind.writer(file), progress)
        except OSError as error:
            context.tell(f"Cannot write {path} in this folder: {error.strerror}.", bad=True)
        else:
            context.tell(f"Exported {counted(count, 'event')} to {path}")
        finally:
            context.exports.remove(path)

    context.start(write())
