"""The main screen: the thread tree, the selected thread's events, and what waits."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import partial

from rich.cells import cell_len
from rich.text import Text
from textual import events
from textual.app import ComposeResult
from textual.containers import Horizontal

from monitor.live.exports import Exports
from monitor.live.inbox import Inbox
from monitor.live.session.following import LiveSession
from monitor.live.session.steering import Steering
from monitor.records.replay import Replay
from monitor.state.activity import (
    NEEDS_ATTENTION,
    activities,
    activity,
    is_read,
)
from monitor.state.order import Entry
from monitor.state.requests import Request
from monitor.state.search import next_trouble
from monitor.state.threads import Thread
from monitor.ui.input.keys import Guard, Key
from monitor.ui.render.bar import session_bar
from monitor.ui.render.header import header, inbox_marks, link_mark
from monitor.ui.render.lines import at_most
from monitor.ui.screens.help import Help
from monitor.ui.screens.home import Home
from monitor.ui.screens.session import keys
from monitor.ui.screens.session.budget import Budget
from monitor.ui.screens.session.decisions import Decisions
from monitor.ui.screens.session.details import Details
from monitor.ui.screens.session.entry import WholeEntry, entry_text
from monitor.ui.screens.session.message import Message
from monitor.ui.screens.session.pane import Pane
from monitor.ui.screens.session.questions import Archive, Interrupt, InterruptAll
from monitor.ui.screens.session.search_bar import SearchBar
from monitor.ui.screens.session.timeline import Timeline
from monitor.ui.screens.session.tree import ThreadTree
from monitor.ui.screens.view import View
from monitor.ui.widgets.canvas import Box, Canvas

_TWO_PANES = 76  # columns


_STEERING: dict[str, Callable[[Steering, Thread], View]] = {
    "message": Message,
    "interrupt": Interrupt,
    "interrupt_all": InterruptAll,
    "archive": Archive,
    "budget": lambda steering, _: Budget(steering),
}


class Main(Home):
    KEYS = keys.MAIN
    PALETTE_ONLY = keys.EXPORTS

    def __init__(
        self,
        source: LiveSession | Replay,
        inbox: Inbox,
        steering: Steering | None = None,
        exports: Exports | None = None,
        *,
        is_demo: bool = False,
    ) -> None:
        """A replay has no steering and no exports."""
        super().__init__()
        self.session, self._source, self._inbox = source.session, source, inbox
        self._steering, self._exports, self._is_demo = steering, exports, is_demo
        self._live = source if isinstance(source, LiveSession) else None
        self.threads, self.pane = ThreadTree(self.session), Pane(source, inbox)
        self.search = SearchBar(
            self.session, self._study, self.threads, self.pane, self._has_all_of
        )
        self._threads_box = Box(self.threads, id="threads")
        self._events_box = Box(self.pane, id="events")

    def contents(self) -> ComposeResult:
        yield Horizontal(self._threads_box, self._events_box, id="panes")
        yield Canvas(self._bar, id="bar")
        yield self.search

    def header(self, width: int, *, counts: bool = False) -> Text:
        live, marks = self._live, inbox_marks(self._inbox, self.session.id, counts=counts)
        if live and live.history.client.settings.read_only:
            marks.append(("read-only", "info"))
        marks.append(link_mark(live.link if live else None))
        return header(self.session, marks, self.app.now(), width, is_demo=self._is_demo)

    def _bar(self, width: int, _: int) -> list[Text]:
        """Blank under a dialog, where it is painted too seldom to stay true."""
        rows = session_bar(self._source, self._inbox, self.app.now(), width)
        return [row if self.is_active else Text() for row in rows]

    def _study(self, threads: Sequence[Thread]) -> None:
        if self._live:
            self._live.study(threads)

    def _has_all_of(self, thread: Thread) -> bool:
        return is_read(self.session, thread) if self._live else thread.transcript.complete

    def on_mount(self) -> None:
        self._give_keys_to(self.pane if self._is_narrow else self.threads)

    @property
    def _is_narrow(self) -> bool:
        return self.app.size.width < _TWO_PANES

    def catch_up(self) -> None:
        self.set_class(self._is_narrow, "narrow")
        if self.field:
            self.search.catch_up()
        self.threads.catch_up()
        thread = self.pane.thread = self.threads.selected
        if self._live and self._live.children:
            in_sight = [item for item in self.threads.in_sight if isinstance(item, Thread)]
            self._live.children.look_at([thread], in_sight)
        if self.is_active and not self.field:
            self._study(())
        self._threads_box.set_title(self.threads.heading)
        self._events_box.set_title(self._about(thread), self.pane.footnote)

    def _about(self, thread: Thread) -> str:
        if not self.session.is_ready:
            return ""
        model = thread.info.agent.model_id if thread.info and thread.info.agent else None
        name, doing = self.session.threads.name(thread), activity(self.session, thread)
        room = self.pane.size.width - 4
        if model and cell_len(whole := f"{name} · {model} · {doing}") <= room:
            return whole
        return f"{at_most(name, max(room - len(doing) - 3, 8))} · {doing}"

    @property
    def own_requests(self) -> list[Request]:
        return self._inbox.requests_in(self.session)

    @property
    def lets_the_queue_open(self) -> bool:
        return self.field is None and not self.pane.is_scrolled_back

    def go_to(self, thread: Thread, entry: Entry | None = None) -> None:
        self.app.close_all_above(self)
        self.threads.select(thread)
        self.pane.thread = thread
        if entry:
            self.pane.reveal(entry)
        else:
            self.pane.follow()
        if entry or self._is_narrow:
            self._give_keys_to(self.pane)

    # Keys

    @property
    def subject(self) -> object:
        return (
            self.session
        )  # leaving it for the list, where Enter attaches, is guarded like sending

    def keys_now(self) -> Iterable[Key]:
        if self.field:
            return self.search.keys_now()
        labels = {
            "other_pane": "threads" if self.pane.has_the_keys else "events",
            "bottom": "" if self.pane.is_following else "follow",
            "open": "open" if self.pane.has_the_keys else "",
        }
        now = [replace(k, label=labels[k.action]) if k.action in labels else k for k in self.KEYS]
        if self._inbox.is_for_many:  # the overview takes no text, and so is one key away
            back = replace(keys.SESSIONS, label="all sessions", guard=Guard.LEADS)
            return [back, *(key for key in now if key is not keys.SESSIONS)]
        return now

    def why_not(self, key: Key) -> str | None:
        match key.action:
            case "queue":
                return self._inbox.why_no_queue
            case "open" | "copy" if not (self.pane.current or self.threads.is_on_a_group):
                return "This thread has no entries."
            case "sessions" | "export_jsonl" | "export_markdown" if not self._live:
                return "This is a replay: there is no service to ask."
            case "export_jsonl" | "export_markdown" if self.session.ended == "deleted":
                return "An export is read from the service, which has deleted this session."
            case action if action in _STEERING and self._steering:
                return self._steering.why_not(action, self.threads.selected)
            case action if action in _STEERING:
                return "This is a replay: nothing can be sent."
        return None

    def perform(self, key: Key) -> None:
        self.pane.thread = self.threads.selected
        if self._steering and (dialog := _STEERING.get(key.action)):
            self.app.open(dialog(self._steering, self.threads.selected))
        else:
            getattr(self.search, f"do_{key.action}", partial(super().perform, key))()

    def on_click(self, event: events.Click) -> None:
        if isinstance(event.widget, Pane | ThreadTree):
            self._give_keys_to(event.widget)

    def _give_keys_to(self, widget: Pane | ThreadTree) -> None:
        for each, box in ((self.threads, self._threads_box), (self.pane, self._events_box)):
            each.has_the_keys = each is widget
            box.set_class(each is widget, "has-the-keys")

    def do_other_pane(self) -> None:
        self._give_keys_to(self.threads if self.pane.has_the_keys else self.pane)

    def do_up(self) -> None:
        (self.pane if self.pane.has_the_keys else self.threads).move(-1)

    def do_down(self) -> None:
        (self.pane if self.pane.has_the_keys else self.threads).move(1)

    def do_next_thread(self) -> None:
        self.threads.step(1)

    def do_previous_thread(self) -> None:
        self.threads.step(-1)

    def do_fold(self) -> None:
        self.threads.toggle()

    def do_page_up(self) -> None:
        self.pane.page(-1)

    def do_page_down(self) -> None:
        self.pane.page(1)

    def do_top(self) -> None:
        self.pane.go_to_top()

    def do_bottom(self) -> None:
        self.pane.follow()

    def do_bookkeeping(self) -> None:
        self.pane.shows_bookkeeping ^= True

    def do_attend(self) -> None:
        doing = activities(self.session)
        around = self.session.threads.starting_after(self.threads.selected)
        if thread := next((t for t in around if doing[t] in NEEDS_ATTENTION), None):
            self.go_to(thread)
        else:
            self.app.say("No thread needs attention.")

    def do_next_error(self) -> None:
        after = None if self.pane.is_following else self.pane.current
        if found := next_trouble(self.session, self.threads.selected, after):
            self.go_to(*found)
        else:
            self.app.say("No error or denial in the threads that have been read.")

    def do_open(self) -> None:
        if self.threads.has_the_keys and self.threads.is_on_a_group:
            self.threads.toggle()
        elif self.threads.has_the_keys and self._is_narrow:
            self._give_keys_to(self.pane)
        elif entry := self.pane.current:
            self.app.open(WholeEntry(self.session, self._inbox, self.pane.thread, entry))

    def do_copy(self) -> None:
        if entry := self.pane.current:
            self.app.copy(entry_text(self.session, self.pane.thread, entry))

    def do_search(self) -> None:
        self._give_keys_to(self.pane)
        self.field = self.search.open()
        self.set_focus(self.field)

    def do_close_search(self) -> None:
        self.search.close()
        self.field = None
        self.set_focus(None)

    def do_queue(self) -> None:
        self.app.show_queue()

    def do_details(self) -> None:
        problems = self._source.problems if isinstance(self._source, Replay) else ()
        self.app.open(Details(self.session, self.threads.selected, problems))

    def do_timeline(self) -> None:
        self.app.open(Timeline(self.session, self._inbox, self._study, self.threads.selected))

    def do_decisions(self) -> None:
        self.app.open(Decisions(self._inbox, self.session, self._study))

    def do_help(self) -> None:
        self.app.open(Help(self))

    def do_sessions(self) -> None:
        self.app.show_sessions()

    def do_export_jsonl(self) -> None:
        self._export("jsonl")

    def do_export_markdown(self) -> None:
        self._export("markdown")

    def _export(self, format: str) -> None:
        if self._exports:
            self._exports.start(self.session.id, format, self.app.now())
