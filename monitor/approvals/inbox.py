"""Every open request of every session, and the only way to answer one: by key, rule or command."""

import os
import time
from collections import Counter
from collections.abc import Callable, Collection, Iterable
from heapq import merge
from math import inf
from pathlib import Path

from monitor.approvals.answers import Answer, AwaitingRetry, By, Verdict
from monitor.approvals.logged import Author, LogSummaries
from monitor.approvals.rulebook import Rulebook
from monitor.approvals.session_requests import SessionRequests
from monitor.approvals.warnings import circumstances_of
from monitor.policy.policy import Ask
from monitor.records.decisions import DecisionLog
from monitor.state.changes import Changes, Topic, derived
from monitor.state.requests import Request
from monitor.state.session import Session
from monitor.state.threads import Thread
from monitor.sync.session.following import LiveSession
from monitor.sync.tasks import until
from monitor.text import counted

# Every frame asks if the queue is complete. For each so many sessions, the answer is kept so long.
_QUICKLY_COUNTED, _RECOUNT = 500, 0.05  # seconds


class Inbox:
    def __init__(
        self, log: DecisionLog, rulebook: Rulebook, changes: Changes, *, is_for_many: bool = False
    ) -> None:
        self.is_for_many, self.is_offline = is_for_many, False
        self.log, self.rulebook, self.changes = log, rulebook, changes
        self.logged = LogSummaries(log.path, changes)
        self.knows_every_session: Callable[[], bool] = lambda: True
        self.on_concluded: list[Callable[[Answer], None]] = []
        self.tally = Counter[tuple[str, str, str]]()  # by whom, the verdict, and the tool
        self._sessions: dict[Session, SessionRequests] = {}
        self._busy: dict[SessionRequests, None] = {}  # where anything waits or is being sent
        self._counted_at, self._all_are_read = -inf, False
        rulebook.changes.listeners.append(self._apply_new_rules)

    @classmethod
    def offline(cls) -> "Inbox":
        """For a replay: its requests can be read, and not answered."""
        inbox = cls(DecisionLog(Path(os.devnull)), Rulebook(), Changes())
        inbox.is_offline = True
        return inbox

    # Sessions

    def attend(self, session: Session, live: LiveSession | None = None) -> None:
        """Put the session's requests in the queue from now on, and let rules answer them."""
        if session not in self._sessions:
            shared = self.log, self.rulebook, self.tally, self.on_concluded
            self._sessions[session] = SessionRequests(session, live, *shared, self._note_review)
        self._sessions[session].is_attended = True
        self._sessions[session].review()

    def leave(self, session: Session, *, for_good: bool = False) -> None:
        """Take the session's requests out of the queue.

        Answers that are in flight are still sent.
        """
        if requests := (self._sessions.pop if for_good else self._sessions.get)(session, None):
            requests.is_attended = False
            requests.review()

    def _note_review(self, requests: SessionRequests) -> None:
        if requests.waiting or requests.in_flight or requests.session.approvals.waiting.unread:
            self._busy[requests] = None
        elif requests in self._busy:
            del self._busy[requests]
        else:
            return
        self.changes.announce(Topic.REQUESTS)

    def attends(self, session: Session) -> bool:
        return session in self._sessions and self._sessions[session].is_attended

    def session(self, session_id: str) -> Session | None:
        return next((each for each in self._sessions if each.id == session_id), None)

    def live(self, session: Session) -> LiveSession | None:
        return self._sessions[session].live if session in self._sessions else None

    # What waits

    @property
    @derived(Topic.REQUESTS)
    def requests(self) -> list[Request]:
        """The requests that wait for a person's approval, oldest first."""
        return self._waiting(wants_result=False)

    @property
    @derived(Topic.REQUESTS)
    def awaited_results(self) -> list[Request]:
        return self._waiting(wants_result=True)

    @property
    @derived(Topic.REQUESTS)
    def count(self) -> int:
        """The requests, and the calls that a thread is blocked on but that have not been read."""
        return sum(self.count_in(each.session) for each in self._busy)

    def has(self, request: Request) -> bool:
        """Whether the request is waiting for a person."""
        return (
            request.session in self._sessions and request in self._sessions[request.session].waiting
        )

    def why_held(self, request: Request) -> str | None:
        """The reason, if an ask rule or a guard keeps the request for a person."""
        policy = self.rulebook.policy(request.session.id)
        ruling = policy.decide(request.call, circumstances_of(request))
        return ruling.reason if isinstance(ruling, Ask) and ruling.rules else None

    def count_in(self, session: Session) -> int:
        unread = session.approvals.waiting.unread if session.is_ready else ()
        return len(self.requests_in(session)) + len(unread) if self.attends(session) else 0

    def requests_in(self, session: Session, *, wants_result: bool = False) -> list[Request]:
        waiting = self._sessions[session].waiting if session in self._sessions else ()
        return [request for request in waiting if request.wants_result == wants_result]

    def _waiting(self, *, wants_result: bool) -> list[Request]:
        lists = (self.requests_in(each.session, wants_result=wants_result) for each in self._busy)
        return list(merge(*lists, key=lambda request: request.call.event.at or inf))

    @property
    def is_complete(self) -> bool:
        """Every session has been checked, and nothing keeps new requests from being seen."""
        now = time.monotonic()
        if now - self._counted_at >= len(self._sessions) // _QUICKLY_COUNTED * _RECOUNT:
            lives = (each.live for each in self._sessions.values() if each.is_attended)
            self._counted_at, self._all_are_read = now, all(map(_is_read, filter(None, lives)))
        return self.knows_every_session() and self._all_are_read

    @property
    def why_no_queue(self) -> str | None:
        if self.requests or self.awaited_results:
            return None
        if self.count:
            return "The call has not been read yet."
        return "No request is waiting." if self.is_complete else "Requests may still be unread."

    # Answers

    def why_cannot_answer(self, requests: Iterable[Request]) -> str | None:
        """The reason, or None if at least one of the requests can be answered."""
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
        """Skips a request that is closed or already has an answer in flight."""
        known = (request for request in requests if request.session in self._sessions)
        answers = [Answer(request, verdict, text, by, rule=rule) for request in known]
        sent = [each for each in answers if self._sessions[each.request.session].send(each)]
        for session in {answer.request.session for answer in sent}:
            session.changes.announce(Topic.REQUESTS)
        return sent

    def last_answer(self, request: Request) -> Answer | None:
        """The last answer that this monitor tried to send, whether or not it succeeded."""
        return each.answers.get(request) if (each := self._sessions.get(request.session)) else None

    def will_retry(self, request: Request) -> bool:
        """A rule's answer could not be sent, and the rules will judge the request again."""
        answer = self.last_answer(request)
        return answer is not None and isinstance(answer.state, AwaitingRetry)

    def own_answer(self, request: Request) -> Answer | None:
        """This monitor's answer, if the service applied it or still may."""
        return each.own_answer(request) if (each := self._sessions.get(request.session)) else None

    def author(self, request: Request) -> Author | None:
        """Who gave the answer that was applied, if any monitor on this machine sent it."""
        if ours := self.own_answer(request):
            return Author(ours.verdict, ours.by, ours.rule)
        first = request.session.approvals.answer(request.call.id)
        if not first:
            return None
        return self.logged.of(request.session.id).authors.get((request.call.id, first.answer))

    def answers_in(self, session: Session) -> Collection[Answer]:
        return self._sessions[session].answers.values() if session in self._sessions else ()

    @property
    def in_flight(self) -> list[Answer]:
        return [answer for each in self._busy for answer in each.in_flight]

    @property
    def held_up(self) -> str | None:
        """Why sending is delayed, or None."""
        for sender in (each.sender for each in self._busy):
            if sender and sender.held_up:
                count = counted(len(sender.in_flight), "answer")
                return f"Sending {count} is held up, and will be tried again. {sender.held_up}"
        return None

    def obstacle(self, session: Session) -> str | None:
        """Why answers to this session cannot be sent at the moment, or None."""
        live = self.live(session)
        return (live and live.history.client.refusal) or self.held_up

    def withdraw(self, session: Session, threads: Collection[Thread] | None, why: str) -> None:
        """Withdraw the unsent answers to these threads or, for None, to all threads."""
        if session in self._sessions:
            self._sessions[session].withdraw(threads, why)

    async def close(self, within: float) -> list[Answer]:
        """Stop applying rules, wait briefly for the answers in flight, and return those answers."""
        for each in self._sessions.values():
            each.is_attended = False
        answers = self.in_flight
        await until(self.changes, lambda: not self.in_flight, within)
        return answers

    def give_up(self) -> None:
        for each in list(self._busy):
            if each.sender:
                each.sender.give_up()

    # Rules

    def is_left_to_rules(self, request: Request) -> bool:
        """False once a person has denied it or withdrawn its answer, and in an ended session."""
        return not request.session.ended and self._sessions[request.session].is_left_to_rules(
            request
        )

    def _apply_new_rules(self) -> None:
        for each in list(self._busy):
            each.apply_new_rules()
        self.changes.announce()


def _is_read(live: LiveSession) -> bool:
    is_in_doubt = not live.checked_at or live.trouble or live.session.unreadable
    return bool(live.session.ended) or not is_in_doubt
