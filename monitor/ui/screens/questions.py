"""Confirmations that say what will stop: interrupting and archiving."""

from textual.app import ComposeResult

from monitor.state.activity import is_working
from monitor.state.threads import Thread
from monitor.text import counted
from monitor.ui import keys
from monitor.ui.desk import Desk
from monitor.ui.dialog import Confirmation
from monitor.ui.keys import Key
from monitor.ui.render.lines import Frame, Part, line, prose, ready
from monitor.ui.render.requests import request_row
from monitor.ui.widgets.sheet import Reading, Sheet


class Question(Reading, Confirmation):
    KEYS = keys.CONFIRM
    WIDEST = 84

    def __init__(self, desk: Desk, thread: Thread) -> None:
        super().__init__(desk)
        self.thread, self.who = thread, desk.name(thread)
        self.sheet = Sheet(self._consequences)
        self._as_of: object = None

    def contents(self) -> ComposeResult:
        yield self.sheet

    def affected(self) -> list[Thread]:
        return [self.thread]

    def remarks(self) -> list[str]:
        raise NotImplementedError

    def act(self) -> None:
        raise NotImplementedError

    def catch_up(self) -> None:
        if self.desk.activities is not self._as_of:
            self._as_of = self.desk.activities
            self.sheet.rewrite()

    def _consequences(self, frame: Frame) -> list[Part]:
        desk, by_thread = self.desk, self.desk.session.approvals.waiting.by_thread
        if desk.cannot_act:
            return prose(desk.cannot_act, frame, "warning")
        threads = self.affected()
        stopping = [t for t in threads if is_working(desk.session, t) or desk.is_blocked(t)]
        closing = [call for thread in threads for call in by_thread.get(thread, ())]
        parts: list[Part] = []
        if stopping:
            names = ", ".join(map(desk.name, stopping))
            parts += prose(f"{counted(len(stopping), 'thread')} will stop: {names}.", frame, "bold")
        if closing:
            words = f"{counted(len(closing), 'request')} will close unanswered:"
            rows = (request_row(desk, call, frame.width) for call in closing)
            parts.append(ready(line((words, "warning")), *rows))
        return parts + prose("\n".join(self.remarks()), frame, "muted" if parts else "")

    @property
    def subject(self) -> object:
        return self.thread if self.sheet.was_drawn else None

    def why_not(self, key: Key) -> str | None:
        return self.desk.cannot_act if key.action == "confirm" else None

    def do_confirm(self) -> None:
        self.do_close()
        self.act()


class Interrupt(Question):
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
        self.desk.acting.steering.interrupt(self.thread)


class InterruptAll(Question):
    @property
    def heading(self) -> str:
        return "Interrupt all threads?"

    def affected(self) -> list[Thread]:
        return [thread for thread in self.desk.session.threads.all if not thread.run_id]

    def remarks(self) -> list[str]:
        remarks = ["The session stays open, and a message starts it again."]
        if any(run.is_open for run in self.desk.session.runs.values()):
            remarks.append(
                "It ends no workflow run, and their requests may stay open. "
                "A run may pause until your next message."
            )
        elif not self.desk.anyone_is_busy:
            remarks.insert(0, "No thread is working, so this has no effect.")
        return remarks

    def act(self) -> None:
        self.desk.acting.steering.interrupt(None)


class Archive(Question):
    @property
    def heading(self) -> str:
        return f"Archive {self.who}?"

    def remarks(self) -> list[str]:
        remarks = ["It can be given no more work. Its transcript stays readable."]
        if is_working(self.desk.session, self.thread):
            remarks.insert(0, "It is interrupted first, and archived once it is idle.")
        return remarks

    def act(self) -> None:
        self.desk.acting.steering.archive(self.thread)
