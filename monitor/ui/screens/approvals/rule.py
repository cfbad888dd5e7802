"""Offers rules for a request, from narrow to wide, each with what it would allow now."""

from collections.abc import Iterable

from rich.text import Text
from textual.app import ComposeResult

from monitor.live.inbox import Inbox
from monitor.policy.offers import offers
from monitor.policy.policy import Allow, Policy
from monitor.policy.rules import Rule, describe
from monitor.state.changes import Topic
from monitor.state.requests import Request
from monitor.text import counted, one_line
from monitor.ui.input.keys import Key, reading_on
from monitor.ui.render.lines import Frame, Part, column, fit, line, ready, spread
from monitor.ui.render.requests import request_input, request_row
from monitor.ui.render.tools import summary
from monitor.ui.screens.approvals import keys
from monitor.ui.screens.dialog import Confirmation, divider
from monitor.ui.widgets.canvas import Canvas
from monitor.ui.widgets.choices import Choices
from monitor.ui.widgets.pager import Pager, Paging


class RuleMaker(Paging, Confirmation):
    KEYS = keys.RULE

    def __init__(self, inbox: Inbox, request: Request, *, was_read: bool) -> None:
        super().__init__()
        self._inbox, self._request, self._call, self._was_read = (
            inbox,
            request,
            request.call,
            was_read,
        )
        offered = offers(request.call, request.thread.agent_name, Policy())
        self._rules = [rules[0] for rules in offered if len(rules) == 1]
        self._allowed: dict[Rule, list[Request]] = {}
        self._has_changed = inbox.changes.watch(Topic.REQUESTS)
        self.choices = Choices[Rule](self._row)
        self.choices.items = self._rules
        self.choices.fix_rows(len(self._rules))
        self.pager = Pager(self._listing, least_rows=3)
        self.choices.on_choice = lambda: self.pager.show(self._listing)

    def contents(self) -> ComposeResult:
        yield Canvas(lambda width, _: [fit(summary(self._call, Frame(width)), width), Text()])
        yield self.choices
        yield Canvas(self._consequence)
        yield self.pager

    @property
    def heading(self) -> str:
        return "Stop asking, until the monitor quits"

    def catch_up(self) -> None:
        if self._has_changed():
            waiting = self._inbox.requests_in(self._request.session)
            waiting = list(filter(self._inbox.is_left_to_rules, waiting))
            self._allowed = {
                rule: [
                    request
                    for request in waiting
                    if isinstance(
                        Policy((rule,)).decide(request.call, request.thread.agent_name), Allow
                    )
                ]
                for rule in self._rules
            }

    def _row(self, rule: Rule, width: int) -> Text:
        what = line(one_line(describe(rule)))
        who = column(one_line(rule.agent or "all agents"), min(width // 4, 20))
        count = f"allows {len(self._allowed.get(rule, ())):>2}"
        return spread(what, line((who, "special"), "  ", (count, "muted")), width)

    def _consequence(self, width: int, _: int) -> list[Text]:
        if not (rule := self.choices.chosen):
            hint = "Choose a rule with ↓ to see what it would allow."
            return [Text(), divider(width, line((hint, "muted")))]
        caution = "Any further arguments are allowed too." if "start" in describe(rule) else ""
        now = f"It allows {counted(len(self._allowed[rule]), 'waiting request')} now"
        return [line((caution, "warning")), divider(width, now)]

    def _listing(self, frame: Frame) -> list[Part]:
        """As things stood when the rule was chosen: requests that come later are its purpose."""
        if not (rule := self.choices.chosen):
            return []
        rows = [
            ready(request_row(each, self.app.now(), frame.width)) for each in self._allowed[rule]
        ]
        return rows if self._was_read else [*rows, *request_input(self._call, frame)]

    @property
    def subject(self) -> object:
        return self.choices.chosen and (self.choices.chosen, self.pager.unseen is None)

    def keys_now(self) -> Iterable[Key]:
        is_unread = self.choices.chosen and self.pager.unseen is not None
        return [reading_on(k) if k.action == "make" and is_unread else k for k in self.KEYS]

    def why_not(self, key: Key) -> str | None:
        if key.action == "make":
            if not self.choices.chosen:
                return "Choose a rule first, with ↓."
            return self._inbox.why_cannot_answer([self._request])
        return None

    def do_up(self) -> None:
        self.choices.move(-1)

    def do_down(self) -> None:
        self.choices.move(1)

    def do_make(self) -> None:
        assert self.choices.chosen
        self._inbox.rulebook.add(self._request.session.id, [self.choices.chosen])
        self.do_close()
        self.app.say("The rule is in force. L lists rules, and removes one.", "success")
