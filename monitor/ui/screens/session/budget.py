"""A new cap on what the session may spend."""

from rich.text import Text

from monitor.actions.steering import Steering
from monitor.protocol.money import dollars, parse_cents
from monitor.state.steering import why_no_budget, why_not_this_budget
from monitor.ui.render.lines import line
from monitor.ui.screens.editor import Editor
from monitor.ui.screens.session.questions import RemoveBudget
from monitor.ui.widgets.fields import Field


class BudgetEditor(Editor):
    WIDEST = 70
    SEND = "set the cap"

    def __init__(self, steering: Steering) -> None:
        super().__init__(Field(placeholder="5, $7.50 or 7,50", one_line=True))
        self._steering = steering

    @property
    def heading(self) -> str:
        return self._steering.naming("Budget")

    @property
    def alternative(self) -> str:
        return "" if self.why_cannot_send else "remove the budget"

    def do_alternative(self) -> None:
        self.do_close()
        self.app.open(RemoveBudget(self._steering, self._steering.session.primary))

    @property
    def why_cannot_send(self) -> str | None:
        return self._steering.why_cannot_send or why_no_budget(self._steering.session)

    def about(self, width: int) -> list[Text]:
        session, typed = self._steering.session, self.field.text
        spent = session.spent or 0
        now = line(f"{dollars(spent)} is spent, of a cap of {dollars(session.budget or 0)}.")
        if why := self.objection(typed):
            return [now, line((why, "warning" if typed.strip() else "muted"))]
        cap = parse_cents(typed)
        left = (f", which leaves {dollars(cap - spent)}.", "muted")
        return [now, line("The new cap is ", (dollars(cap), "success.bold"), left)]

    def objection(self, text: str) -> str | None:
        if not text.strip():
            return "Type the new cap, in dollars."
        try:
            cap = parse_cents(text)
        except ValueError as error:
            return str(error)
        return why_not_this_budget(self._steering.session, cap)

    def send(self, text: str) -> None:
        self._steering.set_budget(parse_cents(text))
