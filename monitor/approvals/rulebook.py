"""The rules in force: from policy files, from the command line, and made for one session."""

import asyncio
import time
from collections.abc import Sequence

from monitor.approvals.watched_file import SETTLING, WatchedFile
from monitor.policy.policy import Policy
from monitor.policy.rules.match import Match
from monitor.policy.rules.projects import Project, SessionDetails, new_project
from monitor.policy.rules.rule import Rule
from monitor.records.policy_file import PolicyFile
from monitor.state.changes import Changes


class Rulebook:
    def __init__(self, given: Sequence[Rule] = (), files: Sequence[PolicyFile] = ()) -> None:
        """Raises PolicyError if a file is there and has a mistake."""
        self.changes = Changes()
        self.file = files[-1] if files else None  # where rules are saved
        self._given = tuple(given)
        self.by_session: dict[str, tuple[Rule, ...]] = {}  # those made for one session
        self._policies: dict[str | None, Policy] = {}
        self._watched = list(map(WatchedFile, files))

    @property
    def from_file(self) -> tuple[Rule, ...]:
        return tuple(rule for watched in self._watched for rule in watched.rules)

    @property
    def projects(self) -> list[Project]:
        return list(dict.fromkeys(each for watched in self._watched for each in watched.projects))

    @property
    def has_project_rules(self) -> bool:
        return any(rule.project for rule in self.policy(None).rules)

    def projects_of(self, session: SessionDetails) -> list[Project]:
        """Those that the session is known to be in."""
        return [project for project in self.projects if session.is_in(project) is Match.YES]

    def project_to_save_in(self, session: SessionDetails) -> Project | None:
        """The session's narrowest project, or a new one, which `save` adds to the file.

        None if there is no file, or too little is known of the session.
        """
        if not self._watched:
            return None
        saved = {project.name: project for project in self._watched[-1].projects}
        usable = [each for each in self.projects_of(session) if saved.get(each.name, each) == each]
        if usable:
            return max(usable, key=lambda each: each.narrowness)
        return new_project(session, {project.name for project in self.projects})

    @property
    def trouble(self) -> str | None:
        return "; ".join(watched.trouble for watched in self._watched if watched.trouble) or None

    def is_being_rewritten(self, now: float) -> bool:
        """Whether a file has just lost rules that it may be about to get back."""
        return any(watched.is_being_rewritten(now) for watched in self._watched)

    def rules(self, session_id: str | None) -> tuple[Rule, ...]:
        """Those for a session or, for None, for every session. Every project's are among them."""
        return tuple(
            dict.fromkeys(
                (*self.by_session.get(session_id or "", ()), *self._given, *self.from_file)
            )
        )

    def policy(self, session_id: str | None) -> Policy:
        key = session_id if session_id in self.by_session else None
        if key not in self._policies:
            self._policies[key] = Policy(self.rules(key))
        return self._policies[key]

    def confine_given_rules(self, session_id: str) -> None:
        """Those of the command line that allow are for this session, and for no other."""
        allowing = [rule for rule in self._given if rule.verdict == "allow"]
        self._given = tuple(rule for rule in self._given if rule not in allowing)
        self.add(session_id, allowing)

    def add(self, session_id: str, rules: Sequence[Rule]) -> None:
        """For this run."""
        if rules:
            self.by_session[session_id] = (*self.by_session.get(session_id, ()), *rules)
            self._changed()

    def save(self, rules: Sequence[Rule]) -> None:
        """For good, each in its project if it has one. Raises PolicyError."""
        self._watched[-1].add(rules, time.monotonic())
        self._changed()

    def remove(self, session_id: str | None, rule: Rule) -> None:
        """From wherever it comes, the files too. Raises PolicyError."""
        for watched in self._watched:
            if rule in watched.rules:
                watched.remove(rule, time.monotonic())
                self._changed()  # the next file may refuse
        self._given = tuple(each for each in self._given if each != rule)
        if session_id in self.by_session:
            self.by_session[session_id] = tuple(
                each for each in self.by_session[session_id] if each != rule
            )
        self._changed()

    def check_files(self, now: float) -> None:
        if sum(watched.check(now) for watched in self._watched):
            self._changed()

    async def refresh(self) -> None:
        """Read the files that have changed, and wait for any that is still being written."""
        self.check_files(time.monotonic())
        while any(watched.is_settling for watched in self._watched):
            await asyncio.sleep(SETTLING)
            self.check_files(time.monotonic())

    async def keep_fresh(self, every: float) -> None:
        while self.file:
            await asyncio.sleep(every)
            await self.refresh()

    def _changed(self) -> None:
        self._policies.clear()
        self.changes.announce()
