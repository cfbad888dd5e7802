"""Which calls wait for a person, worked out afresh from the facts.

Nothing here is a transition, so the order in which events were read cannot matter. In doubt a
request stays open: a lost one blocks an agent, and a stale one costs only a refusal.
"""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field

from monitor.protocol import bodies
from monitor.protocol.bodies import CALL_TYPES
from monitor.protocol.events import Event
from monitor.state.calls import Call
from monitor.state.order import UNPROCESSED
from monitor.state.threads import Thread, Threads


@dataclass(eq=False)
class Waiting:
    requests: list[Call] = field(default_factory=list)  # for a person, oldest first
    results: list[Call] = field(default_factory=list)  # custom calls, for the user's program
    unread: dict[str, Thread | None] = field(default_factory=dict)  # listed, but not read yet
    by_thread: defaultdict[Thread, list[Call]] = field(default_factory=lambda: defaultdict(list))


class Approvals:
    def __init__(self, threads: Threads) -> None:
        self._threads = threads
        self.calls: dict[str, Call] = {}
        self.asked: dict[str, Call] = {}  # every call that has needed a person
        self._answers: defaultdict[str, dict[str, Event]] = defaultdict(dict)
        self._results: dict[str, Event] = {}
        self._listings: defaultdict[str, list[Event]] = defaultdict(list)
        self._terminations: defaultdict[str | None, list[Event]] = defaultdict(list)
        self._unsettled: set[str] = set()  # the only ids that can be waiting
        self._session_ended = False
        self._waiting: Waiting | None = None
        self._threads_version = -1

    def notice(self, event: Event, source: Thread) -> None:
        if event.type in CALL_TYPES:
            self.calls.setdefault(event.id, Call(event, source))
            self._reconsider(event.id)
        elif event.call_id:
            if event.kind is bodies.Confirmation:
                self._answers[event.call_id][event.id] = event
            elif (known := self._results.get(event.call_id)) is None or _sooner(event, known):
                self._results[event.call_id] = event
            self._reconsider(event.call_id)
        elif event.kind in (bodies.SessionStatus, bodies.ThreadStatus):
            self._waiting = None
            if event.status == "terminated":
                self._terminations[event.thread_id].append(event)
            for call_id in event.listed:
                self._listings[call_id].append(event)
                self._reconsider(call_id)

    def set_ended(self, ended: bool) -> None:
        if ended != self._session_ended:
            self._session_ended, self._waiting = ended, None

    def _reconsider(self, call_id: str) -> None:
        call = self.calls.get(call_id)
        if call and self.asks(call):
            self.asked[call_id] = call
        if call is None:
            unsettled = call_id in self._listings and not self.is_settled(call_id)
        else:
            unsettled = self._needs_answer(call) or self._needs_result(call)
        if unsettled or call_id in self._unsettled:
            (self._unsettled.add if unsettled else self._unsettled.remove)(call_id)
            self._waiting = None

    @property
    def waiting(self) -> Waiting:
        if self._waiting is None or self._threads_version != self._threads.version:
            self._waiting, self._threads_version = self._gather(), self._threads.version
        return self._waiting

    def _gather(self) -> Waiting:
        waiting = Waiting()
        calls = [self.calls[call_id] for call_id in self._unsettled if call_id in self.calls]
        for call in sorted(calls, key=self._age):
            if not self.was_left_behind(call):
                (waiting.requests if self._needs_answer(call) else waiting.results).append(call)
                waiting.by_thread[self.thread_of(call)].append(call)
        for call_id in sorted(self._unsettled - self.calls.keys()):
            listings = self._listings[call_id]
            named = next((idle.thread_id for idle in listings if idle.thread_id), None)
            thread = self._threads.get(named) if named else None
            if not self._left_behind(call_id, thread or self._threads.primary, sure=bool(thread)):
                alone = len(self._threads.all) == 1
                waiting.unread[call_id] = thread or (self._threads.primary if alone else None)
        return waiting

    def thread_of(self, call: Call) -> Thread:
        """The thread that it names, else the one that it was read from."""
        return self._threads.get(call.event.thread_id) or call.source

    def asks(self, call: Call) -> bool:
        if call.event.verdict is None:
            return not call.is_custom and call.id in self._listings
        return call.event.verdict == "ask"

    def is_open(self, call: Call) -> bool:
        return self._needs_answer(call) and not self.was_left_behind(call)

    def waits_for_result(self, call: Call) -> bool:
        return self._needs_result(call) and not self.was_left_behind(call)

    def is_settled(self, call_id: str) -> bool:
        return call_id in self._answers or call_id in self._results

    def answer(self, call_id: str) -> Event | None:
        """The first confirmation, which is the one that counts."""
        answers = self._answers.get(call_id)
        return min(answers.values(), key=self._time) if answers else None

    def result(self, call_id: str) -> Event | None:
        return self._results.get(call_id)

    def was_left_behind(self, call: Call) -> bool:
        """Its thread or the session has moved on, so an answer would reach nobody."""
        return self._left_behind(call.id, self.thread_of(call), sure=True)

    def _needs_answer(self, call: Call) -> bool:
        return self.asks(call) and not self.is_settled(call.id)

    def _needs_result(self, call: Call) -> bool:
        if not call.is_custom or call.id in self._results:
            return False
        if answer := self.answer(call.id):
            return answer.verdict == "allow"
        return call.event.verdict == "allow" or (
            call.event.verdict is None and call.id in self._listings
        )

    def _left_behind(self, call_id: str, thread: Thread, *, sure: bool) -> bool:
        """`sure` is false where only the session has listed the call, so its thread is unknown."""
        if self._session_ended or thread.is_archived:
            return True
        listings = self._listings.get(call_id, [])
        # A call counts as earlier than any idle event that lists it.
        signs = [self.calls[call_id].event, *listings] if call_id in self.calls else listings

        def after(event: Event, others: list[Event]) -> Iterator[bool]:
            return (self._compare(event, other, thread) > 0 for other in others)

        turn_end = self._threads.primary.transcript.last_stop(None)
        if turn_end and all(after(turn_end, listings)) and any(after(turn_end, signs)):
            return True
        if not sure:
            return False
        if any(any(after(end, signs)) for end in self._terminations.get(thread.id, ())):
            return True
        if self._terminated_unannounced(thread, signs):
            return True
        idle = self._last_stop(thread)
        return bool(idle and call_id not in idle.listed and any(after(idle, signs)))

    def _terminated_unannounced(self, thread: Thread, signs: list[Event]) -> bool:
        info = thread.info
        if not (info and info.status == "terminated" and info.updated_at):
            return False
        return all(sign.at and sign.at < info.updated_at for sign in signs)

    def _last_stop(self, thread: Thread) -> Event | None:
        own = thread.transcript.last_stop(thread.id)
        shared = self._threads.primary.transcript.last_stop(thread.id)
        if own and shared:
            return own if self._compare(own, shared, thread) > 0 else shared
        return own or shared

    def _compare(self, one: Event, other: Event, thread: Thread) -> float:
        """Positive if `one` is later: by place where one stream has both, else by time."""
        for transcript in (thread.transcript, self._threads.primary.transcript):
            if one.id in transcript.by_id and other.id in transcript.by_id:
                return transcript.by_id[one.id].place[0] - transcript.by_id[other.id].place[0]
        return one.at - other.at if one.at and other.at else 0

    def _age(self, call: Call) -> tuple[float, str]:
        return self._time(call.event), call.id

    def _time(self, event: Event) -> float:
        """In nanoseconds: its place among the session's events, if it is one of them."""
        if entry := self._threads.primary.transcript.by_id.get(event.id):
            return entry.place[0]
        return event.at * 1e9 if event.at else UNPROCESSED


def _sooner(one: Event, other: Event) -> bool:
    return (one.at or UNPROCESSED, one.id) < (other.at or UNPROCESSED, other.id)
