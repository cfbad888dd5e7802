"""Sends answers: one to a POST, one POST at a time, and none twice."""

import asyncio
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from enum import StrEnum
from itertools import islice
from typing import Literal

from monitor.api.errors import Refused, ServiceError, Unreachable
from monitor.live.context import Context
from monitor.live.history import History
from monitor.policy.rules import Rule
from monitor.protocol.bodies import DECIDING_TYPES
from monitor.protocol.wire import Json, timestamp
from monitor.records.decisions import Decision, DecisionLog
from monitor.state.activity import how_it_closed
from monitor.state.calls import Call
from monitor.text import one_line

MAX_REASON = 10_000
_TRIES = 4

Verdict = Literal["allow", "deny", "result", "error"]  # the last two answer a custom tool


class Progress(StrEnum):
    SENDING = "sending"
    RECORDED = "recorded"
    OVERTAKEN = "overtaken"  # the request closed first
    UNSENT = "unsent"


@dataclass(eq=False)
class Answer:
    call: Call
    verdict: Verdict
    text: str = ""  # the reason for a denial, or a custom tool's result
    rule: Rule | None = None
    progress: Progress = Progress.SENDING
    words: str = ""  # why it is unsent
    in_doubt: bool = False  # a POST went out, and no reply came back

    @property
    def is_result(self) -> bool:
        return self.verdict in ("result", "error")


class Outbox:
    def __init__(
        self, context: Context, history: History, log: DecisionLog, clock: Callable[[], float]
    ) -> None:
        self._context, self._history, self._log, self._clock = context, history, log, clock
        self._session = context.session
        self._approvals = context.session.approvals
        self.confirmations: dict[str, Answer] = {}  # the latest for each call
        self.results: dict[str, Answer] = {}
        self.in_flight: deque[Answer] = deque()
        self._names_threads = True

    def send(self, answer: Answer) -> None:
        """Does nothing for a call that is closed or already has its answer on the way."""
        answers = self.results if answer.is_result else self.confirmations
        if not self._is_needed(answer) or _holds(earlier := answers.get(answer.call.id)):
            return
        if answer.verdict == "allow" and (why := answer.call.unshowable):
            raise ValueError(f"A call that is {why} cannot be allowed")
        answer.in_doubt = bool(earlier and earlier.in_doubt)
        answers[answer.call.id] = answer
        self.in_flight.append(answer)
        self._context.changed()

    @property
    def requests(self) -> list[Call]:
        """The queue: open requests that have no answer on the way, oldest first."""
        requests = self._approvals.waiting.requests
        return [call for call in requests if not _holds(self.confirmations.get(call.id))]

    @property
    def awaited_results(self) -> list[Call]:
        calls = self._approvals.waiting.results
        return [call for call in calls if not _holds(self.results.get(call.id))]

    def own_answer(self, call: Call) -> Answer | None:
        """Our answer, if it is the one that counts or may yet be."""
        ours, first = self.confirmations.get(call.id), self._approvals.answer(call.id)
        if ours and (_holds(ours) or ours.in_doubt) and (not first or first.answer == ours.verdict):
            return ours
        return None

    async def run(self) -> None:
        while True:
            await self._context.until(lambda: self.in_flight)
            answer = self.in_flight[0]
            try:
                answer.progress = await self._deliver(answer)
            except ServiceError as error:
                # With no link, the rest would each wait as long, out of the queue all the while.
                for each in self.in_flight if isinstance(error, Unreachable) else [answer]:
                    each.progress, each.words = Progress.UNSENT, str(error)
            except Exception:
                answer.progress, answer.words = Progress.UNSENT, "The monitor failed to send it."
                raise
            finally:
                while self.in_flight and self.in_flight[0].progress is not Progress.SENDING:
                    self._conclude(self.in_flight.popleft())

    def give_up(self) -> None:
        while self.in_flight:
            answer = self.in_flight.popleft()
            answer.progress, answer.words = Progress.UNSENT, "The monitor was detached first."
            self._record(answer)

    def complaint(self, answer: Answer) -> str | None:
        """What to tell the operator about an answer that did not count."""
        call = answer.call
        who = self._session.threads.label(self._approvals.thread_of(call))
        subject = f"Your answer to {one_line(who, 40)}'s {one_line(call.use.name, 40)}"
        if answer.progress is Progress.OVERTAKEN:
            return f"{subject} came too late: {how_it_closed(self._session, call)}."
        if answer.progress is Progress.UNSENT:
            doubt = "may not have been sent" if answer.in_doubt else "was not sent"
            return f"{subject} {doubt}. {answer.words}"
        return None

    async def _deliver(self, answer: Answer) -> Progress:
        pauses = islice(self._context.pauses(), 1, _TRIES)
        while True:
            try:
                if answer.in_doubt:
                    await self._history.look(DECIDING_TYPES)
                if not self._is_needed(answer):
                    return self._fate_of_unneeded(answer)
                await self._post(answer)
                return Progress.RECORDED
            except ServiceError as error:
                if error.may_have_acted and (pause := next(pauses, None)):
                    await asyncio.sleep(max(pause, error.retry_after))
                    continue
                if error.status in (400, 409):  # perhaps someone else was quicker
                    with suppress(ServiceError):
                        await self._history.look(DECIDING_TYPES)
                if self._is_needed(answer):
                    raise
                return self._fate_of_unneeded(answer)

    async def _post(self, answer: Answer) -> None:
        thread = self._approvals.thread_of(answer.call)
        event = _event(answer)
        if thread.is_primary or not self._names_threads:
            return await self._post_once(answer, event)
        try:
            await self._post_once(answer, event | {"session_thread_id": thread.id})
        except Refused as error:
            if error.status != 400 or "session_thread_id" not in error.words:
                raise
            await self._post_once(answer, event)
            self._names_threads = False

    async def _post_once(self, answer: Answer, event: Json) -> None:
        was_in_doubt, answer.in_doubt = answer.in_doubt, True
        try:
            await self._context.send(event)
        except ServiceError as error:
            answer.in_doubt = was_in_doubt or error.may_have_acted
            raise

    def _is_needed(self, answer: Answer) -> bool:
        approvals = self._approvals
        return (approvals.waits_for_result if answer.is_result else approvals.is_open)(answer.call)

    def _fate_of_unneeded(self, answer: Answer) -> Progress:
        """After a lost reply, an answer like ours in history is taken to be ours."""
        if answer.is_result:
            alike = self._approvals.result(answer.call.id) is not None
        else:
            first = self._approvals.answer(answer.call.id)
            alike = bool(first and first.answer == answer.verdict)
        return Progress.RECORDED if answer.in_doubt and alike else Progress.OVERTAKEN

    def _conclude(self, answer: Answer) -> None:
        call = answer.call
        first = None if answer.is_result else self._approvals.answer(call.id)
        if answer.progress is Progress.RECORDED and first and first.answer != answer.verdict:
            answer.progress = Progress.OVERTAKEN  # a stale answer can get a 200, with no effect
        if complaint := self.complaint(answer):
            self._context.tell(complaint, bad=True)
        self._record(answer)
        self._context.changed()

    def _record(self, answer: Answer) -> None:
        use, thread = answer.call.use, self._approvals.thread_of(answer.call)
        unknown = answer.in_doubt and answer.progress is Progress.UNSENT
        decision = Decision(
            time=timestamp(self._clock()),
            session=self._session.id,
            thread=thread.id or None,
            agent=thread.agent_name,
            call=answer.call.id,
            tool=use.tool,
            input=use.input,
            result=answer.verdict,
            reason=answer.text or None,
            by="rule" if answer.rule else "key",
            rule=str(answer.rule) if answer.rule else None,
            taken=None if unknown else answer.progress is Progress.RECORDED,
            error=answer.words or None,
        )
        try:
            self._log.append(decision)
        except OSError as error:
            where = f"{self._log.path}: {error.strerror}"
            self._context.tell(f"The decision log was not written ({where}).", bad=True)


def _holds(answer: Answer | None) -> bool:
    return answer is not None and answer.progress in (Progress.SENDING, Progress.RECORDED)


def _event(answer: Answer) -> Json:
    if answer.is_result:
        return {
            "type": "user.custom_tool_result",
            "custom_tool_use_id": answer.call.id,
            "content": [{"type": "text", "text": answer.text}],
            "is_error": answer.verdict == "error",
        }
    event = {
        "type": "user.tool_confirmation",
        "tool_use_id": answer.call.id,
        "result": answer.verdict,
    }
    return event | {"deny_message": answer.text} if answer.text else event
