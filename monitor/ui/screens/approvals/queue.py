"""The approval queue. An answer is bound to the request on screen, never to a row's number."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace

from rich.text import Text
from textual.app import ComposeResult

from monitor.approvals.inbox import Inbox
from monitor.approvals.warnings import request_warnings
from monitor.state.requests import Request
from monitor.text import counted, one_line
from monitor.ui.input.keys import Guard, Key, reading_on
from monitor.ui.render.requests import request_row
from monitor.ui.screens import help
from monitor.ui.screens.approvals import answers, keys, review, rule
from monitor.ui.screens.approvals.shown import ShownRequest, TaskAndWords
from monitor.ui.screens.dialog import Dialog
from monitor.ui.screens.rules import dialog as rules_dialog
from monitor.ui.widgets.choices import Choices, Heading
from monitor.ui.widgets.pager import PagingUnderList

_LINGERS = 3.0  # seconds, on a request that closed elsewhere
# With what each is called once requests are marked.
_ANSWERING = {"allow": "allow marked", "deny": "deny marked", "deny_with_reason": "with reason"}
_FOR_APPROVALS = (*_ANSWERING, "read_on", "rule", "mark")
_RESULTS = Heading("Custom tools that wait for a result")


@dataclass
class QueueNotes:
    """What the operator did in the queue, which outlasts its being open."""

    left_for_later: set[Request] = field(default_factory=set)  # it does not open itself for these
    drafts: "answers.Drafts" = field(default_factory=dict)


class Queue(PagingUnderList, Dialog):
    KEYS = keys.QUEUE

    def __init__(self, inbox: Inbox, notes: QueueNotes, first: list[Request]) -> None:
        """It starts at the oldest of `first`, if there is any."""
        super().__init__()
        self._inbox, self._notes = inbox, notes
        notes.drafts = {request: text for request, text in notes.drafts.items() if request.is_open}
        self.choices = Choices[Request](self._row)
        self.choices.chosen = first[0] if first else None
        self._view = ShownRequest(inbox)
        self.pager = self._view.pager
        self._open: dict[Request, None] = {}
        self._marks: set[Request] = set()
        # With nothing marked, `y` answers the one request. That must never come as a surprise.
        self._expects_a_review = False
        self.choices.on_choice = self._one_at_a_time
        self._closed_at: float | None = None

    def contents(self) -> ComposeResult:
        yield self.choices
        yield from self._view.widgets()

    @property
    def _shown(self) -> Request | None:
        return self._view.request

    @property
    def heading(self) -> str:
        shown, requests = self._shown, self._inbox.requests
        if shown and shown.wants_result:
            return "Custom tool results"
        if not shown or shown not in requests:
            return f"Approvals · {len(requests)} waiting"
        marked = f" · {len(self._marks)} marked" if self._marks else ""
        return f"Approvals · {requests.index(shown) + 1} of {len(requests)}{marked}"

    def catch_up(self) -> None:
        choices = self.choices
        requests, results = list(self._inbox.requests), list(self._inbox.awaited_results)
        self._open = dict.fromkeys(requests + results)
        if gone := self._marks.difference(self._open):
            self._marks -= gone
            self._expects_a_review |= not all(map(self._was_answered_here, gone))
        chosen = choices.chosen
        if chosen and chosen not in self._open:
            alike = results if chosen.wants_result else requests
            place = len(set(choices.items[: choices.index]).intersection(alike))
            if self._was_answered_here(chosen):
                self._one_at_a_time()
                chosen = next(iter([*alike[place:], *alike, *requests]), None)
            else:
                alike.insert(place, chosen)
        else:
            chosen = chosen or next(iter(self._open), None)
        choices.items = [*requests, _RESULTS, *results] if results else requests
        choices.chosen = chosen
        rows = min(max(len(choices.items), self._view.rows_above, 3), self._most_rows)
        if rows != self._view.rows_above:
            choices.fix_rows(rows)
            self._view.rows_above = rows
        if chosen:
            self._view.show(chosen)
        if self.is_active and chosen is None:
            self.app.guard.stay_ready()
        if self.is_active and (chosen is None or self._has_lingered(chosen)):
            self.app.close(self)

    @property
    def _most_rows(self) -> int:
        return max(self.app.size.height // 4, 1)

    def _was_answered_here(self, request: Request) -> bool:
        return bool((answer := self._inbox.last_answer(request)) and answer.stands)

    def _has_lingered(self, request: Request) -> bool:
        if request in self._open or self._inbox.requests:
            self._closed_at = None
            return False
        self._closed_at = self._closed_at or self.app.steady()
        return self.app.steady() - self._closed_at >= _LINGERS

    def _row(self, request: Request, width: int) -> Text:
        mark = "?" if request.wants_result else "◆" if request in self._marks else ""
        is_closed, many = request not in self._open, self._inbox.is_for_many
        return request_row(
            request, self.app.now(), width, mark, is_closed=is_closed, among_many=many
        )

    # Keys

    @property
    def _request(self) -> Request:
        assert self._shown
        return self._shown

    @property
    def subject(self) -> object:
        is_on_screen = self._shown in self._open and self.pager.was_drawn
        seen = self._shown, self._view.context, self._view.was_read, bool(self._marks)
        return seen if is_on_screen else None

    def keys_now(self) -> Iterable[Key]:
        for key in self.KEYS:
            if self._marks and key.action in _ANSWERING:
                yield replace(key, label=_ANSWERING[key.action], guard=Guard.LEADS)
            elif key.action == "allow" and self.pager.was_drawn and not self._view.was_read:
                yield reading_on(key)
            elif key.action == "thread" and self._inbox.is_for_many:
                yield replace(key, names="o enter", label="open session")
            else:
                yield key

    def why_not(self, key: Key) -> str | None:
        request, action = self._shown, key.action
        if action not in (*_FOR_APPROVALS, "result", "mark_all"):
            return None
        if not request:
            return self._inbox.why_no_queue or "No request is chosen."
        if why := self._inbox.why_cannot_answer([request]):
            return why
        if request not in self._open:
            closed = one_line(request.how_it_closed)
            return f"This request is closed: {closed}. Press j or k for another."
        if action == "mark_all" or (self._marks and action in _ANSWERING):
            return None if self._inbox.requests else "No approval is waiting."
        if self._expects_a_review and action in _ANSWERING:
            return "Nothing is marked. To answer one request by itself, choose it with j or k."
        if request.wants_result != (action == "result"):
            if request.wants_result:
                return "This call needs a result, not an approval: press t."
            return "Only a custom tool that waits for its result takes one."
        if action in ("allow", "rule") and (why := request.call.unshowable):
            return f"This call is {why}: it can be denied, but not allowed."
        return None

    def do_allow(self) -> None:
        if not self._review("allow"):
            self._inbox.answer([self._request], "allow")

    def do_deny(self) -> None:
        if not self._review("deny"):
            self._inbox.answer([self._request], "deny")

    def do_deny_with_reason(self) -> None:
        if not self._review("deny_with_reason"):
            self.app.open(answers.Reason(self._inbox, self._notes.drafts, [self._request]))

    def _review(self, action: str) -> bool:
        if marked := [request for request in self._inbox.requests if request in self._marks]:
            self.app.open(review.Review(self._inbox, self._notes.drafts, marked, action))
        return bool(self._marks)

    def _one_at_a_time(self) -> None:
        self._expects_a_review = False

    def do_mark(self) -> None:
        self._one_at_a_time()
        self._marks ^= {self._request}

    def do_mark_all(self) -> None:
        requests = self._inbox.requests
        self._marks |= {r for r in requests if not self._needs_care(r)}
        self._expects_a_review = not self._marks
        if skipped := sum(request not in self._marks for request in requests):
            words = f"Skipped {counted(skipped, 'request')} with a warning or held by a rule."
            self.app.say(words, "warning")

    def _needs_care(self, request: Request) -> bool:
        is_warned = request_warnings(request) or request.call.unshowable
        return bool(is_warned or self._inbox.why_held(request))

    def do_rule(self) -> None:
        if offered := rule.offers_for(self._request, self._inbox):
            self.app.open(
                rule.RuleMaker(self._inbox, self._request, offered, was_read=self._view.was_read)
            )
        else:
            why = self._inbox.why_held(self._request) or "the script that it runs needs a person"
            self.app.say(f"No new rule can allow this: {one_line(why).rstrip('.')}.")

    def do_rules(self) -> None:
        # Going to a decision from there closes the queue, which must not then open itself.
        self._notes.left_for_later = set(self._inbox.requests)
        session = self._shown.session if self._shown and not self._inbox.is_for_many else None
        self.app.open(rules_dialog.RulesAndDecisions(self._inbox, session))

    def do_words(self) -> None:
        self.app.open(TaskAndWords(self._request))

    def do_result(self) -> None:
        self.app.open(answers.ResultEditor(self._inbox, self._notes.drafts, self._request))

    def do_thread(self) -> None:
        self.do_close()
        if self._shown:
            self.app.show_session(self._shown.session, self._shown.thread)

    def do_close(self) -> None:
        self._notes.left_for_later = set(self._inbox.requests)
        super().do_close()

    def do_help(self) -> None:
        self.app.open(help.Help(self))
