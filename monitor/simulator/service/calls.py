"""Tool calls. A call's own state is the truth that the monitor's queue is checked against."""

import asyncio
from dataclasses import dataclass
from typing import Literal, Protocol

from .feeds import Feed
from .history import Record
from .wire import Json, blocks, present

BUILT_IN = "agent.tool_use"
MCP = "agent.mcp_tool_use"
CUSTOM = "agent.custom_tool_use"

Need = Literal["answer", "result", "worker"]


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


class Caller(Protocol):
    name: str
    address: str | None
    feed: Feed

    def forget(self, call_id: str) -> None: ...
    def resume(self) -> None: ...


class Call:
    def __init__(self, thread: Caller, primary: Feed, event: Json) -> None:
        self.thread = thread
        self._primary = primary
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
        self.hidden: list[tuple[Feed, Record]] = []
        self._changed = asyncio.Event()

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

    def publish(self, record: Record, *, hidden: bool) -> None:
        """On the primary too, if it needs something from a client."""
        copies = [(self.thread.feed, record)]
        if self.needs and self.thread.address:
            cross_posted = self.event | {"session_thread_id": self.thread.address}
            copies.append((self._primary, self._primary.complete(cross_posted)))
        for feed, copy in copies:
            copy.listed = not hidden
            feed.publish(copy, live=not hidden)
        self.hidden = copies if hidden else []

    def returns(self, text: str, is_error: bool = False) -> None:
        if self.custom:
            self.take_result(ToolResult(self.id, text, is_error))
            return
        self._post_result(text, is_error)
        if self.needs:
            self._move_on(None)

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
            self.thread.forget(self.id)
        self._changed.set()
        self._changed.clear()

    def _move_on(self, need: Need | None) -> None:
        self._need(need)
        self.thread.resume()

    def _echo(self, kind: str, fields: Json) -> Json:
        """A child's answer is told on both threads, under two ids."""
        echo = self._primary.post(kind, **fields, **present(session_thread_id=self.thread.address))
        if self.thread.address:
            self.thread.feed.post(kind, **fields)
        return echo

    def _post_result(self, text: str, is_error: bool) -> None:
        prefix = "mcp_" if self.event["type"] == MCP else ""
        fields = {f"{prefix}tool_use_id": self.id, "content": blocks(text), "is_error": is_error}
        self.thread.feed.post(f"agent.{prefix}tool_result", **fields)


def compose_call(
    feed: Feed,
    tool: str,
    input: object,
    *,
    server: str | None = None,
    custom: bool = False,
    asks: bool = False,
    reason_code: str | None = None,
    id: str | None = None,
) -> Record:
    return feed.compose(
        CUSTOM if custom else MCP if server else BUILT_IN,
        name=tool,
        input=input,
        evaluated_permission="ask" if asks else "allow",
        evaluation=_evaluation(asks, reason_code),
        **present(mcp_server_name=server, id=id),
    )


def _evaluation(asks: bool, reason_code: str | None) -> Json:
    if reason_code:
        return {"type": "auto", "evaluated_permission": {"type": "ask", "reason_code": reason_code}}
    return {"type": "always_ask" if asks else "always_allow"}
