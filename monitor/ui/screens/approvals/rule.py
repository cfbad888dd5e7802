"""The rule maker: a row for each rule that a request needs, and the requests they would answer."""

from collections.abc import Iterable
from dataclasses import replace
from typing import NamedTuple

from rich.cells import cell_len
from rich.text import Text
from textual.app import ComposeResult

from monitor.approvals.context import request_context
from monitor.approvals.draft import Draft
from monitor.approvals.forecast import would_answer
from monitor.approvals.inbox import Inbox
from monitor.approvals.warnings import circumstances_of
from monitor.policy.offers import Ladder, offers
from monitor.policy.policy import Ask, Policy
from monitor.policy.rules.projects import details_of
from monitor.policy.rules.rule import Rule
from monitor.records.policy_file import PolicyError
from monitor.state.changes import Topic
from monitor.state.requests import Request
from monitor.text import counted, one_line
from monitor.ui.input.keys import SENDS, Key, reading_on
from monitor.ui.render.lines import Part, TextFrame, exact, fit, joined, line, prose, ready
from monitor.ui.render.request_context import notes
from monitor.ui.render.requests import batch, request_row
from monitor.ui.render.rule_rows import VERDICT_STYLES, rule_rows, switch
from monitor.ui.render.tools import summary
from monitor.ui.screens.approvals import keys
from monitor.ui.screens.approvals.rule_editors import RuleReason, RuleText
from monitor.ui.screens.dialog import ConfirmDialog, divider
from monitor.ui.widgets.canvas import Canvas
from monitor.ui.widgets.pager import Pager, Paging

_OTHER_ROWS = 15  # of the terminal, that the rules' rows must leave free


def offers_for(request: Request, inbox: Inbox) -> list[Ladder]:
    session = request.session
    resources = session.info.resources if session.info else ()
    roots = [each.mount_path for each in resources if each.url and each.mount_path]
    return offers(request.call, circumstances_of(request), inbox.rulebook.policy(session.id), roots)


class _Plan(NamedTuple):
    """What y and p would do now."""

    rules: tuple[Rule, ...] = ()  # as p would save them
    by_y: tuple[Request, ...] = ()
    by_p: tuple[Request, ...] = ()
    are_rules_cut: bool = False

    @property
    def requests(self) -> list[Request]:
        return list(dict.fromkeys((*self.by_y, *self.by_p)))


class RuleMaker(Paging, ConfirmDialog):
    HEADING = "Stop asking"
    KEYS = keys.RULE
    WIDEST = 100

    def __init__(
        self, inbox: Inbox, request: Request, ladders: list[Ladder], *, was_read: bool
    ) -> None:
        super().__init__()
        self._inbox, self._request, self._was_read = inbox, request, was_read
        self._draft = Draft(ladders, request.thread.agent_name)
        # Fixed from here on, so that a change to the file cannot move where p saves.
        self._project = inbox.rulebook.project_to_save_in(details_of(request.session))
        self._is_everywhere = self._project is None
        self._plan, self._are_rules_cut = _Plan(), False
        self._listed: list[Request] = []
        self._policy: Policy | None = None
        self._has_changed = inbox.changes.watch(Topic.REQUESTS)
        self.pager = Pager(self._listing, least_rows=3)

    def contents(self) -> ComposeResult:
        yield Canvas(self._draw_top)
        yield self.pager

    def catch_up(self) -> None:
        inbox, session, before = self._inbox, self._request.session, self._plan
        project = None if self._is_everywhere else self._project
        rules = tuple(replace(rule, project=project) for rule in self._draft.rules)
        policy, self._policy = self._policy, inbox.rulebook.policy(session.id)
        is_redrafted = (rules, self._are_rules_cut) != (before.rules, before.are_rules_cut)
        if not (self._has_changed() or is_redrafted or policy is not self._policy):
            return
        by_y = would_answer(inbox, self._draft.rules, session)
        by_p = would_answer(inbox, rules) if inbox.rulebook.file else []
        self._plan = plan = _Plan(rules, tuple(by_y), tuple(by_p), self._are_rules_cut)
        if is_redrafted or not set(plan.requests) <= set(self._listed):
            self._listed = plan.requests
            self.pager.restart()
        elif plan != before:  # one that drops out keeps its rows, so that nothing else moves
            self.pager.rewrite()

    # Drawing

    def _draw_top(self, width: int, height: int) -> list[Text]:
        rows, are_whole = rule_rows(self._draft, width, max(height - _OTHER_ROWS, 2))
        self._are_rules_cut = not are_whole
        request = fit(summary(self._request.call, TextFrame(width)), width)
        return [request, Text(), *rows, Text(), *self._switches(width), self._counts(width)]

    def _switches(self, width: int) -> list[Text]:
        draft, project, rulebook = self._draft, self._project, self._inbox.rulebook
        agents = [draft.agent, "all agents"] if draft.agent else ["all agents"]
        places = ["everywhere" if rulebook.file else "nowhere: --no-policy is on"]
        if project:
            is_new = project not in rulebook.projects
            places.insert(0, f"{'new ' * is_new}project {project.name}")
        first = max(cell_len(one_line(each[0])) for each in (agents, places))
        who = switch("a for", agents, draft.is_for_all, first, width)
        where = switch("w save in", places, self._is_everywhere, first, width)
        if project and not self._is_everywhere:
            picks = line(where, ("   " + one_line(project.description), "muted"))
            where = picks if picks.cell_len <= width else where
        return [who, where]

    def _counts(self, width: int) -> Text:
        plan, verdict = self._plan, self._draft.verdict
        if verdict == "ask":
            return divider(width, line(("A rule that asks answers nothing", "muted")))
        verb = "allows" if verdict == "allow" else "denies"
        style = f"{VERDICT_STYLES[verdict]}.bold"
        here = (counted(len(plan.by_y), "waiting request"), style)
        if plan.by_p == plan.by_y or not self._inbox.rulebook.file:
            return divider(width, line(f"It {verb} ", here))
        saved = line(("p", "accent.bold"), f" {verb} ", (f"{len(plan.by_p):,}", style))
        return divider(width, joined([line(("y", "accent.bold"), f" {verb} ", here), saved]))

    def _listing(self, frame: TextFrame) -> list[Part]:
        inbox, request, plan = self._inbox, self._request, self._plan

        def whole(requests: list[Request]) -> list[Part]:
            contexts = {each: request_context(each, inbox) for each in requests}
            return batch(contexts, plan.requests, inbox, frame)

        spelled = plan.rules if plan.are_rules_cut else ()
        parts = [part for rule in spelled for part in exact(str(rule), frame, "+", "info")]
        if request not in self._listed and self._draft.verdict != "ask":
            parts += prose(self._why_not_answered(), frame, "warning")
        here = [each for each in self._listed if each.session is request.session]
        # It need not be read twice, unless the listing groups it with others of the same input.
        alike = [each for each in here if each.call.use.input == request.call.use.input]
        if self._was_read and alike == [request]:
            here.remove(request)
            parts.append(ready(request_row(request, self.app.now(), frame.width, " " * 4)))
            parts += notes(request, request_context(request, inbox), frame)
        parts += whole(here)
        if elsewhere := [each for each in self._listed if each.session is not request.session]:
            parts += prose("With p, also these in other sessions:", frame, "warning")
            parts += whole(elsewhere)
        return parts

    def _why_not_answered(self) -> str:
        request, inbox = self._request, self._inbox
        policy = Policy((*inbox.rulebook.rules(request.session.id), *self._draft.rules))
        ruling = policy.decide(request.call, circumstances_of(request))
        if not inbox.has(request):
            return "The request that you came from no longer waits."
        why = ruling.reason if isinstance(ruling, Ask) else "rules cannot answer it now"
        return f"The request that you came from would still wait: {why}."

    # Keys

    @property
    def subject(self) -> object:
        seen = self._plan.rules, tuple(self._listed), self.pager.unseen is None
        return seen if self.pager.was_drawn else None

    def keys_now(self) -> Iterable[Key]:
        if not (self.pager.was_drawn and self.pager.unseen is not None):
            return self.KEYS
        return [reading_on(key) if key.guard is SENDS else key for key in self.KEYS]

    def why_not(self, key: Key) -> str | None:
        match key.action:
            case "save" | "where" if not self._inbox.rulebook.file:
                return "There is no policy file to save it in while --no-policy is on."
            case "where" if not self._project:
                return "The session's repository and coordinator are not known."
            case "agents" if not self._draft.agent:
                return "No rule can name this agent, so it is for all."
            case "make" | "save":
                return self._inbox.why_cannot_answer([self._request])
        return None

    def do_up(self) -> None:
        self._draft.move(-1)

    def do_down(self) -> None:
        self._draft.move(1)

    def do_narrow(self) -> None:
        self._draft.widen(-1)

    def do_widen(self) -> None:
        self._draft.widen(1)

    def do_agents(self) -> None:
        self._draft.is_for_all = not self._draft.is_for_all

    def do_where(self) -> None:
        self._is_everywhere = not self._is_everywhere

    def do_edit(self) -> None:
        self.app.open(RuleText(self._draft, self._request.call))

    def do_hold(self) -> None:
        self.app.open(RuleReason(self._draft))

    def do_make(self) -> None:
        rules = [replace(rule, source="this run", project=None) for rule in self._plan.rules]
        self._inbox.rulebook.add(self._request.session.id, rules)
        self._done("In force in this session until the monitor quits.")

    def do_save(self) -> None:
        rulebook, project = self._inbox.rulebook, self._plan.rules[0].project
        try:
            rulebook.save(self._plan.rules)
        except PolicyError as error:
            self.app.tell(f"Nothing was saved. {error}", bad=True)
        else:
            where = f"project {project.name}" if project else "every session"
            self._done(f"Saved in {rulebook.file and rulebook.file.path.name}, for {where}.")

    def _done(self, words: str) -> None:
        self.do_close()
        self.app.say(f"{words} L lists rules.", "success")
