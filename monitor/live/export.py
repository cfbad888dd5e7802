"""Copies a session from the service into a writer, a page at a time."""

from collections.abc import AsyncIterator, Callable

from monitor.api.client import Client
from monitor.api.pace import Priority
from monitor.api.paging import Page
from monitor.protocol.resources import ThreadInfo
from monitor.records.export import Writer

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
