"""The review of a batch. Its set is frozen: a request can drop out of it, but none can join."""

from collections.abc import Iterable

from textual.app import ComposeResult

from monitor.state.calls import Call
from monitor.text import counted
from monitor.ui import keys
from monitor.ui.desk import Desk
from monitor.ui.dialog import Confirmation
from monitor.ui.keys import Key
from monitor.ui.render.requests import batch
from monitor.ui.screens.answers import Reason
from monitor.ui.widgets.sheet import Reading, Sheet

_VERBS = {"allow": "Allow", "deny": "Deny", "deny_with_reason": "Deny with a reason"}


class Review(Reading, Confirmation):
    KEYS = keys.REVIEW

    def __init__(self, desk: Desk, calls: list[Call], action: str) -> None:
        super().__init__(desk)
        self._calls, self._action = calls, action
        self._answerable = calls
        self.sheet = Sheet(lambda frame: batch(desk, calls, self._answerable, frame))

    def contents(self) -> ComposeResult:
        yield self.sheet

    @property
    def heading(self) -> str:
        dropped = len(self._calls) - len(self._answerable)
        words = f"Review · {_VERBS[self._action]} · {counted(len(self._answerable), 'request')}"
        return f"{words} · {dropped} dropped out" if dropped else words

    def catch_up(self) -> None:
        waiting = set(self.desk.requests)
        still = [
            call
            for call in self._answerable
            if call in waiting and not (self._action == "allow" and call.unshowable)
        ]
        if still != self._answerable:
            self._answerable = still
            self.sheet.rewrite()

    @property
    def _is_unread(self) -> bool:
        return self._action == "allow" and self.sheet.unseen is not None

    @property
    def subject(self) -> object:
        return (self._is_unread,) if self.sheet.was_drawn else None

    def keys_now(self) -> Iterable[Key]:
        for key in self.KEYS:
            if key.action == self._action:
                yield keys.reading_on(key) if self._is_unread else key
            elif key.action not in _VERBS:
                yield key

    def why_not(self, key: Key) -> str | None:
        if key.action == self._action and not self._answerable:
            return "None of these requests is left to answer."
        return None

    def do_allow(self) -> None:
        self.desk.answer(self._answerable, "allow")
        self.do_close()

    def do_deny(self) -> None:
        self.desk.answer(self._answerable, "deny")
        self.do_close()

    def do_deny_with_reason(self) -> None:
        self.do_close()
        self.app.open(Reason(self.desk, self._answerable))
