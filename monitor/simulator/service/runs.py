"""A workflow run. It is known only from its events on the primary."""

from collections.abc import Callable, Sequence

from .feeds import Feed
from .threads import Thread
from .wire import Json


class Run:
    def __init__(
        self,
        feed: Feed,
        name: str,
        phases: Sequence[str],
        description: str | None,
        spawn: Callable[[str, str, str], Thread],
    ) -> None:
        ids = feed.platform.ids
        self._feed, self._spawn = feed, spawn
        self.id = ids.new("wrun")
        self.name = name
        self.open = True
        self._phase_ids = {phase: ids.new("wphase") for phase in phases}
        self._phase_starts: dict[str, str] = {}
        plan = [{"id": id, "name": phase} for phase, id in self._phase_ids.items()]
        self._post("created", name=name, description=description, phases=plan)
        self._post("status_running")

    def spawn(self, name: str, task: str = "Do your part.") -> Thread:
        return self._spawn(name, task, self.id)

    def starts_phase(self, name: str) -> None:
        started = self._post("phase_started", workflow_run_phase_id=self._phase_ids[name])
        self._phase_starts[name] = started["id"]

    def ends_phase(self, name: str) -> None:
        self._post(
            "phase_ended",
            workflow_run_phase_id=self._phase_ids[name],
            phase_started_id=self._phase_starts.pop(name),
        )

    def ends(self, result: str = "completed") -> None:
        self.open = False
        outcome: Json = {"type": result}
        if result == "error":
            outcome["error"] = {"type": "program_error", "message": "The workflow program failed."}
        self._post("status_ended", result=outcome)

    def _post(self, kind: str, /, **fields: object) -> Json:
        return self._feed.post(f"workflow_run.{kind}", workflow_run_id=self.id, **fields)
