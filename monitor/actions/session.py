"""What can be done to a session, whether it is open or has never been read.

Each action returns once the service has done it, and otherwise raises a ServiceError. The service
decides what is allowed, because what is known here may be out of date. Its wording is no contract,
so after a refusal the session is read again to find the cause.
"""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable, Coroutine
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass
from functools import partial
from math import inf
from typing import Any

from monitor.api.errors import MAY_HAVE_ENDED, NOT_WHILE_READ_ONLY, Refused, ServiceError
from monitor.api.pace import Priority
from monitor.api.retry import is_safe_to_resend, retry
from monitor.protocol.bodies import Content, UserMessage
from monitor.protocol.events import Event
from monitor.protocol.resources import SessionInfo, ThreadInfo
from monitor.protocol.wire import Json
from monitor.state import steering
from monitor.state.activity import is_working
from monitor.state.threads import Thread
from monitor.sync.session.following import Depth, LiveSession
from monitor.sync.tasks import until

Action = Coroutine[Any, Any, None]
WithdrawAnswers = Callable[[list[Thread] | None, str], None]  # of those threads, or of all; and why

_RETRIES = 3
_ARCHIVE_RETRIES = 4
_RECENT = 50  # how many of the latest messages are searched for ours


class NotDone(ServiceError):
    """The session's state rules the action out. The text names the cause and the next step."""


@dataclass(frozen=True)
class _Message:
    text: str
    known_before: frozenset[str]  # the latest messages that had been read when it was sent
    not_before: float


class SessionActions:
    def __init__(
        self, live: LiveSession, withdraw_answers: WithdrawAnswers = lambda *_: None
    ) -> None:
        self._live, self._history, self._client = live, live.history, live.history.client
        self.session = live.session
        self._withdraw_answers = withdraw_answers
        self._in_doubt: _Message | None = None

    # Messages

    async def message(self, text: str) -> None:
        """After an error that `may_have_acted`, a retry with the same text cannot send twice."""
        if not text.strip():
            raise NotDone("The message is empty.")
        async with self._explaining("Your message", lambda: steering.why_no_message(self.session)):
            doubted = self._in_doubt
            if not (doubted and doubted.text == text and await self._arrived(doubted)):
                await self._send_once(text)
        self._in_doubt = None

    async def _send_once(self, text: str) -> None:
        if not (self._live.depth is Depth.OPEN and self._history.has_newest):
            await self._history.look(["user.message"])  # to tell it from an earlier one like it
        known = frozenset(event.id for event in self._recent_messages())
        message = _Message(text, known, self.session.primary.transcript.newest)
        event = {"type": "user.message", "content": [{"type": "text", "text": text}]}
        try:
            self.session.add_sent(await self._send("Your message", event))
        except ServiceError as error:
            if not error.may_have_acted:
                raise
            self._in_doubt = message
            await asyncio.sleep(self._client.settings.first_pause)
            with suppress(ServiceError):
                if await self._arrived(message):
                    return
            raise _unconfirmed("Your message", error) from None

    async def _arrived(self, message: _Message) -> bool:
        await self._history.look(["user.message"])
        for event in self._recent_messages():
            # Older history may have loaded meanwhile, with an earlier message of the same text.
            is_recent = (event.at or inf) >= message.not_before - 1
            is_recent &= event.id not in message.known_before
            if is_recent and isinstance(body := event.body, Content) and body.text == message.text:
                return True
        return False

    def _recent_messages(self) -> list[Event]:
        return [e.event for e in self.session.primary.transcript.of_kind(UserMessage)[-_RECENT:]]

    # Interrupts

    def interrupt(self, thread: Thread | None = None) -> Action:
        """One thread, or all. Unsent answers are withdrawn at once, before this is awaited."""
        self._withdraw_answers(
            [thread] if thread else None, "Withdrawn: its thread was interrupted."
        )
        return self._interrupt(thread)

    async def _interrupt(self, thread: Thread | None) -> None:
        # Without the id every thread stops, so for one thread it is always sent, even if empty.
        target = {"session_thread_id": thread.id} if thread else {}
        async with self._explaining(
            "The interrupt",
            lambda: steering.why_no_interrupt(self.session, thread) if thread else None,
        ):
            try:
                await self._send("The interrupt", {"type": "user.interrupt"} | target)
            except ServiceError as error:
                raise (
                    _unconfirmed("The interrupt", error) if error.may_have_acted else error
                ) from None

    # The budget

    async def set_budget(self, cents: int) -> None:
        async with self._explaining(
            "The new budget", lambda: steering.why_not_this_budget(self.session, cents)
        ):
            await self._change_budget(cents)

    async def remove_budget(self) -> None:
        """This is permanent: the service cannot add a budget to a session that has none."""
        async with self._explaining("The request to remove the budget"):
            if self.session.budget is None:
                raise NotDone("This session has no budget to remove.")
            await self._change_budget(None)

    async def _change_budget(self, cents: int | None) -> None:
        await self._update(
            partial(self._client.set_budget, self.session.id, cents),
            is_done=lambda: self.session.budget == cents and not self.session.ended,
        )

    # Archiving

    async def archive(self) -> None:
        """Archive the whole session permanently. Does nothing if it is already archived."""
        session = self.session

        def may_pass_soon(error: ServiceError) -> bool:
            """The status that the service checks can lag the idle event."""
            goes_on = steering.is_running(session) and not steering.is_stopping(session)
            return error.status in (400, 409) and not (goes_on or session.ended)

        async def attempt() -> None:
            await self._update(
                partial(self._client.archive_session, session.id),
                is_done=lambda: session.ended == "archived",
            )

        async with self._explaining(
            "The request to archive", lambda: steering.why_no_session_archive(session)
        ):
            backoff = self._client.settings.backoff(_ARCHIVE_RETRIES)
            await retry(attempt, backoff, when=may_pass_soon)

    def archive_thread(self, thread: Thread) -> Action:
        """Archive a child, interrupting it first if it is working.

        Its unsent answers are withdrawn.
        """
        self._withdraw_answers([thread], "Withdrawn: its thread was archived.")
        return self._archive_thread(thread)

    async def _archive_thread(self, thread: Thread) -> None:
        session = self.session
        if is_working(session, thread):
            await self._interrupt(thread)
            await self._until_idle(thread)
        async with self._explaining(
            "The request to archive", lambda: steering.why_no_archive(session, thread)
        ):
            reply = await retry(
                partial(self._archive_thread_once, thread),
                self._client.settings.backoff(_ARCHIVE_RETRIES),
                when=lambda error: error.status in (400, 409),  # its status can lag too
            )
        if info := ThreadInfo.read(reply):
            session.threads.update(info)

    async def _until_idle(self, thread: Thread) -> None:
        live, session = self._live, self.session
        with suppress(TimeoutError):
            async with asyncio.timeout(live.pacing.winding_down):
                while not await until(
                    session.changes, lambda: not is_working(session, thread), live.pacing.grace
                ):
                    if not live.is_live:
                        await self._refresh()
                return
        raise NotDone(f"{session.threads.label(thread)} did not stop, so it is not archived.")

    async def _archive_thread_once(self, thread: Thread) -> Json:
        try:
            return await self._client.archive(self.session.id, thread.id)
        except ServiceError:
            with suppress(ServiceError):
                await self._history.read_threads()
            if not thread.is_archived:
                raise
            return {}

    # Sending

    @asynccontextmanager
    async def _explaining(
        self, what: str, why_not: Callable[[], str | None] = lambda: None
    ) -> AsyncIterator[None]:
        if self._client.settings.read_only:
            raise NotDone(NOT_WHILE_READ_ONLY)
        if self.session.info is None:
            await self._history.read_session()
        try:
            yield
        except Refused as error:
            if error.status in MAY_HAVE_ENDED:
                await self._refresh()
                if how := self.session.ended:
                    raise NotDone(f"{what} was refused: the session was {how}.") from None
                if why := why_not():
                    raise NotDone(why) from None
            raise

    async def _refresh(self) -> None:
        with suppress(ServiceError):
            await self._live.check(Priority.VIEW, may_be_gone=True)

    async def _update(
        self, post: Callable[[], Awaitable[Json]], is_done: Callable[[], bool]
    ) -> None:
        """Update the session's record.

        After an error, read the record to see if the update applied.
        """
        try:
            reply = await post()
        except ServiceError:
            await self._refresh()
            if not is_done():
                raise
        else:
            if info := SessionInfo.read(reply):
                self.session.update(info)

    async def _send(self, what: str, event: Json) -> list[Any]:
        return await retry(
            partial(self._client.send, self.session.id, event),
            self._client.settings.backoff(_RETRIES),
            when=is_safe_to_resend,
            on_failure=lambda error: self._live.tasks.tell(
                f"{what} is held up, and will be tried again. {error}"
            ),
        )


def _unconfirmed(what: str, cause: ServiceError) -> ServiceError:
    error = ServiceError(f"{what} may not have arrived. {cause}")
    error.may_have_acted = True
    return error
