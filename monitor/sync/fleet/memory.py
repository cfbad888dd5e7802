"""Remembers checks between runs. A stopped session cannot gain a request without using tokens.

So a check is stored with the list row from before it, and counts again while that row is the same.
Only a session with nothing open is stored, so no request ever comes from here.
"""

import asyncio
import time
import zlib
from collections.abc import Callable, Container, Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass
from typing import Any

from pydantic import ValidationError

from monitor.protocol.wire import Json, Model
from monitor.records.checks import CheckStore, NewCheck, StoredCheck, pack, unpack
from monitor.records.database import DatabaseError, Replaced
from monitor.state.row import Report
from monitor.state.snapshot import is_settled, restore, row_digest, row_snapshot, snapshot
from monitor.sync.fleet.scope import EVERY_SESSION, Scope
from monitor.sync.session.following import Depth, LiveSession

LONGEST = 600  # seconds for which a check counts, for a command that does not check again

_YOUNG = 30  # seconds, in which a check is not renewed even if its turn comes
_SAVING = 2.0  # seconds between writes


class Remembered(Model):
    session: str
    digest: str
    row: Json
    threads: list[Json]
    read_up_to: float | None
    at: float
    steady_at: float  # by the machine's steady clock, which all of its programs share


class _RememberedReport(Model):
    stop: tuple[str | None, float]
    report: Report


@dataclass(frozen=True)
class Clocks:
    """The time of day can be set back, and the steady clock stops in sleep and restarts at boot."""

    wall: Callable[[], float] = time.time
    steady: Callable[[], float] = time.monotonic


class CheckMemory:
    def __init__(
        self, store: CheckStore, tell: Callable[[str], None], clocks: Clocks = Clocks()
    ) -> None:
        self._store, self.tell, self._clocks = store, tell, clocks
        self.stored: dict[str, StoredCheck] = {}  # as of `load`
        self._checks: dict[str, NewCheck] = {}  # these three are not saved yet
        self._reports: dict[str, bytes | None] = {}
        self._gone: dict[str, None] = {}
        self._has_told = False

    # Reading

    async def load(self) -> None:
        with self._costing_only_time():
            self.stored = await asyncio.to_thread(self._store.load)

    def has_check(self, session_id: str) -> bool:
        return session_id in self.stored and bool(self.stored[session_id].found)

    def check_of(self, session_id: str) -> Remembered | None:
        """None if there is none, if it is damaged, or if the clock has gone back past it."""
        with suppress(KeyError, ValidationError):
            check = Remembered.model_validate(unpack(self.stored[session_id].found))
            if check.session == session_id and check.at <= self._clocks.wall():
                return check
        return None

    def recall(self, live: LiveSession) -> bool:
        """In place of a check, for a command that checks once. False if it must be read."""
        self.restore_report(live)
        if (check := self.check_of(live.session.id)) and self._is_recent(check):
            self.restore(live, check)
            return self.confirm(live, check)
        return False

    def _is_recent(self, check: Remembered) -> bool:
        """By both clocks, and its turn to be renewed has not come.

        The checks of a first run would all expire together, and make every tenth run as slow as
        the first. So each session is renewed at its own moment in every ten minutes.
        """
        now, ages = self._clocks.wall(), self._ages(check)
        moment = zlib.crc32(check.session.encode()) % LONGEST
        has_had_turn = (check.at - moment) // LONGEST != (now - moment) // LONGEST
        return min(ages) >= 0 and max(ages) < (_YOUNG if has_had_turn else LONGEST)

    def _ages(self, check: Remembered) -> tuple[float, float]:
        return self._clocks.wall() - check.at, self._clocks.steady() - check.steady_at

    def _checked_at(self, live: LiveSession, check: Remembered) -> float:
        """By the session's clock, which may be set to the service's once that has replied."""
        return live.history.clock() - max(self._ages(check))

    def restore(self, live: LiveSession, check: Remembered) -> None:
        """Into a session that has not been read. It is unconfirmed until `confirm`."""
        live.is_unconfirmed, live.checked_at = True, self._checked_at(live, check)
        restore(live.session, check.threads)

    def restore_report(self, live: LiveSession) -> None:
        """A report names its stop, so it outlasts the check that it was stored with."""
        if (stored := self.stored.get(live.session.id)) and stored.report:
            with suppress(ValidationError):
                found = _RememberedReport.model_validate(unpack(stored.report))
                live.last_report = found.stop, found.report

    def confirm(self, live: LiveSession, check: Remembered) -> bool:
        """The session has its row from a list by now. If this is False, it must be read."""
        info = live.session.info
        if live.is_unconfirmed and row_digest(info) == check.digest and is_settled(live.session):
            live.is_unconfirmed, live.checked_at = False, self._checked_at(live, check)
            live.history.resume_after(check.read_up_to)
            live.session.changes.announce()
            return True
        live.forget_unconfirmed()
        if info:
            live.session.update(info)
        return False

    # Writing

    @contextmanager
    def remembering(self, live: LiveSession) -> Iterator[None]:
        """Around a check. A row from after it could show work that the check had not seen."""
        info, before = None if live.is_unconfirmed else live.session.info, live.checked_at
        at, steady_at = self._clocks.wall(), self._clocks.steady()
        yield
        if live.checked_at in (None, before):
            return
        session, digest, found = live.session, row_digest(info), None
        if info and digest and is_settled(session):
            if live.depth is not Depth.POLLED:
                return  # it is not trimmed yet
            check = Remembered(
                session=session.id,
                digest=digest,
                row=row_snapshot(info),
                threads=snapshot(session),
                read_up_to=live.history.read_up_to,
                at=at,
                steady_at=steady_at,
            )
            found = pack(dict(check))
        elif is_settled(session):
            return  # a stored check has its own row to go by
        self._checks[session.id] = NewCheck(at, found)
        self._gone.pop(session.id, None)

    def remember_report(self, live: LiveSession) -> None:
        if live.report and live.last_report:
            report = asdict(live.report)
            self._reports[live.session.id] = pack({"stop": live.last_report[0], "report": report})

    def prune(self, session_id: str) -> None:
        self._gone[session_id] = None

    def prune_unlisted(self, listed: Container[str], scope: Scope) -> None:
        """After a whole list of the scope, which says nothing of the sessions outside it."""
        for session_id in [each for each in self.stored if each not in listed]:
            check = self.check_of(session_id)
            if scope == EVERY_SESSION or (check and is_in_scope(check, scope)):
                self.prune(session_id)
            del self.stored[session_id]

    async def keep_saved(self) -> None:
        """Until it is cancelled, and once more then."""
        try:
            while True:
                await asyncio.sleep(_SAVING)
                with self._unsaved() as save:
                    await asyncio.to_thread(save)
        finally:
            self.save()

    def save(self) -> None:
        with self._unsaved() as save:
            save()

    @contextmanager
    def _unsaved(self) -> Iterator[Callable[[], None]]:
        """What fails to be saved is tried again the next time."""
        tables: list[dict[str, Any]] = [self._checks, self._reports, self._gone]
        checks, reports, gone = copies = [dict(table) for table in tables]

        def save() -> None:
            if any(copies):
                self._store.save(checks, reports, gone, self._clocks.wall())

        with self._costing_only_time():
            yield save
            for table, copy in zip(tables, copies, strict=True):
                for session in [s for s in copy if s in table and table[s] is copy[s]]:
                    del table[session]

    @contextmanager
    def _costing_only_time(self) -> Iterator[None]:
        try:
            yield
        except Replaced:
            pass  # the new file fills again
        except DatabaseError as error:
            if not self._has_told:
                self.tell(f"Checks are not remembered, so every session is read. {error}")
            self._has_told = True


def is_in_scope(check: Remembered, scope: Scope) -> bool:
    agent = check.row.get("agent") or {}
    return scope.admits(check.row) and (not scope.agent_ids or agent.get("id") in scope.agent_ids)
