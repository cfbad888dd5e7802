"""Events that a client sends. All are checked before any takes effect."""

from collections.abc import Callable

from ..service.calls import Answer, Call, ToolResult
from ..service.sessions import Session
from ..service.wire import Json, Refusal, present

Effect = Callable[[], Json]

MAX_REASON = 10_000
MAX_RUBRIC = 262_144
_ANSWERS = ("user.tool_confirmation", "user.custom_tool_result")


def receive(session: Session, events: object) -> list[Json]:
    if not (isinstance(events, list) and events and all(isinstance(e, dict) for e in events)):
        raise Refusal("events: must be a list of at least one event")
    if sum(event.get("type") in _ANSWERS for event in events) > 1:
        session.service.mistakes.append("more than one answer in a POST")
    effects = [_check(session, event) for event in events]
    return [effect() for effect in effects]


def require_open(session: Session) -> None:
    if session.ended:
        raise Refusal(f"Session {session.id} is terminated.")


def _check(session: Session, event: Json) -> Effect:
    match event.get("type"):
        case "user.tool_confirmation":
            return _confirmation(session, event)
        case "user.custom_tool_result":
            return _custom_result(session, event)
        case "user.message":
            return _message(session, event)
        case "user.define_outcome":
            return _outcome(session, event)
        case "user.interrupt":
            return _interrupt(session, event)
        case "user.tool_result":
            raise _mistake(session, "user.tool_result is only for a self-hosted worker")
        case other:
            raise Refusal(f"events: unknown type {other!r}")


def _confirmation(session: Session, event: Json) -> Effect:
    result, reason = event.get("result"), event.get("deny_message")
    if result not in ("allow", "deny"):
        raise Refusal("result: must be 'allow' or 'deny'")
    if reason is not None and result != "deny":
        raise Refusal("deny_message: only allowed when result is 'deny'")
    if reason is not None and not (isinstance(reason, str) and len(reason) <= MAX_REASON):
        raise Refusal(f"deny_message: must be a string of at most {MAX_REASON} characters")
    call = _addressed_call(session, event, "tool_use_id")
    if not call.asks:
        raise _mistake(session, f"tool_use_id: {call.id} does not ask for confirmation")
    answer = Answer(call.id, result, event.get("session_thread_id"), reason)
    if call.needs != "answer" and not session.stale_answers_pass:
        session.repeats.append(answer)
        raise Refusal(f"tool_use_id: {call.id} is not waiting for confirmation")

    def effect() -> Json:
        if call.needs != "answer":
            session.repeats.append(answer)
            return _ignored(session, event)
        session.answers.append(answer)
        return call.take_answer(answer)

    return effect


def _custom_result(session: Session, event: Json) -> Effect:
    call = _addressed_call(session, event, "custom_tool_use_id")
    if not call.custom or call.needs == "answer":
        raise _mistake(session, f"custom_tool_use_id: {call.id} is not an allowed custom call")
    if call.needs is None and call.outcome is None and not session.stale_answers_pass:
        raise Refusal(f"custom_tool_use_id: {call.id} is not waiting for a result")
    text = _text(event.get("content") or [])
    result = ToolResult(call.id, text, bool(event.get("is_error")), event.get("session_thread_id"))

    def effect() -> Json:
        if call.needs is None:
            return _ignored(session, event)
        session.results.append(result)
        return call.take_result(result)

    return effect


def _message(session: Session, event: Json) -> Effect:
    require_open(session)
    content = event.get("content")
    text = _text(content)
    if not text.strip():
        raise Refusal("content: must not be empty")
    if "session_thread_id" in event:
        raise Refusal("session_thread_id: a message goes to the primary thread only")
    primary = session.primary
    blocked = session.waiting if session.status == "idle" else primary.waiting
    if blocked and primary.status == "idle" and not session.async_tools:
        raise Refusal(f"The session is waiting on responses to events: {', '.join(blocked)}.")
    if session.at_budget:
        raise Refusal("The session has reached its budget. Raise the budget to go on.")

    def effect() -> Json:
        session.messages.append(text)
        return session.queue_message(text, content)

    return effect


def _outcome(session: Session, event: Json) -> Effect:
    require_open(session)
    match event:
        case {"description": str(task), "rubric": {"type": "text", "content": str(rubric)}} if (
            task.strip() and 0 < len(rubric) <= MAX_RUBRIC
        ):
            pass
        case _:
            raise Refusal("user.define_outcome: needs a description and a rubric of text")

    def effect() -> Json:
        echo = session.aims_for(task, rubric)
        session.primary.works()
        if session.on_message:
            session.on_message(task)
        return echo

    return effect


def _interrupt(session: Session, event: Json) -> Effect:
    require_open(session)
    named = event.get("session_thread_id")
    thread = session.primary if named is None else session.threads.get(str(named))
    if thread is None:
        raise Refusal(f"session_thread_id: no thread {named} in this session")
    if thread.status == "terminated":
        raise Refusal(f"Thread {thread.id} is terminated and cannot be interrupted.")

    def effect() -> Json:
        if session.at_budget and not (session.working or session.waiting):
            return _ignored(session, event)
        session.interrupts.append(named)
        echo = thread.feed.post("user.interrupt", **present(session_thread_id=named))
        for target in [thread] if named else reversed(list(session.threads.values())):
            if target.run_id is None:
                target.interrupted()
        return echo

    return effect


def _addressed_call(session: Session, event: Json, key: str) -> Call:
    """The call that an answer is for. A wrong thread is noted, though the service ignores it."""
    service = session.service
    call = session.calls.get(str(event.get(key)))
    if call is None:
        raise _mistake(session, f"{key}: no call {event.get(key)} in this session")
    named = event.get("session_thread_id")
    may_omit = service.rejects_thread_id or service.has_rejected_thread_id
    if named != call.thread.address and not (named is None and may_omit):
        service.mistakes.append(
            f"the answer to {call.id} has session_thread_id {named}, not {call.thread.address}"
        )
    if named is not None and service.rejects_thread_id:
        service.has_rejected_thread_id = True
        raise Refusal("events.0.session_thread_id: Extra inputs are not permitted")
    if call.hidden:
        raise Refusal(f"{key}: no call {call.id} in this session")
    return call


def _text(content: object) -> str:
    if not isinstance(content, list):
        raise Refusal("content: must be a list of blocks")
    texts = []
    for block in content:
        match block:
            case {"type": "text", "text": str(text)}:
                texts.append(text)
            case {"type": "image" | "document" | "search_result"}:
                pass
            case _:
                raise Refusal("content: holds something that is not a content block")
    return "".join(texts)


def _ignored(session: Session, event: Json) -> Json:
    return event | {"id": session.service.ids.new("sevt")}


def _mistake(session: Session, message: str) -> Refusal:
    session.service.mistakes.append(message)
    return Refusal(message)
