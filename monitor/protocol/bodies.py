"""What each type of event says, in both dialects. A new type needs a row in BODIES."""

from typing import Any, ClassVar

from pydantic import AliasChoices, Field, field_validator

from monitor.protocol.resources import Agent, Budget, Typed, Usage
from monitor.protocol.wire import Json, Model


class Body(Model):
    bookkeeping: ClassVar[bool] = False

    type: str = ""


class UnknownType(Body):
    pass


class Malformed(Body):
    problem: str


class Block(Typed):
    text: str | None = None
    title: str | None = None
    context: str | None = None
    source: Any = None
    content: "list[Block] | None" = None

    @property
    def words(self) -> str:
        if self.text is not None:
            return self.text
        about = [part for part in (self.title, self.source) if isinstance(part, str)]
        label = f"({' · '.join([self.type.replace('_', ' '), *about])})"
        lines = [label, self.context, *(block.words for block in self.content or ())]
        match self.source:
            case {"type": "text", "data": str(text)} | {"url": str(text)}:
                lines.append(text)
        return "\n".join(filter(None, lines))


class Content(Body):
    content: list[Block] | None = None

    @property
    def text(self) -> str:
        return "\n\n".join(block.words for block in self.content or ())


class AgentMessage(Content):
    pass


class UserMessage(Content):
    pass


class SystemMessage(Content):
    pass


class Handoff(Content):
    peer: str | None = None
    peer_name: str | None = None


class Sent(Handoff):
    peer: str | None = Field(
        None, validation_alias=AliasChoices("to_session_thread_id", "to_thread_id")
    )
    peer_name: str | None = Field(None, alias="to_agent_name")


class Received(Handoff):
    peer: str | None = Field(
        None, validation_alias=AliasChoices("from_session_thread_id", "from_thread_id")
    )
    peer_name: str | None = Field(None, alias="from_agent_name")


class Thinking(Body):
    pass


class Compacted(Body):
    pass


class Interrupt(Body):
    session_thread_id: str | None = None


class ToolUse(Body):
    name: str
    input: Json
    mcp_server_name: str | None = None
    session_thread_id: str | None = None
    evaluation: Any = None

    @property
    def tool(self) -> str:
        """The tool's full name: no MCP or custom tool can pass for a built-in one."""
        if self.type == "agent.mcp_tool_use":
            return f"mcp:{self.mcp_server_name}/{self.name}"
        return f"custom:{self.name}" if self.type == "agent.custom_tool_use" else self.name

    @property
    def command(self) -> str | None:
        """The line of bash, if this is a call to the built-in bash tool."""
        command = self.input.get("command") if self.tool == "bash" else None
        return command if isinstance(command, str) else None

    @property
    def why_it_asks(self) -> str | None:
        match self.evaluation:
            case {"type": str(policy), "evaluated_permission": {"reason_code": str(reason)}}:
                return f"{policy}: {reason}"
            case {"type": str(policy)}:
                return policy
        return None


class ToolResult(Content):
    call_id: str = Field(
        validation_alias=AliasChoices("tool_use_id", "mcp_tool_use_id", "custom_tool_use_id")
    )
    is_error: bool | None = None

    @field_validator("content", mode="before")
    @classmethod
    def _text_is_one_block(cls, content: Any) -> Any:
        return [{"type": "text", "text": content}] if isinstance(content, str) else content


class Confirmation(Body):
    call_id: str = Field(alias="tool_use_id")
    result: str
    deny_message: str | None = None


class StopReason(Typed):
    event_ids: list[Any] | None = None  # one that is not an id must not hide the others


class StopDetails(Model):
    explanation: str | None = None


class Status(Body):
    bookkeeping = True

    stop_reason: StopReason | None = None
    stop_details: StopDetails | None = None


class SessionStatus(Status):
    pass


class ThreadStatus(Status):
    session_thread_id: str
    agent_name: str | None = None


class ThreadCreated(Body):
    session_thread_id: str
    agent_name: str | None = None
    workflow_run_id: str | None = None


class Problem(Model):
    type: str | None = None
    message: str | None = None
    retry_status: Typed | None = None
    mcp_server_name: str | None = None


class Failure(Body):
    error: Problem


class Updated(Body):
    agent: Agent | None = None
    title: str | None = None
    budget: Budget | None = None
    metadata: dict[str, str] | None = None


class UsageReport(Body):
    bookkeeping = True

    usage: Usage
    budget: Budget | None = None


class Span(Body):
    bookkeeping = True


class Grading(Span):
    pass


class ModelStart(Span):
    pass


class ModelEnd(Span):
    model_usage: Usage | None = None
    is_error: bool | None = None


class OutcomeDefined(Body):
    description: str


class Evaluation(Body):
    iteration: int | None = None
    result: str | None = None
    explanation: str | None = None


class WorkflowPhase(Model):
    id: str
    name: str


class RunResult(Typed):
    error: Problem | None = None


class Workflow(Body):
    workflow_run_id: str | None = None
    workflow_run_phase_id: str | None = None
    name: str | None = None
    description: str | None = None
    phases: list[WorkflowPhase] | None = None
    result: RunResult | None = None
    error: Problem | None = None


class Deleted(Body):
    pass


_STATUSES = ("running", "idle", "rescheduled", "terminated")
_RUN_EVENTS = ("created", "status_running", "status_idle", "status_ended", "error")

BODIES: dict[str, type[Body]] = {
    "agent.message": AgentMessage,
    "agent.thinking": Thinking,
    "agent.tool_use": ToolUse,
    "agent.mcp_tool_use": ToolUse,
    "agent.custom_tool_use": ToolUse,
    "agent.tool_result": ToolResult,
    "agent.mcp_tool_result": ToolResult,
    "agent.thread_message_sent": Sent,
    "agent.thread_message_received": Received,
    "agent.thread_context_compacted": Compacted,
    "user.message": UserMessage,
    "user.interrupt": Interrupt,
    "user.tool_confirmation": Confirmation,
    "user.tool_result": ToolResult,
    "user.custom_tool_result": ToolResult,
    "user.define_outcome": OutcomeDefined,
    "system.message": SystemMessage,
    "session.error": Failure,
    "session.updated": Updated,
    "session.usage": UsageReport,
    "session.deleted": Deleted,
    "session.thread_created": ThreadCreated,
    "session.thread_idle": ThreadStatus,
    **{f"session.status_{status}": SessionStatus for status in _STATUSES},
    **{f"session.thread_status_{status}": ThreadStatus for status in _STATUSES},
    "span.model_request_start": ModelStart,
    "span.model_request_end": ModelEnd,
    "span.outcome_evaluation_start": Grading,
    "span.outcome_evaluation_ongoing": Grading,
    "span.outcome_evaluation_end": Evaluation,
    **{f"workflow_run.{name}": Workflow for name in (*_RUN_EVENTS, "phase_started", "phase_ended")},
}

CALL_TYPES = frozenset(name for name, body in BODIES.items() if body is ToolUse)
WORKFLOW_TYPES = tuple(name for name, body in BODIES.items() if body is Workflow)
_SENT_ANSWERS = ("user.tool_confirmation", "user.custom_tool_result", "user.tool_result")
# These name the threads that are blocked, however many tools have run since.
STATUS_TYPES = (
    *_SENT_ANSWERS,
    *(f"session.{whose}_{status}" for whose in ("status", "thread_status") for status in _STATUSES),
)
# Read newest first, these alone tell which requests are open.
DECIDING_TYPES = (
    *_SENT_ANSWERS,
    *(name for name in STATUS_TYPES if name.endswith(("_idle", "_terminated"))),
    *sorted(CALL_TYPES),
    "agent.tool_result",
    "agent.mcp_tool_result",
)
