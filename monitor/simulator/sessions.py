"""A session, and what a script can have it do. It runs while any of its threads does."""

from __future__ import annotations

import asyncio
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from .agents import DEFAULT_MODEL, Roster, define_agent, inline
from .calls import Answer, Call, ToolResult
from .dialects import Dialect
from .files import File
from .history import Record
from .outcomes import Outcome
from .runs import Run
from .threads import Thread, stop_fields
from .usage import Usage
from .wire import Json, blocks, budget_limit

if TYPE_CHECKING:
    from .service import Service


class Session:
    def __init__(
        self,
        service: Service,
        title: str | None,
        agent: Json,
        budget: int | None,
        async_tools: bool,
        dialect: Dialect,
    ) -> None:
        self.service = service
        self.id = service.ids.new("sesn")
        self.title = title
        self.budget = budget
        self.async_tools = async_tools
        self.dialect = dialect
        self.environment = "env_demo"
        self.vault_ids: list[str] = []
        self.resources: list[Json] = []
        self.roster = Roster()
        self.outcome: Outcome | None = None
        self.usage = Usage(service.clock)
        self.status = "idle"
        self.created_at = service.clock.now()
        self.archived_at: int | None = None
        self.deleted = False

        self.threads: dict[str, Thread] = {}
        self.working: dict[str, Thread] = {}
        self.calls: dict[str, Call] = {}
        self.waiting: dict[str, Call] = {}
        self.unlisted: list[Record] = []
        self.primary = Thread(self, agent)

        # What clients sent.
        self.answers: list[Answer] = []
        self.repeats: list[Answer] = []
        self.results: list[ToolResult] = []
        self.messages: list[str] = []
        self.interrupts: list[str | None] = []

        self.stale_answers_pass = False
        self.on_message: Callable[[str], object] | None = None
        self._queued: list[tuple[Record, str]] = []
        self._grader: Thread | None = None
        self._last_stop: Json | None = None
        self._budget_changed = asyncio.Event()

    @property
    def open_requests(self) -> list[Call]:
        return [call for call in self.waiting.values() if call.needs == "answer"]

    @property
    def at_budget(self) -> bool:
        return self.budget is not None and self.usage.cents >= self.budget

    @property
    def ended(self) -> bool:
        return self.status == "terminated" or self.archived_at is not None or self.deleted

    # Threads

    def spawn(
        self,
        name: str,
        task: str = "Do your part.",
        model: str | None = None,
        run: Run | None = None,
    ) -> Thread:
        if run:
            agent = inline(define_agent(name, model=model or DEFAULT_MODEL))
        else:
            agent = self.roster.hire(name, model)
        child = self._create(agent, run)
        if run:
            child.hears(self.primary, blocks(task))
        else:
            self.primary.tells(child, task)
        child.works()
        return child

    def advisor(self) -> Thread:
        advisor = self._create(self.roster.advisor, None)
        advisor.works()
        return advisor

    def consult(self, advice: str | None) -> Thread:
        advisor = self.advisor()
        advisor.advises(advice)
        return advisor

    def workflow(
        self, name: str, phases: Sequence[str] = (), description: str | None = None
    ) -> Run:
        self.roster.workflows = True
        return Run(self, name, phases, description)

    def _create(self, agent: Json, run: Run | None) -> Thread:
        if run is None and not self.primary.waiting:
            self.primary.works()
        child = Thread(self, agent, run)
        self.primary.feed.post(
            "session.thread_created",
            session_thread_id=child.id,
            agent_name=child.name,
            workflow_run_id=run.id if run else None,
        )
        return child

    # Messages

    def user_says(self, text: str) -> Json:
        """A message that the coordinator takes at once, whatever it is doing."""
        self.primary.works()
        return self.primary.feed.post("user.message", content=blocks(text))

    def queue_message(self, text: str, content: list[Json] | None = None) -> Json:
        """A message that waits for the coordinator's turn to end, as one from a client does."""
        feed = self.primary.feed
        event = {"type": "user.message", "content": content or blocks(text), "processed_at": None}
        record = feed.publish(feed.complete(event))
        self._queued.append((record, text))
        if self.primary.status == "idle":
            self.deliver_messages()
        return record.event

    def deliver_messages(self) -> None:
        queued, self._queued = self._queued, []
        feed = self.primary.feed
        for record, text in queued:
            self.primary.works()
            feed.history.withdraw(record)
            feed.publish(feed.complete(record.event))
            if self.on_message:
                self.on_message(text)

    # Money

    def spends(self, cents: int, thread: Thread | None = None) -> None:
        """Add to what has been spent."""
        self.usage.cents += cents
        (thread or self.primary).usage.cents += cents
        self.primary.feed.post(
            "session.usage", usage=self.usage.as_json(), budget=budget_limit(self.budget)
        )
        if self.at_budget:
            for working in list(self.working.values()):
                working.pause()
            self.settle()

    def set_budget(self, cents: int | None) -> None:
        self.budget = cents
        self.primary.feed.post("session.updated", budget=budget_limit(cents))
        self._budget_changed.set()
        self._budget_changed.clear()
        if not self.at_budget:
            for thread in self.threads.values():
                if thread.stop_reason == "budget_reached":
                    thread.works()

    async def within_budget(self) -> None:
        while self.at_budget:
            await self._budget_changed.wait()

    # Everything else that a script can do

    def aims_for(self, description: str, rubric: str) -> None:
        self.outcome = Outcome(self.primary.feed, self.service.ids.new("outc"), description)
        self.outcome.announce(rubric)

    def evaluates(self, result: str, explanation: str) -> None:
        """A verdict at once, from a grader whose thread is never shown."""
        self._outcome().begin_grading()
        self._outcome().end_grading(result, explanation)

    def starts_grading(self) -> Thread:
        """The grader's thread is announced, and then says nothing of its status."""
        self._grader = self._create(inline(define_agent("grader", tools=[])), None)
        self._grader.set_status("running")
        self._outcome().begin_grading()
        return self._grader

    def ends_grading(self, result: str = "satisfied", explanation: str = "It is done.") -> None:
        self._outcome().end_grading(result, explanation)
        if self._grader:
            self._grader.set_status("idle")
        self.settle()

    def _outcome(self) -> Outcome:
        if self.outcome is None:
            self.outcome = Outcome(self.primary.feed, self.service.ids.new("outc"), "Do the task.")
        return self.outcome

    def delivers(self, filename: str, content: bytes, *, downloadable: bool = True) -> File:
        service = self.service
        now = service.clock.now()
        file = File(service.ids.new("file"), self.id, filename, content, now, downloadable)
        service.files[file.id] = file
        return file

    def is_given(self, filename: str, content: bytes = b"") -> File:
        """An upload, which is listed beside the outputs and cannot be downloaded."""
        return self.delivers(filename, content, downloadable=False)

    def ends_turn(self) -> None:
        """Say `end_turn` although the threads of a workflow run still work or wait."""
        self.primary.rests()
        self._go_idle(stop_fields("end_turn", []))

    def renames(self, title: str) -> None:
        self.title = title
        self.primary.feed.post("session.updated", title=title)

    def list_late(self) -> None:
        for record in self.unlisted:
            record.listed = True
        self.unlisted.clear()

    def terminate(self, silently: bool = False) -> None:
        self._halt("terminated")
        if not silently:
            self.primary.feed.post("session.status_terminated")

    def archive(self) -> None:
        self.archived_at = self.service.clock.now()
        self._halt("terminated" if self.status == "terminated" else "idle")

    def delete(self, silently: bool = False) -> None:
        self.deleted = True
        self._halt("terminated")
        if silently:
            return
        farewell = self.primary.feed.compose("session.deleted").encoded
        for thread in self.threads.values():
            thread.feed.broadcast(farewell)
            for stream in thread.feed.streams:
                stream.sever("close")

    def _halt(self, status: str) -> None:
        self.status = status
        self.usage.set_active(False)
        for thread in self.threads.values():
            thread.open_drafts.clear()
            thread.drop_work()
            if thread.status != "terminated":
                thread.set_status(status)

    # The session's own status

    def wake(self) -> None:
        if self.status == "idle" and not self.ended:
            self.status = "running"
            self._last_stop = None
            self.usage.set_active(True)
            self.primary.feed.post("session.status_running")

    def settle(self) -> None:
        """Go idle if no thread works, and say so again whenever the reason changes."""
        if self.working or self.ended or (self.async_tools and self.waiting):
            return
        self._go_idle(stop_fields(self._stop_reason(), list(self.waiting)))

    def _go_idle(self, stop: Json) -> None:
        if stop != self._last_stop:
            self.status = "idle"
            self._last_stop = stop
            self.usage.set_active(False)
            self.primary.feed.post("session.status_idle", **stop)

    def _stop_reason(self) -> str:
        if self.waiting:
            return "requires_action"
        if self.at_budget:
            return "budget_reached"
        reason = self.primary.stop_reason
        return reason if reason in ("refusal", "retries_exhausted") else "end_turn"
