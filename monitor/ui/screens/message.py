"""A message to the coordinator."""

from rich.text import Text

from monitor.state.activity import is_working
from monitor.state.threads import Thread
from monitor.ui.desk import Desk
from monitor.ui.render.lines import line
from monitor.ui.screens.budget import Budget
from monitor.ui.screens.editor import Editor
from monitor.ui.screens.queue import Queue
from monitor.ui.widgets.fields import Field


class Message(Editor):
    def __init__(self, desk: Desk, selected: Thread) -> None:
        super().__init__(desk, Field(desk.acting.steering.draft, placeholder="Your message"))
        self._selected = selected

    @property
    def heading(self) -> str:
        return f"Message to {self.desk.name(self.desk.session.primary)}"

    @property
    def _is_blocked(self) -> bool:
        desk, session = self.desk, self.desk.session
        waits = session.stop_reason == "requires_action" or desk.is_blocked(session.primary)
        return waits and bool(desk.requests or desk.awaited_results) and not session.has_async_tools

    @property
    def alternative(self) -> str:
        if self._is_blocked:
            return "open the queue"
        return "raise the budget" if self.desk.session.is_at_budget else ""

    def about(self, width: int) -> list[Text]:
        session = self.desk.session
        if self._is_blocked:
            words = "The session waits on a request, and takes no message until that is answered."
            notes = [line((words, "warning"))]
        elif session.is_at_budget:
            words = "The session is at its budget, and takes no message until that is raised."
            notes = [line((words, "warning"))]
        elif is_working(session, session.primary):
            notes = [line(("It is queued until the coordinator's turn ends.", "muted"))]
        else:
            notes = [line(("The coordinator is idle, and reads it at once.", "muted"))]
        if not self._selected.is_primary:
            child = self.desk.name(self._selected)
            notes.insert(0, line((f"This goes to the coordinator, not to {child}.", "info")))
        return notes

    def objection(self, text: str) -> str | None:
        return None if text.strip() else "Type a message to send."

    def keep(self, text: str) -> None:
        self.desk.acting.steering.draft = text

    def send(self, text: str) -> None:
        self.desk.acting.steering.message(text)

    def do_alternative(self) -> None:
        self.app.open(Queue(self.desk) if self._is_blocked else Budget(self.desk))
