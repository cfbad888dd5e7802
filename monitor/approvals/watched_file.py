"""The rules of a policy file that may be edited or regenerated while the monitor runs.

If the file is broken, empty, missing or half written, its ask and deny rules stay in force. A
half-written project may lack a selector, so a new or changed project's allow rules apply only after
a delay.
"""

from collections.abc import Sequence
from dataclasses import replace

from monitor.policy.rules.document import Contents
from monitor.policy.rules.projects import Project
from monitor.policy.rules.rule import Rule
from monitor.records.policy_file import EmptyPolicy, PolicyError, PolicyFile

# In seconds.
SETTLING = 0.1  # a changed file is read after it has been unchanged this long
_REMOVAL = 5  # a removed rule or a new project takes effect after this long without changes
_REWRITING = 10  # after this long, missing rules are no longer expected to come back


class WatchedFile:
    def __init__(self, file: PolicyFile) -> None:
        """Raises PolicyError if the file is there and has a mistake."""
        self._file = file
        self.trouble: str | None = None
        self.is_settling = False  # it has changed, and has not been read since
        self._stamp, self._changed_at = file.stamp(), 0.0
        self._written: Sequence[Rule] = ()
        self.projects: Sequence[Project] = ()
        self._absent: list[Rule] = []  # written earlier, and not yet counted as removed
        self._absent_since = 0.0
        try:
            self._written, self.projects = file.contents() if self._stamp else Contents()
        except EmptyPolicy as error:
            self.trouble = str(error)
        self._complete = {None, *self.projects}  # known not to be half written

    @property
    def rules(self) -> list[Rule]:
        written = (r for r in self._written if r.verdict != "allow" or r.project in self._complete)
        return [*written, *(rule for rule in self._absent if rule.verdict != "allow")]

    @property
    def _is_in_doubt(self) -> bool:
        return bool(self._absent) or not self._complete.issuperset(self.projects)

    def is_being_rewritten(self, now: float) -> bool:
        return self._is_in_doubt and now < self._absent_since + _REWRITING

    def check(self, now: float) -> bool:
        """True if `rules` or `trouble` may have changed."""
        if (stamp := self._file.stamp()) != self._stamp:
            self._stamp, self._changed_at, self.is_settling = stamp, now, True
        elif self.is_settling and now >= self._changed_at + SETTLING:
            self._read(now)
            return True
        elif self._is_in_doubt and not self.trouble and now >= self._changed_at + _REMOVAL:
            self._absent, self._complete = [], {None, *self.projects}
            return True
        return False

    def add(self, rules: Sequence[Rule], now: float) -> None:
        """A file that was empty or missing also gets back its ask and deny rules."""
        self._file.add([*(self.rules if self.trouble else ()), *rules])
        self._complete.update(rule.project for rule in rules)
        self._read_own_change(now)

    def remove(self, rule: Rule, now: float) -> None:
        self._file.remove(rule)
        self._read_own_change(now)
        self._absent = [each for each in self._absent if each != rule]

    def _read_own_change(self, now: float) -> None:
        self._stamp, self._changed_at = self._file.stamp(), now
        self._read(now)

    def _read(self, now: float) -> None:
        known = dict.fromkeys([*self._written, *self._absent])
        try:
            (written, projects), trouble = self._file.contents(), None
        except PolicyError as error:
            written, projects = (), tuple(self.projects)
            trouble = f"A policy file's allow rules are off. {error}"
        if self._file.stamp() != self._stamp:  # it was written to while it was read
            self.is_settling = True
            return
        if not self._is_in_doubt:
            self._absent_since = now
        present = {replace(rule, reason=None) for rule in written}
        self._absent = [rule for rule in known if replace(rule, reason=None) not in present]
        self._written, self.projects, self.is_settling = written, projects, False
        self.trouble = trouble if self._stamp or known else None
