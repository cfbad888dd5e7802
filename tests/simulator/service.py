"""The simulator's classes, with what only tests have them do."""

import time

from monitor.simulator.service import calls, service, sessions, threads
from monitor.simulator.service.calls import BUILT_IN, CUSTOM, MCP, Answer, compose_call
from monitor.simulator.service.session_base import stop_fields
from monitor.simulator.service.stamps import SECOND, Clock
from monitor.simulator.service.wire import Json
from tests.simulator.earlier_dialect import EarlierFeed
from tests.simulator.faults import Faults, Received
from tests.simulator.limits import Limits


class Call(calls.Call):
    def appears(self, live: bool = False) -> None:
        """Let a call that was announced first be listed, and with `live` streamed too."""
        for feed, record in self.hidden:
            record.listed = True
            if live:
                feed.broadcast(record.encoded)
        self.hidden.clear()

    def answered_elsewhere(self, result: str, reason: str | None = None) -> None:
        if self.needs != "answer":
            raise ValueError(f"{self!r} is not waiting for an answer")
        self.take_answer(Answer(self.id, result, self.thread.address, reason))


class Thread(threads.Thread):
    call_type = Call

    @property
    def watchers(self) -> int:
        """Streams that would deliver an event now. One that was cut or silenced would not."""
        return sum(stream.cut is None for stream in self.feed.streams)

    def thinks(self) -> None:
        self.starts_thinking().finish()

    def compacts(self) -> None:
        self.feed.post("agent.thread_context_compacted")

    def emit(self, event: Json, *, live: bool = True, listed: bool = True) -> Json:
        """Publish any event on this thread alone. It changes no status and closes no call."""
        record = self.feed.complete(event)
        if not listed:
            record.listed = False
            self.session.unlisted.append(record)
        self._adopt(record.event)
        return self.feed.publish(record, live=live).event

    def emit_bytes(self, data: bytes) -> None:
        """Stream a frame whose data need not be JSON."""
        self.feed.broadcast(data)

    def calls_worker(self, tool: str, /, **input_keys: object) -> Call:
        """An allowed built-in call, which blocks the thread until a self-hosted worker runs it."""
        self.works()
        call = self._make(compose_call(self.feed, tool, input_keys), needs="worker")
        self.rests("requires_action")
        return call

    def _adopt(self, event: Json) -> None:
        """Make a raw call answerable. It blocks no thread: the script tells its story."""
        if event.get("type") in (BUILT_IN, MCP, CUSTOM) and isinstance(event.get("id"), str):
            owner = self.family.get(str(event.get("session_thread_id")), self)
            self.session.calls.setdefault(
                event["id"], self.call_type(owner, self.session.feed, event)
            )


class Session(sessions.Session):
    thread_type = Thread

    def __init__(self, *arguments):
        super().__init__(*arguments)
        self.unlisted = []

    def consult(self, advice: str | None) -> Thread:
        advisor = self.advisor()
        advisor.advises(advice)
        return advisor

    def evaluates(self, result: str, explanation: str) -> None:
        """A verdict at once, from a grader whose thread is never shown."""
        self._outcome().begin_grading()
        self._outcome().end_grading(result, explanation)

    def ends_turn(self) -> None:
        """Say `end_turn` although the threads of a workflow run still work or wait."""
        self.primary.rests()
        self._go_idle(stop_fields("end_turn", []))

    def list_late(self) -> None:
        for record in self.unlisted:
            record.listed = True
        self.unlisted.clear()

    def archive(self) -> None:
        self.archived_at = self.service.clock.now()
        self._halt("terminated" if self.status == "terminated" else "idle")

    def delete(self, silently: bool = False) -> None:
        self.deleted = True
        self._halt("terminated")
        if silently:
            return
        deleted = self.feed.compose("session.deleted").encoded
        for thread in self.threads.values():
            thread.feed.broadcast(deleted)
            for stream in thread.feed.streams:
                stream.cut_off("close")


class EarlierSession(Session):
    event_types = Session.event_types | {"session.thread_idle"}

    def new_feed(self):
        return EarlierFeed(self.service)


class SkewedClock(Clock):
    skew = None  # seconds from the latest stamp to the next one

    def stamp(self):
        if self.skew is None:
            return super().stamp()
        at = (self._latest or self.now()) + round(self.skew * SECOND)
        self.skew = None
        self._latest = max(self._latest, at)
        return at


class Service(service.Service):
    def __init__(self, key="sk-made-up-key-for-tests", clock=time.time):
        super().__init__(key, clock)
        self.clock = SkewedClock(clock)
        self.faults = Faults(self)
        self.received: list[Received] = []
        self.limits = Limits(self)
        self.workspaces: set[str] = set()  # if there are any, each request must name one
        self.earlier_ids: set[str] = set()  # of the sessions in the earlier dialect

    def session(self, *arguments, dialect="current", **settings):
        session_type = {"current": Session, "earlier": EarlierSession}[dialect]
        session = super().session(*arguments, **settings, session_type=session_type)
        if dialect == "earlier":
            self.earlier_ids.add(session.id)
        return session

    def broadcast(self, data, streams):
        for _ in range(2 if self.faults.occurs("repeat_events") else 1):
            super().broadcast(data, streams)
