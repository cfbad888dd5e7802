"""Every open request of every session, and the only way to answer one: by key, rule or command."""

import asyncio
import os
from collections import Counter
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass, field
from functools import partial
from heapq import merge
from math import inf
from pathlib import Path

from monitor.approvals.answers import (
    Answer,
    AwaitingRetry,
    By,
    Cause,
    Failed,
    Post,
    Recorded,
    Verdict,
    Withdrawn,
)
from monitor.approvals.rulebook import Rulebook
from monitor.approvals.sender import Sender
from monitor.approvals.warnings import has_unread_scripts, read_scripts
from monitor.policy.policy import Allow, Policy
from monitor.policy.rules import Rule
from monitor.records.decisions import DecisionLog
from monitor.state.changes import Changes, Topic, derived
from monitor.state.requests import Request, open_requests
from monitor.state.session import Session
from monitor.state.threads import Thread
from monitor.sync.pacing import USUAL, Pacing
from monitor.sync.session.following import LiveSession
from monitor.sync.tasks import Tasks, ignore, until
from monitor.text import counted

_REMEMBERED = 500  # answers of a session, before those to forgotten calls are dropped


@dataclass(eq=False)
class _SessionRequests:
    """One session's share of the inbox."""

    session: Session
    has_changed: Callable[[], bool]
    live: LiveSession | None = None  # neither exists for a replay
    sender: Sender | None = None
    script_reader: asyncio.Task[None] | None = None
    is_attended: bool = True
    waiting: list[Request] = field(default_factory=list)
    answers: dict[Request, Answer] = field(default_factory=dict)  # the latest to each
    judged: dict[Request, str] = field(default_factory=dict)  # with the agent's name at the time
    forget_at: int = _REMEMBERED


class Inbox:
    def __init__(
        self,
        log: DecisionLog,
        rulebook: Rulebook,
        tasks: Tasks,
        pacing: Pacing,
        changes: Changes,
        *,
        is_for_many: bool = False,
    ) -> None:
        self.is_for_many, self.is_offline = is_for_many, False
        self.log, self.rulebook, self._tasks, self._pacing = log, rulebook, tasks, pacing
        self.changes = changes
        self.knows_every_session: Callable[[], bool] = lambda: True
        self.on_concluded: list[Callable[[Answer], None]] = []
        self.tally = Counter[tuple[str, str, str]]()  # by whom, the verdict, and the tool
        self._sessions: dict[Session, _SessionRequests] = {}
        self._busy: dict[_SessionRequests, None] = {}  # where anything waits or is being sent
        rulebook.changes.listeners.append(self._apply_new_rules)

    @classmethod
    def offline(cls) -> "Inbox":
        """For a replay: its requests can be read, and not answered."""
        inbox = cls(DecisionLog(Path(os.devnull)), Rulebook(), Tasks(ignore), USUAL, Changes())
        inbox.is_offline = True
        return inbox

    # Sessions

    def attend(self, session: Session, live: LiveSession | None = None) -> None:
        """From now on its requests are in the queue, and rules answer them."""
        if not (share := self._sessions.get(session)):
            changed = session.changes.watch(Topic.REQUESTS, Topic.STATUS, Topic.THREADS)
            share = self._sessions[session] = _SessionRequests(session, changed, live)
            session.changes.listeners.append(partial(self._review_if_changed, share))
        share.is_attended = True
        self._review(share)

    def leave(self, session: Session, *, for_good: bool = False) -> None:
        """Answers that are on their way still go."""
        if share := (self._sessions.pop if for_good else self._sessions.get)(session, None):
            share.is_attended = False
            self._review(share)

    def attends(self, session: Session) -> bool:
        return session in self._sessions and self._sessions[session].is_attended

    def live(self, session: Session) -> LiveSession | None:
        return self._sessions[session].live if session in self._sessions else None

    # What waits

    @property
    @derived(Topic.REQUESTS)
    def requests(self) -> list[Request]:
        """Those that wait for a person's approval, oldest first."""
        return self._waiting(wants_result=False)

    @property
    @derived(Topic.REQUESTS)
    def awaited_results(self) -> list[Request]:
        return self._waiting(wants_result=True)

    @property
    @derived(Topic.REQUESTS)
    def count(self) -> int:
        """The requests, and the calls that a thread is blocked on but that have not been read."""
        return sum(self.count_in(share.session) for share in self._busy)

    def has(self, request: Request) -> bool:
        """It waits for a person."""
        return (
            request.session in self._sessions and request in self._sessions[request.session].waiting
        )

    def count_in(self, session: Session) -> int:
        unread = session.approvals.waiting.unread if session.is_ready else ()
        return len(self.requests_in(session)) + len(unread) if self.attends(session) else 0

    def requests_in(self, session: Session, *, wants_result: bool = False) -> list[Request]:
        waiting = self._sessions[session].waiting if session in self._sessions else ()
        return [request for request in waiting if request.wants_result == wants_result]

    def _waiting(self, *, wants_result: bool) -> list[Request]:
        each = (self.requests_in(share.session, wants_result=wants_result) for share in self._busy)
        return list(merge(*each, key=lambda request: request.call.event.at or inf))

    @property
    def is_complete(self) -> bool:
        """Every session has been checked, and nothing keeps new requests from being seen."""
        lives = (each.live for each in self._sessions.values() if each.live and each.is_attended)
        return self.knows_every_session() and all(
            live.session.ended or (live.checked_at and not live.trouble) for live in lives
        )

    @property
    def why_no_queue(self) -> str | None:
        if self.requests or self.awaited_results:
            return None
        if self.count:
            return "The call has not been read yet."
        return "No request is waiting." if self.is_complete else "It is not known yet what waits."

    # Answers

    def why_cannot_answer(self, requests: Iterable[Request]) -> str | None:
        """None if any of them can be."""
        if self.is_offline:
            return "This is a replay: nothing can be sent."
        lives = map(self.live, {request.session for request in requests})
        reasons = [live.why_cannot_send if live else "The session is gone." for live in lives]
        return reasons[0] if reasons and all(reasons) else None

    def answer(
        self,
        requests: Iterable[Request],
        verdict: Verdict,
        text: str = "",
        *,
        by: By = "key",
        rule: str | None = None,
    ) -> list[Answer]:
        """A request that is closed, or has its answer on the way already, is passed over."""
        answers = [Answer(request, verdict, text, by, rule=rule) for request in requests]
        sent = [answer for answer in answers if self._send(answer)]
        for session in {answer.request.session for answer in sent}:
            session.changes.announce(Topic.REQUESTS)
        return sent

    def last_answer(self, request: Request) -> Answer | None:
        """The last that this monitor tried to send, whatever came of it."""
        share = self._sessions.get(request.session)
        return share.answers.get(request) if share else None

    def will_retry(self, request: Request) -> bool:
        """A rule's answer could not be sent, and the rules will judge the request again."""
        return bool(
            (answer := self.last_answer(request)) and isinstance(answer.state, AwaitingRetry)
        )

    def own_answer(self, request: Request) -> Answer | None:
        """This monitor's answer, if it is the one that counts or may yet be."""
        ours = self.last_answer(request)
        may_count = ours and (ours.stands or ours.may_have_arrived)
        return (
            ours if ours and may_count and ours.first_in_history in (None, ours.verdict) else None
        )

    def answers_in(self, session: Session) -> Collection[Answer]:
        return self._sessions[session].answers.values() if session in self._sessions else ()

    @property
    def in_flight(self) -> list[Answer]:
        return [answer for sender in self._senders for answer in sender.in_flight]

    @property
    def held_up(self) -> str | None:
        """Why answers are not going out, if they are not."""
        for sender in self._senders:
            if sender.held_up:
                count = counted(len(sender.in_flight), "answer")
                return f"Sending {count} is held up, and will be tried again. {sender.held_up}"
        return None

    def obstacle(self, session: Session) -> str | None:
        """What stands in the way of answers to this session, for as long as it does."""
        live = self.live(session)
        return (live and live.history.client.refusal) or self.held_up

    def withdraw(self, session: Session, threads: Collection[Thread] | None, why: str) -> None:
        """Take back what has not gone out to these threads or, for None, to any."""
        if (share := self._sessions.get(session)) and (sender := share.sender):
            answers = [a for r, a in share.answers.items() if not threads or r.thread in threads]
            sender.withdraw(answers, Cause.PERSON, why)

    async def close(self) -> list[Answer]:
        """Judge no more, and wait briefly for what is in flight, which it returns."""
        for share in self._sessions.values():
            share.is_attended = False
        answers = self.in_flight
        await until(self.changes, lambda: not self.in_flight, self._pacing.parting)
        return answers

    def give_up(self) -> None:
        for sender in self._senders:
            sender.give_up()

    @property
    def _senders(self) -> list[Sender]:
        return [share.sender for share in self._busy if share.sender and share.sender.in_flight]

    def _send(self, answer: Answer) -> bool:
        request = answer.request
        share, earlier = self._sessions.get(request.session), self.last_answer(request)
        if not (share and share.live and request.is_open) or (earlier and earlier.stands):
            return False
        if answer.verdict == "allow" and (why := request.call.unshowable):
            raise ValueError(f"A call that is {why} cannot be allowed")
        if earlier and earlier.may_have_arrived:
            answer.note_post(Post.UNCONFIRMED)
        share.answers[request] = answer
        share.sender = share.sender or Sender(
            share.live,
            self.log,
            self._tasks,
            self._pacing,
            reconsider=self.rulebook.refresh,
            concluded=partial(self._concluded, share),
        )
        share.sender.send(answer)
        return True

    def _concluded(self, share: _SessionRequests, answers: list[Answer]) -> None:
        for answer in answers:
            match answer.state:
                case Withdrawn():
                    share.judged.pop(answer.request, None)  # new rules had to wait for it
                case Recorded():
                    self.tally[answer.by, answer.verdict, answer.request.call.use.tool] += 1
                    self.rulebook.hits.update(answer.rules)
                case AwaitingRetry():
                    self._tasks.start(self._judge_again_later(share, answer))
            for listener in self.on_concluded:
                listener(answer)
        if answers and (complaint := answers[0].complaint):
            others = f" The same goes for {len(answers) - 1:,} more." if answers[1:] else ""
            self._tasks.tell(complaint + others, bad=True)
        if len(share.answers) > share.forget_at:
            calls = share.session.approvals.calls
            share.answers = {r: answer for r, answer in share.answers.items() if r.call.id in calls}
            share.forget_at = 2 * len(share.answers) + _REMEMBERED
        share.session.changes.announce(Topic.REQUESTS)

    # Rules

    def _review_if_changed(self, share: _SessionRequests) -> None:
        if share.has_changed():
            self._review(share)

    def _review(self, share: _SessionRequests) -> None:
        """Rules see each request before anyone hears of it."""
        session = share.session
        requests = open_requests(session) if share.is_attended and session.is_ready else []
        if share.live and not share.live.why_cannot_send:
            share.judged = {r: self._judge(share, r) for r in requests if not r.wants_result}
        before = share.waiting
        share.waiting = [r for r in requests if not ((a := share.answers.get(r)) and a.stands)]
        for request in before:
            if not request.is_open and not self.own_answer(request):
                self._count_answer_from_elsewhere(request)
        is_reading = share.script_reader and not share.script_reader.done()
        if share.live and not is_reading and any(map(has_unread_scripts, share.waiting)):
            share.script_reader = self._tasks.start(self._read_scripts(share, share.live))
        is_sending = share.sender and share.sender.in_flight
        if share.waiting or is_sending or session.approvals.waiting.unread:
            self._busy[share] = None
        elif share in self._busy:
            del self._busy[share]
        else:
            return
        self.changes.announce(Topic.REQUESTS)

    async def _read_scripts(self, share: _SessionRequests, live: LiveSession) -> None:
        while any(map(has_unread_scripts, share.waiting)):
            await read_scripts(live, share.waiting)
            self.changes.announce()

    def _judge(self, share: _SessionRequests, request: Request) -> str:
        """Once for each policy, so that an answer which the service refuses goes to the person."""
        policy, agent = self.rulebook.policy(share.session.id), request.thread.agent_name
        is_due = share.judged.get(request) != (agent or "") and self._is_left_to_rules(request)
        if is_due and (answer := Answer.from_policy(policy, request)):
            self._send(answer)
        return agent or ""

    def allowed_with(self, rules: tuple[Rule, ...]) -> list[Request]:
        """The waiting requests that would be allowed, if these rules were added for all."""
        allowed = []
        for share in self._busy:
            policy = Policy(self.rulebook.rules(share.session.id) + rules)
            for request in filter(self._is_left_to_rules, self.requests_in(share.session)):
                if isinstance(policy.decide(request.call, request.thread.agent_name), Allow):
                    allowed.append(request)
        return allowed

    def _is_left_to_rules(self, request: Request) -> bool:
        return not (earlier := self.last_answer(request)) or earlier.leaves_request_to_rules

    def _apply_new_rules(self) -> None:
        for share in list(self._busy):
            if sender := share.sender:
                outdated = [a for a in sender.in_flight if a.rules and not self._rules_still_say(a)]
                why = "Withdrawn: the rules changed before it was sent."
                sender.withdraw(outdated, Cause.RULES_CHANGED, why)
            share.judged = {}
            self._review(share)
        self.changes.announce()

    def _rules_still_say(self, answer: Answer) -> bool:
        now = Answer.from_policy(self.rulebook.policy(answer.request.session.id), answer.request)
        return now is not None and now.verdict == answer.verdict

    async def _judge_again_later(self, share: _SessionRequests, answer: Answer) -> None:
        await asyncio.sleep(self._pacing.rule_retry)
        if isinstance(answer.state, AwaitingRetry):
            answer.end(Failed, answer.state.why)
        share.judged.pop(answer.request, None)
        self._review(share)

    def _count_answer_from_elsewhere(self, request: Request) -> None:
        if not request.wants_result and (
            answer := request.session.approvals.answer(request.call.id)
        ):
            self.tally["elsewhere", answer.answer or "", request.call.use.tool] += 1
