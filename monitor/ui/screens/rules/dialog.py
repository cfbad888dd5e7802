"""One tab for the rules and one for the decisions: a list, and facts about the chosen row."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any, Protocol

from rich.text import Text
from textual.app import ComposeResult

from monitor.approvals.inbox import Inbox
from monitor.records.decisions import Decision
from monitor.records.policy_file import PolicyError
from monitor.state.requests import Request
from monitor.state.session import Session
from monitor.text import one_line
from monitor.ui.input.keys import SENDS, Key, relabelled
from monitor.ui.render.bar import troubles
from monitor.ui.render.lines import Piece, fit, joined, line, spread
from monitor.ui.screens.dialog import Dialog, divider
from monitor.ui.screens.rules import keys
from monitor.ui.screens.rules.decisions_tab import LatestDecisionsTab, SessionDecisionsTab
from monitor.ui.screens.rules.rules_tab import ListedRule, RulesTab
from monitor.ui.widgets.canvas import Canvas
from monitor.ui.widgets.choices import Choices, Choosing, Heading

_FACT_ROWS = 4


class Tab(Protocol):
    NAME: str

    def items(self) -> Sequence[Any]: ...
    def if_empty(self) -> str: ...
    def note(self) -> str: ...
    def row(self, item: Any, /, width: int, now: float) -> Text: ...
    def facts(self, item: Any, /, width: int, now: float) -> dict[str, str | Text | None]: ...


class RulesAndDecisions(Choosing, Dialog):
    HEADING = "Rules and decisions"
    KEYS = keys.RULES_AND_DECISIONS
    WIDEST = 140

    def __init__(self, inbox: Inbox, session: Session | None) -> None:
        """With no session, it is about all of them."""
        super().__init__()
        self._inbox, self._session = inbox, session
        rules = RulesTab(inbox, session)
        decisions = SessionDecisionsTab(inbox, session) if session else LatestDecisionsTab(inbox)
        self._tabs: tuple[Tab, Tab] = (rules, decisions)
        self._tab: Tab = rules
        self._other: Tab = decisions
        self._chosen_in_other: object = None
        if decisions.items() and not rules.items():
            self._tab, self._other = self._other, self._tab
        self.choices = Choices[Any](
            lambda item, width: self._tab.row(item, width, self.app.now()),
            lambda: self._tab.if_empty(),
        )

    def contents(self) -> ComposeResult:
        yield Canvas(lambda width, _: troubles(self._inbox, None, width))
        yield Canvas(self._tab_bar)
        yield self.choices
        yield Canvas(self._facts)

    def catch_up(self) -> None:
        if (items := self._tab.items()) is not self.choices.items:
            self.choices.offer(items)
        if self._session and (live := self._inbox.live(self._session)):
            # A child's result is on its own thread.
            in_sight = (item for item in self.choices.in_sight if isinstance(item, Request))
            live.study(list(dict.fromkeys(request.thread for request in in_sight)))

    def _tab_bar(self, width: int, _: int) -> list[Text]:
        tabs = joined(list(map(self._tab_label, self._tabs)), " ")
        note = fit(line((one_line(self._tab.note()), "muted")), width - tabs.cell_len - 2)
        return [spread(tabs, note, width), divider(width)]

    def _tab_label(self, tab: Tab) -> Piece:
        count = sum(not isinstance(item, Heading) for item in tab.items())
        if tab is self._tab:
            return f"[{tab.NAME} {count:,}]", "accent.bold"
        return f" {tab.NAME} {count:,} ", "muted"

    def _facts(self, width: int, _: int) -> list[Text]:
        item = self.choices.chosen
        facts = self._tab.facts(item, width, self.app.now()) if item else {}
        rows = [
            line((f"{name:<8}", "muted"), one_line(fact) if isinstance(fact, str) else fact)
            for name, fact in facts.items()
            if fact
        ]
        rows += [Text()] * _FACT_ROWS
        return [divider(width), *(fit(row, width) for row in rows[:_FACT_ROWS])]

    @property
    def subject(self) -> object:
        return self.choices.chosen

    def keys_now(self) -> Iterable[Key]:
        item, keys_now = (
            self.choices.chosen,
            relabelled(self.KEYS, other_tab=self._other.NAME.lower()),
        )
        if isinstance(item, Decision):
            return relabelled(keys_now, open="open session")
        if not isinstance(item, ListedRule):
            return keys_now
        is_saved = item.rule in self._inbox.rulebook.from_file
        if not is_saved and item.rule.verdict == "allow":
            return keys_now
        # Without an ask or deny rule another may allow, and what leaves the file stays gone.
        label = "remove from the file" if is_saved else "remove rule"
        return [
            replace(k, guard=SENDS, label=label) if k.action == "remove" else k for k in keys_now
        ]

    def why_not(self, key: Key) -> str | None:
        match key.action, self.choices.chosen:
            case ("remove", ListedRule()) | ("open", Request()):
                return None
            case "remove", _:
                return "Choose a rule to remove."
            case "open", Decision(session=id_):
                return None if self._inbox.session(id_) else "That session is not being watched."
            case "open", _:
                return "Choose a decision to go to."
        return None

    def do_other_tab(self) -> None:
        choices = self.choices
        self._tab, self._other = self._other, self._tab
        choices.chosen, self._chosen_in_other = self._chosen_in_other, choices.chosen
        choices.offer(self._tab.items())

    def do_remove(self) -> None:
        if isinstance(item := self.choices.chosen, ListedRule):
            session_id = self._session.id if self._session else item.session_id
            try:
                self._inbox.rulebook.remove(session_id, item.rule)
            except PolicyError as error:
                self.app.tell(str(error), bad=True)
            else:
                self.app.say(f"Removed: {item.rule.verdict} {one_line(str(item.rule), 80)}")

    def do_open(self) -> None:
        match self.choices.chosen:
            case Request(session=session, call=call, thread=thread):
                thread = thread if call.id in thread.transcript.by_id else call.source
                self.app.show_session(session, thread, thread.transcript.by_id.get(call.id))
            case Decision(session=id_, thread=thread_id) if watched := self._inbox.session(id_):
                self.app.show_session(watched, watched.threads.get(thread_id) or watched.primary)
