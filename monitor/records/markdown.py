"""The Markdown export: a transcript for a person.

Whatever the service sent goes inside a code span or a fence that is longer than any run of
backticks in it. There it cannot end its block, or become HTML, a link or an image.
"""

import json
import re
from datetime import UTC, datetime
from typing import Any, TextIO

from monitor.protocol import bodies
from monitor.protocol.events import Event, parse_event
from monitor.protocol.money import dollars
from monitor.protocol.resources import SessionInfo, ThreadInfo
from monitor.protocol.wire import Json
from monitor.state.threads import Threads
from monitor.text import counted, one_line, visible


class Markdown:
    def __init__(self, file: TextIO) -> None:
        self._file = file
        self._threads = Threads()
        self._thread = self._threads.primary
        self._calls: dict[str, str] = {}  # only those still unfinished, so memory stays flat
        self._unanswered: dict[str, None] = {}
        self._may_ask: set[str] = set()  # calls that ask only if an idle event lists them

    def begin(self, session: Json, threads: list[Any]) -> None:
        for thread in filter(None, map(ThreadInfo.read, threads)):
            self._threads.update(thread)
        info = SessionInfo.read(session) or SessionInfo.model_validate({"id": "unknown"})
        facts = [f"Session {_code(info.id)}", _code(info.status or "status unknown")]
        if info.usage and info.usage.cents is not None:
            facts.append(dollars(info.usage.cents))
        self._write(f"# {_code(info.title or 'Untitled session')}", " · ".join(facts))
        self._write("Times are UTC.")

    def begin_thread(self, thread_id: str | None) -> None:
        self._end_thread()
        threads = self._threads
        self._thread = threads.get_or_add(thread_id) if thread_id else threads.primary
        self._write(f"## {self._name(self._thread.id)} · {_code(self._thread.id or 'primary')}")

    def event(self, raw: Any) -> None:
        event = parse_event(raw)
        if described := self._describe(event):
            heading, text = described
            when = "queued" if event.is_queued else "undated"
            if event.at:
                when = f"{datetime.fromtimestamp(event.at, UTC):%Y-%m-%d %H:%M:%S}"
            self._write(f"**{when}** {heading}", *([_fenced(text)] if text else []))

    def end(self, count: int) -> None:
        self._end_thread()
        self._write(f"*End of the export: {counted(count, 'event')}.*")

    def _describe(self, event: Event) -> tuple[str, str | None] | None:
        body = event.body
        match body:
            case bodies.ToolUse():
                return self._call(event, body)
            case bodies.Confirmation():
                self._unanswered.pop(body.call_id, None)
                verdict = "**Allowed**" if body.result == "allow" else "**Denied**"
                subject = self._subject(body.call_id)
                if body.result != "allow" or event.thread_id:  # no result follows on this thread
                    self._calls.pop(body.call_id, None)
                return f"{verdict}: {subject}", body.deny_message
            case bodies.ToolResult():
                self._unanswered.pop(body.call_id, None)
                subject = self._subject(body.call_id)
                self._calls.pop(body.call_id, None)
                self._may_ask.discard(body.call_id)
                return f"{'**Failed**' if body.is_error else 'Result'}: {subject}", body.text
            case bodies.Sent():
                return f"To {self._name(body.peer)}", body.text
            case bodies.Received():
                return f"From {self._name(body.peer)}", body.text
            case bodies.AgentMessage():
                return self._name(self._thread.id), body.text
            case bodies.Content():
                return "User" if event.kind is bodies.UserMessage else "System", body.text
            case bodies.Failure():
                return f"**Error** {_code(event.retry_status or 'unknown')}", body.error.message
            case bodies.ThreadCreated():
                return f"Started {self._name(body.session_thread_id)}", None
            case bodies.Evaluation():
                return f"Outcome {_code(body.result or 'unknown')}", body.explanation
            case bodies.OutcomeDefined():
                return "Outcome defined", body.description
            case bodies.Status() if event.listed:
                self._unanswered |= {id_: None for id_ in event.listed if id_ in self._may_ask}
                self._may_ask -= set(event.listed)
            case bodies.Status() if event.stop_reason not in (None, "end_turn"):
                return f"Stopped: {_code(event.stop_reason or '')}", None
            case bodies.Workflow() | bodies.Malformed() | bodies.Unknown():
                return _code(event.type or "malformed event"), _as_json(event, event.raw)
            case bodies.Interrupt() | bodies.Compacted() | bodies.Updated():
                return _code(event.type), None
        return None

    def _call(self, event: Event, use: bodies.ToolUse) -> tuple[str, str]:
        owner = self._name(event.thread_id or self._thread.id)
        self._calls[event.id] = f"{owner}'s {_code(use.tool)} ({_code(event.id)})"
        if event.permission == "ask":
            self._unanswered[event.id] = None
        elif event.permission is None and event.type != "agent.custom_tool_use":
            self._may_ask.add(event.id)
        what = {"ask": "**Asks**", "deny": "**Denied by policy**"}.get(
            event.permission or "", "Call"
        )
        command = use.input.get("command") if use.input.keys() == {"command"} else None
        text = command if isinstance(command, str) else _as_json(event, use.input)
        return f"{what}: {self._subject(event.id)}", visible(text, exact=True)

    def _end_thread(self) -> None:
        for call_id in self._unanswered:
            self._write(f"**Not answered**: {self._subject(call_id)}")
        self._calls, self._unanswered, self._may_ask = {}, {}, set()

    def _subject(self, call_id: str) -> str:
        return self._calls.get(call_id) or _code(call_id)

    def _name(self, thread_id: str | None) -> str:
        thread = self._threads.get(thread_id)
        return _code(self._threads.label(thread) if thread else thread_id or "another thread")

    def _write(self, *paragraphs: str) -> None:
        self._file.writelines(f"{paragraph}\n\n" for paragraph in paragraphs)


def _as_json(event: Event, value: Any) -> str:
    if excess := event.excess:
        return f"(This event is {excess}. The jsonl export has it.)"
    return json.dumps(value, indent=2, ensure_ascii=False)


def _ticks(text: str, at_least: int) -> str:
    return "`" * max([at_least, *(len(run) + 1 for run in re.findall("`+", text))])


def _code(text: str) -> str:
    line = one_line(text, 1000) or "(blank)"
    ticks, space = _ticks(line, 1), " " * ("`" in line)
    return f"{ticks}{space}{line}{space}{ticks}"


def _fenced(text: str) -> str:
    shown = visible(text).rstrip("\n")
    fence = _ticks(shown, 3)
    return f"{fence}text\n{shown}\n{fence}"
