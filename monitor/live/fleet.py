"""The sessions in scope, and which of them is open. Attaching to one session is a fleet of one."""

import asyncio
import time
from collections.abc import Callable
from functools import partial

from monitor.api.client import Client
from monitor.live.exports import Exports
from monitor.live.inbox import Inbox
from monitor.live.pacing import USUAL, Pacing
from monitor.live.rulebook import Rulebook
from monitor.live.session.following import Depth, LiveSession
from monitor.live.session.steering import Steering
from monitor.live.tasks import Tasks, Tell, ignore, until
from monitor.protocol.events import in_memory
from monitor.records.decisions import DecisionLog
from monitor.records.visits import Visits
from monitor.state.session import Session


class Fleet:
    def __init__(
        self,
        client: Client,
        log: DecisionLog,
        rulebook: Rulebook,
        *,
        attends_all: bool = False,
        pacing: Pacing = USUAL,
        clock: Callable[[], float] = time.time,
    ) -> None:
        """Unless it attends all, only the open session is in the inbox and under the rules."""
        self.client, self.attends_all, self.pacing, self.clock = client, attends_all, pacing, clock
        self.tell: Tell = ignore  # whoever shows the fleet replaces it
        self.tasks = Tasks(lambda words, *, bad=False: self.tell(words, bad=bad))
        self.inbox = Inbox(log, rulebook, self.tasks, pacing, is_for_many=attends_all)
        self.visits = Visits(log.path.with_name("visits.json"))
        self.exports = Exports(client, log, self.tasks)
        self.changes = self.inbox.changes
        self.on_change: list[Callable[[LiveSession], None]] = []
        self.sessions: dict[str, LiveSession] = {}
        self.current: LiveSession | None = None
        self.visited: dict[LiveSession, Steering] = {}  # the latest last
        self.list_trouble: str | None = None  # why new sessions cannot be found
        self.failure: str | None = None  # why there is nothing to show
        self._telling: asyncio.TimerHandle | None = None

    def start(self) -> None:
        rulebook = self.inbox.rulebook
        self.inbox.log.recover()
        self.tasks.supervise(partial(rulebook.keep_fresh, self.pacing.policy_check))
        if slips := rulebook.slips:
            self.tell(" ".join(slips), bad=True)

    def get_or_add(self, session_id: str) -> LiveSession:
        if session_id not in self.sessions:
            live = LiveSession(self.client, session_id, self.tasks, self.pacing, self.clock)
            self.sessions[session_id] = live
            live.session.changes.listeners.append(partial(self._changed, live))
            if self.attends_all:
                self.inbox.attend(live.session, live)
        return self.sessions[session_id]

    def drop(self, live: LiveSession) -> None:
        if live is not self.current:
            live.set_depth(Depth.POLLED)
            self.inbox.leave(live.session, for_good=True)
            self.sessions.pop(live.session.id, None)
            self.changes.announce()

    def open(self, session_id: str) -> LiveSession:
        self.close()
        live = self.current = self.get_or_add(session_id)
        if not (self.attends_all or self.visited):
            self.inbox.rulebook.confine_given_rules(session_id)
        withdraw = partial(self.inbox.withdraw, live.session)
        new = Steering(live, self.tasks, self.pacing, withdraw)
        self.visited[live] = self.visited.pop(live, new)
        self.inbox.attend(live.session, live)
        live.set_depth(Depth.OPEN)
        return live

    def close(self) -> None:
        """Leave the open session. Its draft, its rules and what waits in it are remembered."""
        if live := self.current:
            self.current = None
            self._note_visit(live.session)
            for answer in self.inbox.answers_in(live.session):
                in_memory(answer.request.call.event)  # or it would keep the session's file
            if not self.attends_all:
                self.inbox.leave(live.session)
            is_watched = self.attends_all and not live.session.ended
            live.set_depth(Depth.STREAMED if is_watched else Depth.POLLED)

    def fail(self, why: str) -> None:
        self.failure = why
        self.changes.announce()

    async def stop(self) -> list[str]:
        """Wait briefly for what is in flight, and say what of it failed. The sessions go on."""

        def steering() -> list[str]:
            return [what for each in self.visited.values() for what in each.in_flight]

        if self.current:
            self._note_visit(self.current.session)
        answers = await self.inbox.close()
        await until(self.changes, lambda: not steering(), self.pacing.parting)
        unsure = [f"{what} may not have been sent." for what in steering()]
        unsure += [
            f"The export to {path} was stopped, and left no file."
            for path in self.exports.under_way
        ]
        await self.tasks.stop()
        self.inbox.give_up()
        return [*filter(None, (answer.complaint for answer in answers)), *unsure]

    def _note_visit(self, session: Session) -> None:
        if session.info:
            self.visits.note(session.id, self.clock(), session.spent or 0)

    def _changed(self, live: LiveSession) -> None:
        for listener in self.on_change:
            listener(live)
        if live is self.current:
            self.changes.announce()
        elif not self._telling:  # the inbox tells of requests at once
            self._telling = asyncio.get_running_loop().call_later(
                self.pacing.telling, self._announce_others
            )

    def _announce_others(self) -> None:
        self._telling = None
        self.changes.announce()
