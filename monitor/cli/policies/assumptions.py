"""Chooses the agent and projects that `policy check` assumes, and reports those choices."""

from argparse import Namespace
from dataclasses import replace

from monitor.approvals.rulebook import Rulebook
from monitor.cli.output import CommandError, say
from monitor.policy.policy import Circumstances
from monitor.policy.rules.document import quoted
from monitor.policy.rules.match import Match
from monitor.policy.rules.projects import InProjects, SessionDetails
from monitor.policy.rules.rule import Rule
from monitor.text import counted, one_line


class Assumptions:
    def __init__(self, rulebook: Rulebook, arguments: Namespace) -> None:
        """Raises CommandError for a --project that the policy does not have."""
        self._rules, self._agent = rulebook.rules(None), arguments.agent
        self._projects = {rule.project for rule in self._rules if rule.project}
        self._is_for_a_line = arguments.line is not None
        self._named = InProjects(frozenset(arguments.projects or ()))
        self._unplaced_calls = 0
        self._coordinators: set[str] = set()  # of the children whose calls were judged
        known = dict.fromkeys(project.name for project in rulebook.projects)
        self._known_names = ", ".join(known)
        for name in arguments.projects or ():
            if name not in known:
                advice = f"It has: {self._known_names}." if known else "It has no projects."
                raise CommandError(f"The policy has no project '{name}'. {advice}")

    def applied_to(self, given: Circumstances) -> Circumstances:
        session: SessionDetails | InProjects = given.session
        coordinator = session.coordinator if isinstance(session, SessionDetails) else None
        if coordinator and coordinator != given.agent:
            self._coordinators.add(coordinator)
        if self._named.names or self._is_for_a_line or not self._projects:
            session = self._named
        return replace(given, agent=self._agent or given.agent, session=session)

    def count(self, assumed: Circumstances) -> None:
        """Note a call that was judged, so that `report` can say how many had unknown projects."""
        if any(assumed.session.is_in(project) is Match.UNSURE for project in self._projects):
            self._unplaced_calls += 1

    def report(self) -> None:
        if self._is_for_a_line and self._projects and not self._named.names:
            say(f"Judged in no project. To judge in one, add --project: {self._known_names}.")
        if self._unplaced_calls:
            say(
                f"For {counted(self._unplaced_calls, 'call')}, too little was recorded of the "
                "session to tell its projects. A project in doubt allows nothing, and its ask and "
                "deny rules ask. To choose the projects, add --project NAME."
            )
        limits = (r for r in self._rules if r.verdict != "allow" and not r.project)
        if rule := next(filter(self._may_be_meant_for_children, limits), None):
            say(
                f"The {rule.verdict} rule {one_line(str(rule), 80)} binds that agent alone, and "
                "not its children. To bind a coordinator's whole session, put the rule in "
                f"[projects.NAME] with coordinator = {quoted(rule.agent or '')}."
            )

    def _may_be_meant_for_children(self, rule: Rule) -> bool:
        is_for_a_coordinator = any(map(rule.is_for, self._coordinators))
        return bool(rule.agent) and (self._is_for_a_line or is_for_a_coordinator)
