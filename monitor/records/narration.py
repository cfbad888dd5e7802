"""Describes one thread's events in words, for the Markdown export and for `tail`."""

import json
from collections.abc import Callable
from typing import Any

from monitor.protocol import bodies
from monitor.protocol.events import Event
from monitor.state.threads import Thread, Threads
from monitor.text import visible

Style = Callable[[str], str]

_ONE_LINE = 100  # characters of JSON


class Narrator:
    """Whatever the service sent goes through `quoted` before it enters a heading."""

    def __init__(self, threads: Threads, thread: Thread, quoted: Style, strong: Style) -> None:
        self._threads, self._thread = threads, thread
        self._quoted, self._strong = quoted, strong
        self._calls: dict[str, str] = {}  # only those still unfinished, so memory stays flat
        self._denied: set[str] = set()
        self._last_call: str | None = None  # the call that the previous line was about

    def tell(self, event: Event) -> tuple[str, str | None] | None:
        """A heading and the text under it. None for bookkeeping."""
        if told := self._tell(event):
            self._last_call = event.id if event.id in self._calls else event.call_id
        return told

    def name(self, thread_id: str | None) -> str:
        thread = self._threads.get(thread_id)
        label = self._threads.label(thread) if thread else thread_id or "another thread"
        return self._quoted(label)

    def _tell(self, event: Event) -> tuple[str, str | None] | None:
        body, quoted = event.body, self._quoted
        match body:
            case bodies.ToolUse():
                return self._call(event, body)
            case bodies.Confirmation():
                return self._answer(event, body), body.deny_message
            case bodies.ToolResult():
                return self._result(body), body.text
            case bodies.Sent():
                return f"To {self.name(body.peer)}", body.text
            case bodies.Received():
                return f"From {self.name(body.peer)}", body.text
            case bodies.AgentMessage():
                return self.name(self._thread.id), body.text
            case bodies.Content():
                return "User" if event.kind is bodies.UserMessage else "System", body.text
            case bodies.Failure():
                status = quoted(event.retry_status or "unknown")
                return f"{self._strong('Error')} {status}", body.error.message
            case bodies.ThreadCreated():
                return f"Started {self.name(body.session_thread_id)}", None
            case bodies.Evaluation():
                return f"Outcome {quoted(body.result or 'unknown')}", body.explanation
            case bodies.OutcomeDefined():
                return "Outcome defined", body.description
            case bodies.Status() if event.stop_reason not in (None, "end_turn", "requires_action"):
                who = self.name(event.thread_id) if event.thread_id else "The session"
                why = body.stop_details.explanation if body.stop_details else None
                return f"{who} stopped: {quoted(event.stop_reason or '')}", why
            case bodies.SessionStatus() if event.stop_reason == "end_turn":
                return "The session ended its turn", None
            case bodies.Workflow() | bodies.Malformed() | bodies.UnknownType():
                return quoted(event.type or "malformed event"), _as_json(event, event.raw)
            case bodies.Interrupt() if event.thread_id:
                return f"Interrupted {self.name(event.thread_id)}", None
            case bodies.Interrupt() | bodies.Compacted() | bodies.Updated():
                return quoted(event.type), None
        return None

    def _call(self, event: Event, use: bodies.ToolUse) -> tuple[str, str]:
        owner = self.name(event.thread_id or self._thread.id)
        subject = f"{owner}'s {self._quoted(use.tool)} ({self._quoted(event.id)})"
        self._calls[event.id] = subject
        if event.permission == "deny":
            self._denied.add(event.id)
        notable = {"ask": "Asks", "deny": "Denied by policy"}.get(event.permission or "")
        command = use.input.get("command") if use.input.keys() == {"command"} else None
        text = command if isinstance(command, str) else _as_json(event, use.input)
        verb = self._strong(notable) if notable else "Call"
        return f"{verb} {subject}", visible(text, exact=True)

    def _answer(self, event: Event, answer: bodies.Confirmation) -> str:
        is_allowed = answer.result == "allow"
        heading = self._about(answer.call_id, self._strong("Allowed" if is_allowed else "Denied"))
        if event.thread_id not in (None, self._thread.id):  # its result is on that thread
            self._calls.pop(answer.call_id, None)
        elif not is_allowed:
            self._denied.add(answer.call_id)
        return heading

    def _result(self, result: bodies.ToolResult) -> str:
        word = self._strong("Failed") if result.is_error else "Result"
        # The service reports a denial to the agent as an error, though nothing ran.
        heading = self._about(result.call_id, "Not run" if result.call_id in self._denied else word)
        self._calls.pop(result.call_id, None)
        self._denied.discard(result.call_id)
        return heading

    def _about(self, call_id: str, word: str) -> str:
        if call_id == self._last_call:
            return word
        return f"{word} {self._calls.get(call_id) or self._quoted(call_id)}"


def _as_json(event: Event, value: Any) -> str:
    if excess := event.excess:
        return f"(This event is {excess}. The jsonl export has it.)"
    line = json.dumps(value, ensure_ascii=False)
    return line if len(line) <= _ONE_LINE else json.dumps(value, indent=2, ensure_ascii=False)
