"""The actions that steer a session: which dialog each opens, and when it cannot apply."""

from collections.abc import Callable

from monitor.state.activity import is_working, status
from monitor.state.threads import Thread
from monitor.ui.desk import Desk
from monitor.ui.screens.budget import Budget
from monitor.ui.screens.message import Message
from monitor.ui.screens.questions import Archive, Interrupt, InterruptAll
from monitor.ui.view import View

DIALOGS: dict[str, Callable[[Desk, Thread], View]] = {
    "message": Message,
    "interrupt": Interrupt,
    "interrupt_all": InterruptAll,
    "archive": Archive,
    "budget": lambda desk, _: Budget(desk),
}


def why_not(desk: Desk, action: str, thread: Thread) -> str | None:
    if action not in DIALOGS:
        return None
    if desk.cannot_act:
        return desk.cannot_act
    session = desk.session
    match action:
        case "message" if desk.acting.steering.is_sending:
            return "Your last message is still on its way."
        case "budget" if session.budget is None:
            return "This session has no budget, and the service cannot give it one."
        case "interrupt" | "interrupt_all" if session.is_at_budget:
            return "At the budget, an interrupt has no effect."
        case "interrupt":
            return _why_not_interrupt(desk, thread)
        case "archive":
            return _why_not_archive(desk, thread)
    return None


def _why_not_interrupt(desk: Desk, thread: Thread) -> str | None:
    session = desk.session
    if thread.run_id:
        return "An interrupt has no effect on a workflow run's thread."
    if not thread.id:
        return "This thread has no id, so it cannot be interrupted alone. I interrupts all."
    if status(session, thread) == "terminated":
        return "This thread has ended."
    if not (is_working(session, thread) or desk.is_blocked(thread)):
        return "This thread is idle, so an interrupt would have no effect."
    return None


def _why_not_archive(desk: Desk, thread: Thread) -> str | None:
    if thread.is_primary:
        return "The primary thread cannot be archived: select a child."
    if thread.is_archived:
        return "This thread is archived already."
    if (run := desk.session.runs.get(thread.run_id or "")) and run.is_open:
        return "A thread cannot be archived while its workflow run is open."
    return None
