"""Which stopped sessions the operator is done with. Nothing here is sent to the service.

A mark names the stop that was read. Any later activity gives the session another stop, so the mark
no longer counts, whether or not a monitor was running and whatever the clocks say.
"""

import asyncio
from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import reduce

from monitor.records.database import Database, DatabaseError, Replaced
from monitor.records.marks import Change, Marks, exchange
from monitor.state.changes import Topic, derived
from monitor.state.session import Session
from monitor.state.standing import SessionState, has_stopped, standing, work_after
from monitor.state.steering import why_keep_in_sight
from monitor.sync.fleet.fleet import Fleet
from monitor.sync.session.following import LiveSession
from monitor.sync.tasks import until

_DAY = 24 * 3600.0


@derived(*Topic)
def stop_of(session: Session) -> str:
    """Made of the newest events alone, so that it is the same however much history was read."""
    if (said := session.last_status) is None:
        return ""
    # With async_tools a turn can fail with no new status, and then only `since` moves.
    queued = (event.id for event in work_after(session, said))
    return ascii(" ".join([said.id, f"{standing(session).since:.6f}", *queued]))


def why_keep_listed(live: LiveSession) -> str | None:
    """A request is open, or may be."""
    if live.trouble:
        return "The session cannot be read, so it may have an open request."
    if live.is_unconfirmed or not (live.checked_at or live.session.ended):
        return "The session has not been checked yet."
    return why_keep_in_sight(live.session)


def why_not_done(live: LiveSession) -> str | None:
    session = live.session
    is_at_rest = has_stopped(session) or standing(session).state is SessionState.NOT_STARTED
    return why_keep_listed(live) or (None if is_at_rest else "The session is still working.")


class DoneMarks:
    """A mark counts at once, and is saved behind the screen. If it cannot be, it lasts this run."""

    def __init__(self, database: Database, fleet: Fleet) -> None:
        self._database, self._fleet = database, fleet
        self._stored = self._marks = Marks()  # without the unsaved changes, and with them
        self._unsaved: list[Change] = []
        self._first_use: float | None = None
        self._saving = asyncio.Lock()
        self._trouble: str | None = None

    def is_done(self, live: LiveSession) -> bool:
        session, first_use = live.session, self._marks.first_use
        if mark := self._marks.by_session.get(session.id):
            is_read = mark.stop == stop_of(session)
        else:
            is_read = first_use is not None and 0 < standing(session).since < first_use - _DAY
        return is_read and (live.is_unconfirmed or not why_not_done(live))

    def mark(self, stops: Mapping[LiveSession, str]) -> None:
        """Each with the stop that the operator was shown."""
        self._change({live.session.id: stop for live, stop in stops.items()})

    def note_opened(self, live: LiveSession) -> None:
        if not (why_not_done(live) or self.is_done(live)) and has_stopped(live.session):
            self.mark({live: stop_of(live.session)})

    def undo(self, sessions: Iterable[LiveSession]) -> None:
        self._change({live.session.id: None for live in sessions})

    def marked_last(self, done: Iterable[LiveSession]) -> list[LiveSession]:
        """Of those, the ones that were marked together most recently, or else the last to stop."""
        marks = self._marks.by_session
        ranks = {
            live: (mark.turn, 0.0)
            if (mark := marks.get(live.session.id))
            else (0, standing(live.session).since)
            for live in done
        }
        latest = max(ranks.values(), default=None)
        return [live for live, rank in ranks.items() if rank == latest]

    async def keep_fresh(self) -> None:
        """For an overview: takes in the marks of other monitors."""
        fleet = self._fleet
        while not fleet.clock.is_set:  # a first use that is stored cannot be corrected
            await self._exchange()
            await until(fleet.changes, lambda: fleet.clock.is_set, fleet.pacing.policy_check)
        self._first_use = self._first_use or fleet.clock()
        while True:
            await self._exchange()
            await asyncio.sleep(fleet.pacing.policy_check)

    async def save(self) -> str | None:
        """Returns why marks are left unsaved, if any are."""
        if self._unsaved:
            await self._exchange()
        return self._trouble if self._unsaved else None

    def _change(self, change: Change) -> None:
        self._unsaved.append(change)
        self._marks = self._marks.after(change)
        self._fleet.tasks.start(self.save())

    async def _exchange(self) -> None:
        async with self._saving:
            changes, before, trouble = [*self._unsaved], self._marks, None
            try:
                self._stored = await asyncio.to_thread(
                    exchange, self._database, changes, self._first_use, self._stored
                )
                del self._unsaved[: len(changes)]
                self._first_use = self._stored.first_use or self._first_use
            except Replaced as error:
                trouble = str(error)
                if known := self._stored.by_session:
                    self._unsaved.insert(0, {session: mark.stop for session, mark in known.items()})
                self._stored = Marks()
            except DatabaseError as error:
                trouble = f"Done marks are not saved. {error}"
            marks = replace(self._stored, first_use=self._first_use)
            self._marks = reduce(Marks.after, self._unsaved, marks)
            if trouble and trouble != self._trouble:
                self._fleet.tell(trouble, bad=True)
            self._trouble = trouble
            if (self._marks.first_use, self._marks.last_turn) != (
                before.first_use,
                before.last_turn,
            ):
                self._fleet.changes.announce()
