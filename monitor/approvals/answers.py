"""An answer to a request, and how far it has come."""

from dataclasses import dataclass
from enum import StrEnum
from typing import Literal

from monitor.policy.rules import Rule
from monitor.protocol.wire import Json, timestamp
from monitor.records.decisions import Decision
from monitor.state.requests import Request
from monitor.text import one_line

MAX_REASON = 10_000

Verdict = Literal["allow", "deny", "result", "error"]  # the last two answer a custom tool
By = Literal["key", "rule", "command"]


class Progress(StrEnum):
    SENDING = "sending"
    RECORDED = "recorded"
    OVERTAKEN = "overtaken"  # the request closed first
    WITHDRAWN = "withdrawn"  # it was no longer meant
    UNSENT = "unsent"


@dataclass(eq=False)
class Answer:
    request: Request
    verdict: Verdict
    text: str = ""  # the reason for a denial, or a custom tool's result
    by: By = "key"
    rules: tuple[Rule, ...] = ()  # of the policy, which must still say so when it is sent
    rule: str | None = None  # in words
    progress: Progress = Progress.SENDING
    words: str = ""  # why it is unsent or withdrawn
    is_withdrawn: bool = False  # no further attempt is made
    is_to_be_retried: bool = False  # it is unsent, and the rules will judge its request again
    was_attempted: bool = False
    in_doubt: bool = False  # a POST went out, and no reply came back

    @property
    def stands(self) -> bool:
        """It is on its way or has arrived, so its request needs nobody."""
        return self.progress in (Progress.SENDING, Progress.RECORDED)

    @property
    def first_in_history(self) -> str | None:
        """The verdict that counts, whoever gave it."""
        approvals, call = self.request.session.approvals, self.request.call
        if self.request.wants_result:
            return self.verdict if approvals.result(call.id) else None
        return first.answer if (first := approvals.answer(call.id)) else None

    @property
    def complaint(self) -> str | None:
        """What to tell the operator about an answer that did not count."""
        request, whose = self.request, "A rule's" if self.by == "rule" else "Your"
        subject = f"{whose} answer to {one_line(request.asker, 40)}'s "
        subject += one_line(request.call.use.name, 40)
        if self.progress is Progress.OVERTAKEN and self.by != "rule":
            return f"{subject} came too late: {request.how_it_closed}."
        if self.progress is Progress.UNSENT:
            doubt = "may not have been sent" if self.in_doubt else "was not sent"
            return f"{subject} {doubt}. {self.words}"
        return None

    def as_event(self) -> Json:
        if self.request.wants_result:
            return {
                "type": "user.custom_tool_result",
                "custom_tool_use_id": self.request.call.id,
                "content": [{"type": "text", "text": self.text}],
                "is_error": self.verdict == "error",
            }
        event = {
            "type": "user.tool_confirmation",
            "tool_use_id": self.request.call.id,
            "result": self.verdict,
        }
        return event | {"deny_message": self.text} if self.text else event

    def as_decision(self, now: float) -> Decision:
        request, use = self.request, self.request.call.use
        is_unknown = self.progress is Progress.SENDING or (
            self.in_doubt and self.progress in (Progress.UNSENT, Progress.WITHDRAWN)
        )
        return Decision(
            time=timestamp(now),
            session=request.session.id,
            thread=request.thread.id or None,
            agent=request.thread.agent_name,
            call=request.call.id,
            tool=use.tool,
            input=use.input,
            result=self.verdict,
            reason=self.text or None,
            by=self.by,
            rule=self.rule,
            taken=None if is_unknown else self.progress is Progress.RECORDED,
            error=None if self.progress is Progress.RECORDED else self.words or None,
        )
