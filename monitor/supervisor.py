"""Joins reading, approvals and actions, which do not know each other, into one run."""

import asyncio
from functools import partial

from monitor.actions.batch import Batches
from monitor.actions.done import DoneMarks
from monitor.actions.export import Exports
from monitor.actions.steering import Steering
from monitor.approvals.inbox import Inbox
from monitor.approvals.rulebook import Rulebook
from monitor.protocol.events import in_memory
from monitor.records.decisions import DecisionLog
from monitor.records.marks import marks_database
from monitor.records.visits import Visits
from monitor.state.session import Session
from monitor.sync.fleet.fleet import Fleet
from monitor.sync.session.following import LiveSession
from monitor.sync.tasks import until


class Supervisor:
    def __init__(
        self, fleet: Fleet, log: DecisionLog, rulebook: Rulebook, *, attends_all: bool = False
    ) -> None:
        """Unless `attends_all`, only the open session is in the inbox and under the rules."""
        self.fleet, self.attends_all = fleet, attends_all
        self.inbox = inbox = Inbox(log, rulebook, fleet.changes, is_for_many=attends_all)
        self.visits = Visits(log.path.with_name("visits.json"))
        self.database = marks_database(log.path.with_name("state.sqlite"))
        self.done = DoneMarks(self.database, fleet)
        self.exports = Exports(fleet.client, log, fleet.tasks)
        self.batches = Batches(fleet.tasks)
        self.steered: dict[LiveSession, Steering] = {}
        self.visited: dict[LiveSession, Steering] = {}  # those that were opened, the latest last
        if attends_all:
            fleet.on_add.append(lambda live: inbox.attend(live.session, live))
        fleet.on_drop.append(lambda live: inbox.leave(live.session, for_good=True))

    def start(self) -> None:
        fleet, rulebook = self.fleet, self.inbox.rulebook
        self.inbox.log.recover()
        fleet.tasks.supervise(self._keep_log_complete)
        fleet.tasks.supervise(partial(self.inbox.logged.keep_fresh, fleet.pacing.policy_check))
        fleet.tasks.supervise(partial(rulebook.keep_fresh, fleet.pacing.policy_check))

    async def _keep_log_complete(self) -> None:
        while True:
            await asyncio.sleep(self.fleet.pacing.policy_check)
            if self.inbox.log.is_behind:
                self.inbox.log.recover()

    def steering(self, live: LiveSession) -> Steering:
        """The session's one `Steering`, so that the list and the open session share a draft."""
        if live not in self.steered:
            self.steered[live] = Steering(live, partial(self.inbox.withdraw, live.session))
        return self.steered[live]

    def open(self, session_id: str) -> LiveSession:
        self.close()
        fleet = self.fleet
        live = fleet.get_or_add(session_id)
        if not (self.attends_all or self.visited):
            self.inbox.rulebook.confine_given_rules(session_id)
        self.visited[live] = self.visited.pop(live, self.steering(live))
        self.inbox.attend(live.session, live)
        fleet.open(live)
        return live

    def close(self) -> None:
        """Leave the open session. Its draft, its rules and what waits in it are remembered."""
        if live := self.fleet.current:
            self._note_visit(live.session)
            for answer in self.inbox.answers_in(live.session):
                in_memory(answer.request.call.event)  # or it would keep the session's file
            if not self.attends_all:
                self.inbox.leave(live.session)
            self.fleet.close(keeps_streaming=self.attends_all)

    async def stop(self) -> list[str]:
        """Wait briefly for what is in flight, and return a message for each failure."""

        def steering() -> list[str]:
            return [each.naming(what) for each in self.steered.values() for what in each.in_flight]

        fleet = self.fleet
        if fleet.current:
            self._note_visit(fleet.current.session)
        answers = await self.inbox.close(fleet.pacing.parting)
        await until(fleet.changes, lambda: not steering(), fleet.pacing.parting)
        unsure = [f"{what} may not have been sent." for what in steering()]
        unsure += [
            f"The export to {path} was stopped, and left no file."
            for path in self.exports.under_way
        ]
        unsure += filter(None, [await self.done.save()])
        await fleet.tasks.stop()
        self.inbox.give_up()
        self.inbox.log.recover()
        return [*filter(None, (answer.complaint for answer in answers)), *unsure]

    def _note_visit(self, session: Session) -> None:
        if session.info:
            self.visits.note(session.id, self.fleet.clock(), session.spent or 0)
