"""The answers that are typed: the reason for a denial, and a custom tool's result."""

from rich.text import Text

from monitor.approvals.answers import why_too_long
from monitor.approvals.inbox import Inbox
from monitor.state.requests import Request
from monitor.text import counted
from monitor.ui.render.lines import line
from monitor.ui.render.requests import request_row
from monitor.ui.screens.editor import Editor
from monitor.ui.widgets.fields import Field

_LISTED = 3

Drafts = dict[Request, str]


class Reason(Editor):
    SEND = "deny"

    def __init__(self, inbox: Inbox, drafts: Drafts, requests: list[Request]) -> None:
        draft = drafts.get(requests[0], "")
        super().__init__(Field(draft, placeholder="Tell the agent why, or what to do instead"))
        self._inbox, self._drafts, self._requests = inbox, drafts, requests

    @property
    def heading(self) -> str:
        return f"Deny {counted(len(self._requests), 'request')} with a reason"

    @property
    def why_cannot_send(self) -> str | None:
        return self._inbox.why_cannot_answer(self._requests)

    def about(self, width: int) -> list[Text]:
        waiting, now, many = self._inbox.requests, self.app.now(), self._inbox.is_for_many
        rows = [
            request_row(request, now, width, is_closed=request not in waiting, among_many=many)
            for request in self._requests[:_LISTED]
        ]
        more = len(self._requests) - _LISTED
        return [*rows, line((f"  and {more} more", "muted"))] if more > 0 else rows

    def objection(self, text: str) -> str | None:
        if set(self._requests).isdisjoint(self._inbox.requests):
            return f"Too late: {self._requests[0].how_it_closed}."
        return why_too_long(text)

    def save_draft(self, text: str) -> None:
        self._drafts |= dict.fromkeys(self._requests, text)

    def send(self, text: str) -> None:
        self._inbox.answer(self._requests, "deny", text.strip())


class ResultEditor(Editor):
    def __init__(self, inbox: Inbox, drafts: Drafts, request: Request) -> None:
        draft = drafts.get(request, "")
        super().__init__(Field(draft, placeholder="What the tool returns to the agent"))
        self._inbox, self._drafts, self._request = inbox, drafts, request
        earlier = inbox.last_answer(request)
        self._is_error = bool(earlier and earlier.verdict == "error")

    @property
    def heading(self) -> str:
        return "Send an error" if self._is_error else "Send a result"

    @property
    def alternative(self) -> str:
        return "make it a result" if self._is_error else "make it an error"

    @property
    def why_cannot_send(self) -> str | None:
        return self._inbox.why_cannot_answer([self._request])

    def about(self, width: int) -> list[Text]:
        is_closed = self._request not in self._inbox.awaited_results
        kind = ("an error", "error.bold") if self._is_error else ("the result", "bold")
        return [
            request_row(self._request, self.app.now(), width, "?", is_closed=is_closed),
            line(("  The agent gets this as ", "muted"), kind, (".", "muted")),
        ]

    def objection(self, text: str) -> str | None:
        if self._request not in self._inbox.awaited_results:
            return f"Too late: {self._request.how_it_closed}."
        return None if text.strip() else "Type something to send."

    def save_draft(self, text: str) -> None:
        self._drafts[self._request] = text

    def send(self, text: str) -> None:
        self._inbox.answer([self._request], "error" if self._is_error else "result", text)

    def do_alternative(self) -> None:
        self._is_error ^= True
