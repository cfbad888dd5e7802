"""One session: the door through which every fact enters, and what follows for the whole."""

from collections.abc import Sequence

from monitor.protocol import bodies
from monitor.protocol.events import Event, Frame, PreviewDelta, PreviewStart
from monitor.protocol.resources import Budget, SessionInfo, Usage
from monitor.state.approvals import Approvals
from monitor.state.order import Run
from monitor.state.threads import Thread, Threads
from monitor.state.workflows import WorkflowRun, runs_from


class Session:
    def __init__(self, session_id: str) -> None:
        self.id = session_id
        self.info: SessionInfo | None = None
        self.threads = Threads()
        self.approvals = Approvals(self.threads)
        self.primary = self.threads.primary
        self.status_changes = 0  # lets a view skip its work while only text is arriving
        self._deleted = False
        self._runs: dict[str, WorkflowRun] | None = None

    def add(self, source: Thread, events: Sequence[Event], run: Run) -> int:
        """Take a page as the service ordered it. Returns how many of its events were new."""
        new, changes = 0, self.status_changes
        for event in source.transcript.add(events[::-1] if run.backwards else events, run):
            new += 1
            self.threads.notice(event, source)
            self.approvals.notice(event, source)
            if event.kind in _CHANGE_STATUS:
                self.status_changes += 1
                self._deleted |= event.kind is bodies.Deleted
                if event.kind is bodies.Workflow:
                    self._runs = None
        if changes != self.status_changes:
            self.approvals.set_ended(self.ended is not None)
        return new

    def hear(self, source: Thread, frame: Frame, run: Run) -> None:
        match frame:
            case PreviewDelta():
                source.transcript.extend_preview(frame, run)
            case PreviewStart():
                source.transcript.start_preview(frame, run)
            case Event():
                self.add(source, (frame,), run)

    def learn(self, info: SessionInfo | None) -> None:
        """Take the session as it was fetched, or None if it no longer exists."""
        self.info, self._deleted = info or self.info, info is None
        if info and info.agent and not self.primary.agent_name:
            self.primary.agent_name = info.agent.name
            self.threads.version += 1
        self.status_changes += 1
        self.approvals.set_ended(self.ended is not None)

    @property
    def ended(self) -> str | None:
        if self._deleted:
            return "deleted"
        if self.info and self.info.archived_at:
            return "archived"
        said, fetched = self._last_status, self.info and self.info.status
        return "terminated" if "terminated" in (said and said.status, fetched) else None

    @property
    def status(self) -> str | None:
        said = self._last_status
        if said is None:
            return self.ended or (self.info.status if self.info else None)
        return self.ended or said.status.replace("rescheduled", "rescheduling")

    @property
    def stop_reason(self) -> str | None:
        said = self._last_status
        return said.verdict if said and not self.ended else None

    @property
    def _last_status(self) -> Event | None:
        statuses = self.primary.transcript.statuses(None)
        return statuses[-1].event if statuses else None

    @property
    def title(self) -> str | None:
        changes = (change.title for _, change in self._changes("title"))
        return next(changes, self.info.title if self.info else None)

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
    def budget(self) -> int | None:
        said: list[tuple[float, Budget | None]] = []
        if self.info:
            said.append((self.info.updated_at or 0, self.info.budget))
        if (report := self._last_report) and report[1].budget:
            said.append((report[0], report[1].budget))
        said += [(at, change.budget) for at, change in self._changes("budget")[:1]]
        _, budget = max(said, key=lambda claim: claim[0], default=(0, None))
        return budget.max_list_cost.cents if budget and budget.max_list_cost else None

    @property
    def is_at_budget(self) -> bool:
        # The stop reason alone would not do: a waiting request hides it.
        budget = self.budget
        if budget is not None and (self.spent or 0) >= budget:
            return True
        return self.stop_reason == "budget_reached"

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
    def runs(self) -> dict[str, WorkflowRun]:
        if self._runs is None:
            self._runs = runs_from(self.primary.transcript.of_kind(bodies.Workflow))
        return self._runs

    @property
    def _last_report(self) -> tuple[float, bodies.UsageReport] | None:
        for entry in self.primary.transcript.of_kind(bodies.UsageReport)[-1:]:
            if isinstance(body := entry.event.body, bodies.UsageReport):
                return entry.event.at or 0, body
        return None

    def _changes(self, name: str) -> list[tuple[float, bodies.Updated]]:
        """Changes to a field since the session was fetched, newest first."""
        fetched = (self.info and self.info.updated_at) or 0
        changes = []
        for entry in reversed(self.primary.transcript.of_kind(bodies.Updated)):
            if (at := entry.event.at or 0) < fetched:
                break
            body = entry.event.body
            if isinstance(body, bodies.Updated) and name in body.model_fields_set:
                changes.append((at, body))
        return changes


_CHANGE_STATUS = frozenset(
    (bodies.SessionStatus, bodies.ThreadStatus, bodies.Workflow, bodies.Failure, bodies.Deleted)
)
