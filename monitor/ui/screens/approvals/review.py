"""The review of a batch. Its set is frozen: a request can drop out of it, but none can join."""

from collections.abc import Iterable

from monitor.approvals.context import request_context
from monitor.approvals.inbox import Inbox
from monitor.state.requests import Request
from monitor.text import counted
from monitor.ui.input.keys import Key, reading_on
from monitor.ui.render.requests import batch
from monitor.ui.screens.approvals import keys
from monitor.ui.screens.approvals.answers import Drafts, Reason
from monitor.ui.screens.dialog import ConfirmDialog
from monitor.ui.widgets.pager import Pager, Paging

_VERBS = {"allow": "Allow", "deny": "Deny", "deny_with_reason": "Deny with a reason"}


class Review(Paging, ConfirmDialog):
    KEYS = keys.REVIEW

    def __init__(self, inbox: Inbox, drafts: Drafts, requests: list[Request], action: str) -> None:
        super().__init__()
        self._inbox, self._drafts, self._requests, self._action = inbox, drafts, requests, action
        self._answerable = requests
        known = {request: request_context(request, inbox) for request in requests}
        self.pager = Pager(lambda frame: batch(known, self._answerable, inbox, frame))

    @property
    def heading(self) -> str:
        dropped = len(self._requests) - len(self._answerable)
        words = f"Review · {_VERBS[self._action]} · {counted(len(self._answerable), 'request')}"
        return f"{words} · {dropped} dropped out" if dropped else words

    def catch_up(self) -> None:
        waiting = set(self._inbox.requests)
        still = [
            request
            for request in self._answerable
            if request in waiting and not (self._action == "allow" and request.call.unshowable)
        ]
        if still != self._answerable:
            self._answerable = still
            self.pager.rewrite()

    @property
    def _is_unread(self) -> bool:
        return self._action == "allow" and self.pager.unseen is not None

    @property
    def subject(self) -> object:
        return (self._is_unread,) if self.pager.was_drawn else None

    def keys_now(self) -> Iterable[Key]:
        for key in self.KEYS:
            if key.action == self._action:
                yield reading_on(key) if self._is_unread else key
            elif key.action not in _VERBS:
                yield key

    def why_not(self, key: Key) -> str | None:
        if key.action == self._action and not self._answerable:
            return "None of these requests is left to answer."
        return self._inbox.why_cannot_answer(self._answerable) if key.action in _VERBS else None

    def do_allow(self) -> None:
        self._inbox.answer(self._answerable, "allow")
        self.do_close()

    def do_deny(self) -> None:
        self._inbox.answer(self._answerable, "deny")
        self.do_close()

    def do_deny_with_reason(self) -> None:
        self.do_close()
        self.app.open(Reason(self._inbox, self._drafts, self._answerable))
