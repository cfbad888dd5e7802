"""A session, and what a script can have it do."""

import asyncio
from collections.abc import Callable, Sequence

from .agents import Roster, define_agent, inline
from .calls import Answer, ToolResult
from .files import File
from .history import Record
from .outcomes import Outcome
from .platform import Platform
from .runs import Run
from .session_base import SessionBase
from .threads import Thread
from .wire import Json, blocks, budget_limit


class Session(SessionBase):
    thread_type = Thread

    def __init__(
        self,
        platform: Platform,
        title: str | None,
        agent: Json,
        budget: int | None,
        async_tools: bool,
    ) -> None:
        super().__init__(platform, budget, async_tools)
        self.id = platform.ids.new("sesn")
        self.title = title
        self.environment = "env_demo"
        self.metadata: dict[str, str] = {}
        self.vault_ids: list[str] = []
        self.resources: list[Json] = []
        self.roster = Roster()
        self.outcome: Outcome | None = None
        self.created_at = platform.clock.now()
        self.primary = self.thread_type(self, agent)
        self.threads = self.primary.family
        self.runs: dict[str, Run] = {}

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
        self._budget_changed = asyncio.Event()

    # Threads

    def spawn(self, name: str, task: str = "Do your part.", model: str | None = None) -> Thread:
        child = self._create(self.roster.agent_named(name, model))
        self.primary.tells(child, task)
        child.works()
        return child

    def advisor(self) -> Thread:
        advisor = self._create(self.roster.advisor)
        advisor.works()
        return advisor

    def workflow(
        self, name: str, phases: Sequence[str] = (), description: str | None = None
    ) -> Run:
        self.roster.workflows = True
        run = Run(self.feed, name, phases, description, self._spawn_in_run)
        self.runs[run.id] = run
        return run

    def _spawn_in_run(self, name: str, task: str, run_id: str) -> Thread:
        child = self._create(inline(define_agent(name)), run_id)
        child.hears(self.primary, blocks(task))
        child.works()
        return child

    def _create(self, agent: Json, run_id: str | None = None) -> Thread:
        if run_id is None and not self.primary.waiting:
            self.primary.works()
        child = self.thread_type(self, agent, self.primary, run_id)
        about = {"session_thread_id": child.id, "agent_name": child.name, "workflow_run_id": run_id}
        self.feed.post("session.thread_created", **about)
        return child

    # Messages

    def user_says(self, text: str) -> Json:
        """A message that the coordinator takes at once, whatever it is doing."""
        self.primary.works()
        return self.feed.post("user.message", content=blocks(text))

    def queue_message(self, text: str, content: list[Json] | None = None) -> Json:
        """A message that waits for the coordinator's turn to end, as one from a client does."""
        feed = self.feed
        event = {"type": "user.message", "content": content or blocks(text), "processed_at": None}
        record = feed.publish(feed.complete(event))
        self._queued.append((record, text))
        if self.primary.status == "idle":
            self.deliver_messages()
        return record.event

    def deliver_messages(self) -> None:
        queued, self._queued = self._queued, []
        feed = self.feed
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
        self.feed.post(
            "session.usage", usage=self.usage.as_json(), budget=budget_limit(self.budget)
        )
        if self.at_budget:
            for each in self.threads.values():
                each.stop_if_at_budget()
            self.settle()

    def set_budget(self, cents: int | None) -> None:
        self.budget = cents
        self.feed.post("session.updated", budget=budget_limit(cents))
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

    def aims_for(self, description: str, rubric: str) -> Json:
        self.outcome = Outcome(self.feed, self.service.ids.new("outc"), description)
        return self.outcome.announce(rubric)

    def starts_grading(self) -> Thread:
        """The grader's thread is announced, and then says nothing of its status."""
        self._grader = self._create(inline(define_agent("grader", tools=[])))
        self._grader.tells_status = False
        self._grader.works()
        self._outcome().begin_grading()
        return self._grader

    def ends_grading(self, result: str = "satisfied", explanation: str = "It is done.") -> None:
        self._outcome().end_grading(result, explanation)
        if self._grader and self._grader.status != "terminated":
            self._grader.rests()

    def _outcome(self) -> Outcome:
        if self.outcome is None:
            self.outcome = Outcome(self.feed, self.service.ids.new("outc"), "Do the task.")
        return self.outcome

    def delivers(self, filename: str, content: bytes, *, downloadable: bool = True) -> File:
        id, now = self.service.ids.new("file"), self.service.clock.now()
        file = File(id, self.id, filename, content, now, downloadable)
        self.service.files[file.id] = file
        return file

    def is_given(self, filename: str, content: bytes = b"") -> File:
        """An upload, which is listed beside the outputs and cannot be downloaded."""
        return self.delivers(filename, content, downloadable=False)

    def renames(self, title: str) -> None:
        self.title = title
        self.feed.post("session.updated", title=title)

    def terminate(self, silently: bool = False) -> None:
        self._halt("terminated")
        if not silently:
            self.feed.post("session.status_terminated")

    def _halt(self, status: str) -> None:
        self.status = status
        self.usage.set_active(False)
        for thread in self.threads.values():
            thread.open_drafts.clear()
            thread.drop_work()
            if thread.status != "terminated":
                thread.set_status(status)

    def _stop_reason(self) -> str:
        if self.waiting:
            return "requires_action"
        if self.at_budget:
            return "budget_reached"
        reason = self.primary.stop_reason
        return reason if reason in ("refusal", "retries_exhausted") else "end_turn"
