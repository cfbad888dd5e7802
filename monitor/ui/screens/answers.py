"""The answers that are typed: the reason for a denial, and a custom tool's result."""

from rich.text import Text

from monitor.live.outbox import MAX_REASON
from monitor.state.activity import how_it_closed
from monitor.state.calls import Call
from monitor.text import counted
from monitor.ui.desk import Desk
from monitor.ui.render.lines import line
from monitor.ui.render.requests import request_row
from monitor.ui.screens.editor import Editor
from monitor.ui.widgets.fields import Field

_LISTED = 3


class Reason(Editor):
    SEND = "deny"

    def __init__(self, desk: Desk, calls: list[Call]) -> None:
        draft = desk.drafts.get((calls[0], "reason"), "")
        super().__init__(
            desk, Field(draft, placeholder="Tell the agent why, or what to do instead")
        )
        self._calls = calls

    @property
    def heading(self) -> str:
        return f"Deny {counted(len(self._calls), 'request')} with a reason"

    def about(self, width: int) -> list[Text]:
        waiting = self.desk.requests
        rows = [
            request_row(self.desk, call, width, is_closed=call not in waiting)
            for call in self._calls[:_LISTED]
        ]
        more = len(self._calls) - _LISTED
        return [*rows, line((f"  and {more} more", "muted"))] if more > 0 else rows

    def objection(self, text: str) -> str | None:
        if set(self._calls).isdisjoint(self.desk.requests):
            return f"Too late: {how_it_closed(self.desk.session, self._calls[0])}."
        if len(text) > MAX_REASON:
            return f"A reason has at most {MAX_REASON:,} characters, and this has {len(text):,}."
        return None

    def keep(self, text: str) -> None:
        self.desk.drafts |= {(call, "reason"): text for call in self._calls}

    def send(self, text: str) -> None:
        self.desk.answer(self._calls, "deny", text.strip())


class ToolResult(Editor):
    def __init__(self, desk: Desk, call: Call) -> None:
        draft = desk.drafts.get((call, "result"), "")
        super().__init__(desk, Field(draft, placeholder="What the tool returns to the agent"))
        self._call = call
        earlier = desk.last_answer(call, result=True)
        self._is_error = bool(earlier and earlier.verdict == "error")

    @property
    def heading(self) -> str:
        return "Send an error" if self._is_error else "Send a result"

    @property
    def alternative(self) -> str:
        return "make it a result" if self._is_error else "make it an error"

    def about(self, width: int) -> list[Text]:
        is_closed = self._call not in self.desk.awaited_results
        kind = ("an error", "error.bold") if self._is_error else ("the result", "bold")
        return [
            request_row(self.desk, self._call, width, "?", is_closed=is_closed),
            line(("  The agent gets this as ", "muted"), kind, (".", "muted")),
        ]

    def objection(self, text: str) -> str | None:
        if self._call not in self.desk.awaited_results:
            return f"Too late: {how_it_closed(self.desk.session, self._call)}."
        return None if text.strip() else "Type something to send."

    def keep(self, text: str) -> None:
        self.desk.drafts[self._call, "result"] = text

    def send(self, text: str) -> None:
        self.desk.answer([self._call], "error" if self._is_error else "result", text)

    def do_alternative(self) -> None:
        self._is_error ^= True
