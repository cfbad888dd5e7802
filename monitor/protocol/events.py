"""A stored event: the few fields that state needs often, and the rest packed as bytes.

Parsing never fails. What does not validate becomes an event with a Malformed body.
"""

import hashlib
import marshal
import weakref
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import lru_cache
from operator import attrgetter
from typing import Any, NamedTuple, TypeVar

from pydantic import ValidationError

from monitor.protocol import bodies
from monitor.protocol.bodies import BODIES, Body, Malformed, UnknownType
from monitor.protocol.shelves import CompressedShelf, OwnShelf, Shelf
from monitor.protocol.wire import MAX_BYTES, MAX_DEPTH, Json, depth_of, dumps, pruned, seconds

FAILING_STOPS = ("retries_exhausted", "refusal")

_STOPS = ("end_turn", "requires_action", "budget_reached", *FAILING_STOPS)
_CALL_ID_FIELDS = ("tool_use_id", "mcp_tool_use_id", "custom_tool_use_id")
_MADE_UP_ID = "no-id-"
_LARGEST_COMPRESSED, _COMPRESSED_TOGETHER = 2**14, 16  # so that reading one stays quick

Kind = type[Body]
T = TypeVar("T")


class _Facts(NamedTuple):
    """These are the same for many events, which share one copy."""

    type: str
    kind: Kind
    thread_id: str | None
    excess: str | None
    permission: str | None = None
    answer: str | None = None
    is_error: bool = False
    retry_status: str | None = None
    stop_reason: str | None = None
    listed: tuple[str, ...] = ()
    unreadable: str | None = None


_shared_facts = lru_cache(maxsize=1024)(_Facts)


def _fact(name: str) -> Any:
    return property(attrgetter(f"_facts.{name}"))


class Event:
    __slots__ = ("__weakref__", "_facts", "_index", "call_id", "id", "shelf")

    type: str = _fact("type")
    kind: Kind = _fact("kind")
    thread_id: str | None = _fact("thread_id")  # the thread that it names
    excess: str | None = _fact("excess")  # which size or depth limit it exceeds, if any
    permission: str | None = _fact("permission")  # of a call: allow, ask or deny
    answer: str | None = _fact("answer")  # of a confirmation: allow or deny
    is_error: bool = _fact("is_error")  # of a result
    retry_status: str | None = _fact("retry_status")  # of an error
    stop_reason: str | None = _fact("stop_reason")  # of an idle event
    listed: tuple[str, ...] = _fact("listed")  # the calls that an idle event waits for
    unreadable: str | None = _fact("unreadable")  # why a call or idle event may hide a request

    def __init__(self, id_: str, call_id: str | None, facts: _Facts, shelf: Shelf) -> None:
        self.id = id_
        self.call_id = call_id  # the call that it answers or reports on
        self._facts = facts
        self.shelf, self._index = shelf, 0

    def move_to(self, shelf: Shelf, index: int) -> None:
        self.shelf, self._index = shelf, index

    @property
    def at(self) -> float | None:
        return self.shelf.times[self._index] / 10**9 or None

    @property
    def nanoseconds(self) -> int:
        """`at`, exactly, or 0."""
        return self.shelf.times[self._index]

    @property
    def size(self) -> int:
        """In bytes, packed: about that of its JSON."""
        return self.shelf.size(self._index)

    @property
    def packed(self) -> bytes:
        """marshal is a third of a model's size, and keeps lone surrogates."""
        return self.shelf.packed(self._index)

    @property
    def raw(self) -> Any:
        return marshal.loads(self.packed)

    @property
    def body(self) -> Body:
        return _body_of(self)

    @property
    def status(self) -> str:
        """For a status event: running, idle, rescheduled or terminated."""
        return self.type.rpartition("_")[2]

    @property
    def is_queued(self) -> bool:
        """Whether a client sent the event and the service has yet to process and resend it."""
        return not self.nanoseconds and self.type.startswith("user.") and self.has_id

    @property
    def is_trouble(self) -> bool:
        """An error, a failed call, a denial, or a stop for one of those."""
        facts = self._facts
        return (
            facts.is_error
            or "deny" in (facts.permission, facts.answer)
            or facts.stop_reason in FAILING_STOPS
            or facts.kind in (bodies.Failure, Malformed)
        )

    @property
    def has_id(self) -> bool:
        return not self.id.startswith(_MADE_UP_ID)


Store = Callable[[Event], None]  # moves an event to a shelf of its choosing


def in_memory(event: Event) -> None:
    """The store that needs no file, and frees each body with its event."""
    if not isinstance(event.shelf, OwnShelf):
        event.move_to(OwnShelf((event.nanoseconds,), event.packed), 0)


def compress(events: Iterable[Event]) -> None:
    """Keep seldom-read events in less memory. Large ones are left as they are."""
    small = [event for event in events if event.size <= _LARGEST_COMPRESSED]
    for start in range(0, len(small), _COMPRESSED_TOGETHER):
        together = small[start : start + _COMPRESSED_TOGETHER]
        shelf = CompressedShelf([e.nanoseconds for e in together], [e.packed for e in together])
        for index, event in enumerate(together):
            event.move_to(shelf, index)


def remembered(count: int) -> Callable[[Callable[[Event], T]], Callable[[Event], T]]:
    """An `lru_cache` for a function of an event. It keeps neither the event nor its file alive."""

    def decorate(work_out: Callable[[Event], T]) -> Callable[[Event], T]:
        cached = lru_cache(count)(lambda weak: work_out(weak()))
        return lambda event: cached(weakref.ref(event))

    return decorate


@remembered(4)  # drawing one entry asks several times, and a body can be megabytes long
def _body_of(event: Event) -> Body:
    return _validated(event.type, event.raw)


@dataclass(slots=True)
class PreviewStart:
    id: str
    type: str


@dataclass(slots=True)
class PreviewDelta:
    id: str
    index: int
    text: str


Frame = Event | PreviewStart | PreviewDelta


def parse_frame(raw: Any) -> Frame | None:
    """What a stream can carry: an event, a piece of a preview, or nothing of interest."""
    if isinstance(raw, dict) and "id" in raw and "event_id" not in raw and "event" not in raw:
        return parse_event(raw)  # nearly always, and matching patterns is slow
    match raw:
        case {"type": "event_delta", "event_id": str(id_), "delta": dict(delta)}:
            match delta.get("index") or 0, delta.get("content"):
                case int(index), {"text": str(text)}:
                    return PreviewDelta(id_, index, text)
        case {"type": "event_start", "event": {"id": str(id_), "type": str(type_)}}:
            return PreviewStart(id_, type_)
        case {"type": "ping"}:
            return None
    return parse_event(raw)


def parse_event(raw: Any) -> Event:
    try:
        packed = marshal.dumps(raw)
    except ValueError:  # it is nested too deeply
        return parse_event(pruned(raw))
    fields = raw if isinstance(raw, dict) else {}
    type_ = _text(fields.get("type")) or ""
    body = _validated(type_, raw)
    call_id, particulars = _particulars(type_, fields, body)
    thread_id, excess = _text(fields.get("session_thread_id")), _excess(raw, len(packed))
    at = seconds(fields.get("processed_at"))
    return Event(
        _text(fields.get("id")) or _id_from_content(raw),
        call_id,
        _shared_facts(type_, type(body), thread_id, excess, **particulars),
        OwnShelf((round(at * 1e6) * 1000 if at else 0,), packed),
    )


def _particulars(type_: str, fields: Json, body: Any) -> tuple[str | None, Json]:
    """The call that it is about, and the facts that only its kind has.

    They come from the raw fields, so that a malformed event still opens or closes its request.
    """
    match BODIES.get(type_):
        case bodies.ToolUse if (permission := fields.get("evaluated_permission")) is not None:
            return None, {"permission": permission if permission in ("allow", "deny") else "ask"}
        case bodies.ToolUse if isinstance(body, Malformed):
            return None, {"unreadable": body.problem}
        case bodies.ToolResult:
            ids = (_text(fields.get(name)) for name in _CALL_ID_FIELDS)
            is_error = fields.get("is_error") is True
            return next(filter(None, ids), None), {"is_error": is_error}
        case bodies.Confirmation if answer := _text(fields.get("result")):
            return _text(fields.get("tool_use_id")), {"answer": answer}
        case bodies.SessionStatus | bodies.ThreadStatus if type_.endswith("idle"):
            return None, _stop(type_, body)
        case bodies.Failure if isinstance(body, bodies.Failure) and body.error.retry_status:
            return None, {"retry_status": body.error.retry_status.type}
        case None if fields and not type_:  # it could be a call
            return None, {"unreadable": body.problem}
    return None, {}


def _stop(type_: str, body: bodies.Status | Malformed) -> Json:
    if isinstance(body, Malformed):
        return {"unreadable": body.problem}
    if (reason := body.stop_reason) is None:
        is_earlier_dialect = type_ == "session.thread_idle"
        return {} if is_earlier_dialect else {"unreadable": "no stop reason"}
    listed = tuple(filter(_text, reason.event_ids or ()))
    problem = None
    if reason.type not in _STOPS:
        problem = f"unknown stop reason {reason.type}"
    elif reason.type == "requires_action" and list(listed) != reason.event_ids:
        problem = "stop_reason.event_ids is not a list of ids"
    return {"stop_reason": reason.type, "listed": listed, "unreadable": problem}


def _excess(raw: Any, size: int) -> str | None:
    if size > MAX_BYTES:
        return f"larger than {MAX_BYTES // 2**20} MiB"
    if size > 4 * MAX_DEPTH and depth_of(raw) > MAX_DEPTH:  # no level packs into fewer bytes
        return f"nested more than {MAX_DEPTH} deep"
    return None


def _validated(type_: str, raw: Any) -> Body:
    if not type_:
        return Malformed(problem="it has no type" if isinstance(raw, dict) else "not a JSON object")
    if type_ not in BODIES:
        return UnknownType(type=type_)
    kind = BODIES[type_]
    try:
        if issubclass(kind, bodies.Status | bodies.Updated):  # keep the fields that are valid
            return kind.from_valid_fields(raw)
        return kind.model_validate(raw)
    except ValidationError as error:
        return Malformed(type=type_, problem=_first_problem(error))


def _first_problem(error: ValidationError) -> str:
    first = error.errors(include_input=False)[0]
    return f"{'.'.join(map(str, first['loc']))}: {first['msg']}".removeprefix(": ")


def _text(value: Any) -> str | None:
    return value if isinstance(value, str) and value else None


def _id_from_content(raw: Any) -> str:
    """The same on every reading, so that an event without an id still merges with itself."""
    return _MADE_UP_ID + hashlib.sha256(dumps(raw, sort_keys=True).encode()).hexdigest()[:24]
