"""The rules in force, in groups by whom they are for, each with its hits."""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from rich.text import Text

from monitor.approvals.inbox import Inbox
from monitor.approvals.logged import Hits
from monitor.policy.rules.match import Match
from monitor.policy.rules.projects import Project, details_of, project_names
from monitor.policy.rules.rule import Rule, describe_rule
from monitor.state.session import Session
from monitor.text import counted, duration, one_line
from monitor.ui.render.lines import line, spread
from monitor.ui.render.rule_rows import VERDICT_STYLES
from monitor.ui.widgets.choices import Heading


class ListedRule(NamedTuple):
    rule: Rule
    session_id: str | None  # of the one session that it is for


class RulesTab:
    NAME = "Rules"

    def __init__(self, inbox: Inbox, session: Session | None) -> None:
        """With no session, it has the rules of every session."""
        self._inbox, self._rulebook, self._session = inbox, inbox.rulebook, session
        self._listed_from: object = None
        self._listed_for: object = None
        self._items: list[ListedRule | Heading] = []

    def items(self) -> list[ListedRule | Heading]:
        """The same list, until the rules or the session's details change."""
        policy, details = self._rulebook.policy(None), self._session and details_of(self._session)
        if policy is not self._listed_from or details != self._listed_for:
            self._listed_from, self._listed_for, self._items = policy, details, []
            for words, rules in self._groups():
                if rules:
                    self._items += [Heading(words), *rules]
        return self._items

    def _groups(self) -> Iterator[tuple[str, list[ListedRule]]]:
        """Each heading with its rules, the narrowest group first."""
        shared = dict.fromkeys(self._rulebook.rules(None))
        for session_id, rules in self._rulebook.by_session.items():
            if not self._session or self._session.id == session_id:
                own = [ListedRule(r, session_id) for r in dict.fromkeys(rules) if r not in shared]
                name = "this session" if self._session else title_by_id(self._inbox, session_id)
                yield f"Only for {name}", own
        by_project = defaultdict[Project | None, list[ListedRule]](list)
        for rule in shared:
            by_project[rule.project].append(ListedRule(rule, None))
        for project in filter(None, by_project):
            match = details_of(self._session).is_in(project) if self._session else Match.YES
            if match is not Match.NO:
                doubt = ", which this session may be in" * (match is Match.UNSURE)
                words = f"For project {project.name}{doubt} · {project.description}"
                yield one_line(words, 200), by_project[project]
        yield "For every session", by_project[None]

    def if_empty(self) -> str:
        return "No rules, so every request comes to you. To make one, press s in the queue."

    def note(self) -> str:
        """Beside the tabs."""
        projects = self._rulebook.projects_of(details_of(self._session)) if self._session else []
        return " · ".join(filter(None, (self._note_on_hits(), project_names(projects))))

    def _note_on_hits(self) -> str:
        listed = [item for item in self.items() if isinstance(item, ListedRule)]
        summaries = [self._inbox.logged.of(id_) for id_ in {item.session_id for item in listed}]
        if trouble := next(filter(None, (summary.trouble for summary in summaries)), None):
            return trouble
        if unread := [summary.fraction_read for summary in summaries if not summary.is_read]:
            return f"counting hits {min(unread):.0%}"
        unused = sum(hits is not None and not hits.total for hits in map(self._hits, listed))
        return f"{unused:,} unused" if unused else ""

    def _hits(self, item: ListedRule) -> Hits | None:
        """None until they are counted, and for an ask rule, which sends no answer."""
        summary = self._inbox.logged.of(item.session_id)
        return summary.hits(item.rule) if summary.is_read and item.rule.verdict != "ask" else None

    def row(self, item: ListedRule, width: int, now: float) -> Text:
        rule, hits = item.rule, self._hits(item)
        if hits is None:
            count = "–" if rule.verdict == "ask" else "…", "muted"
        else:
            count = (counted(hits.total, "hit"), "") if hits.total else ("unused", "warning")
        label = f"{rule.verdict:<6}", VERDICT_STYLES[rule.verdict]
        source = one_line(rule.source, 40), "muted"
        right = line(source, (f" {count[0]:>12}", count[1]))
        return spread(line(label, one_line(str(rule), exact=True)), right, width)

    def facts(self, item: ListedRule, width: int, now: float) -> dict[str, str | Text | None]:
        rule, hits = item.rule, self._hits(item)
        where = f", only in {item.session_id}" if item.session_id else ""
        where += f", in project {rule.project.name}" if rule.project else ""
        if hits is None:
            use = "not counted, as you give the answer" if rule.verdict == "ask" else None
        elif hits.total:
            last = f", the last {duration(now - hits.last_at)} ago" if hits.last_at else ""
            use = f"{hits.total:,} in the decision log{last}"
        else:
            use = "none in the decision log"
        return {
            rule.verdict.capitalize(): f"{describe_rule(rule)}, for {rule.agent or 'every agent'}",
            "From": rule.source + where,
            "Hits": use,
            "Reason": rule.reason,
        }


def title_by_id(inbox: Inbox, session_id: str) -> str:
    session = inbox.session(session_id)
    return one_line((session and session.title) or session_id, 60)
