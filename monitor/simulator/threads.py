"""A thread, and what a script can have it do. A thread that acts is running."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING

from .agents import ADVISOR_NAME
from .calls import Call, adopt_call, make_call
from .drafts import Draft, Thought
from .feeds import Feed
from .usage import Usage
from .wire import Json, blocks, present

if TYPE_CHECKING:
    from .runs import Run
    from .sessions import Session

WORKING = ("running", "rescheduling")


class Thread:
    def __init__(self, session: Session, agent: Json, run: Run | None = None) -> None:
        service = session.service
        self.session = session
        self.agent = agent
        self.run = run
        self.id = service.ids.new("sthr")
        self.name: str = agent.get("name", ADVISOR_NAME)
        self.status = "idle"
        self.stop_reason: str | None = None
        self.created_at = self.updated_at = service.clock.now()
        self.archived_at: int | None = None
        self.usage = Usage(service.clock)
        self.feed: Feed = Feed(service, session.dialect)
        self.waiting: dict[str, Call] = {}
        self.open_drafts: list[Draft] = []
        self.on_stop: Callable[[], object] | None = None
        session.threads[self.id] = self

    def __repr__(self) -> str:
        return f"<Thread {self.id} {self.name!r} {self.status}>"

    @property
    def events(self) -> list[Json]:
        return self.feed.history.events

    @property
    def archived(self) -> bool:
        return self.archived_at is not None

    @property
    def watchers(self) -> int:
        """Streams that would deliver an event now. One that was cut or silenced would not."""
        return sum(stream.cut is None for stream in self.feed.streams)

    @property
    def address(self) -> str | None:
        """The `session_thread_id` that an answer to this thread carries."""
        return None if self is self.session.primary else self.id

    # Words

    def says(self, text: str) -> None:
        draft = self.drafts()
        draft.write(text)
        draft.finish()

    def drafts(self) -> Draft:
        self.works()
        return Draft(self)

    def thinks(self) -> None:
        self.starts_thinking().finish()

    def starts_thinking(self) -> Thought:
        self.works()
        return Thought(self)

    def tells(self, peer: Thread, text: str) -> None:
        self.feed.post(
            "agent.thread_message_sent",
            content=blocks(text),
            to_session_thread_id=peer.id,
            **present(to_agent_name=peer.name if peer.address else None),
        )
        peer.hears(self, blocks(text))

    def hears(self, peer: Thread, content: list[Json]) -> None:
        self.feed.post(
            "agent.thread_message_received",
            content=content,
            from_session_thread_id=peer.id,
            **present(from_agent_name=peer.name if peer.address else None),
        )

    def reports(self, text: str) -> None:
        self.tells(self.session.primary, text)

    def advises(self, text: str | None) -> None:
        """End a consultation. None is advice that the client may not read."""
        self.rests()
        self.terminates()
        self.session.primary.hears(self, [{"type": "redacted"}] if text is None else blocks(text))

    def compacts(self) -> None:
        self.feed.post("agent.thread_context_compacted")

    def emit(self, event: Json, *, live: bool = True, listed: bool = True) -> Json:
        """Publish any event on this thread alone. It changes no status and closes no call."""
        record = self.feed.complete(event)
        if not listed:
            record.listed = False
            self.session.unlisted.append(record)
        adopt_call(self, record.event)
        return self.feed.publish(record, live=live).event

    def emit_bytes(self, data: bytes) -> None:
        """Stream a frame whose data need not be JSON."""
        self.feed.broadcast(data)

    # Calls

    def asks(
        self,
        tool: str,
        /,
        *,
        server: str | None = None,
        custom: bool = False,
        idle: bool = True,
        reason_code: str | None = None,
        announce_first: bool = False,
        id: str | None = None,
        input: object = None,
        **input_keys: object,
    ) -> Call:
        self.works()
        call = make_call(
            self,
            tool,
            input_keys if input is None else input,
            server=server,
            custom=custom,
            asks=True,
            reason_code=reason_code,
            hidden=announce_first,
            id=id,
        )
        if idle:
            self.rests("requires_action")
        return call

    def uses(
        self, tool: str, /, *, server: str | None = None, input: object = None, **input_keys: object
    ) -> Call:
        self.works()
        return make_call(self, tool, input_keys if input is None else input, server=server)

    def calls_custom(self, tool: str, /, **input_keys: object) -> Call:
        self.works()
        call = make_call(self, tool, input_keys, custom=True)
        self.rests("requires_action")
        return call

    # Status

    def works(self) -> None:
        if self.status != "running":
            self.session.wake()
            self._become("running", "session.thread_status_running")

    def rests(self, stop_reason: str = "end_turn") -> None:
        turn_ended = stop_reason in ("end_turn", "refusal")
        if turn_ended:
            self.drop_work()
        self._become(
            "idle", "session.thread_status_idle", **stop_fields(stop_reason, list(self.waiting))
        )
        self.stop_reason = stop_reason
        if self is self.session.primary and (turn_ended or stop_reason == "retries_exhausted"):
            self.session.deliver_messages()
        self.session.settle()

    def fails(self, message: str, retry: str = "retrying", server: str | None = None) -> None:
        self._cut_drafts()
        error = {
            "type": "model_overloaded_error" if retry == "retrying" else "unknown_error",
            "message": message,
            "retry_status": {"type": retry},
        }
        if server:
            error |= {"type": "mcp_connection_failed_error", "mcp_server_name": server}
        self.feed.post("session.error", error=error)
        if retry == "retrying":
            self.session.wake()
            self._become("rescheduling", "session.thread_status_rescheduled")
        elif retry == "exhausted":
            self.rests("retries_exhausted")
        else:
            self.terminates()

    def interrupted(self) -> None:
        if self.status in WORKING or self.waiting:
            self._stop_script()
            self.rests()
            if self.name == ADVISOR_NAME:
                self.terminates()

    def terminates(self) -> None:
        self._stop_script()
        self.drop_work()
        self._become("terminated", "session.thread_status_terminated")
        if self is self.session.primary:
            self.session.terminate()
        self.session.settle()

    def archive(self) -> None:
        self.archived_at = self.session.service.clock.now()
        if self.status != "terminated":
            self.terminates()

    # What the service does by itself

    def carry_on(self) -> None:
        """One of this thread's calls got what it needed."""
        if self.status != "idle":
            self.session.settle()
        elif self.waiting:
            self.rests("requires_action")
        elif self.session.at_budget:
            self.rests("budget_reached")
        else:
            self.works()

    def pause(self) -> None:
        """Stop at the budget, but never in the middle of a model request."""
        if self.status in WORKING and not self.open_drafts:
            self.rests("requires_action" if self.waiting else "budget_reached")

    def drop_work(self) -> None:
        self._cut_drafts()
        for call in list(self.waiting.values()):
            call.close()

    def set_status(self, status: str) -> None:
        self.status = status
        self.stop_reason = None
        self.updated_at = self.session.service.clock.now()
        self.usage.set_active(status == "running")
        if status in WORKING:
            self.session.working[self.id] = self
        else:
            self.session.working.pop(self.id, None)

    def _become(self, status: str, kind: str, **fields: object) -> None:
        self.set_status(status)
        record = self.feed.compose(kind, session_thread_id=self.id, agent_name=self.name, **fields)
        self.feed.publish(record)
        if self is not self.session.primary:
            self.session.primary.feed.publish(replace(record))

    def _cut_drafts(self) -> None:
        for draft in list(self.open_drafts):
            draft.cut_short()

    def _stop_script(self) -> None:
        if self.on_stop:
            self.on_stop()


def stop_fields(reason: str, waiting: list[str]) -> Json:
    """The part of an idle event that says why."""
    listed = {"event_ids": waiting} if reason == "requires_action" else {}
    refusal = {"type": "refusal", "category": None, "explanation": "The model declined to go on."}
    return {
        "stop_reason": {"type": reason, **listed},
        "stop_details": refusal if reason == "refusal" else None,
    }
