"""The rules in force: from the policy file, from the command line, and made for one session."""

import asyncio
from collections import Counter
from collections.abc import Sequence

from monitor.policy.policy import Policy
from monitor.policy.rules import Rule, likely_typo
from monitor.records.policy_file import PolicyError, PolicyFile
from monitor.state.changes import Changes

_SETTLING = 0.1  # seconds for which a file must be left alone: half of it could allow too much


class Rulebook:
    def __init__(self, given: Sequence[Rule] = (), file: PolicyFile | None = None) -> None:
        """Raises PolicyError if the file is there and has a mistake."""
        self.changes = Changes()
        self.file = file
        self.hits = Counter[Rule]()  # answers that the service took
        self.trouble: str | None = None  # with the file
        self._given = tuple(given)
        self._own: dict[str, tuple[Rule, ...]] = {}
        self._policies: dict[str | None, Policy] = {}
        self._stamp = file and file.stamp()
        self.from_file = file.read() if file and self._stamp else ()

    def rules(self, session_id: str | None) -> tuple[Rule, ...]:
        """Those for a session or, for None, those for every session."""
        return tuple(
            dict.fromkeys((*self._own.get(session_id or "", ()), *self._given, *self.from_file))
        )

    def policy(self, session_id: str | None) -> Policy:
        key = session_id if session_id in self._own else None
        if key not in self._policies:
            self._policies[key] = Policy(self.rules(key))
        return self._policies[key]

    @property
    def slips(self) -> list[str]:
        """What to write in place of each rule that will hardly match what was meant."""
        rules = (rule for session_id in (None, *self._own) for rule in self.rules(session_id))
        return list(filter(None, map(likely_typo, dict.fromkeys(rules))))

    def confine_given_rules(self, session_id: str) -> None:
        """Those of the command line that allow are for this session, and for no other."""
        allowing = [rule for rule in self._given if rule.effect == "allow"]
        self._given = tuple(rule for rule in self._given if rule not in allowing)
        self.add(session_id, allowing)

    def add(self, session_id: str, rules: Sequence[Rule]) -> None:
        """For this run."""
        if rules:
            self._own[session_id] = (*self._own.get(session_id, ()), *rules)
            self._changed()

    def save(self, rules: Sequence[Rule]) -> None:
        """For good. Raises PolicyError."""
        assert self.file
        remembered = () if self.file.stamp() else self.from_file  # a new file must still deny them
        self.file.add([*remembered, *rules])
        self._read(self.file)

    def remove(self, session_id: str | None, rule: Rule) -> None:
        """From wherever it comes, the file too. Raises PolicyError."""
        if self.file and rule in self.from_file:
            self.file.remove(rule)
            self.from_file = tuple(each for each in self.from_file if each != rule)  # if it is gone
            self._read(self.file)
        self._given = tuple(each for each in self._given if each != rule)
        if session_id in self._own:
            self._own[session_id] = tuple(each for each in self._own[session_id] if each != rule)
        self._changed()

    async def refresh(self) -> None:
        """Read the file again if it has changed."""
        while self.file and (stamp := self.file.stamp()) != self._stamp:
            await asyncio.sleep(_SETTLING)
            if self.file.stamp() == stamp != self._stamp:
                self._read(self.file)

    async def keep_fresh(self, every: float) -> None:
        while self.file:
            await asyncio.sleep(every)
            await self.refresh()

    def _read(self, file: PolicyFile) -> None:
        self._stamp, self.trouble = file.stamp(), None
        try:
            if self._stamp:
                self.from_file = file.read()
            elif self.from_file:
                self.from_file = tuple(rule for rule in self.from_file if rule.effect != "allow")
                self.trouble = (
                    f"{file.path} is gone: it allows nothing now, and still asks and denies."
                )
        except PolicyError as error:
            self.trouble = f"The last good policy stays in force. {error}"
        self._changed()

    def _changed(self) -> None:
        self._policies.clear()
        self.changes.announce()
