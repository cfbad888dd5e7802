"""Sends one session's answers: one to a POST, one POST at a time, and none twice."""

import asyncio
import time
from collections import deque
from collections.abc import Awaitable, Callable
from contextlib import suppress

from monitor.api.errors import MAY_HAVE_ENDED, Refused, ServiceError
from monitor.api.pace import Priority
from monitor.api.retry import Backoff, retry
from monitor.approvals.answers import (
    Answer,
    AwaitingRetry,
    Failed,
    Outcome,
    Post,
    Recorded,
    Sending,
    TooLate,
    WithdrawalCause,
    Withdrawing,
    Withdrawn,
)
from monitor.records.decisions import Decision, DecisionLog, InFlightRecord
from monitor.sync.session.following import LiveSession

_RETRIES = 3
_ABOUT_ONE_ANSWER = (400, 404, 409, 413, 422)  # any other failure applies to the whole queue
_POLL = 0.1  # seconds between checks on other monitors that are answering the same call
_OVERTAKEN = "Withdrawn: a person answered it in another monitor on this machine."


class Sender:
    def __init__(
        self,
        live: LiveSession,
        log: DecisionLog,
        reconsider: Callable[[], Awaitable[None]],
        concluded: Callable[[list[Answer]], None],
    ) -> None:
        """`reconsider` runs just before each attempt, and withdraws outdated answers."""
        self._live, self._history, self._changes = live, live.history, live.session.changes
        self._log, self._reconsider, self._concluded = log, reconsider, concluded
        self.in_flight: deque[Answer] = deque()
        self.held_up: str | None = None  # why the next attempt has to wait
        self._not_before = 0.0
        self._names_threads = True
        self._record: InFlightRecord | None = None
        self._is_running = False

    def send(self, answer: Answer) -> None:
        if answer.by != "rule":
            self._log.claim(*_call_of(answer))
        self.in_flight.append(answer)
        if not self._is_running:
            self._is_running = True
            self._live.tasks.start(self._run())

    def withdraw(self, answers: list[Answer], cause: WithdrawalCause, why: str) -> None:
        """A POST that was already sent cannot be recalled, but it is not retried."""
        for answer in answers:
            answer.withdraw(cause, why)
        unfinished = [answer for answer in answers if isinstance(answer.state, Withdrawing)]
        if queued := [answer for answer in unfinished if answer is not self.in_flight[0]]:
            self._conclude(queued, Withdrawn)
        elif unfinished:
            self._changes.announce()

    def give_up(self) -> None:
        self._conclude([*self.in_flight], Failed, "The monitor was detached first.")

    async def _run(self) -> None:
        try:
            while self.in_flight:
                answer = self.in_flight[0]
                try:
                    self._conclude([answer], await self._deliver(answer))
                except ServiceError as error:
                    failed = [answer] if error.status in _ABOUT_ONE_ANSWER else [*self.in_flight]
                    self._conclude(failed, AwaitingRetry if error.retryable else Failed, str(error))
                except Exception:
                    self._conclude([*self.in_flight], Failed, "The monitor failed to send it.")
                    raise
        finally:
            self._is_running = False

    async def _deliver(self, answer: Answer) -> type[Recorded | TooLate]:
        names_thread = self._names_threads and not answer.request.thread.is_primary

        async def attempt() -> type[Recorded | TooLate]:
            nonlocal names_thread
            try:
                return await self._attempt(answer, names_thread)
            except ServiceError as error:
                if not (names_thread and _refuses_the_thread_field(error)):
                    raise
            names_thread = False
            return await self._attempt(answer, names_thread)

        try:
            return await retry(
                attempt,
                Backoff(2 * self._history.client.settings.first_pause, _RETRIES),
                when=lambda error: error.retryable or error.may_have_acted,
                on_failure=self._show_held_up,
                sleep=self._delay_next_post,
            )
        except ServiceError as error:
            if error.status in MAY_HAVE_ENDED:  # or perhaps someone else was quicker
                for read in (self._history.look, self._history.read_session):
                    with suppress(ServiceError):
                        await read()
            if answer.request.is_open:
                raise
            return _status_if_closed(answer)

    async def _attempt(self, answer: Answer, names_thread: bool) -> type[Recorded | TooLate]:
        await self._get_ready(answer)
        if not self._is_wanted(answer):
            return _status_if_closed(answer)
        if not self._live.is_in_scope:
            raise ServiceError("The session no longer matches --metadata.")
        await self._post(answer, names_thread)
        self._names_threads &= names_thread or answer.request.thread.is_primary
        # A stale answer can get a 200 and have no effect. Only history shows that.
        if not self._live.is_live:
            with suppress(ServiceError):
                await self._history.look()
        return Recorded if answer.first_in_history in (None, answer.verdict) else TooLate

    def _show_held_up(self, error: ServiceError) -> None:
        self.held_up = str(error)
        self._changes.announce()

    async def _delay_next_post(self, seconds: float) -> None:
        """`_get_ready` does the waiting. If this answer is withdrawn, the next one waits."""
        self._not_before = time.monotonic() + seconds

    def _is_wanted(self, answer: Answer) -> bool:
        """Whether to go on sending. Withdraws a rule's answer if a person has claimed the call.

        A claim can outlast its monitor. So an older claim stops an allow but not a denial:
        otherwise --deny-after could wait for ever.
        """
        since = 0 if answer.verdict == "allow" else answer.given_at
        if answer.by == "rule" and self._log.is_claimed(*_call_of(answer), since):
            answer.withdraw(WithdrawalCause.PERSON, _OVERTAKEN)
        return isinstance(answer.state, Sending) and answer.request.is_open

    async def _get_ready(self, answer: Answer) -> None:
        """Wait until the answer may be sent, and then check that its request is still open."""
        while (wait := self._not_before - time.monotonic()) > 0 and self._is_wanted(answer):
            await asyncio.sleep(min(wait, _POLL))
        was_tried_elsewhere = False
        while self._is_wanted(answer) and not self._lock(answer):
            was_tried_elsewhere = True
            await asyncio.sleep(_POLL)
        is_stale = time.monotonic() - self._history.caught_up_at > self._live.pacing.grace
        if answer.may_have_arrived:
            await self._history.look()
        elif self._is_wanted(answer):
            with suppress(ServiceError):  # a stale answer costs only a refusal
                if was_tried_elsewhere or self._log.may_have_answered(answer.request.call.id):
                    await self._history.look()
                elif is_stale and not self._live.is_live:
                    await self._history.catch_up()
        if self._live.required_metadata and self._is_wanted(answer):
            await self._history.read_session(Priority.APPROVALS)  # a list can be seconds old
        await self._reconsider()

    def _lock(self, answer: Answer) -> bool:
        """Write the in-flight record. False while another monitor has one for the same call."""
        try:
            self._record = self._record or self._log.begin(self._decision(answer))
        except OSError:
            return True  # `_write_down` will report that the log cannot be written
        return self._record is not None

    async def _post(self, answer: Answer, names_thread: bool) -> None:
        session = answer.request.session
        thread = {"session_thread_id": answer.request.thread.id} if names_thread else {}
        may_have_arrived = answer.may_have_arrived
        answer.note_post(Post.UNCONFIRMED)
        try:
            reply = await self._history.client.send(session.id, answer.as_event() | thread)
        except ServiceError as error:
            if not (may_have_arrived or error.may_have_acted):
                answer.note_post(Post.REFUSED)
            raise
        session.add_sent(reply)

    def _conclude(self, answers: list[Answer], outcome: Outcome, why: str = "") -> None:
        for answer in answers:
            # Only the policy's answers are tried again. A person is told, and decides.
            answer.end(Failed if outcome is AwaitingRetry and not answer.rules else outcome, why)
            record = None
            if answer is self.in_flight[0]:
                record, self._record = self._record, None
            self.in_flight.remove(answer)
            self._write_down(answer, record)
        if not self.in_flight or outcome is Recorded:
            self.held_up = None
        self._concluded(answers)

    def _write_down(self, answer: Answer, record: InFlightRecord | None) -> None:
        if answer.by != "rule" and not (answer.is_persons_denial and answer.request.is_open):
            self._log.release_claim(*_call_of(answer))
        if answer.by != "rule" or answer.state.post is not Post.NONE:
            try:
                self._log.finish(self._decision(answer), record)
            except OSError as failure:
                where = f"{self._log.path}: {failure.strerror}"
                words = f"The decision log was not written ({where}). It will be tried again."
                self._live.tasks.tell(words, bad=True)
        elif record:
            record.remove()

    def _decision(self, answer: Answer) -> Decision:
        return answer.as_decision(self._history.clock())


def _call_of(answer: Answer) -> tuple[str, str]:
    return answer.request.session.id, answer.request.call.id


def _refuses_the_thread_field(error: ServiceError) -> bool:
    return isinstance(error, Refused) and error.status == 400 and "session_thread_id" in error.words


def _status_if_closed(answer: Answer) -> type[Recorded | TooLate]:
    """After a lost reply, an answer in history with the same verdict is assumed to be ours."""
    is_ours = answer.may_have_arrived and answer.first_in_history == answer.verdict
    return Recorded if is_ours else TooLate
