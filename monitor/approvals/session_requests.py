"""One session's part of the inbox. Rules judge each request before it is shown or announced."""

import asyncio
from collections import Counter
from collections.abc import Callable, Collection
from dataclasses import dataclass

from monitor.approvals.answers import (
    Answer,
    AwaitingRetry,
    Failed,
    Post,
    Recorded,
    WithdrawalCause,
    Withdrawn,
)
from monitor.approvals.rulebook import Rulebook
from monitor.approvals.sender import Sender
from monitor.approvals.warnings import awaits_scripts, has_unread_scripts, read_scripts
from monitor.policy.rules.projects import details_of
from monitor.records.decisions import DecisionLog
from monitor.state.changes import Topic
from monitor.state.requests import Request, open_requests
from monitor.state.session import Session
from monitor.state.threads import Thread
from monitor.sync.session.following import LiveSession

_REMEMBERED = 500  # answers, before those to forgotten calls are dropped


@dataclass(eq=False)
class SessionRequests:
    session: Session
    live: LiveSession | None  # None for a replay
    log: DecisionLog
    rulebook: Rulebook
    tally: Counter[tuple[str, str, str]]
    on_concluded: list[Callable[[Answer], None]]
    on_review: Callable[["SessionRequests"], None]

    def __post_init__(self) -> None:
        self.is_attended = True
        self.waiting: list[Request] = []
        self.answers: dict[Request, Answer] = {}  # the latest to each
        self.sender: Sender | None = None
        self._judged: dict[Request, object] = {}  # with what was known of it at the time
        self._details = details_of(self.session)
        self._forget_at = _REMEMBERED
        self._script_reader: asyncio.Task[None] | None = None
        self._has_changed = self.session.changes.watch(Topic.REQUESTS, Topic.STATUS, Topic.THREADS)
        self.session.changes.listeners.append(self._review_if_changed)

    @property
    def in_flight(self) -> Collection[Answer]:
        return self.sender.in_flight if self.sender else ()

    def _review_if_changed(self) -> None:
        before, self._details = self._details, details_of(self.session)
        has_changed = self._has_changed()
        if before != self._details and self.rulebook.has_project_rules:
            self.apply_new_rules()
        elif has_changed:
            self.review()

    def review(self) -> None:
        """Let the rules answer what they can, and work out what is left for a person."""
        session, live, before = self.session, self.live, self.waiting
        is_ours = self.is_attended and (not live or live.is_in_scope)
        requests = open_requests(session) if is_ours and session.is_ready else []
        if live and not live.why_cannot_send:
            self._judged = {r: self._judge(r) for r in requests if not r.wants_result}
        self.waiting = [r for r in requests if not ((a := self.answers.get(r)) and a.stands)]
        for request in before:
            is_closed = not (request.is_open or request.wants_result or self.own_answer(request))
            if is_closed and (theirs := session.approvals.answer(request.call.id)):
                self.tally["elsewhere", theirs.answer or "", request.call.use.tool] += 1
        is_reading = self._script_reader and not self._script_reader.done()
        if live and not is_reading and any(map(has_unread_scripts, self.waiting)):
            self._script_reader = live.tasks.start(self._read_scripts(live))
        self.on_review(self)

    async def _read_scripts(self, live: LiveSession) -> None:
        while any(map(has_unread_scripts, self.waiting)):
            await read_scripts(live, self.waiting)
            self.review()

    # Answers

    def own_answer(self, request: Request) -> Answer | None:
        ours = self.answers.get(request)
        if ours and (ours.stands or ours.may_have_arrived):
            return ours if ours.first_in_history in (None, ours.verdict) else None
        return None

    def send(self, answer: Answer) -> bool:
        request, earlier = answer.request, self.answers.get(answer.request)
        if not (self.live and request.is_open) or (earlier and earlier.stands):
            return False
        if answer.verdict == "allow" and (why := request.call.unshowable):
            raise ValueError(f"A call that is {why} cannot be allowed")
        if earlier and earlier.may_have_arrived:
            answer.note_post(Post.UNCONFIRMED)
        self.answers[request] = answer
        answer.details = details_of(self.session).to_log(self.rulebook.projects)
        self.sender = self.sender or Sender(
            self.live, self.log, self.rulebook.refresh, self._concluded
        )
        self.sender.send(answer)
        return True

    def withdraw(self, threads: Collection[Thread] | None, why: str) -> None:
        if self.sender:
            answers = [a for r, a in self.answers.items() if not threads or r.thread in threads]
            self.sender.withdraw(answers, WithdrawalCause.PERSON, why)

    def _concluded(self, answers: list[Answer]) -> None:
        assert self.live
        for answer in answers:
            match answer.state:
                case Withdrawn():
                    self._judged.pop(answer.request, None)  # new rules had to wait for it
                case Recorded():
                    self.tally[answer.by, answer.verdict, answer.request.call.use.tool] += 1
                case AwaitingRetry():
                    self.live.tasks.start(self._judge_again(answer, self.live.pacing.rule_retry))
            for listener in self.on_concluded:
                listener(answer)
        if answers and (complaint := answers[0].complaint):
            others = f" The same goes for {len(answers) - 1:,} more." if answers[1:] else ""
            self.live.tasks.tell(complaint + others, bad=True)
        if len(self.answers) > self._forget_at:
            calls = self.session.approvals.calls
            self.answers = {r: answer for r, answer in self.answers.items() if r.call.id in calls}
            self._forget_at = 2 * len(self.answers) + _REMEMBERED
        self.session.changes.announce(Topic.REQUESTS)

    # Rules

    def is_left_to_rules(self, request: Request) -> bool:
        return not (earlier := self.answers.get(request)) or earlier.leaves_request_to_rules

    def apply_new_rules(self) -> None:
        if self.sender:
            outdated = [a for a in self.in_flight if a.rules and not self._rules_still_say(a)]
            why = "Withdrawn: the rules changed before it was sent."
            self.sender.withdraw(outdated, WithdrawalCause.RULES_CHANGED, why)
        self._judged = {}
        self.review()

    def _judge(self, request: Request) -> object:
        """Judge a request once per policy, so that a refused answer is left to a person."""
        known = request.thread.agent_name, awaits_scripts(request)
        is_due = self._judged.get(request) != known and self.is_left_to_rules(request)
        if is_due and (answer := self._rules_answer(request)):
            self.send(answer)
        return known

    def _rules_answer(self, request: Request) -> Answer | None:
        return Answer.from_policy(self.rulebook.policy(self.session.id), request)

    def _rules_still_say(self, answer: Answer) -> bool:
        now = self._rules_answer(answer.request)
        return now is not None and now.verdict == answer.verdict

    async def _judge_again(self, answer: Answer, after: float) -> None:
        await asyncio.sleep(after)
        if isinstance(answer.state, AwaitingRetry):
            answer.end(Failed, answer.state.why)
        self._judged.pop(answer.request, None)
        self.review()
