"""The rules in force, and this session's decisions, each followed through to its result."""

import asyncio

from rich.text import Text
from textual.app import ComposeResult

from monitor.live.outbox import Progress
from monitor.policy.rules import Rule
from monitor.records.decisions import Decision
from monitor.state.calls import Call
from monitor.text import counted, one_line
from monitor.ui import keys
from monitor.ui.desk import Desk
from monitor.ui.dialog import Dialog, divider
from monitor.ui.keys import Key
from monitor.ui.render.calls import GLYPHS, denial_reason, output_of, progress
from monitor.ui.render.figures import time_of_day
from monitor.ui.render.lines import Frame, column, fit, line, spread
from monitor.ui.render.tools import summary
from monitor.ui.widgets.canvas import Canvas
from monitor.ui.widgets.choices import Choices, Choosing, Heading


class Decisions(Choosing, Dialog):
    KEYS = keys.DECISIONS
    WIDEST = 140

    def __init__(self, desk: Desk) -> None:
        super().__init__(desk)
        self.choices = Choices[Rule | Call](self._row, lambda: "No rules, and no decisions yet.")
        self._logged: dict[str, Decision] = {}  # by this user's other monitors, past or present
        self._as_of: object = None

    def contents(self) -> ComposeResult:
        yield self.choices
        yield Canvas(self._about)

    def on_mount(self) -> None:
        if self.desk.live:
            self.run_worker(self._read_log())

    async def _read_log(self) -> None:
        logged = self.desk.acting.service.decisions.of_session(self.desk.session.id)
        self._logged = await asyncio.to_thread(lambda: {d.call: d for d in logged if d.taken})
        self.app.changed()

    @property
    def heading(self) -> str:
        return "Decisions and rules"

    def catch_up(self) -> None:
        desk, approvals = self.desk, self.desk.session.approvals
        rules = list(desk.live.rulebook.hits) if desk.live else []
        as_of = (rules, approvals.waiting, len(approvals.asked), desk.requests)
        if as_of != self._as_of:
            self._as_of, decided = as_of, self._decided()
            self.choices.offer(
                ([Heading("Rules, until the monitor quits"), *rules] if rules else [])
                + ([Heading("Decisions, newest first"), *decided] if decided else [])
            )
        # A child's result is on its own thread.
        calls = (item for item in self.choices.in_sight if isinstance(item, Call))
        desk.study(list(dict.fromkeys(map(approvals.thread_of, calls))))

    def _decided(self) -> list[Call]:
        desk, approvals = self.desk, self.desk.session.approvals
        typed = [answer.call for answer in desk.live.outbox.results.values()] if desk.live else []
        asked = (
            c for c in approvals.asked.values() if approvals.answer(c.id) or desk.own_answer(c)
        )
        return sorted(dict.fromkeys([*asked, *typed]), key=self._when, reverse=True)

    def _when(self, call: Call) -> float:
        approvals = self.desk.session.approvals
        event = approvals.answer(call.id) or approvals.result(call.id)
        return (event and event.at) or self.desk.now()

    def _rule_behind(self, call: Call) -> str | None:
        ours, logged = self.desk.own_answer(call), self._logged.get(call.id)
        if ours and ours.rule:
            return str(ours.rule)
        return logged.rule if logged else None

    def _verdict(self, call: Call) -> tuple[str, str]:
        desk = self.desk
        ours, first = desk.own_answer(call), desk.session.approvals.answer(call.id)
        if not (ours or first):
            typed = desk.last_answer(call, result=True)
            return (
                "result by you" if typed and typed.progress is Progress.RECORDED else ""
            ), "info"
        verdict = first.answer if first else ours and ours.verdict
        if self._rule_behind(call):
            who = " by rule"
        elif ours or call.id in self._logged:
            who = " by you"
        else:
            who = " elsewhere" if desk.live else ""
        return (f"allowed{who}", "success") if verdict == "allow" else (f"denied{who}", "error")

    def _row(self, item: Rule | Call, width: int) -> Text:
        if isinstance(item, Rule):
            hits = counted(self.desk.acting.rulebook.hits.get(item, 0), "hit")
            return spread(line((one_line(str(item), exact=True), "info")), line(hits), width)
        stage, words = progress(self.desk, item)
        verdict, style = self._verdict(item)
        when = time_of_day(self._when(item), seconds=width > 90)
        who = column(self.desk.asker(item), max(width // 7, 8))
        left = line((f"{when} ", "muted"), (f"{verdict:<17} ", style), (who, "special"), " ")
        outcome = line((words, "muted"), " ", GLYPHS[stage])
        return spread(line(left, summary(item, Frame(width))), outcome, width)

    def _about(self, width: int, _: int) -> list[Text]:
        rows, item = [], self.choices.chosen
        if isinstance(item, Call):
            facts = {
                "Rule": self._rule_behind(item),
                "Reason": denial_reason(self.desk, item),
                "Result": output_of(self.desk, item),
            }
            rows = [line((f"{k:<8}", "muted"), one_line(v)) for k, v in facts.items() if v]
            rows.insert(0, line(("Call    ", "muted"), summary(item, Frame(width))))
        return [divider(width), *(fit(row, width) for row in [*rows, Text(), Text(), Text()][:3])]

    def why_not(self, key: Key) -> str | None:
        match key.action, self.choices.chosen:
            case ("remove", Rule()) | ("open", Call()):
                return None
            case "remove", _:
                return "Choose a rule to remove."
            case "open", _:
                return "Choose a decision to go to."
        return None

    def do_remove(self) -> None:
        if isinstance(rule := self.choices.chosen, Rule):
            self.desk.acting.rulebook.remove(rule)
            self.app.say("The rule is removed.")

    def do_open(self) -> None:
        if isinstance(call := self.choices.chosen, Call) and self.app.main:
            own = self.desk.session.approvals.thread_of(call)
            thread = own if call.id in own.transcript.by_id else call.source
            self.app.main.go_to(thread, thread.transcript.by_id.get(call.id))
