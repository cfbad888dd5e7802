"""The state of one session. Every event and fetched record is added through `Session`."""

from collections.abc import Iterable, Sequence

from monitor.protocol import bodies
from monitor.protocol.events import (
    Event,
    Frame,
    PreviewDelta,
    PreviewStart,
    Store,
    compress,
    in_memory,
    parse_event,
)
from monitor.protocol.resources import Agent, Budget, SessionInfo, Usage
from monitor.state.approvals import Approvals
from monitor.state.changes import Changes, Topic, derived
from monitor.state.order import Delivery, place_of
from monitor.state.threads import Thread, Threads
from monitor.state.transcript import Transcript
from monitor.state.workflows import WorkflowRun, runs_from
from monitor.text import one_line

_TOPICS: dict[type[bodies.Body], Topic] = {
    bodies.SessionStatus: Topic.STATUS,
    bodies.ThreadStatus: Topic.STATUS,
    bodies.Workflow: Topic.STATUS,
    bodies.Failure: Topic.STATUS,
    bodies.Deleted: Topic.STATUS,
    bodies.Grading: Topic.STATUS,
    bodies.Evaluation: Topic.STATUS,
    bodies.UserMessage: Topic.STATUS,
    bodies.OutcomeDefined: Topic.STATUS,
    bodies.Updated: Topic.DETAILS,
    bodies.UsageReport: Topic.DETAILS,
}


class Session:
    def __init__(self, session_id: str, store: Store = in_memory) -> None:
        self.id = session_id
        self.store = store  # for the events that enter from now on
        self.changes = Changes()
        self._deleted = False
        self.clear()

    def clear(self) -> None:
        """Forget all that has been read."""
        self.info: SessionInfo | None = None
        self.threads = Threads(self.changes)
        self.approvals = Approvals(self.threads, lambda: self.ended)
        self.primary = self.threads.primary
        self.changes.announce(*Topic)

    def add(self, source: Thread, events: Sequence[Event], delivery: Delivery) -> int:
        """Add a page in the service's order. Returns how many of its events were new."""
        new = self._enter(source, events[::-1] if delivery.backwards else events, delivery)
        self.changes.announce()
        return new

    def add_sent(self, reply: Sequence[object]) -> None:
        """Add the events in the reply to a POST, without waiting for the stream's echo."""
        self.add(
            self.primary, [echo for echo in map(parse_event, reply) if echo.has_id], Delivery()
        )

    def _enter(self, source: Thread, events: Sequence[Event], delivery: Delivery) -> int:
        new, error = 0, source.transcript.last_error
        for event in source.transcript.add(events, delivery):
            new += 1
            self.store(event)
            self.threads.add_from(event, source)
            self.approvals.add(event, source)
            if topic := _TOPICS.get(event.kind):
                self.changes.mark(topic)
                self._deleted |= event.kind is bodies.Deleted
        if source.transcript.last_error is not error:  # a thread can recover with no status event
            self.changes.mark(Topic.STATUS)
        return new

    def add_frame(self, source: Thread, frame: Frame, delivery: Delivery) -> None:
        """A delta is not announced: there are very many, and few are on screen."""
        match frame:
            case PreviewDelta():
                source.transcript.extend_preview(frame, delivery)
            case PreviewStart():
                source.transcript.start_preview(frame, delivery)
                self.changes.announce()
            case Event():
                self.add(source, (frame,), delivery)

    def update(self, info: SessionInfo) -> None:
        """Store the session's fetched record."""
        self.info = info
        if info.agent and not self.primary.agent_name:
            self.primary.agent_name = info.agent.name
            self.changes.mark(Topic.THREADS)
        self.changes.announce(Topic.STATUS, Topic.DETAILS)

    def mark_deleted(self) -> None:
        """This is permanent: a fetch that was in flight does not undo it."""
        self._deleted = True
        self.changes.announce(Topic.STATUS)

    def trim(self, recent: int, calls: Iterable[str] = ()) -> None:
        """Drop every event except the newest few and those that determine the current state.

        The `calls` are kept too. What is left is kept in memory, so the session holds no file.
        """
        self.store = in_memory
        waiting, ids = self.approvals.waiting, {e.id for e in self.approvals.waiting.unreadable}
        subjects = {*waiting.unread, *(call.id for call in (*waiting.requests, *waiting.results))}
        subjects.update(calls)
        for thread in self.threads.all:
            for event in thread.transcript.essentials(recent):
                ids.add(event.id)
                subjects.update((event.id, *event.listed))
        ids.update(event.id for call in subjects for event in self.approvals.evidence(call))
        self.approvals = Approvals(self.threads, lambda: self.ended)
        for thread in self.threads.all:
            by_id, thread.transcript = thread.transcript.by_id, Transcript()
            entries = sorted(filter(None, map(by_id.get, ids)), key=place_of)
            self._enter(thread, [entry.event for entry in entries], Delivery())
            compress(entry.event for entry in entries)
        self.changes.announce(*Topic)

    @property
    @derived(Topic.STATUS)
    def ended(self) -> str | None:
        if self._deleted:
            return "deleted"
        if self.info and self.info.archived_at:
            return "archived"
        said, fetched = self.last_status, self.info and self.info.status
        return "terminated" if "terminated" in (said and said.status, fetched) else None

    @property
    def unreadable(self) -> str | None:
        """Why a request may be missing from the queue. While set, never say that nothing waits."""
        for event in self.approvals.waiting.unreadable[:1]:
            problem = one_line(f"{event.type}: {event.unreadable}".removeprefix(": "), 130)
            return f"A request may be waiting: an event cannot be read ({problem})."
        return None

    @property
    def is_ready(self) -> bool:
        """Whether the threads have been listed, so that the primary is known."""
        return self.threads.are_listed

    @property
    def status(self) -> str | None:
        said = self.last_status
        if said is None:
            return self.ended or (self.info.status if self.info else None)
        return self.ended or said.status.replace("rescheduled", "rescheduling")

    @property
    def stop_reason(self) -> str | None:
        said = self.last_status
        return said.stop_reason if said and not self.ended else None

    @property
    def last_status(self) -> Event | None:
        statuses = self.primary.transcript.statuses(None)
        return statuses[-1].event if statuses else None

    @property
    @derived(Topic.DETAILS)
    def title(self) -> str | None:
        changes = (change.title for _, change in self._updates("title"))
        return next(changes, self.info.title if self.info else None)

    @property
    @derived(Topic.DETAILS)
    def agent(self) -> Agent | None:
        changes = (change.agent for _, change in self._updates("agent") if change.agent)
        return next(changes, self.info.agent if self.info else None)

    @property
    def metadata(self) -> dict[str, str] | None:
        """None while it is not known."""
        fetched = self.info.metadata if self.info else None
        for _, change in self._updates():
            if change.metadata is not None:
                return change.metadata
            if not change.model_fields_set:  # how the service reports that it was cleared
                return {} if fetched == {} else None
        return fetched

    @property
    def usage(self) -> Usage | None:
        """The later of what was fetched and what was reported. Both only ever grow."""
        report = self._last_report
        known = (report and report[1].usage, self.info and self.info.usage)
        return max(
            (usage for usage in known if usage),
            key=lambda usage: (usage.cents or 0, usage.output_tokens or 0),
            default=None,
        )

    @property
    def spent(self) -> int | None:
        usage = self.usage
        return usage.cents if usage else None

    @property
    @derived(Topic.DETAILS)
    def budget(self) -> int | None:
        said: list[tuple[float, Budget | None]] = []
        if self.info:
            said.append((self.info.updated_at or 0, self.info.budget))
        if (report := self._last_report) and report[1].budget:
            said.append((report[0], report[1].budget))
        said += [(at, change.budget) for at, change in self._updates("budget")[:1]]
        _, budget = max(said, key=lambda claim: claim[0], default=(0, None))
        return budget.max_list_cost.cents if budget and budget.max_list_cost else None

    @property
    def is_at_budget(self) -> bool:
        """Also compares costs, as a request hides the stop reason. An equal cost may be rounded."""
        budget, spent = self.budget, self.spent or 0
        if self.stop_reason == "budget_reached":
            return True
        if budget is None or spent != budget:
            return budget is not None and spent > budget
        latest = (self.primary.transcript.statuses(thread.id)[-1:] for thread in self.threads.all)
        return any(each and each[0].event.stop_reason == "budget_reached" for each in latest)

    @property
    def has_async_tools(self) -> bool:
        return bool(self.info and self.info.async_tools and self.info.async_tools.type == "enabled")

    @property
    def started(self) -> float | None:
        if self.info and self.info.created_at:
            return self.info.created_at
        firsts = (t.transcript.everything.entries[:1] for t in self.threads.all)
        return min(
            (first[0].event.at for first in firsts if first and first[0].event.at), default=None
        )

    @property
    def newest(self) -> float:
        return max(thread.transcript.newest for thread in self.threads.all)

    @property
    @derived(Topic.STATUS)
    def runs(self) -> dict[str, WorkflowRun]:
        return runs_from(self.primary.transcript.of_kind(bodies.Workflow))

    @property
    def has_open_run(self) -> bool:
        return any(run.is_open for run in self.runs.values())

    @property
    @derived(Topic.DETAILS)
    def _last_report(self) -> tuple[float, bodies.UsageReport] | None:
        for entry in self.primary.transcript.of_kind(bodies.UsageReport)[-1:]:
            if isinstance(body := entry.event.body, bodies.UsageReport):
                return entry.event.at or 0, body
        return None

    def _updates(self, *names: str) -> list[tuple[float, bodies.Updated]]:
        """Changes to these fields since the session was fetched, newest first."""
        fetched = (self.info and self.info.updated_at) or 0
        changes = []
        for entry in reversed(self.primary.transcript.of_kind(bodies.Updated)):
            if (at := entry.event.at or 0) < fetched:
                break
            body = entry.event.body
            if isinstance(body, bodies.Updated) and body.model_fields_set.issuperset(names):
                changes.append((at, body))
        return changes
