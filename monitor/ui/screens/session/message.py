"""A message to the coordinator."""

from rich.text import Text

from monitor.actions.steering import Steering
from monitor.state.activity import is_working
from monitor.state.steering import waits_on_a_request, why_no_message
from monitor.state.threads import Thread
from monitor.ui.render.lines import line
from monitor.ui.screens.editor import Editor
from monitor.ui.screens.session.budget import BudgetEditor
from monitor.ui.widgets.fields import Field


class Message(Editor):
    def __init__(self, steering: Steering, selected: Thread) -> None:
        super().__init__(Field(steering.draft, placeholder="Your message"))
        self._steering, self._session, self._selected = steering, steering.session, selected

    @property
    def heading(self) -> str:
        name = self._session.threads.name(self._session.primary)
        return self._steering.naming(f"Message to {name}")

    @property
    def why_cannot_send(self) -> str | None:
        return self._steering.why_cannot_send

    @property
    def alternative(self) -> str:
        if waits_on_a_request(self._session):
            return "open the queue"
        return "raise the budget" if self._session.is_at_budget else ""

    def about(self, width: int) -> list[Text]:
        session = self._session
        if why := why_no_message(session):
            notes = [line((why, "warning"))]
        elif is_working(session, session.primary):
            notes = [line(("It is queued until the coordinator's turn ends.", "muted"))]
        else:
            notes = [line(("The coordinator is idle, and reads it at once.", "muted"))]
        if not self._selected.is_primary:
            child = session.threads.name(self._selected)
            notes.insert(0, line((f"This goes to the coordinator, not to {child}.", "info")))
        return notes

    def objection(self, text: str) -> str | None:
        return None if text.strip() else "Type a message to send."

    def save_draft(self, text: str) -> None:
        self._steering.draft = text

    def send(self, text: str) -> None:
        self._steering.message(text)

    def do_alternative(self) -> None:
        if waits_on_a_request(self._session):
            self.app.show_queue()
        else:
            self.app.open(BudgetEditor(self._steering))
