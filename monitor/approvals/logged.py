"""What the decision log says of rules and answers, whichever monitor or run wrote it.

Nothing is read until a screen asks. Then the log is read in the background, and followed.
"""

import asyncio
import re
from collections import Counter, deque
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from monitor.policy.rules.rule import Rule
from monitor.protocol.wire import seconds
from monitor.records.decisions import Decision
from monitor.records.log_reader import LogReader
from monitor.state.changes import Changes
from monitor.text import without_secrets

LATEST = 200  # decisions that are kept whole

# The log joins rules with ", ", which can also be inside an exact input.
_RULE_NAME = re.compile(r"(?:^|, )((?: exactly \{.*\}|(?!, ).)+)", re.DOTALL)


class Author(NamedTuple):
    """Who or what gave an answer."""

    verdict: str
    by: str
    rule: str | None


class Hits(NamedTuple):
    total: int
    last_at: float | None


class LogSummary:
    """A summary of one session's lines in the log or, with no session id, of all lines."""

    def __init__(self, path: Path, session_id: str | None) -> None:
        self._session_id = session_id
        self._reader = LogReader(path, Decision, session_id or "", on_restart=self._forget)
        self.is_read = False  # to its end, at least once
        self.trouble: str | None = None
        # By call and verdict, and only for one session.
        self.authors: dict[tuple[str, str | None], Author] = {}
        self.latest = deque[Decision](maxlen=LATEST)  # only for all sessions
        self._hits = Counter[tuple[str, str]]()  # by verdict and rule
        self._last_hit: dict[tuple[str, str], str] = {}

    @property
    def fraction_read(self) -> float:
        return min(self._reader.position / (self._reader.size or 1), 1)

    def hits(self, rule: Rule) -> Hits:
        """Counts the rule's answers that the service accepted.

        A name with ", " is counted in pieces.
        """
        names = _rule_names(without_secrets(rule.full_name))
        key = min(((rule.verdict, name) for name in names), key=self._hits.__getitem__)
        return Hits(self._hits[key], seconds(self._last_hit.get(key)))

    async def read_on(self) -> bool:
        """Read the new lines. Returns whether anything has changed."""
        before = self._state
        try:
            for batch in self._reader.batches():
                for decision in batch:
                    self._add(decision)
                await asyncio.sleep(0)
        except OSError as error:
            self.trouble = f"Cannot read {self._reader.path}: {error.strerror}."
        else:
            self.is_read, self.trouble = True, None
        return self._state != before

    @property
    def _state(self) -> object:
        return self._reader.position, self.is_read, self.trouble

    def _add(self, decision: Decision) -> None:
        if decision.taken is False or self._session_id not in (None, decision.session):
            return
        if self._session_id is None:
            self.latest.append(decision)
        elif decision.taken or (decision.call, decision.result) not in self.authors:
            author = Author(decision.result, decision.by, decision.rule)
            self.authors[decision.call, decision.result] = author
        if decision.taken and decision.rule:
            for name in _rule_names(decision.rule):
                self._hits[key := (decision.result, name)] += 1
                self._last_hit[key] = decision.time

    def _forget(self) -> None:
        for kept in (self.authors, self.latest, self._hits, self._last_hit):
            kept.clear()


class LogSummaries:
    def __init__(self, path: Path, changes: Changes) -> None:
        self._path, self._changes = path, changes
        self._summaries: dict[str | None, LogSummary] = {}
        self._has_new = asyncio.Event()

    def of(self, session_id: str | None) -> LogSummary:
        """Returns at once. The summary fills in while `keep_fresh` runs."""
        if session_id not in self._summaries:
            self._summaries[session_id] = LogSummary(self._path, session_id)
            self._has_new.set()
        return self._summaries[session_id]

    async def keep_fresh(self, every: float) -> None:
        while True:
            with suppress(TimeoutError):
                async with asyncio.timeout(every if self._summaries else None):
                    await self._has_new.wait()
            self._has_new.clear()
            for summary in list(self._summaries.values()):
                if await summary.read_on():
                    self._changes.announce()


@lru_cache(maxsize=1024)
def _rule_names(joined: str) -> tuple[str, ...]:
    return tuple(_RULE_NAME.findall(joined))
