"""Sessions and threads as the API shows them."""

from ..service.sessions import Session
from ..service.stamps import SECOND, format_time
from ..service.threads import Thread
from ..service.wire import Json, budget_limit


def session_view(session: Session) -> Json:
    changed = session.primary.updated_at if session.service.moves_updated_at else session.created_at
    return {
        "type": "session",
        "id": session.id,
        "title": session.title,
        "status": session.status,
        "agent": session.primary.agent | {"multiagent": session.roster.as_json()},
        "async_tools": {"type": "enabled" if session.async_tools else "disabled"},
        "budget": budget_limit(session.budget),
        "environment_id": session.environment,
        "vault_ids": session.vault_ids,
        "resources": session.resources,
        "outcome_evaluations": [session.outcome.as_json()] if session.outcome else [],
        "metadata": dict(session.metadata),
        "updated_at": format_time(changed),
        **_lifetime(session),
    }


def thread_view(session: Session, thread: Thread) -> Json:
    return {
        "type": "session_thread",
        "id": thread.id,
        "session_id": session.id,
        "parent_thread_id": None if thread is session.primary else session.primary.id,
        "workflow_run_id": thread.run_id,
        "status": thread.status,
        "updated_at": format_time(thread.updated_at),
        "agent": thread.agent,
        **_lifetime(thread),
    }


def _lifetime(of: Session | Thread) -> Json:
    age = (of.archived_at or of.usage.clock.now()) - of.created_at
    return {
        "created_at": format_time(of.created_at),
        "archived_at": None if of.archived_at is None else format_time(of.archived_at),
        "usage": of.usage.as_json(),
        "stats": {
            "active_seconds": of.usage.active_seconds,
            "duration_seconds": round(age / SECOND, 3),
        },
    }
