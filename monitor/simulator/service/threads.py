"""A thread, and what a script can have it do. A thread that acts is running."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace

from .agents import ADVISOR_NAME, toolset
from .calls import BUILT_IN, Call, Need, compose_call
from .drafts import Draft, Thought
from .history import Record
from .session_base import SessionBase, stop_fields
from .usage import Usage
from .wire import Json, blocks, present

WORKING = ("running", "rescheduling")


class Thread:
    call_type = Call

    def __init__(
        self,
        session: SessionBase,
        agent: Json,
        primary: Thread | None = None,
        run_id: str | None = None,
    ) -> None:
        platform = session.service
        self.session, self.agent, self.run_id = session, agent, run_id
        self.id = platform.ids.new("sthr")
        self.primary: Thread = primary or self
        self.family: dict[str, Thread] = primary.family if primary else {}
        self.address = self.id if primary else None  # the `session_thread_id` of its answers
        self.name: str = agent.get("name", ADVISOR_NAME)
        self.status = "idle"
        self.tells_status = True
        self.stop_reason: str | None = None
        self.created_at = self.updated_at = platform.clock.now()
        self.archived_at: int | None = None
        self.usage = Usage(platform.clock)
        self.feed = session.new_feed() if primary else session.feed
        self.streams = self.feed.streams
        self.waiting: dict[str, Call] = {}
        self.open_drafts: list[Draft] = []
        self.on_stop: Callable[[], object] | None = None
        self.family[self.id] = self

    def __repr__(self) -> str:
        return f"<Thread {self.id} {self.name!r} {self.status}>"

    @property
    def events(self) -> list[Json]:
        return self.feed.history.events

    @property
    def archived(self) -> bool:
        return self.archived_at is not None

    # Words

    def says(self, text: str) -> None:
        draft = self.drafts()
        draft.write(text)
        draft.finish()

    def drafts(self) -> Draft:
        self.works()
        return Draft(self)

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
        self.tells(self.primary, text)

    def advises(self, text: str | None) -> None:
        """End a consultation. None is advice that the client may not read."""
        self.rests()
        self.terminates()
        self.primary.hears(self, [{"type": "redacted"}] if text is None else blocks(text))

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
        given = input_keys if input is None else input
        record = compose_call(
            self.feed,
            tool,
            given,
            server=server,
            custom=custom,
            asks=True,
            reason_code=reason_code,
            id=id,
        )
        call = self._make(record, hidden=announce_first)
        if idle:
            self.rests("requires_action")
        return call

    def uses(
        self, tool: str, /, *, server: str | None = None, input: object = None, **input_keys: object
    ) -> Call:
        self.works()
        given = input_keys if input is None else input
        return self._make(compose_call(self.feed, tool, given, server=server))

    def is_denied_by_auto(self, tool: str, /, **input_keys: object) -> Call:
        """The call needs nothing from a client, so the primary gets no copy."""
        self.works()
        self.agent = self.agent | {"tools": [toolset(**{tool: "auto"})]}
        verdict = {"type": "deny", "reason_code": "high_risk"}
        evaluation = {"type": "auto", "evaluated_permission": verdict}
        fields = {"evaluated_permission": "deny", "evaluation": evaluation}
        call = self._make(self.feed.compose(BUILT_IN, name=tool, input=input_keys, **fields))
        call.returns("Permission denied.", is_error=True)
        return call

    def calls_custom(self, tool: str, /, **input_keys: object) -> Call:
        self.works()
        call = self._make(compose_call(self.feed, tool, input_keys, custom=True))
        self.rests("requires_action")
        return call

    def _make(self, record: Record, *, hidden: bool = False, needs: Need | None = None) -> Call:
        call = self.call_type(self, self.session.feed, record.event)
        self.session.calls[call.id] = call
        call.needs = needs or call.needs
        if call.needs:
            self.waiting[call.id] = self.session.waiting[call.id] = call
        call.publish(record, hidden=hidden)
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
        if self is self.primary and turn_ended:  # after exhausted retries, messages stay queued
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
        if self is self.primary:
            self.session.terminate()
        self.session.settle()

    def archive(self) -> None:
        self.archived_at = self.session.service.clock.now()
        if self.status != "terminated":
            self.terminates()

    # What the service does by itself

    def count(self, used: Json) -> None:
        self.usage.count(used)
        self.session.usage.count(used)

    def forget(self, call_id: str) -> None:
        self.waiting.pop(call_id, None)
        self.session.waiting.pop(call_id, None)

    def resume(self) -> None:
        """One of this thread's calls got what it needed."""
        if self.status != "idle":
            self.session.settle()
        elif self.waiting:
            self.rests("requires_action")
        elif self.session.at_budget:
            self.rests("budget_reached")
        else:
            self.works()

    def stop_if_at_budget(self) -> None:
        """Stop at the budget, but never in the middle of a model request."""
        if self.session.at_budget and self.status in WORKING and not self.open_drafts:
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
            self.session.working.add(self.id)
        else:
            self.session.working.discard(self.id)

    def _become(self, status: str, kind: str, **fields: object) -> None:
        self.set_status(status)
        if not self.tells_status:
            return
        record = self.feed.compose(kind, session_thread_id=self.id, agent_name=self.name, **fields)
        self.feed.publish(record)
        if self is not self.primary:
            self.primary.feed.publish(replace(record))

    def _cut_drafts(self) -> None:
        for draft in list(self.open_drafts):
            draft.cut_short()

    def _stop_script(self) -> None:
        if self.on_stop:
            self.on_stop()
