"""The rules of a policy file that may be edited or generated again while the monitor runs.

A file that is broken, empty, missing or half written never loses an ask or deny rule at once.
"""

from collections.abc import Sequence
from dataclasses import replace

from monitor.policy.rules.rule import Rule
from monitor.records.policy_file import EmptyPolicy, PolicyError, PolicyFile

# In seconds.
SETTLING = 0.1  # for which a changed file must be left alone before it is read
_REMOVAL = 5  # for which a valid file must be left alone before a rule counts as removed
_REWRITING = 10  # after which a file that lacks rules is no longer expected to get them back


class WatchedFile:
    def __init__(self, file: PolicyFile) -> None:
        """Raises PolicyError if the file is there and has a mistake."""
        self._file = file
        self.trouble: str | None = None
        self.is_settling = False  # it has changed, and has not been read since
        self._stamp, self._changed_at = file.stamp(), 0.0
        self._written: Sequence[Rule] = ()
        self._absent: list[Rule] = []  # written earlier, and not yet counted as removed
        self._absent_since = 0.0
        try:
            self._written = file.read() if self._stamp else ()
        except EmptyPolicy as error:
            self.trouble = str(error)

    @property
    def rules(self) -> list[Rule]:
        return [*self._written, *(rule for rule in self._absent if rule.verdict != "allow")]

    def is_being_rewritten(self, now: float) -> bool:
        return bool(self._absent) and now < self._absent_since + _REWRITING

    def check(self, now: float) -> bool:
        """True if `rules` or `trouble` may have changed."""
        if (stamp := self._file.stamp()) != self._stamp:
            self._stamp, self._changed_at, self.is_settling = stamp, now, True
        elif self.is_settling and now >= self._changed_at + SETTLING:
            self._read(now)
            return True
        elif self._absent and not self.trouble and now >= self._changed_at + _REMOVAL:
            self._absent = []
            return True
        return False

    def add(self, rules: Sequence[Rule], now: float) -> None:
        """A file that was empty or missing also gets back its ask and deny rules."""
        self._file.add([*(self.rules if self.trouble else ()), *rules])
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
            written, trouble = self._file.read(), None
        except PolicyError as error:
            written, trouble = (), f"A policy file now only asks and denies. {error}"
        if self._file.stamp() != self._stamp:  # it was written to while it was read
            self.is_settling = True
            return
        if not self._absent:
            self._absent_since = now
        present = {replace(rule, reason=None) for rule in written}
        self._absent = [rule for rule in known if replace(rule, reason=None) not in present]
        self._written, self.is_settling = written, False
        self.trouble = trouble if self._stamp or known else None
