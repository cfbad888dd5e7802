"""Acts on the session: messages, interrupts, archiving and the budget."""

import asyncio
from collections.abc import Coroutine
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from math import inf
from typing import Any

from monitor.api.errors import ServiceError
from monitor.live.context import Context
from monitor.live.history import History
from monitor.protocol.bodies import Content, UserMessage
from monitor.protocol.money import dollars
from monitor.protocol.resources import SessionInfo, ThreadInfo
from monitor.state.activity import is_working
from monitor.state.threads import Thread

_ARCHIVE_TRIES = 5
_MESSAGE = "Your message"


@dataclass(frozen=True)
class _Message:
    text: str
    known_before: int  # how many events had been read when it was sent
    not_before: float


class Steering:
    """Each action tells the operator how it went. A refusal is told by the task that ran it."""

    def __init__(self, context: Context, history: History) -> None:
        self._context, self._history = context, history
        self._client, self._session = context.client, context.session
        self.draft = ""  # kept until the service is known to have the message
        self.in_flight: list[str] = []
        self._in_doubt: _Message | None = None

    @property
    def is_sending(self) -> bool:
        return _MESSAGE in self.in_flight

    def message(self, text: str) -> None:
        self.draft = text
        self._start(_MESSAGE, self._message(text))

    def interrupt(self, thread: Thread | None) -> None:
        """Interrupt one thread or, for None, all of them."""
        self._start("The interrupt", self._interrupt(thread))

    def archive(self, thread: Thread) -> None:
        self._start(f"The request to archive {self._name(thread)}", self._archive(thread))

    def set_budget(self, cents: int) -> None:
        self._start("The new budget", self._set_budget(cents))

    def _start(self, what: str, action: Coroutine[Any, Any, None]) -> None:
        def finished(_: object) -> None:
            self.in_flight.remove(what)
            self._context.changed()

        self.in_flight.append(what)
        self._context.start(action).add_done_callback(finished)

    async def _message(self, text: str) -> None:
        transcript = self._session.primary.transcript
        try:
            doubted = self._in_doubt
            if not (doubted and doubted.text == text and await self._arrived(doubted)):
                await self._send_once(_Message(text, len(transcript.arrivals), transcript.newest))
        except ServiceError as error:
            raise ServiceError(f"{error} Your message is kept as a draft: press m.") from None
        self.draft, self._in_doubt = "", None
        self._context.tell("Message sent to the coordinator.")

    async def _send_once(self, message: _Message) -> None:
        content = [{"type": "text", "text": message.text}]
        try:
            await self._context.send({"type": "user.message", "content": content})
        except ServiceError as error:
            if not error.may_have_acted:
                raise
            self._in_doubt = message
            await asyncio.sleep(next(self._context.pauses()))
            with suppress(ServiceError):
                if await self._arrived(message):
                    return
            raise

    async def _arrived(self, message: _Message) -> bool:
        await self._history.look(["user.message"])
        for entry in self._session.primary.transcript.arrivals[message.known_before :]:
            event = entry.event
            # Older history may have loaded meanwhile, with an earlier message of the same text.
            is_recent = event.kind is UserMessage and (event.at or inf) >= message.not_before - 1
            if is_recent and isinstance(body := event.body, Content) and body.text == message.text:
                return True
        return False

    async def _interrupt(self, thread: Thread | None) -> None:
        # Without the id every thread stops, so for one thread it is always sent, even if empty.
        target = {"session_thread_id": thread.id} if thread else {}
        try:
            await self._context.client.send(self._session.id, {"type": "user.interrupt"} | target)
        except ServiceError as error:
            if error.may_have_acted:
                raise ServiceError(f"The interrupt may not have arrived. {error}") from None
            raise
        self._context.tell(f"Interrupt sent to {self._name(thread) if thread else 'all threads'}.")

    async def _archive(self, thread: Thread) -> None:
        if is_working(self._session, thread):
            await self._interrupt(thread)
            if not await self._context.until(
                lambda: not is_working(self._session, thread),
                within=self._context.pacing.winding_down,
            ):
                raise ServiceError(f"{self._name(thread)} did not stop, so it is not archived.")
        # The status that the service checks can lag its idle event.
        pauses = islice(self._context.pauses(), _ARCHIVE_TRIES - 1)
        while True:
            try:
                reply = await self._client.archive(self._session.id, thread.id)
                break
            except ServiceError as error:
                with suppress(ServiceError):
                    await self._history.read_threads()
                if thread.is_archived:
                    reply = {}
                    break
                if error.status not in (400, 409) or not (pause := next(pauses, None)):
                    raise
                await asyncio.sleep(pause)
        if info := ThreadInfo.read(reply):
            self._session.threads.update(info)
        self._context.tell(f"{self._name(thread)} is archived.")

    async def _set_budget(self, cents: int) -> None:
        if info := SessionInfo.read(await self._client.set_budget(self._session.id, cents)):
            self._session.update(info)
        self._context.tell(f"The budget is now {dollars(cents)}.")

    def _name(self, thread: Thread) -> str:
        return self._session.threads.label(thread)
