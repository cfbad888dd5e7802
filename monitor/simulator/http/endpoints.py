"""What each path answers. An endpoint returns a body or a stream, or raises a refusal."""

from dataclasses import dataclass, replace
from functools import partial

from ..service.agents import define_agent
from ..service.files import File
from ..service.history import Search
from ..service.service import Service
from ..service.sessions import Session
from ..service.streams import Stream
from ..service.threads import Thread
from ..service.wire import Json, Refusal, encode
from .client_events import receive, require_open
from .creating import checked_metadata, mounted_resources
from .paging import choices, only_parameters, page, rows_of, search
from .requests import Request
from .views import session_view, thread_view

_STATUSES = ("running", "idle", "rescheduling", "terminated")
_PREVIEWS = ("agent.message", "agent.thinking")


@dataclass(frozen=True)
class Subscription:
    thread: Thread
    stream: Stream


def dispatch(service: Service, request: Request, path: list[str]) -> bytes | Subscription | File:
    match request.method, path:
        case "GET", ["v1", "sessions"]:
            return _list_sessions(service, request)
        case "POST", ["v1", "sessions"]:
            return _create_session(service, _body(request))
        case "GET", ["v1", "agents" | "environments" | "vaults" as kind]:
            return _list_named(service, request, getattr(service, kind))
        case "GET", ["v1", "files"]:
            return _list_files(service, request)
        case "GET", ["v1", "files", file_id, "content"]:
            return _download(service, file_id)
        case _, ["v1", "sessions", session_id, *rest]:
            session = service.sessions.get(session_id)
            if session is None or session.deleted:
                raise Refusal(f"Session not found: {session_id}", 404)
            if request.method == "POST" and session.archived_at is not None:
                raise Refusal(f"Session {session.id} is archived.")
            return _in_session(service, session, request, rest)
    raise Refusal("Not found", 404)


def _in_session(
    service: Service, session: Session, request: Request, path: list[str]
) -> bytes | Subscription:
    match request.method, path:
        case "GET", []:
            return encode(session_view(session))
        case "POST", []:
            return _update_session(session, _body(request))
        case "POST", ["archive"]:
            return _archive_session(session)
        case "GET", ["events"]:
            types = choices(request, "types[]", session.event_types)
            asked = replace(search(request, "types[]", order="asc"), types=types)
            return _list_events(service, session.primary, request, asked)
        case "POST", ["events"]:
            return encode({"data": receive(session, _body(request).get("events"))})
        case "GET", ["events", "stream"]:
            return _subscribe(session.primary, request)
        case "GET", ["threads"]:
            return _list_threads(service, session, request)
        case _, ["threads", thread_id, *rest]:
            if thread_id not in session.threads:
                raise Refusal(f"Thread not found: {thread_id}", 404)
            return _in_thread(service, session, session.threads[thread_id], request, rest)
    raise Refusal("Not found", 404)


def _in_thread(
    service: Service, session: Session, thread: Thread, request: Request, path: list[str]
) -> bytes | Subscription:
    match request.method, path:
        case "GET", []:
            return encode(thread_view(session, thread))
        case "GET", ["events"]:
            only_parameters(request, "limit", "page")
            return _list_events(service, thread, request, Search())
        case "GET", ["stream"]:
            return _subscribe(thread, request)
        case "POST", ["archive"]:
            return _archive(session, thread)
    raise Refusal("Not found", 404)


def _list_sessions(service: Service, request: Request) -> bytes:
    asked = search(request, "statuses[]", "agent_id", "include_archived", order="desc")
    statuses = choices(request, "statuses[]", _STATUSES) or _STATUSES
    archived_too = "true" in choices(request, "include_archived", ("true", "false"))
    agent_id = request.query.get("agent_id")

    def row(session: Session) -> Json | None:
        shown = (
            session.status in statuses
            and not session.deleted
            and (archived_too or session.archived_at is None)
            and agent_id in (None, session.primary.agent["id"])
            and asked.covers(session.created_at)
        )
        return session_view(session) if shown else None

    rows = rows_of(list(service.sessions.values()), row, asked.descending)
    return page(service, request, rows, usual=20, most=100)


def _list_named(service: Service, request: Request, named: dict[str, Json]) -> bytes:
    only_parameters(request, "limit", "page", "include_archived")
    rows = rows_of(list(named.values()), dict, descending=True)
    return page(service, request, rows, usual=20, most=100)


def _list_files(service: Service, request: Request) -> bytes:
    only_parameters(request, "limit", "page", "scope_id")

    def row(file: File) -> Json | None:
        in_scope = request.query.get("scope_id") in (None, file.session_id)
        return file.as_json() if in_scope and _exists(service, file) else None

    return page(service, request, rows_of(list(service.files.values()), row, True), usual=20)


def _download(service: Service, file_id: str) -> File:
    file = service.files.get(file_id)
    if file is None or not _exists(service, file):
        raise Refusal(f"File not found: {file_id}", 404)
    if not file.downloadable:
        raise Refusal(f"File {file_id} is not downloadable.")
    return file


def _exists(service: Service, file: File) -> bool:
    return not service.sessions[file.session_id].deleted


def _list_threads(service: Service, session: Session, request: Request) -> bytes:
    only_parameters(request, "limit", "page", "statuses[]")
    statuses = choices(request, "statuses[]", _STATUSES) or _STATUSES

    def row(thread: Thread) -> Json | None:
        return thread_view(session, thread) if thread.status in statuses else None

    return page(service, request, rows_of(list(session.threads.values()), row, False))


def _list_events(service: Service, thread: Thread, request: Request, asked: Search) -> bytes:
    return page(service, request, partial(thread.feed.history.rows, asked))


def _subscribe(thread: Thread, request: Request) -> Subscription:
    only_parameters(request, "event_deltas[]")
    return Subscription(thread, Stream(choices(request, "event_deltas[]", _PREVIEWS)))


def _create_session(service: Service, body: Json) -> bytes:
    match body:
        case {"agent": str(agent_id) | {"id": str(agent_id)}, "environment_id": str(environment)}:
            pass
        case _:
            raise Refusal("agent and environment_id are required")
    if agent_id not in service.agents:
        raise Refusal(f"Agent not found: {agent_id}", 404)
    if environment not in service.environments:
        raise Refusal(f"Environment not found: {environment}", 404)
    metadata = checked_metadata(body.get("metadata", {}))
    resources = mounted_resources(service, body.get("resources", []))
    agent = define_agent(service.agents[agent_id]["name"], id=agent_id)
    session = service.session(body.get("title"), agent, _cap(body.get("budget"), spent=0))
    session.environment = environment
    session.vault_ids = body.get("vault_ids") or []
    session.metadata, session.resources = metadata, resources
    if service.on_create:
        service.on_create(session)
    if events := body.get("initial_events"):
        try:
            receive(session, events)
        except Refusal:
            del service.sessions[session.id]
            raise
    return encode(session_view(session))


def _update_session(session: Session, body: Json) -> bytes:
    require_open(session)
    if "budget" in body:
        session.set_budget(_new_cap(session, body["budget"]))
    if isinstance(body.get("title"), str):
        session.renames(body["title"])
    return encode(session_view(session))


def _new_cap(session: Session, budget: object) -> int | None:
    if session.budget is None:
        raise Refusal("budget: a session without a budget cannot be given one")
    return _cap(budget, session.usage.cents)


def _cap(budget: object, spent: int) -> int | None:
    match budget:
        case None:
            return None
        case {"type": "limit", "max_list_cost": {"amount": str(amount), "currency": "USD"}} if (
            amount.isascii() and amount.isdecimal() and len(amount) < 19
        ):
            if int(amount) <= spent:
                raise Refusal(f"budget.max_list_cost: must exceed the {spent} cents already spent")
            return int(amount)
    raise Refusal("budget: must be a limit whose amount is a string of whole cents, in USD")


def _archive_session(session: Session) -> bytes:
    if session.status in ("running", "rescheduling"):
        raise Refusal(f"Session {session.id} cannot be archived while it is {session.status}.")
    session.archived_at = session.service.clock.now()
    session.terminate(silently=True)
    return encode(session_view(session))


def _archive(session: Session, thread: Thread) -> bytes:
    require_open(session)
    if thread is session.primary:
        raise Refusal("The primary thread cannot be archived.")
    if thread.run_id and session.runs[thread.run_id].open:
        raise Refusal(f"Thread {thread.id} belongs to a workflow run that is still open.")
    if not thread.archived:
        if thread.status != "idle":
            raise Refusal(
                f"Thread {thread.id} is {thread.status}; only an idle thread can be archived."
            )
        thread.archive()
    return encode(thread_view(session, thread))


def _body(request: Request) -> Json:
    if not isinstance(request.body, dict):
        raise Refusal("The request body must be a JSON object.")
    return request.body
