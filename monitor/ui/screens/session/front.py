"""What a session's full screens share: the header, the ending, the bar, and keys for dialogs."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from rich.text import Text
from textual.app import ComposeResult

from monitor.actions.export import Exports
from monitor.actions.results import Results
from monitor.actions.steering import Steering
from monitor.approvals.inbox import Inbox
from monitor.records.replay import Replay
from monitor.state.requests import Request
from monitor.state.threads import Thread
from monitor.sync.session.following import LiveSession
from monitor.ui.input.keys import Key
from monitor.ui.render.bar import session_bar
from monitor.ui.render.header import header, inbox_marks, link_mark
from monitor.ui.screens import help
from monitor.ui.screens.home import Home
from monitor.ui.screens.rules import dialog as rules_dialog
from monitor.ui.screens.session import budget, details, files, keys, message, questions, timeline
from monitor.ui.screens.session.ending import EndingCard
from monitor.ui.screens.view import View
from monitor.ui.widgets.canvas import Canvas

_STEERING: dict[str, Callable[[Steering, Thread], View]] = {
    "message": lambda steering, thread: message.Message(steering, thread),
    "interrupt": lambda steering, thread: questions.InterruptThread(steering, thread),
    "interrupt_all": lambda steering, thread: questions.InterruptAll(steering, thread),
    "archive": lambda steering, thread: questions.Archive(steering, thread),
    "budget": lambda steering, _: budget.BudgetEditor(steering),
}


@dataclass(frozen=True)
class Opened:
    """A session that is open. A replay has no steering and no exports."""

    source: LiveSession | Replay
    inbox: Inbox
    results: Results
    steering: Steering | None = None
    exports: Exports | None = None
    is_demo: bool = False


class Front(Home):
    PALETTE_ONLY = keys.EXPORTS

    def __init__(self, opened: Opened) -> None:
        super().__init__()
        self._opened, self._inbox, self.session = opened, opened.inbox, opened.source.session
        self._live = opened.source if isinstance(opened.source, LiveSession) else None
        self.ending = EndingCard(opened.results)

    def panes(self) -> ComposeResult:
        raise NotImplementedError

    @property
    def selected(self) -> Thread:
        raise NotImplementedError

    def contents(self) -> ComposeResult:
        yield from self.panes()
        yield self.ending
        yield Canvas(self._bar, id="bar")

    def header(self, width: int, *, counts: bool = False) -> Text:
        live, marks = self._live, inbox_marks(self._inbox, self.session.id, counts=counts)
        if live and live.history.client.settings.read_only:
            marks.append(("read-only", "info"))
        marks.append(link_mark(live.link if live else None, self.app.today()))
        return header(self.session, marks, self.app.now(), width, is_demo=self._opened.is_demo)

    def _bar(self, width: int, _: int) -> list[Text]:
        """Blank under a dialog, where it is painted too seldom to stay true."""
        rows = session_bar(self._opened.source, self._inbox, self.app.now(), width)
        return [row if self.is_active else Text() for row in rows]

    def _study(self, threads: Sequence[Thread]) -> None:
        if self._live:
            self._live.study(threads)

    def catch_up(self) -> None:
        self.ending.catch_up()
        if self.is_active and not self.field:
            self._study(self.ending.wants_read)

    @property
    def own_requests(self) -> list[Request]:
        return self._inbox.requests_in(self.session)

    @property
    def lets_the_queue_open(self) -> bool:
        return True

    def why_not(self, key: Key) -> str | None:
        steering = self._opened.steering
        match key.action:
            case "ending" if not self.ending.has_come:
                return "The session has not finished."
            case "sessions" | "export_jsonl" | "export_markdown" if not self._live:
                return "This is a replay: there is no service to ask."
            case "export_jsonl" | "export_markdown" if self.session.ended == "deleted":
                return "An export is read from the service, which has deleted this session."
            case action if action in _STEERING and steering:
                return steering.why_not(action, self.selected)
            case action if action in _STEERING:
                return "This is a replay: nothing can be sent."
        return super().why_not(key)

    def perform(self, key: Key) -> None:
        if (steering := self._opened.steering) and (dialog := _STEERING.get(key.action)):
            self.app.open(dialog(steering, self.selected))
        else:
            super().perform(key)

    def do_sessions(self) -> None:
        self.app.show_sessions()

    def do_files(self) -> None:
        self.app.open(files.ChangedFiles(self._opened.results, self._study))

    def do_ending(self) -> None:
        self.ending.is_hidden ^= True

    def do_details(self) -> None:
        source = self._opened.source
        problems = source.problems if isinstance(source, Replay) else ()
        self.app.open(details.Details(self.session, self.selected, problems))

    def do_timeline(self) -> None:
        self.app.open(timeline.Timeline(self.session, self._study, self.selected))

    def do_rules(self) -> None:
        self.app.open(rules_dialog.RulesAndDecisions(self._inbox, self.session))

    def do_help(self) -> None:
        self.app.open(help.Help(self))

    def do_export_jsonl(self) -> None:
        self._export("jsonl")

    def do_export_markdown(self) -> None:
        self._export("markdown")

    def _export(self, format: str) -> None:
        if exports := self._opened.exports:
            exports.start(self.session.id, format, self.app.now())
