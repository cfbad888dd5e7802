"""Which calls wait for a person, computed from the events read so far.

There is no state machine, so the order in which events were read cannot matter. In doubt, a request
stays open: a lost request blocks an agent, while a stale one costs only a refusal.
"""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field

from monitor.protocol import bodies
from monitor.protocol.bodies import CALL_TYPES
from monitor.protocol.events import Event
from monitor.state.calls import Call, Calls
from monitor.state.changes import Topic, derived
from monitor.state.order import UNPROCESSED
from monitor.state.threads import Thread, Threads


@dataclass(eq=False, slots=True)
class Waiting:
    requests: list[Call] = field(default_factory=list)  # for a person, oldest first
    results: list[Call] = field(default_factory=list)  # custom calls, for the user's program
    unread: dict[str, Thread | None] = field(default_factory=dict)  # listed, but not read yet
    unreadable: list[Event] = field(default_factory=list)  # each may hide a request
    by_thread: defaultdict[Thread, list[Call]] = field(default_factory=lambda: defaultdict(list))

    @property
    def count(self) -> int:
        """The number of requests, including those that are listed but not read yet."""
        return len(self.requests) + len(self.unread)


class Approvals:
    def __init__(self, threads: Threads, session_has_ended: Callable[[], object]) -> None:
        self._threads, self._session_has_ended = threads, session_has_ended
        self.changes = threads.changes
        self.calls = Calls()
        self.asked: dict[str, Call] = {}  # every call that has needed a person
        self._answers: dict[str, tuple[Event, ...]] = {}
        self._results: dict[str, Event] = {}
        self._listings: defaultdict[str, list[Event]] = defaultdict(list)
        self._terminations: defaultdict[str | None, list[Event]] = defaultdict(list)
        self._unsettled: set[str] = set()  # the only ids that can be waiting
        self._unreadable_stops: list[Event] = []

    def add(self, event: Event, source: Thread) -> None:
        if event.type in CALL_TYPES:
            self.calls.add(event, source)
            self._reconsider(event.id)
        elif event.call_id:
            if event.answer:
                others = (e for e in self._answers.get(event.call_id, ()) if e.id != event.id)
                self._answers[event.call_id] = (*others, event)
                self._reconsider(event.call_id)
            elif (known := self._results.get(event.call_id)) is None or _sooner(event, known):
                self._results[event.call_id] = event
                if event.call_id in self._unsettled or event.call_id in self.asked:
                    self._reconsider(event.call_id)
        elif event.unreadable or event.kind in (bodies.SessionStatus, bodies.ThreadStatus):
            if event.unreadable:
                self._unreadable_stops.append(event)
                self.changes.mark(Topic.REQUESTS)
            elif event.status == "terminated":
                self._terminations[event.thread_id].append(event)
            for call_id in event.listed:
                self._listings[call_id].append(event)
                self._reconsider(call_id)

    def _reconsider(self, call_id: str) -> None:
        call = self.calls.get(call_id)
        if call and self.asks(call):
            self.asked[call_id] = call
        if call is None:
            unsettled = call_id in self._listings and not self.is_settled(call_id)
        else:
            unsettled = self._needs_answer(call) or self._needs_result(call) or self._may_ask(call)
        was_unsettled = call_id in self._unsettled
        (self._unsettled.add if unsettled else self._unsettled.discard)(call_id)
        if unsettled or was_unsettled or call_id in self.asked:
            self.changes.mark(Topic.REQUESTS)

    @property
    @derived(Topic.REQUESTS, Topic.STATUS, Topic.THREADS)
    def waiting(self) -> Waiting:
        waiting = Waiting()
        calls = [self.calls[call_id] for call_id in self._unsettled if call_id in self.calls]
        for call in sorted(calls, key=self._age):
            if self.was_left_behind(call):
                continue
            if self._may_ask(call):
                waiting.unreadable.append(call.event)
            else:
                (waiting.requests if self._needs_answer(call) else waiting.results).append(call)
                waiting.by_thread[self.thread_of(call)].append(call)
        for call_id in sorted(each for each in self._unsettled if each not in self.calls):
            listings = self._listings[call_id]
            named = next((idle.thread_id for idle in listings if idle.thread_id), None)
            thread = self._threads.get(named) if named else None
            if not self._is_behind(call_id, thread):
                alone = len(self._threads.all) == 1
                waiting.unread[call_id] = thread or (self._threads.primary if alone else None)
        waiting.unreadable += filter(self._still_stands, self._unreadable_stops)
        return waiting

    def thread_of(self, call: Call) -> Thread:
        """The thread that the call names, or else the thread that it was read from."""
        return self._threads.get(call.event.thread_id) or call.source

    def asks(self, call: Call) -> bool:
        if call.event.permission is None:
            return not call.is_custom and call.id in self._listings
        return call.event.permission == "ask"

    def is_open(self, call: Call) -> bool:
        return self._needs_answer(call) and not self.was_left_behind(call)

    def waits_for_result(self, call: Call) -> bool:
        return self._needs_result(call) and not self.was_left_behind(call)

    def is_denied(self, call: Call) -> bool:
        answer = self.answer(call.id)
        return "deny" in (call.event.permission, answer and answer.answer)

    def is_settled(self, call_id: str) -> bool:
        return call_id in self._answers or call_id in self._results

    def answer(self, call_id: str) -> Event | None:
        """The first confirmation, which is the one that counts."""
        answers = self._answers.get(call_id)
        return min(answers, key=self._time) if answers else None

    def evidence(self, call_id: str) -> list[Event]:
        """The events that determine whether the call is open."""
        call = self.calls.get(call_id)
        found = (call.event if call else None, self.answer(call_id), self.result(call_id))
        return [*filter(None, found), *self._listings.get(call_id, ())[-1:]]

    def result(self, call_id: str) -> Event | None:
        return self._results.get(call_id)

    def was_left_behind(self, call: Call) -> bool:
        """Whether the call's thread or session has moved on, so an answer would have no effect."""
        return self._is_behind(call.id, self.thread_of(call))

    def _needs_answer(self, call: Call) -> bool:
        return self.asks(call) and not self.is_settled(call.id)

    def _may_ask(self, call: Call) -> bool:
        """Whether the call is unreadable, and no other event says what it needs."""
        is_explained = call.id in self._listings or self.is_settled(call.id)
        return bool(call.event.unreadable) and not is_explained

    def _still_stands(self, idle: Event) -> bool:
        """Whether an unreadable idle event is still its thread's latest status in this turn."""
        primary = self._threads.primary
        thread = self._threads.get(idle.thread_id) or primary
        if self._session_has_ended() or thread.is_archived:
            return False
        later = [None if thread.run_id else primary.transcript.last_stop(None)]
        if idle.kind is not bodies.Malformed:  # a malformed event's thread is unknown
            latest = (each.transcript.statuses(idle.thread_id)[-1:] for each in (thread, primary))
            later += [entry.event for entries in latest for entry in entries]
        return not any(event and self._compare(event, idle, thread) > 0 for event in later)

    def _needs_result(self, call: Call) -> bool:
        if not call.is_custom or call.id in self._results:
            return False
        if answer := self.answer(call.id):
            return answer.answer == "allow"
        return call.event.permission == "allow" or (
            call.event.permission is None and call.id in self._listings
        )

    def _is_behind(self, call_id: str, thread: Thread | None) -> bool:
        """The thread is None where only the session has listed the call."""
        if self._session_has_ended() or self._session_ended_its_turn(call_id, thread):
            return True
        return thread is not None and (
            thread.is_archived
            or self._thread_terminated(call_id, thread)
            or self._thread_moved_on(call_id, thread)
        )

    def _session_ended_its_turn(self, call_id: str, thread: Thread | None) -> bool:
        """A workflow run goes on after the session's turn, and so do its threads' requests."""
        end = self._threads.primary.transcript.last_stop(None)
        if end is None or (thread and thread.run_id):
            return False
        thread, listings = thread or self._threads.primary, self._listings.get(call_id, ())
        is_listed_since = any(self._compare(end, idle, thread) <= 0 for idle in listings)
        return self._follows(end, call_id, thread) and not is_listed_since

    def _thread_terminated(self, call_id: str, thread: Thread) -> bool:
        if any(self._follows(e, call_id, thread) for e in self._terminations.get(thread.id, ())):
            return True
        at = thread.info and thread.info.status == "terminated" and thread.info.updated_at
        return bool(at and all(sign.at and sign.at < at for sign in self._signs(call_id)))

    def _thread_moved_on(self, call_id: str, thread: Thread) -> bool:
        idle = self.last_stop(thread)
        return bool(idle and call_id not in idle.listed and self._follows(idle, call_id, thread))

    def _follows(self, event: Event, call_id: str, thread: Thread) -> bool:
        return any(self._compare(event, sign, thread) > 0 for sign in self._signs(call_id))

    def _signs(self, call_id: str) -> list[Event]:
        """The call's event and the idle events that list it. The call precedes all of those."""
        listings = self._listings.get(call_id, [])
        return [self.calls[call_id].event, *listings] if call_id in self.calls else listings

    def last_stop(self, thread: Thread) -> Event | None:
        """The thread's latest idle event, which lists every call that it still waits on."""
        own = thread.transcript.last_stop(thread.id)
        shared = self._threads.primary.transcript.last_stop(thread.id)
        if own and shared:
            return own if self._compare(own, shared, thread) > 0 else shared
        return own or shared

    def _compare(self, one: Event, other: Event, thread: Thread) -> float:
        """Positive if `one` is later: by place where one stream has both, else by time."""
        for transcript in (thread.transcript, self._threads.primary.transcript):
            if one.id in transcript.by_id and other.id in transcript.by_id:
                return transcript.by_id[one.id].time - transcript.by_id[other.id].time
        return one.at - other.at if one.at and other.at else 0

    def _age(self, call: Call) -> tuple[float, str]:
        return self._time(call.event), call.id

    def _time(self, event: Event) -> float:
        """In nanoseconds: its place among the session's events, if it is one of them."""
        if entry := self._threads.primary.transcript.by_id.get(event.id):
            return entry.time
        return event.at * 1e9 if event.at else UNPROCESSED


def _sooner(one: Event, other: Event) -> bool:
    return (one.at or UNPROCESSED, one.id) < (other.at or UNPROCESSED, other.id)
