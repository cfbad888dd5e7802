"""The approval queue. An answer is bound to the request on screen, never to a row's number."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import partial

from rich.text import Text
from textual.app import ComposeResult

from monitor.live.outbox import Progress
from monitor.policy.warnings import warnings
from monitor.state.activity import how_it_closed
from monitor.state.calls import Call
from monitor.text import counted, one_line
from monitor.ui import keys
from monitor.ui.desk import Desk
from monitor.ui.dialog import Dialog, divider
from monitor.ui.keys import Guard, Key
from monitor.ui.render.requests import about_request, request_input, request_row, standing
from monitor.ui.screens.answers import Reason, ToolResult
from monitor.ui.screens.help import Help
from monitor.ui.screens.review import Review
from monitor.ui.screens.rule import RuleMaker
from monitor.ui.widgets.canvas import Canvas
from monitor.ui.widgets.choices import Choices, Heading
from monitor.ui.widgets.sheet import Reading, Sheet

_LINGERS = 3.0  # seconds, on a request that closed elsewhere
# With what each is called once requests are marked.
_ANSWERING = {"allow": "allow marked", "deny": "deny marked", "deny_with_reason": "with reason"}
_FOR_APPROVALS = (*_ANSWERING, "read_on", "rule", "mark")
_RESULTS = Heading("Custom tools that wait for a result")


@dataclass(frozen=True)
class Item:
    call: Call
    wants_result: bool = False


class Queue(Reading, Dialog):
    KEYS = keys.QUEUE

    def __init__(self, desk: Desk) -> None:
        super().__init__(desk)
        self.choices = Choices[Item](self._row)
        self.sheet = Sheet(least_rows=3)
        self._open: list[Item] = []
        self._marks: set[Call] = set()
        # With nothing marked, `y` answers the one request. That must never come as a surprise.
        self._expects_a_review = False
        self.choices.on_choice = self._one_at_a_time
        self._shown: Item | None = None
        self._closed_at: float | None = None

    def contents(self) -> ComposeResult:
        yield self.choices
        yield Canvas(self._about)
        yield self.sheet

    @property
    def heading(self) -> str:
        item, requests = self._shown, self.desk.requests
        if item and item.wants_result:
            return "Custom tool results"
        if not item or item.call not in requests:
            return f"Approvals · {len(requests)} waiting"
        marked = f" · {len(self._marks)} marked" if self._marks else ""
        return f"Approvals · {requests.index(item.call) + 1} of {len(requests)}{marked}"

    def catch_up(self) -> None:
        desk, choices = self.desk, self.choices
        requests = [Item(call) for call in desk.requests]
        results = [Item(call, wants_result=True) for call in desk.awaited_results]
        self._open = requests + results
        if gone := self._marks.difference(desk.requests):
            self._marks -= gone
            self._expects_a_review |= not all(self._was_answered_here(Item(call)) for call in gone)
        item = choices.chosen
        if item and item not in self._open:
            alike = results if item.wants_result else requests
            place = sum(
                isinstance(other, Item) and other in alike
                for other in choices.items[: choices.index]
            )
            if self._was_answered_here(item):
                self._one_at_a_time()
                item = next(iter([*alike[place:], *alike, *requests]), None)
            else:
                alike.insert(place, item)
        else:
            item = item or next(iter(self._open), None)
        choices.items = [*requests, _RESULTS, *results] if results else requests
        choices.chosen = item
        if item and item != self._shown:
            self._show(item)
        if self.is_active and (item is None or self._has_lingered(item)):
            self.app.close(self)

    def _was_answered_here(self, item: Item) -> bool:
        answer = self.desk.last_answer(item.call, result=item.wants_result)
        return answer is not None and answer.progress in (Progress.SENDING, Progress.RECORDED)

    def _has_lingered(self, item: Item) -> bool:
        if item in self._open or self.desk.requests:
            self._closed_at = None
            return False
        self._closed_at = self._closed_at or self.app.steady()
        return self.app.steady() - self._closed_at >= _LINGERS

    def _show(self, item: Item) -> None:
        self._shown = item
        self.sheet.show(partial(request_input, item.call))
        # Only here does the list grow, so that a request which arrives never moves the input.
        most = max(self.app.size.height // 4 - 1, 1)
        self.choices.fix_rows(min(max(len(self.choices.items), self.choices.size.height, 3), most))

    def _row(self, item: Item, width: int) -> Text:
        mark = "?" if item.wants_result else "✓" if item.call in self._marks else ""
        return request_row(self.desk, item.call, width, mark, is_closed=item not in self._open)

    def _about(self, width: int, height: int) -> list[Text]:
        if not (item := self._shown):
            return []
        about = about_request(self.desk, item.call, width, height, item.wants_result)
        state = standing(self.desk, item.call, item.wants_result, is_open=item in self._open)
        return [divider(width), *about, divider(width, state)]

    # Keys

    @property
    def _call(self) -> Call:
        assert self._shown
        return self._shown.call

    @property
    def _was_read(self) -> bool:
        """Every line of a command has been on screen, or the end of any other input."""
        if self._shown and self._call.use.tool == "bash":
            return self.sheet.unseen is None
        return self.sheet.end_was_seen

    @property
    def subject(self) -> object:
        is_on_screen = self._shown in self._open and self.sheet.was_drawn
        return (self._shown, self._was_read, bool(self._marks)) if is_on_screen else None

    def keys_now(self) -> Iterable[Key]:
        for key in self.KEYS:
            if self._marks and key.action in _ANSWERING:
                yield replace(key, label=_ANSWERING[key.action], guard=Guard.LEADS)
            elif key.action == "allow" and self.sheet.was_drawn and not self._was_read:
                yield keys.reading_on(key)
            else:
                yield key

    def why_not(self, key: Key) -> str | None:
        item, action = self._shown, key.action
        if action not in (*_FOR_APPROVALS, "result", "mark_all"):
            return None
        if self.desk.cannot_act or not item:
            return self.desk.cannot_act or "No request is waiting."
        if item not in self._open:
            closed = one_line(how_it_closed(self.desk.session, item.call))
            return f"This request is closed: {closed}. Press j or k for another."
        if action == "mark_all" or (self._marks and action in _ANSWERING):
            return None if self.desk.requests else "No approval is waiting."
        if self._expects_a_review and action in _ANSWERING:
            return "Nothing is marked. To answer one request by itself, choose it with j or k."
        if item.wants_result != (action == "result"):
            if item.wants_result:
                return "This call needs a result, not an approval: press t."
            return "Only a custom tool that waits for its result takes one."
        if action in ("allow", "rule") and (why := item.call.unshowable):
            return f"This call is {why}: it can be denied, but not allowed."
        return None

    def do_up(self) -> None:
        self.choices.move(-1)

    def do_down(self) -> None:
        self.choices.move(1)

    def do_read_on(self) -> None:
        if self._call.use.tool == "bash":
            self.sheet.go_to_unseen()
        else:
            self.sheet.go_to_end()

    def do_allow(self) -> None:
        if not self._review("allow"):
            self.desk.answer([self._call], "allow")

    def do_deny(self) -> None:
        if not self._review("deny"):
            self.desk.answer([self._call], "deny")

    def do_deny_with_reason(self) -> None:
        if not self._review("deny_with_reason"):
            self.app.open(Reason(self.desk, [self._call]))

    def _review(self, action: str) -> bool:
        if marked := [call for call in self.desk.requests if call in self._marks]:
            self.app.open(Review(self.desk, marked, action))
        return bool(self._marks)

    def _one_at_a_time(self) -> None:
        self._expects_a_review = False

    def do_mark(self) -> None:
        self._one_at_a_time()
        self._marks ^= {self._call}

    def do_mark_all(self) -> None:
        requests = self.desk.requests
        plain = {call for call in requests if not (warnings(call) or call.unshowable)}
        self._marks |= plain
        self._expects_a_review = not self._marks
        if skipped := sum(call not in self._marks for call in requests):
            self.app.say(f"Skipped {counted(skipped, 'flagged request')}.", "warning")

    def do_rule(self) -> None:
        self.app.open(RuleMaker(self.desk, self._call, was_read=self._was_read))

    def do_result(self) -> None:
        self.app.open(ToolResult(self.desk, self._call))

    def do_thread(self) -> None:
        self.do_close()
        if self.app.main and self._shown:
            self.app.main.go_to(self.desk.session.approvals.thread_of(self._call))

    def do_close(self) -> None:
        self.desk.left_for_later = set(self.desk.requests)
        super().do_close()

    def do_help(self) -> None:
        self.app.open(Help(self.desk, self))
