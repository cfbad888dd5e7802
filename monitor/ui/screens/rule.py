"""Offers rules for a request, from narrow to wide, each with what it would allow now."""

from collections.abc import Iterable

from rich.text import Text
from textual.app import ComposeResult

from monitor.policy.offers import offers
from monitor.policy.policy import Policy
from monitor.policy.rules import Rule, describe
from monitor.state.calls import Call
from monitor.text import counted, one_line
from monitor.ui import keys
from monitor.ui.desk import Desk
from monitor.ui.dialog import Confirmation, divider
from monitor.ui.keys import Key
from monitor.ui.render.lines import Frame, Part, column, fit, line, ready, spread
from monitor.ui.render.requests import request_input, request_row
from monitor.ui.render.tools import summary
from monitor.ui.widgets.canvas import Canvas
from monitor.ui.widgets.choices import Choices
from monitor.ui.widgets.sheet import Reading, Sheet


class RuleMaker(Reading, Confirmation):
    KEYS = keys.RULE

    def __init__(self, desk: Desk, call: Call, *, was_read: bool) -> None:
        super().__init__(desk)
        self._was_read = was_read
        self._call, self._rulebook = call, desk.acting.rulebook
        offered = offers(call, self._rulebook.agent_of(call), Policy())
        self._rules = [rules[0] for rules in offered if len(rules) == 1]
        self._allowed: dict[Rule, list[Call]] = {}
        self._as_of: object = None
        self.choices = Choices[Rule](self._row)
        self.choices.items = self._rules
        self.choices.fix_rows(len(self._rules))
        self.sheet = Sheet(self._listing, least_rows=3)
        self.choices.on_choice = lambda: self.sheet.show(self._listing)

    def contents(self) -> ComposeResult:
        yield Canvas(lambda width, _: [fit(summary(self._call, Frame(width)), width), Text()])
        yield self.choices
        yield Canvas(self._consequence)
        yield self.sheet

    @property
    def heading(self) -> str:
        return "Stop asking, until the monitor quits"

    def catch_up(self) -> None:
        if (requests := self.desk.requests) != self._as_of:
            self._as_of = requests
            self._allowed = {
                rule: [call for call in requests if self._rulebook.would_allow(rule, call)]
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
        rows = [ready(request_row(self.desk, call, frame.width)) for call in self._allowed[rule]]
        return rows if self._was_read else [*rows, *request_input(self._call, frame)]

    @property
    def subject(self) -> object:
        return self.choices.chosen and (self.choices.chosen, self.sheet.unseen is None)

    def keys_now(self) -> Iterable[Key]:
        is_unread = self.choices.chosen and self.sheet.unseen is not None
        return [keys.reading_on(k) if k.action == "make" and is_unread else k for k in self.KEYS]

    def why_not(self, key: Key) -> str | None:
        if key.action == "make":
            return self.desk.cannot_act if self.choices.chosen else "Choose a rule first, with ↓."
        return None

    def do_up(self) -> None:
        self.choices.move(-1)

    def do_down(self) -> None:
        self.choices.move(1)

    def do_make(self) -> None:
        assert self.choices.chosen
        self._rulebook.add(self.choices.chosen)
        self.do_close()
        self.app.say("The rule is in force. L lists rules, and removes one.", "success")
