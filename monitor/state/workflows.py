"""Workflow runs, which are known only from their events on the primary."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from monitor.protocol.bodies import Workflow
from monitor.state.order import Entry


@dataclass
class WorkflowRun:
    name: str = "workflow run"
    status: str = "running"  # or idle; once it has ended, completed, stopped or error
    phases: dict[str | None, str] = field(default_factory=dict)
    phase: str | None = None
    ended_at: float = 0

    @property
    def is_open(self) -> bool:
        return self.status in ("running", "idle")


def runs_from(entries: Iterable[Entry]) -> dict[str, WorkflowRun]:
    runs: dict[str, WorkflowRun] = {}
    for entry in entries:
        body = entry.event.body
        if not (isinstance(body, Workflow) and body.workflow_run_id):
            continue
        run = runs.setdefault(body.workflow_run_id, WorkflowRun())
        match body.type.removeprefix("workflow_run."):
            case "created":
                run.name = body.name or run.name
                run.phases = {phase.id: phase.name for phase in body.phases or ()}
            case "status_running" | "status_idle":
                run.status = entry.event.status
            case "status_ended":
                run.status, run.phase = body.result.type if body.result else "ended", None
                run.ended_at = entry.event.at or 0
            case "phase_started":
                run.phase = run.phases.get(body.workflow_run_phase_id)
            case "phase_ended" if run.phase == run.phases.get(body.workflow_run_phase_id):
                run.phase = None
    return runs
