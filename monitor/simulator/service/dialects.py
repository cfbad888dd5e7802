"""How the research preview spelled what the current service says."""

from typing import Literal

from .wire import Json

Dialect = Literal["current", "earlier"]

_EARLIER_KEYS = {"to_session_thread_id": "to_thread_id", "from_session_thread_id": "from_thread_id"}

_LISTABLE = {
    "user": "message interrupt tool_confirmation custom_tool_result define_outcome tool_result",
    "agent": """message thinking tool_use tool_result mcp_tool_use mcp_tool_result custom_tool_use
        thread_message_received thread_message_sent thread_context_compacted""",
    "session": """error updated usage thread_created
        status_running status_idle status_rescheduled status_terminated
        thread_status_running thread_status_idle thread_status_rescheduled
        thread_status_terminated""",
    "span": """model_request_start model_request_end
        outcome_evaluation_start outcome_evaluation_ongoing outcome_evaluation_end""",
    "system": "message",
    "workflow_run": """created error phase_started phase_ended
        status_running status_idle status_ended""",
}
_TYPES = frozenset(f"{area}.{name}" for area, names in _LISTABLE.items() for name in names.split())


def listable_types(dialect: Dialect) -> frozenset[str]:
    return _TYPES if dialect == "current" else _TYPES | {"session.thread_idle"}


def event_in(dialect: Dialect, event: Json) -> Json:
    if dialect == "current":
        return event
    earlier = {_EARLIER_KEYS.get(key, key): value for key, value in event.items()}
    match event["type"]:
        case "session.thread_status_idle":
            earlier["type"] = "session.thread_idle"
        case "session.thread_created":
            del earlier["agent_name"]
    return earlier
