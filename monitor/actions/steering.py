"""Acts on the session: messages, interrupts, archiving and the budget."""

import asyncio
from collections.abc import AsyncIterator, Callable, Coroutine
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass
from functools import partial
from math import inf
from typing import Any

from monitor.api.errors import MAY_HAVE_ENDED, Refused, ServiceError
from monitor.api.retry import is_safe_to_resend, retry
from monitor.protocol.bodies import Content, UserMessage
from monitor.protocol.money import dollars
from monitor.protocol.resources import SessionInfo, ThreadInfo
from monitor.protocol.wire import Json
from monitor.state import steering
from monitor.state.activity import is_working
from monitor.state.threads import Thread
from monitor.sync.session.following import LiveSession
from monitor.sync.tasks import until

_RETRIES = 3
_ARCHIVE_RETRIES = 4
_RECENT = 50  # messages, among which one of ours is looked for
_MESSAGE = "Your message"


@dataclass(frozen=True)
class _Message:
    text: str
    known_before: frozenset[str]  # the latest messages that had been read when it was sent
    not_before: float


class Steering:
    """Each action tells the operator how it went. A refusal is told by the task that ran it."""

    def __init__(
        self, live: LiveSession, withdraw_answers: Callable[[list[Thread] | None, str], None]
    ) -> None:
        self._live, self._history, self._tasks = live, live.history, live.tasks
        self._client, self.session = live.history.client, live.session
        self._withdraw_answers = withdraw_answers
        self.draft = ""  # kept until the service is known to have the message
        self.in_flight: list[str] = []
        self._in_doubt: _Message | None = None

    @property
    def why_cannot_send(self) -> str | None:
        return self._live.why_cannot_send

    def why_not(self, action: str, thread: Thread) -> str | None:
        """For a message, an interrupt, archiving or the budget."""
        if why := self.why_cannot_send:
            return why
        match action:
            case "message" if _MESSAGE in self.in_flight:
                return "Your last message is still on its way."
            case "budget":
                return steering.why_no_budget(self.session)
            case "interrupt":
                return steering.why_no_interrupt(self.session, thread)
            case "archive":
                return steering.why_no_archive(self.session, thread)
        return None

    def message(self, text: str) -> None:
        self.draft = text
        self._start(_MESSAGE, self._message(text))

    def message_once_live(self, text: str) -> None:
        """A model request that began before the stream opened would have no preview."""

        async def send() -> None:
            await until(self.session.changes, lambda: self._live.is_live)
            self.message(text)

        self.draft = text
        self._tasks.start(send())

    def interrupt(self, thread: Thread | None) -> None:
        """Interrupt one thread or, for None, all of them."""
        self._withdraw_answers(
            [thread] if thread else None, "Withdrawn: its thread was interrupted."
        )
        self._start("The interrupt", self._interrupt(thread))

    def archive(self, thread: Thread) -> None:
        self._withdraw_answers([thread], "Withdrawn: its thread was archived.")
        self._start(f"The request to archive {self._name(thread)}", self._archive(thread))

    def set_budget(self, cents: int) -> None:
        self._start("The new budget", self._set_budget(cents))

    def _start(self, what: str, action: Coroutine[Any, Any, None]) -> None:
        def finished(_: object) -> None:
            self.in_flight.remove(what)
            self.session.changes.announce()

        self.in_flight.append(what)
        self._tasks.start(action).add_done_callback(finished)

    @asynccontextmanager
    async def _saying_if_ended(self, what: str) -> AsyncIterator[None]:
        """A refusal need not say that the session is archived or deleted. Fetching it does."""
        try:
            yield
        except Refused as error:
            if error.status in MAY_HAVE_ENDED:
                with suppress(ServiceError):
                    await self._history.read_session()
                if how := self.session.ended:
                    raise ServiceError(f"{what} was refused: the session was {how}.") from None
            raise

    async def _send(self, what: str, event: Json) -> list[Any]:
        async with self._saying_if_ended(what):
            return await retry(
                partial(self._client.send, self.session.id, event),
                self._client.settings.backoff(_RETRIES),
                when=is_safe_to_resend,
                on_failure=lambda error: self._tasks.tell(
                    f"{what} is held up, and will be tried again. {error}"
                ),
            )

    async def _message(self, text: str) -> None:
        transcript = self.session.primary.transcript
        known = frozenset(e.event.id for e in transcript.of_kind(UserMessage)[-_RECENT:])
        try:
            doubted = self._in_doubt
            if not (doubted and doubted.text == text and await self._arrived(doubted)):
                await self._send_once(_Message(text, known, transcript.newest))
        except ServiceError as error:
            if self.session.ended:
                raise
            raise ServiceError(f"{error} Your message is kept as a draft: press m.") from None
        self.draft, self._in_doubt = "", None
        self._tasks.tell("Message sent to the coordinator.")

    async def _send_once(self, message: _Message) -> None:
        event = {"type": "user.message", "content": [{"type": "text", "text": message.text}]}
        try:
            self.session.add_sent(await self._send(_MESSAGE, event))
        except ServiceError as error:
            if not error.may_have_acted:
                raise
            self._in_doubt = message
            await asyncio.sleep(self._client.settings.first_pause)
            with suppress(ServiceError):
                if await self._arrived(message):
                    return
            raise

    async def _arrived(self, message: _Message) -> bool:
        await self._history.look(["user.message"])
        for entry in self.session.primary.transcript.of_kind(UserMessage)[-_RECENT:]:
            event = entry.event
            # Older history may have loaded meanwhile, with an earlier message of the same text.
            is_recent = (event.at or inf) >= message.not_before - 1
            is_recent &= event.id not in message.known_before
            if is_recent and isinstance(body := event.body, Content) and body.text == message.text:
                return True
        return False

    async def _interrupt(self, thread: Thread | None) -> None:
        # Without the id every thread stops, so for one thread it is always sent, even if empty.
        target = {"session_thread_id": thread.id} if thread else {}
        try:
            await self._send("The interrupt", {"type": "user.interrupt"} | target)
        except ServiceError as error:
            if error.may_have_acted:
                raise ServiceError(f"The interrupt may not have arrived. {error}") from None
            raise
        self._tasks.tell(f"Interrupt sent to {self._name(thread) if thread else 'all threads'}.")

    async def _archive(self, thread: Thread) -> None:
        if is_working(self.session, thread):
            await self._interrupt(thread)
            if not await until(
                self.session.changes,
                lambda: not is_working(self.session, thread),
                within=self._live.pacing.winding_down,
            ):
                raise ServiceError(f"{self._name(thread)} did not stop, so it is not archived.")
        async with self._saying_if_ended("The request to archive"):
            reply = await retry(
                partial(self._archive_once, thread),
                self._client.settings.backoff(_ARCHIVE_RETRIES),
                # The status that the service checks can lag its idle event.
                when=lambda error: error.status in (400, 409),
            )
        if info := ThreadInfo.read(reply):
            self.session.threads.update(info)
        self._tasks.tell(f"{self._name(thread)} is archived.")

    async def _archive_once(self, thread: Thread) -> Json:
        try:
            return await self._client.archive(self.session.id, thread.id)
        except ServiceError:
            with suppress(ServiceError):
                await self._history.read_threads()
            if not thread.is_archived:
                raise
            return {}

    async def _set_budget(self, cents: int) -> None:
        async with self._saying_if_ended("The new budget"):
            reply = await self._client.set_budget(self.session.id, cents)
        if info := SessionInfo.read(reply):
            self.session.update(info)
        self._tasks.tell(f"The budget is now {dollars(cents)}.")

    def _name(self, thread: Thread) -> str:
        return self.session.threads.label(thread)
