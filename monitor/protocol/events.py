"""An event as it is kept: the few facts that state needs at hand, and the rest packed away.

Parsing never fails. What does not validate becomes an event with a Malformed body.
"""

import hashlib
import marshal
import sys
from dataclasses import dataclass
from typing import Any

from pydantic import ValidationError

from monitor.protocol import bodies
from monitor.protocol.bodies import BODIES, CALL_TYPES, Body, Malformed, Unknown
from monitor.protocol.wire import MAX_BYTES, MAX_DEPTH, depth_of, dumps, pruned, seconds

_MADE_UP_ID = "no-id-"

Kind = type[Body]


@dataclass(slots=True, eq=False)
class Event:
    id: str
    type: str
    kind: Kind
    at: float | None
    packed: bytes  # marshal is a third of a model's size, and keeps lone surrogates
    thread_id: str | None = None  # the thread that it names
    call_id: str | None = None  # the call that it answers or reports on
    permission: str | None = None  # of a call: allow, ask or deny
    answer: str | None = None  # of a confirmation: allow or deny
    is_error: bool = False  # of a result
    retry_status: str | None = None  # of an error
    stop_reason: str | None = None  # of an idle event
    listed: tuple[str, ...] = ()  # the calls that an idle event waits for

    @property
    def raw(self) -> Any:
        return marshal.loads(self.packed)

    @property
    def body(self) -> Body:
        return _validated(self.type, self.raw)

    @property
    def status(self) -> str:
        """For a status event: running, idle, rescheduled or terminated."""
        return self.type.rpartition("_")[2]

    @property
    def is_queued(self) -> bool:
        """A client sent it, and it will come again once the service has processed it."""
        return self.at is None and self.type.startswith("user.") and self.has_id

    @property
    def has_id(self) -> bool:
        return not self.id.startswith(_MADE_UP_ID)

    @property
    def excess(self) -> str | None:
        """How it passes the limits on one event, if it does."""
        if len(self.packed) > MAX_BYTES:
            return f"larger than {MAX_BYTES // 2**20} MiB"
        if depth_of(self.raw) > MAX_DEPTH:
            return f"nested more than {MAX_DEPTH} deep"
        return None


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
    type_ = sys.intern(_text(fields.get("type")) or "")
    body = _validated(type_, raw)
    event = Event(
        _text(fields.get("id")) or _id_from_content(raw),
        type_,
        type(body),
        seconds(fields.get("processed_at")),
        packed,
        _text(fields.get("session_thread_id")),
    )
    # Read from the raw fields, so that a malformed call still blocks its thread.
    if type_ in CALL_TYPES and (permission := fields.get("evaluated_permission")) is not None:
        event.permission = permission if permission in ("allow", "deny") else "ask"
    elif note := _NOTES.get(event.kind):
        note(event, body)
    return event


def _note_result(event: Event, body: bodies.ToolResult) -> None:
    event.call_id, event.is_error = body.call_id, bool(body.is_error)


def _note_answer(event: Event, body: bodies.Confirmation) -> None:
    event.call_id, event.answer = body.call_id, body.result


def _note_status(event: Event, body: bodies.Status) -> None:
    if reason := body.stop_reason:
        event.stop_reason, event.listed = reason.type, tuple(reason.event_ids or ())


def _note_failure(event: Event, body: bodies.Failure) -> None:
    event.retry_status = body.error.retry_status.type if body.error.retry_status else None


_NOTES: dict[Kind, Any] = {
    bodies.ToolResult: _note_result,
    bodies.Confirmation: _note_answer,
    bodies.SessionStatus: _note_status,
    bodies.ThreadStatus: _note_status,
    bodies.Failure: _note_failure,
}


def _validated(type_: str, raw: Any) -> Body:
    if not type_:
        return Malformed(problem="it has no type" if isinstance(raw, dict) else "not a JSON object")
    if type_ not in BODIES:
        return Unknown(type=type_)
    try:
        return BODIES[type_].model_validate(raw)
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
