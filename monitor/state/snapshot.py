"""A stopped session as JSON, so that another run knows its state without reading it.

A snapshot holds the events that a trimmed session keeps, so the same code judges both. It never
holds a session with anything open.
"""

import hashlib
from typing import Any

from monitor.protocol.events import parse_event
from monitor.protocol.resources import Fetched, SessionInfo, ThreadInfo
from monitor.protocol.wire import Json, dumps, timestamp
from monitor.state.activity import is_working, status, worker_calls
from monitor.state.order import Delivery
from monitor.state.session import Session
from monitor.state.standing import has_stopped, work_after
from monitor.state.steering import why_keep_in_sight
from monitor.state.threads import Thread

_TIMES = ("created_at", "updated_at", "archived_at")
_SHOWN = {"id", "status", "title", "usage", "budget", "metadata", "async_tools", "environment_id"}


def row_digest(info: SessionInfo | None) -> str | None:
    """A hash of the session's list row. None if a request could open without changing the row."""
    usage = info and info.usage
    if not (info and usage and (usage.input_tokens or usage.output_tokens)):
        return None
    if info.status not in ("idle", "terminated"):
        return None
    return hashlib.sha256(dumps(info.model_dump(exclude={"agent"})).encode()).hexdigest()


def is_settled(session: Session) -> bool:
    """Whether the session has stopped with nothing open, and nothing could start it again."""
    threads, entries = session.threads.all, session.primary.transcript.everything.entries
    return has_stopped(session) and not (
        why_keep_in_sight(session)
        or session.has_open_run
        or work_after(session, session.last_status)
        or any(entry.event.is_queued for entry in entries)
        or any(is_working(session, thread) or worker_calls(session, thread) for thread in threads)
    )


def row_snapshot(info: SessionInfo) -> Json:
    """What the overview shows of a row. The agent's prompt and tools are left out."""
    agent = info.agent and {"id": info.agent.id, "name": info.agent.name}
    shown = info.model_dump(include=_SHOWN, by_alias=True, exclude_none=True)
    return shown | _times(info) | {"agent": agent}


def snapshot(session: Session) -> list[Json]:
    """Each thread with its events, the primary first."""
    return [
        {
            "record": _record(session, thread),
            "events": [entry.event.raw for entry in thread.transcript.everything.entries],
        }
        for thread in session.threads.all
    ]


def restore(session: Session, threads: list[Json]) -> None:
    """Threads are not marked as listed, so they are listed again when the session changes."""
    infos = [ThreadInfo.model_validate(each["record"]) for each in threads]
    for info in infos:
        if info.id:
            session.threads.update(info)
    for info, each in zip(infos, threads, strict=True):
        thread = session.threads.get_or_add(info.id) if info.id else session.primary
        if each["events"]:
            session.add(thread, [*map(parse_event, each["events"])], Delivery())


def _record(session: Session, thread: Thread) -> Json:
    return {
        "id": thread.id,
        "parent_thread_id": None if thread.is_primary else session.primary.id,
        "workflow_run_id": thread.run_id,
        "agent_name": thread.agent_name,
        "status": status(session, thread),
        **(_times(thread.info) if thread.info else {}),
    }


def _times(info: Fetched) -> dict[str, Any]:
    return {name: timestamp(at) for name in _TIMES if (at := getattr(info, name))}
