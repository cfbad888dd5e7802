"""Confirmations that say what will follow: interrupting, archiving and removing the budget."""

from monitor.actions.steering import Steering
from monitor.protocol.money import dollars
from monitor.state.activity import anyone_is_busy, is_blocked, is_working
from monitor.state.changes import Topic
from monitor.state.requests import Request
from monitor.state.threads import Thread
from monitor.text import counted
from monitor.ui.input.keys import Key
from monitor.ui.render.lines import Part, TextFrame, line, prose, ready
from monitor.ui.render.requests import request_row
from monitor.ui.screens.dialog import ConfirmDialog
from monitor.ui.screens.session import keys
from monitor.ui.widgets.pager import Pager, Paging


class Question(Paging, ConfirmDialog):
    KEYS = keys.CONFIRM
    WIDEST = 84

    def __init__(self, steering: Steering, thread: Thread) -> None:
        super().__init__()
        self.steering, self.session = steering, steering.session
        self.thread, self.who = thread, self.session.threads.name(thread)
        self.pager = Pager(self._consequences)
        self._has_changed = self.session.changes.watch(Topic.STATUS, Topic.REQUESTS)

    def affected(self) -> list[Thread]:
        return [self.thread]

    def remarks(self) -> list[str]:
        raise NotImplementedError

    def act(self) -> None:
        raise NotImplementedError

    def catch_up(self) -> None:
        if self._has_changed():
            self.pager.rewrite()

    def _consequences(self, frame: TextFrame) -> list[Part]:
        session, by_thread = self.session, self.session.approvals.waiting.by_thread
        if why := self.steering.why_cannot_send:
            return prose(why, frame, "warning")
        threads = self.affected()
        stopping = [t for t in threads if is_working(session, t) or is_blocked(session, t)]
        closing = [call for thread in threads for call in by_thread.get(thread, ())]
        parts: list[Part] = []
        if stopping:
            names = ", ".join(map(session.threads.name, stopping))
            parts += prose(f"{counted(len(stopping), 'thread')} will stop: {names}.", frame, "bold")
        if closing:
            words = f"{counted(len(closing), 'request')} will close unanswered:"
            rows = (
                request_row(Request(session, call), self.app.now(), frame.width) for call in closing
            )
            parts.append(ready(line((words, "warning")), *rows))
        return parts + prose("\n".join(self.remarks()), frame, "muted" if parts else "")

    @property
    def subject(self) -> object:
        return self.thread if self.pager.was_drawn else None

    def why_not(self, key: Key) -> str | None:
        return self.steering.why_cannot_send if key.action == "confirm" else None

    def do_confirm(self) -> None:
        self.do_close()
        self.act()


class InterruptThread(Question):
    @property
    def heading(self) -> str:
        return f"Interrupt {self.who}?"

    def remarks(self) -> list[str]:
        if self.thread.is_advisor:
            return ["This abandons the consultation, and the coordinator goes on without advice."]
        if self.thread.is_primary:
            return ["Its children go on. I interrupts all threads."]
        return ["The coordinator is not told. Every other thread goes on."]

    def act(self) -> None:
        self.steering.interrupt(self.thread)


class InterruptAll(Question):
    @property
    def heading(self) -> str:
        return self.steering.naming("Interrupt all threads?")

    def affected(self) -> list[Thread]:
        return [thread for thread in self.session.threads.all if not thread.run_id]

    def remarks(self) -> list[str]:
        remarks = ["The session stays open, and a message starts it again."]
        if self.session.has_open_run:
            remarks.append(
                "It ends no workflow run, and their requests may stay open. "
                "A run may pause until your next message."
            )
        elif not anyone_is_busy(self.session):
            remarks.insert(0, "No thread is working, so this has no effect.")
        return remarks

    def act(self) -> None:
        self.steering.interrupt(None)


class RemoveBudget(Question):
    @property
    def heading(self) -> str:
        return self.steering.naming("Remove the budget?")

    def affected(self) -> list[Thread]:
        return []

    def remarks(self) -> list[str]:
        return [
            "This is permanent: the session can never be given a budget again.",
            f"It can then spend without limit. {dollars(self.session.spent or 0)} is spent so far.",
        ]

    def act(self) -> None:
        self.steering.remove_budget()


class Archive(Question):
    @property
    def heading(self) -> str:
        return f"Archive {self.who}?"

    def remarks(self) -> list[str]:
        remarks = ["It can be given no more work. Its transcript stays readable."]
        if is_working(self.session, self.thread):
            remarks.insert(0, "It is interrupted first, and archived once it is idle.")
        return remarks

    def act(self) -> None:
        self.steering.archive(self.thread)
