"""The event types by which a history can be filtered."""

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
EVENT_TYPES = frozenset(
    f"{area}.{name}" for area, names in _LISTABLE.items() for name in names.split()
)
