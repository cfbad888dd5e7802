"""The rules in force, and this session's decisions, each followed through to its result."""

import asyncio
from collections.abc import Iterable
from dataclasses import replace

from rich.text import Text
from textual.app import ComposeResult

from monitor.approvals.answers import Answer
from monitor.approvals.inbox import Inbox
from monitor.policy.rules.rule import Rule, describe
from monitor.records.decisions import Decision
from monitor.records.policy_file import PolicyError
from monitor.state.changes import Topic
from monitor.state.requests import Request
from monitor.state.session import Session
from monitor.sync.session.following import Study
from monitor.text import counted, one_line
from monitor.ui.input.keys import SENDS, Key
from monitor.ui.render.bar import troubles
from monitor.ui.render.calls import GLYPHS, denial_reason, output_of, progress
from monitor.ui.render.figures import time_of_day
from monitor.ui.render.lines import TextFrame, column, fit, line, spread
from monitor.ui.render.tools import summary
from monitor.ui.screens.dialog import Dialog, divider
from monitor.ui.screens.session import keys
from monitor.ui.widgets.canvas import Canvas
from monitor.ui.widgets.choices import Choices, Choosing, Heading

_VERDICTS = {"allow": "success", "ask": "warning", "deny": "error"}


class Decisions(Choosing, Dialog):
    HEADING = "Decisions and rules"
    KEYS = keys.DECISIONS
    WIDEST = 140

    def __init__(
        self, inbox: Inbox, session: Session | None, study: Study = lambda _: None
    ) -> None:
        """With no session, it has only the rules that hold for all."""
        super().__init__()
        self._inbox, self._rulebook = inbox, inbox.rulebook
        self._session, self._study = session, study
        self._session_id = session.id if session else None
        self.choices = Choices[Rule | Request](self._row, lambda: "No rules, and no decisions yet.")
        self._logged: dict[str, Decision] = {}  # by this user's other monitors, past or present
        self._has_changed = (session.changes if session else inbox.changes).watch(Topic.REQUESTS)
        self._rules: tuple[Rule, ...] = ()

    def contents(self) -> ComposeResult:
        yield Canvas(lambda width, _: troubles(self._inbox, None, width))
        yield self.choices
        yield Canvas(self._about)

    def on_mount(self) -> None:
        if self._session:
            self.run_worker(self._read_log(self._session.id))

    async def _read_log(self, session_id: str) -> None:
        logged = (d for d in self._inbox.log.of_session(session_id) if d.taken is not False)
        self._logged = await asyncio.to_thread(lambda: {d.call: d for d in logged})
        self.app.changed()

    def catch_up(self) -> None:
        rules = self._rulebook.policy(self._session_id).rules
        if self._has_changed() or rules is not self._rules:
            self._rules, decided = rules, self._decided(self._session) if self._session else []
            self.choices.offer(
                ([Heading("Rules"), *rules] if rules else [])
                + ([Heading("Decisions, newest first"), *decided] if decided else [])
            )
        # A child's result is on its own thread.
        in_sight = (item for item in self.choices.in_sight if isinstance(item, Request))
        self._study(list(dict.fromkeys(request.thread for request in in_sight)))

    def _decided(self, session: Session) -> list[Request]:
        approvals = session.approvals
        answered = (c for c in approvals.asked.values() if approvals.answer(c.id))
        ours = (answer.request.call for answer in self._inbox.answers_in(session) if answer.stands)
        requests = dict.fromkeys(Request(session, call) for call in (*answered, *ours))
        return sorted(requests, key=self._when, reverse=True)

    def _when(self, request: Request) -> float:
        approvals, call = request.session.approvals, request.call
        event = approvals.answer(call.id) or approvals.result(call.id)
        return (event and event.at) or self.app.now()

    def _author(self, request: Request) -> Answer | Decision | None:
        """Our own record of the answer that counts, from this run or another."""
        logged = self._logged.get(request.call.id)
        first = request.session.approvals.answer(request.call.id)
        counts = logged and first and logged.result == first.answer
        return self._inbox.own_answer(request) or (logged if counts else None)

    def _verdict(self, request: Request) -> tuple[str, str]:
        ours = self._inbox.own_answer(request)
        first = request.session.approvals.answer(request.call.id)
        if not (verdict := first.answer if first else ours and ours.verdict):
            return "result by you", "info"
        if author := self._author(request):
            who = " by you" if author.by == "key" else f" by {author.by}"
        else:
            who = "" if self._inbox.is_offline else " elsewhere"
        return (f"allowed{who}", "success") if verdict == "allow" else (f"denied{who}", "error")

    def _row(self, item: Rule | Request, width: int) -> Text:
        if isinstance(item, Rule):
            hits = f"{counted(self._rulebook.hits[item], 'hit'):>9}"
            label = (f"{item.verdict:<6}", _VERDICTS[item.verdict])
            source = (one_line(item.source, 40), "muted")
            return spread(line(label, one_line(str(item), exact=True)), line(source, hits), width)
        stage, words = progress(item, self._inbox, self.app.now())
        verdict, style = self._verdict(item)
        when = time_of_day(self._when(item), seconds=width > 90)
        who = column(item.asker, max(width // 7, 8))
        left = line((f"{when} ", "muted"), (f"{verdict:<18} ", style), (who, "special"), " ")
        outcome = line((words, "muted"), " ", GLYPHS[stage])
        return spread(line(left, summary(item.call, TextFrame(width))), outcome, width)

    def _about(self, width: int, _: int) -> list[Text]:
        item, facts = self.choices.chosen, dict[str, str | Text | None]()
        if isinstance(item, Request):
            facts = {
                "Call": summary(item.call, TextFrame(width)),
                "Rule": author.rule if (author := self._author(item)) else None,
                "Reason": denial_reason(item.session, item.call),
                "Result": output_of(item.session, item.call),
            }
        elif item:
            who = item.agent or "every agent"
            facts = {
                item.verdict.capitalize(): f"{describe(item)}, for {who}",
                "From": item.source,
                "Reason": item.reason,
            }
        rows = [
            line((f"{name:<8}", "muted"), one_line(fact) if isinstance(fact, str) else fact)
            for name, fact in facts.items()
            if fact
        ]
        return [divider(width), *(fit(row, width) for row in [*rows, Text(), Text(), Text()][:3])]

    @property
    def subject(self) -> object:
        return self.choices.chosen

    def keys_now(self) -> Iterable[Key]:
        """Without an ask or deny rule another may allow, and what leaves the file stays gone."""
        rule = self.choices.chosen
        is_saved = rule in self._rulebook.from_file
        if not (isinstance(rule, Rule) and (is_saved or rule.verdict != "allow")):
            return self.KEYS
        label = "remove from the file" if is_saved else "remove rule"
        return [
            replace(k, guard=SENDS, label=label) if k.action == "remove" else k for k in self.KEYS
        ]

    def why_not(self, key: Key) -> str | None:
        match key.action, self.choices.chosen:
            case ("remove", Rule()) | ("open", Request()):
                return None
            case "remove", _:
                return "Choose a rule to remove."
            case "open", _:
                return "Choose a decision to go to."
        return None

    def do_remove(self) -> None:
        if isinstance(rule := self.choices.chosen, Rule):
            try:
                self._rulebook.remove(self._session_id, rule)
            except PolicyError as error:
                self.app.tell(str(error), bad=True)
            else:
                self.app.say(f"Removed: {rule.verdict} {one_line(str(rule), 80)}")

    def do_open(self) -> None:
        if isinstance(request := self.choices.chosen, Request):
            call = request.call
            thread = request.thread if call.id in request.thread.transcript.by_id else call.source
            self.app.show_session(request.session, thread, thread.transcript.by_id.get(call.id))
