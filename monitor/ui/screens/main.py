"""The main screen: the thread tree, the selected thread's events, and what waits."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import partial

from rich.cells import cell_len
from rich.text import Text
from textual import events
from textual.app import ComposeResult, SystemCommand
from textual.containers import Horizontal

from monitor.live.export import export_here
from monitor.state.activity import NEEDS_ATTENTION, activity
from monitor.state.order import Entry
from monitor.state.search import next_trouble
from monitor.state.threads import Thread
from monitor.ui import keys
from monitor.ui.desk import Desk
from monitor.ui.keys import Key
from monitor.ui.render.bar import bar
from monitor.ui.render.header import header
from monitor.ui.render.lines import at_most
from monitor.ui.screens import steering
from monitor.ui.screens.decisions import Decisions
from monitor.ui.screens.details import Details
from monitor.ui.screens.entry import WholeEntry, entry_text
from monitor.ui.screens.help import Help
from monitor.ui.screens.queue import Queue
from monitor.ui.screens.timeline import Timeline
from monitor.ui.view import View
from monitor.ui.widgets.canvas import Box, Canvas
from monitor.ui.widgets.footer import Footer
from monitor.ui.widgets.pane import Pane
from monitor.ui.widgets.search_bar import SearchBar
from monitor.ui.widgets.tree import ThreadTree

_TWO_PANES = 76  # columns


class Main(View):
    KEYS = keys.MAIN

    def __init__(self, desk: Desk) -> None:
        super().__init__()
        self.desk = desk
        self.threads, self.pane = ThreadTree(desk), Pane(desk)
        self.search = SearchBar(desk, self.threads, self.pane)
        self._threads_box = Box(self.threads, id="threads")
        self._events_box = Box(self.pane, id="events")

    def compose(self) -> ComposeResult:
        yield Canvas(lambda width, _: [header(self.desk, width)], id="header")
        yield Horizontal(self._threads_box, self._events_box, id="panes")
        yield Canvas(self._bar, id="bar")
        yield self.search
        yield Footer(self)

    def _bar(self, width: int, _: int) -> list[Text]:
        """Blank under a dialog, where it is painted too seldom to stay true."""
        return [row if self.is_active else Text() for row in bar(self.desk, width)]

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
        if self.desk.live:
            in_sight = [item for item in self.threads.in_sight if isinstance(item, Thread)]
            self.desk.live.children.look_at(thread, in_sight)
        if self.is_active and not self.field:
            self.desk.study(())
        self._threads_box.set_title(self.threads.heading)
        self._events_box.set_title(self._about(thread), self.pane.footnote)
        if self._should_pop_up():
            self.app.guard.surprise(self.app.steady())
            self.do_queue()

    def _about(self, thread: Thread) -> str:
        if not self.desk.is_ready:
            return ""
        model = thread.info.agent.model_id if thread.info and thread.info.agent else None
        name, doing = self.desk.name(thread), activity(self.desk.session, thread)
        room = self.pane.size.width - 4
        if model and cell_len(whole := f"{name} · {model} · {doing}") <= room:
            return whole
        return f"{at_most(name, max(room - len(doing) - 3, 8))} · {doing}"

    def _should_pop_up(self) -> bool:
        app, desk = self.app, self.desk
        return (
            bool(desk.live and app.options.popup)
            and self.is_active
            and self.field is None
            and not self.pane.is_scrolled_back
            and app.guard.is_hands_off(app.steady())
            and not desk.left_for_later.issuperset(desk.requests)
        )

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
        return self.desk  # leaving it for the list, where Enter attaches, is guarded like sending

    def keys_now(self) -> Iterable[Key]:
        if self.field:
            return self.search.keys_now()
        labels = {
            "other_pane": "threads" if self.pane.has_the_keys else "events",
            "bottom": "" if self.pane.is_following else "follow",
            "open": "open" if self.pane.has_the_keys else "",
        }
        return [replace(k, label=labels[k.action]) if k.action in labels else k for k in self.KEYS]

    def why_not(self, key: Key) -> str | None:
        desk = self.desk
        match key.action:
            case "queue":
                return desk.why_no_queue
            case "open" | "copy" if not (self.pane.current or self.threads.is_on_a_group):
                return "This thread has no entries."
            case "sessions" | "export_jsonl" | "export_markdown" if not desk.live:
                return "This is a replay: there is no service to ask."
            case "export_jsonl" | "export_markdown" if desk.session.ended == "deleted":
                return "An export is read from the service, which has deleted this session."
        return steering.why_not(desk, key.action, self.threads.selected)

    def perform(self, key: Key) -> None:
        self.pane.thread = self.threads.selected
        if dialog := steering.DIALOGS.get(key.action):
            self.app.open(dialog(self.desk, self.threads.selected))
        else:
            getattr(self.search, f"do_{key.action}", partial(super().perform, key))()

    def commands(self) -> Iterator[SystemCommand]:
        """For the command palette. None of them sends: at most it opens a dialog."""
        for key in (*self.KEYS, *keys.PALETTE_ONLY):
            if key.action not in keys.NOT_IN_PALETTE and key is not keys.ABORT:
                why, shortcut = self.why_not(key), " or ".join(key.spelled)
                about = f"Unavailable. {why}" if why else shortcut and f"Key: {shortcut}"
                yield SystemCommand(key.help, about, partial(self._run_command, key))

    def _run_command(self, key: Key) -> None:
        if why := self.why_not(key):
            self.app.say(why)
        else:
            self.perform(key)
            self.app.changed()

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
        activities = self.desk.activities
        around = self.desk.session.threads.starting_after(self.threads.selected)
        if thread := next((t for t in around if activities[t] in NEEDS_ATTENTION), None):
            self.go_to(thread)
        else:
            self.app.say("No thread needs attention.")

    def do_next_error(self) -> None:
        after = None if self.pane.is_following else self.pane.current
        if found := next_trouble(self.desk.session, self.threads.selected, after):
            self.go_to(*found)
        else:
            self.app.say("No error or denial in the threads that have been read.")

    def do_open(self) -> None:
        if self.threads.has_the_keys and self.threads.is_on_a_group:
            self.threads.toggle()
        elif self.threads.has_the_keys and self._is_narrow:
            self._give_keys_to(self.pane)
        elif entry := self.pane.current:
            self.app.open(WholeEntry(self.desk, self.pane.thread, entry))

    def do_copy(self) -> None:
        if entry := self.pane.current:
            self.app.copy(entry_text(self.desk, self.pane.thread, entry))

    def do_search(self) -> None:
        self._give_keys_to(self.pane)
        self.field = self.search.open()
        self.set_focus(self.field)

    def do_close_search(self) -> None:
        self.search.close()
        self.field = None
        self.set_focus(None)

    def do_queue(self) -> None:
        self.app.open(Queue(self.desk))

    def do_details(self) -> None:
        self.app.open(Details(self.desk, self.threads.selected))

    def do_timeline(self) -> None:
        self.app.open(Timeline(self.desk, self.threads.selected))

    def do_decisions(self) -> None:
        self.app.open(Decisions(self.desk))

    def do_help(self) -> None:
        self.app.open(Help(self.desk, self))

    def do_palette(self) -> None:
        self.app.action_command_palette()

    def do_theme(self) -> None:
        self.app.search_themes()

    def do_sessions(self) -> None:
        self.app.list_sessions()

    def do_export_jsonl(self) -> None:
        export_here(
            self.desk.acting.context, self.desk.acting.service.decisions, "jsonl", self.desk.now()
        )

    def do_export_markdown(self) -> None:
        export_here(
            self.desk.acting.context,
            self.desk.acting.service.decisions,
            "markdown",
            self.desk.now(),
        )
