"""One attached session, from the first request to detaching."""

import time
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial

from monitor.api.client import Client
from monitor.api.errors import ServiceError
from monitor.api.pace import Priority
from monitor.live.checks import Checks
from monitor.live.children import Children
from monitor.live.context import Context, Listener, Pacing
from monitor.live.history import History
from monitor.live.link import Connecting, Ended, Failed, Link, Live
from monitor.live.outbox import Outbox
from monitor.live.rulebook import Rulebook
from monitor.live.steering import Steering
from monitor.live.stream import SessionStream
from monitor.policy.rules import Rule
from monitor.protocol.bodies import BLOCKING_TYPES, DECIDING_TYPES
from monitor.records.decisions import DecisionLog
from monitor.state.session import Session


@dataclass(frozen=True)
class Service:
    """All that attaching to any session takes."""

    client: Client
    decisions: DecisionLog
    rules: tuple[Rule, ...] = ()
    pacing: Pacing = field(default_factory=Pacing)
    clock: Callable[[], float] = time.time


class Attachment:
    def __init__(self, service: Service, session_id: str, listener: Listener) -> None:
        self.service = service
        self.session = Session(session_id)
        self.context = context = Context(service.client, self.session, service.pacing, listener)
        self._history = history = History(context)
        self._stream = SessionStream(context, history, service.clock)
        self._failure: Failed | None = None
        self.children = Children(context, history)
        self.outbox = Outbox(context, history, service.decisions, service.clock)
        self.rulebook = Rulebook(context, self.outbox, service.rules)
        self.steering = Steering(context, history)

    @property
    def link(self) -> Link:
        if ended := self.session.ended:
            return Ended(ended)
        return self._failure or (self._stream.link if self.session.info else Connecting())

    @property
    def is_attached(self) -> bool:
        """Enough has been read to tell the threads apart."""
        return bool(self.session.info and self._history.has_threads)

    def start(self, first_message: str = "") -> None:
        self.context.start(self._attach())
        if first_message:
            self.steering.draft = first_message
            self.context.start(self._send_once_live(first_message))

    async def first_facts(self) -> None:
        """Wait a moment for them, so that a quick service's first screen is drawn only once."""
        await self.context.until(
            lambda: self.link != Connecting() and not self.session.approvals.waiting.unread,
            within=self.service.pacing.breather,
        )

    async def _send_once_live(self, message: str) -> None:
        """A model request that began before the stream opened would have no preview."""
        await self.context.until(lambda: isinstance(self.link, Live))
        self.steering.message(message)

    async def detach(self) -> list[str]:
        """Wait briefly for what is in flight, and say what of it failed. The session goes on."""
        outbox, steering = self.outbox, self.steering
        self.rulebook.stop()
        answers = list(outbox.in_flight)
        await self.context.until(
            lambda: not (outbox.in_flight or steering.in_flight), within=self.service.pacing.parting
        )
        unsure = [f"{what} may not have been sent." for what in steering.in_flight]
        unsure += [
            f"The export to {path} was stopped, and left no file." for path in self.context.exports
        ]
        await self.context.stop()
        outbox.give_up()
        return [*filter(None, map(outbox.complaint, answers)), *unsure]

    async def _attach(self) -> None:
        context, history, stream = self.context, self._history, self._stream
        following = context.keep(stream.follow)
        # The stream opens before history is read, or an event could fall between the two.
        await context.until(lambda: stream.run or not isinstance(stream.link, Connecting), within=3)
        history.has_begun = True
        readers = [
            context.keep(partial(context.persist, what, read))
            for what, read in (
                ("the threads", lambda: history.read_threads(Priority.APPROVALS)),
                ("who is blocked", lambda: history.read_filtered(BLOCKING_TYPES)),
                ("the requests", lambda: history.read_filtered(DECIDING_TYPES)),
                ("the history", history.read_everything),
            )
        ]
        try:
            await history.read_session(Priority.APPROVALS)
        except ServiceError as error:
            self._failure = Failed(str(error))
            context.changed()
            return
        await context.until(lambda: self.is_attached)
        self.rulebook.start()
        context.keep(self.children.run)
        context.keep(self.outbox.run)
        checks = Checks(context, history, stream, self.children)
        checking = map(
            context.keep, (checks.periodically, checks.new_threads, checks.announced_calls)
        )
        while_it_runs = [following, *checking]

        await context.until(lambda: self.session.ended)
        deleted = self.session.ended == "deleted"
        for task in while_it_runs + (readers if deleted else []):
            task.cancel()
        if history.has_newest and not deleted:
            await context.persist("the last events", history.catch_up)
