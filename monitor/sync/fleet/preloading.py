"""Starts a watcher from the remembered checks, so that its overview is there before any list.

Each such row is unconfirmed until a list has it. If the row has changed, what was remembered is
dropped and the session is read as on a first launch.
"""

import asyncio
from weakref import WeakKeyDictionary

from monitor.protocol.resources import SessionInfo
from monitor.state.row import Report
from monitor.sync.fleet.fleet import Fleet
from monitor.sync.fleet.memory import CheckMemory, Remembered, is_in_scope
from monitor.sync.fleet.scope import Scope
from monitor.sync.session.following import Depth, LiveSession

_SLICE = 10  # sessions that are restored between two chances for a key or a reply


class Preloading:
    def __init__(self, fleet: Fleet, scope: Scope, memory: CheckMemory) -> None:
        self._fleet, self._scope, self.memory = fleet, scope, memory
        self._shown: dict[LiveSession, Remembered] = {}
        self._saved_reports = WeakKeyDictionary[LiveSession, Report]()

    def start(self) -> None:
        fleet, memory = self._fleet, self.memory
        memory.tell = lambda words: fleet.tell(words, bad=True)
        fleet.on_change.append(self._remember_report)
        fleet.on_drop.append(lambda live: memory.prune(live.session.id))
        fleet.tasks.supervise(memory.keep_saved)

    async def show_remembered(self) -> None:
        """The lists may begin when this returns. Named sessions have none, and are always read."""
        await self.memory.load()
        self._fleet.tasks.start(self._show_all())

    async def _show_all(self) -> None:
        fleet, memory = self._fleet, self.memory
        for count, session_id in enumerate([*memory.stored], 1):
            check = None if session_id in fleet.sessions else memory.check_of(session_id)
            if check and is_in_scope(check, self._scope) and (info := SessionInfo.read(check.row)):
                self._show(live := fleet.get_or_add(session_id), check)
                live.session.update(info)
            if count % _SLICE == 0:
                await asyncio.sleep(0)
        fleet.changes.announce()

    def _show(self, live: LiveSession, check: Remembered) -> None:
        self._shown[live] = check
        self.memory.restore(live, check)
        self.memory.restore_report(live)
        if live.last_report:
            self._saved_reports[live] = live.last_report[1]

    def confirm(self, live: LiveSession) -> bool:
        """A list has the session for the first time. True if it need not be read for now."""
        is_unread = live.depth is Depth.POLLED and not (live.checked_at or live.history.has_begun)
        if is_unread and (check := self.memory.check_of(live.session.id)):
            self._show(live, check)
        self.memory.stored.pop(live.session.id, None)
        check = self._shown.pop(live, None)
        return bool(check and self.memory.confirm(live, check))

    def take_unlisted(self) -> list[LiveSession]:
        """After a whole list: those that it did not have, and that nobody has read since."""
        self.memory.prune_unlisted(self._fleet.sessions, self._scope)
        shown, self._shown = self._shown, {}
        return [live for live in shown if live.is_unconfirmed]

    def _remember_report(self, live: LiveSession) -> None:
        if live.is_unconfirmed or not live.last_report:
            return
        if self._saved_reports.get(live) is not (report := live.last_report[1]):
            self._saved_reports[live] = report
            self.memory.remember_report(live)
