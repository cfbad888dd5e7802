"""Tool calls. A call's own state is the truth that the monitor's queue is checked against."""

from __future__ import annotations

import asyncio
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

from .history import Record
from .wire import Json, blocks, present

if TYPE_CHECKING:
    from .threads import Thread

BUILT_IN = "agent.tool_use"
MCP = "agent.mcp_tool_use"
CUSTOM = "agent.custom_tool_use"

Need = Literal["answer", "result"]


@dataclass(frozen=True)
class Answer:
    call: str
    result: str
    thread: str | None = None
    reason: str | None = None


@dataclass(frozen=True)
class ToolResult:
    call: str
    text: str
    is_error: bool = False
    thread: str | None = None


class Call:
    def __init__(self, thread: Thread, event: Json) -> None:
        self.thread = thread
        self.event = event
        self.id: str = event["id"]
        self.custom: bool = event["type"] == CUSTOM
        # Without an evaluation, a custom call wants its result and any other may be asking.
        permission = event.get("evaluated_permission") or ("allow" if self.custom else "ask")
        self.asks: bool = permission not in ("allow", "deny")
        self.needs: Need | None = None
        if self.asks:
            self.needs = "answer"
        elif self.custom and permission == "allow":
            self.needs = "result"
        self.answer: Answer | None = None
        self.outcome: ToolResult | None = None
        self.hidden: list[tuple[Thread, Record]] = []
        self._changed = asyncio.Event()
        thread.session.calls[self.id] = self

    def __repr__(self) -> str:
        return f"<Call {self.id} {self.event.get('name')!r} of {self.thread.name!r}>"

    async def decided(self) -> bool:
        """Whether the call may run. One that was closed without an answer may not."""
        while self.needs == "answer":
            await self._changed.wait()
        return self.answer.result == "allow" if self.answer else not self.asks

    async def result(self) -> ToolResult | None:
        """A custom tool's result, or None if the call was denied or closed first."""
        while self.needs:
            await self._changed.wait()
        return self.outcome

    def appears(self, live: bool = False) -> None:
        """Let a call that was announced first be listed, and with `live` streamed too."""
        for thread, record in self.hidden:
            record.listed = True
            if live:
                thread.feed.broadcast(record.encoded)
        self.hidden.clear()

    def returns(self, text: str, is_error: bool = False) -> None:
        if self.custom:
            self.take_result(ToolResult(self.id, text, is_error))
            return
        self._post_result(text, is_error)
        if self.needs:
            self._move_on(None)

    def answered_elsewhere(self, result: str, reason: str | None = None) -> None:
        if self.needs != "answer":
            raise ValueError(f"{self!r} is not waiting for an answer")
        self.take_answer(Answer(self.id, result, self.thread.address, reason))

    def take_answer(self, answer: Answer) -> Json:
        self.answer = answer
        echo = self._echo(
            "user.tool_confirmation",
            present(tool_use_id=self.id, result=answer.result, deny_message=answer.reason),
        )
        allowed = answer.result == "allow"
        if not allowed and not self.custom:
            self._post_result(f"Permission denied. {answer.reason or ''}".strip(), is_error=True)
        self._move_on("result" if allowed and self.custom else None)
        return echo

    def take_result(self, result: ToolResult) -> Json:
        self.outcome = result
        echo = self._echo(
            "user.custom_tool_result",
            present(
                custom_tool_use_id=self.id, content=blocks(result.text), is_error=result.is_error
            ),
        )
        self._move_on(None)
        return echo

    def close(self) -> None:
        self._need(None)

    def _need(self, need: Need | None) -> None:
        self.needs = need
        if need is None:
            self.thread.waiting.pop(self.id, None)
            self.thread.session.waiting.pop(self.id, None)
        self._changed.set()
        self._changed.clear()

    def _move_on(self, need: Need | None) -> None:
        self._need(need)
        self.thread.carry_on()

    def _echo(self, kind: str, fields: Json) -> Json:
        """A child's answer is told on both threads, under two ids."""
        primary = self.thread.session.primary
        echo = primary.feed.post(kind, **fields, **present(session_thread_id=self.thread.address))
        if self.thread is not primary:
            self.thread.feed.post(kind, **fields)
        return echo

    def _post_result(self, text: str, is_error: bool) -> None:
        prefix = "mcp_" if self.event["type"] == MCP else ""
        fields = {f"{prefix}tool_use_id": self.id, "content": blocks(text), "is_error": is_error}
        self.thread.feed.post(f"agent.{prefix}tool_result", **fields)


def make_call(
    thread: Thread,
    tool: str,
    input: object,
    *,
    server: str | None = None,
    custom: bool = False,
    asks: bool = False,
    reason_code: str | None = None,
    hidden: bool = False,
    id: str | None = None,
) -> Call:
    """Publish a call, on the primary too if it needs something from a client."""
    session = thread.session
    record = thread.feed.compose(
        CUSTOM if custom else MCP if server else BUILT_IN,
        name=tool,
        input=input,
        evaluated_permission="ask" if asks else "allow",
        evaluation=_evaluation(asks, reason_code),
        **present(mcp_server_name=server, id=id),
    )
    call = Call(thread, record.event)
    copies = [(thread, record)]
    if call.needs:
        thread.waiting[call.id] = session.waiting[call.id] = call
        if thread is not session.primary:
            cross_posted = record.event | {"session_thread_id": thread.id}
            copies.append((session.primary, thread.feed.complete(cross_posted)))
    for holder, copy in copies:
        copy.listed = not hidden
        holder.feed.publish(copy, live=not hidden)
    if hidden:
        call.hidden = copies
    return call


def adopt_call(thread: Thread, event: Json) -> None:
    """Make a raw call answerable. It blocks no thread: the script tells its story."""
    session = thread.session
    if event.get("type") not in (BUILT_IN, MCP, CUSTOM):
        return
    if isinstance(event.get("id"), str) and event["id"] not in session.calls:
        Call(session.threads.get(str(event.get("session_thread_id")), thread), event)


def _evaluation(asks: bool, reason_code: str | None) -> Json:
    if reason_code:
        return {"type": "auto", "evaluated_permission": {"type": "ask", "reason_code": reason_code}}
    return {"type": "always_ask" if asks else "always_allow"}
