"""An answer to a request, and the states that it goes through.

Sending ──► Recorded, TooLate or Failed ──► AwaitingRetry, for a rule's answer
   └──► Withdrawing ──► Withdrawn, or Recorded if the service had already taken it
"""

import time
from dataclasses import dataclass, field, replace
from enum import Enum, auto
from typing import Literal

from monitor.approvals.warnings import circumstances_of
from monitor.policy.policy import Ask, Deny, Policy
from monitor.policy.rules.projects import SessionDetails
from monitor.policy.rules.rule import Rule
from monitor.protocol.wire import Json, timestamp
from monitor.records.decisions import Decision
from monitor.state.requests import Request
from monitor.text import one_line

MAX_REASON = 10_000

Verdict = Literal["allow", "deny", "result", "error"]  # the last two answer a custom tool
By = Literal["key", "rule", "command"]


class Post(Enum):
    """What is known of the attempts to send an answer."""

    NONE = auto()
    REFUSED = auto()
    UNCONFIRMED = auto()  # the service may have taken one


class WithdrawalCause(Enum):
    """Why an answer was withdrawn."""

    RULES_CHANGED = auto()
    PERSON = auto()  # answered in another process, or interrupted the thread


@dataclass(frozen=True)
class State:
    post: Post = Post.NONE
    why: str = ""  # for the operator


class Sending(State): ...


class Recorded(State): ...


class TooLate(State):
    """The request closed before the answer arrived."""


class Failed(State): ...


class AwaitingRetry(Failed):
    """The service was unavailable, and the rules will judge the request again."""


@dataclass(frozen=True)
class Withdrawn(State):
    cause: WithdrawalCause = WithdrawalCause.PERSON


@dataclass(frozen=True)
class Withdrawing(State):
    """No further attempt is made, but the service may still accept one that was already sent."""

    cause: WithdrawalCause = WithdrawalCause.PERSON


Outcome = type[Recorded | TooLate | Failed | Withdrawn]


@dataclass(eq=False)
class Answer:
    request: Request
    verdict: Verdict
    text: str = ""  # the reason for a denial, or a custom tool's result
    by: By = "key"
    rules: tuple[Rule, ...] = ()  # the rules that decided; checked again before sending
    rule: str | None = None  # the rules' names, for the log
    state: State = field(default_factory=Sending)
    details: SessionDetails = field(default_factory=SessionDetails)  # for the log
    given_at: float = field(default_factory=time.time)

    @classmethod
    def from_policy(cls, policy: Policy, request: Request) -> "Answer | None":
        if not policy.rules:
            return None  # without loading the table of programs
        decision = policy.decide(request.call, circumstances_of(request))
        if isinstance(decision, Ask):
            return None
        rules, names = decision.rules, ", ".join(rule.full_name for rule in decision.rules)
        if isinstance(decision, Deny):
            return cls(request, "deny", (decision.reason or "")[:MAX_REASON], "rule", rules, names)
        return cls(request, "allow", "", "rule", rules, names)

    def note_post(self, post: Post) -> None:
        self.state = replace(self.state, post=post)

    def withdraw(self, cause: WithdrawalCause, why: str) -> None:
        """A person's withdrawal overrides a withdrawal by the rules, but not the reverse."""
        match self.state:
            case (
                Withdrawing(cause=WithdrawalCause.PERSON) | Withdrawn(cause=WithdrawalCause.PERSON)
            ):
                pass
            case Sending(post) | Withdrawing(post):
                self.state = Withdrawing(post, why, cause)
            case Failed(post) | Withdrawn(post):
                self.state = Withdrawn(post, why, cause)

    def end(self, outcome: Outcome, why: str = "") -> None:
        match self.state:
            case Withdrawing(post, reason, cause) if outcome is not Recorded:
                self.state = Withdrawn(post, reason, cause)
            case _:
                self.state = outcome(self.state.post, why)

    @property
    def stands(self) -> bool:
        """The answer is being sent or was recorded, so its request needs no other answer."""
        return isinstance(self.state, Sending | Withdrawing | Recorded)

    @property
    def may_have_arrived(self) -> bool:
        return self.state.post is Post.UNCONFIRMED

    @property
    def is_persons_denial(self) -> bool:
        return self.by != "rule" and self.verdict == "deny"

    @property
    def leaves_request_to_rules(self) -> bool:
        """False after a person's denial or interrupt, even one that could not be sent."""
        if isinstance(self.state, Withdrawing | Withdrawn):
            return self.state.cause is WithdrawalCause.RULES_CHANGED
        return not self.is_persons_denial

    @property
    def first_in_history(self) -> str | None:
        """The first verdict in the session's history, which is the one that the service applied."""
        approvals, call = self.request.session.approvals, self.request.call
        if self.request.wants_result:
            return self.verdict if approvals.result(call.id) else None
        return first.answer if (first := approvals.answer(call.id)) else None

    @property
    def complaint(self) -> str | None:
        """A message for the operator if the answer failed or came too late."""
        request, whose = self.request, "A rule's" if self.by == "rule" else "Your"
        subject = f"{whose} answer to {one_line(request.asker, 40)}'s "
        subject += one_line(request.call.use.name, 40)
        if isinstance(self.state, TooLate) and self.by != "rule":
            return f"{subject} came too late: {request.how_it_closed}."
        if isinstance(self.state, Failed):
            doubt = "may not have been sent" if self.may_have_arrived else "was not sent"
            return f"{subject} {doubt}. {self.state.why}"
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
        match self.state:
            case Recorded():
                taken: bool | None = True
            case TooLate() | Failed(Post.NONE | Post.REFUSED) | Withdrawn(Post.NONE | Post.REFUSED):
                taken = False
            case _:
                taken = None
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
            taken=taken,
            error=self.state.why or None,
            coordinator=self.details.coordinator,
            coordinator_id=self.details.coordinator_id,
            repositories=self.details.repositories,
            environment=self.details.environment,
            metadata=dict(self.details.metadata),
        )


def why_too_long(reason: str) -> str | None:
    if len(reason) > MAX_REASON:
        return f"A reason has at most {MAX_REASON:,} characters, and this has {len(reason):,}."
    return None
