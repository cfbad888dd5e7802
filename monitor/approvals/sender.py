"""Sends one session's answers: one to a POST, one POST at a time, and none twice."""

import asyncio
import time
from collections import deque
from collections.abc import Awaitable, Callable, Iterable
from contextlib import suppress
from itertools import islice

from monitor.api.errors import Refused, ServiceError
from monitor.approvals.answers import Answer, Progress
from monitor.records.decisions import DecisionLog, InFlightRecord
from monitor.sync.pacing import Pacing
from monitor.sync.session.following import LiveSession
from monitor.sync.tasks import Tasks, until

_TRIES = 4
_ABOUT_ONE_ANSWER = (400, 404, 409, 413, 422)  # any other failure would befall the rest too
_TURN = 0.05  # seconds between tries, while another monitor is answering the same call


class Sender:
    def __init__(
        self,
        live: LiveSession,
        log: DecisionLog,
        tasks: Tasks,
        pacing: Pacing,
        *,
        reconsider: Callable[[], Awaitable[None]],
        concluded: Callable[[list[Answer], ServiceError | None], None],
    ) -> None:
        """`reconsider` comes just before each attempt, and withdraws what is no longer meant."""
        self._live, self._history, self._changes = live, live.history, live.session.changes
        self._log, self._tasks, self._pacing = log, tasks, pacing
        self._reconsider, self._concluded = reconsider, concluded
        self.in_flight: deque[Answer] = deque()
        self.held_up: str | None = None  # why the next attempt has to wait
        self._not_before = 0.0
        self._names_threads = True
        self._trace: InFlightRecord | None = None
        self._is_running = False

    def send(self, answer: Answer) -> None:
        self.in_flight.append(answer)
        if not self._is_running:
            self._is_running = True
            self._tasks.start(self._run())

    def withdraw(self, answers: Iterable[Answer], why: str) -> None:
        """A POST that has left cannot be called back, but it is not made again."""
        answers = list(answers)
        for answer in answers:
            answer.is_withdrawn, answer.words = True, why
        answers = [answer for answer in answers if answer.progress is Progress.SENDING]
        if behind := [answer for answer in answers if answer is not self.in_flight[0]]:
            self._conclude(behind, Progress.WITHDRAWN)
        elif answers:
            self._changes.announce()

    def give_up(self) -> None:
        for answer in self.in_flight:
            answer.words = "The monitor was detached first."
        self._conclude(list(self.in_flight), Progress.UNSENT)

    async def _run(self) -> None:
        try:
            while self.in_flight:
                answer = self.in_flight[0]
                try:
                    self._conclude([answer], await self._deliver(answer))
                except ServiceError as error:
                    failed = [answer] if error.status in _ABOUT_ONE_ANSWER else [*self.in_flight]
                    self._fail(failed, str(error), error)
                except Exception:
                    self._fail([*self.in_flight], "The monitor failed to send it.")
                    raise
        finally:
            self._is_running = False

    def _fail(self, answers: list[Answer], why: str, error: ServiceError | None = None) -> None:
        for answer in answers:
            answer.words = why
        self._conclude(answers, Progress.UNSENT, error)

    async def _deliver(self, answer: Answer) -> Progress:
        pauses = islice(self._history.pauses(), 1, _TRIES)
        names_thread = self._names_threads and not answer.request.thread.is_primary
        while True:
            try:
                await self._get_ready(answer)
                if not answer.request.is_open or answer.is_withdrawn:
                    return _status_if_closed(answer)
                await self._post(answer, names_thread)
                self._names_threads &= names_thread or answer.request.thread.is_primary
                # A stale answer can get a 200, with no effect, and only history tells.
                if not self._live.is_live:
                    with suppress(ServiceError):
                        await self._history.look()
                counts = answer.first_in_history in (None, answer.verdict)
                return Progress.RECORDED if counts else Progress.OVERTAKEN
            except ServiceError as error:
                if names_thread and _refuses_the_thread_field(error):
                    names_thread = False
                    continue
                if (error.retryable or error.may_have_acted) and (pause := next(pauses, None)):
                    self._not_before = time.monotonic() + max(pause, error.retry_after)
                    self.held_up = str(error)
                    self._changes.announce()
                    continue
                if error.status in (400, 409):  # perhaps someone else was quicker
                    with suppress(ServiceError):
                        await self._history.look()
                if answer.request.is_open:
                    raise
                return _status_if_closed(answer)

    async def _get_ready(self, answer: Answer) -> None:
        """Wait for its turn, and then make sure that it is known whether it is still needed."""

        def is_no_longer_needed() -> bool:
            return answer.is_withdrawn or not answer.request.is_open

        if (wait := self._not_before - time.monotonic()) > 0:
            await until(self._changes, is_no_longer_needed, wait)
        was_tried_elsewhere = False
        while not (self._trace or is_no_longer_needed() or self._leave_trace(answer)):
            was_tried_elsewhere = True
            await asyncio.sleep(_TURN)
        is_stale = time.monotonic() - self._history.caught_up_at > self._pacing.grace
        if answer.in_doubt:
            await self._history.look()
        elif not is_no_longer_needed():
            with suppress(ServiceError):  # a stale answer costs only a refusal
                if was_tried_elsewhere or self._log.may_have_answered(answer.request.call.id):
                    await self._history.look()
                elif is_stale and not self._live.is_live:
                    await self._history.catch_up()
        await self._reconsider()

    def _leave_trace(self, answer: Answer) -> bool:
        """False while another monitor has one for the same call."""
        try:
            self._trace = self._log.trace(answer.as_decision(self._history.clock()))
        except OSError:
            return True  # the log will say that it cannot be written
        return self._trace is not None

    async def _post(self, answer: Answer, names_thread: bool) -> None:
        thread = {"session_thread_id": answer.request.thread.id} if names_thread else {}
        was_in_doubt, answer.in_doubt, answer.was_attempted = answer.in_doubt, True, True
        try:
            session = answer.request.session
            session.add_sent(
                await self._history.client.send(session.id, answer.as_event() | thread)
            )
        except ServiceError as error:
            answer.in_doubt = was_in_doubt or error.may_have_acted
            raise

    def _conclude(
        self, answers: list[Answer], progress: Progress, error: ServiceError | None = None
    ) -> None:
        for answer in answers:
            answer.progress = progress
            trace = self._trace if answer is self.in_flight[0] else None
            self.in_flight.remove(answer)
            try:
                if answer.was_attempted or answer.by != "rule":
                    self._log.append(answer.as_decision(self._history.clock()))
            except OSError as failure:
                where = f"{self._log.path}: {failure.strerror}"
                self._tasks.tell(f"The decision log was not written ({where}).", bad=True)
            if trace:
                self._trace = None
                trace.remove()
        if not self.in_flight or progress is Progress.RECORDED:
            self.held_up = None
        self._concluded(answers, error)


def _refuses_the_thread_field(error: ServiceError) -> bool:
    return isinstance(error, Refused) and error.status == 400 and "session_thread_id" in error.words


def _status_if_closed(answer: Answer) -> Progress:
    """After a lost reply, an answer like ours in history is taken to be ours."""
    if answer.in_doubt and answer.first_in_history == answer.verdict:
        return Progress.RECORDED
    return Progress.WITHDRAWN if answer.is_withdrawn else Progress.OVERTAKEN
