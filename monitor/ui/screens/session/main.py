"""The main screen: the thread tree, the selected thread's events, and what waits."""

from collections.abc import Iterable
from dataclasses import replace
from functools import partial

from rich.cells import cell_len
from textual import events
from textual.app import ComposeResult
from textual.containers import Horizontal

from monitor.state.activity import NEEDS_ATTENTION, activities, activity, is_read
from monitor.state.failures import what_stopped
from monitor.state.order import Entry
from monitor.state.search import next_trouble
from monitor.state.threads import Thread
from monitor.ui.input.keys import Guard, Key, relabelled
from monitor.ui.render.lines import at_most
from monitor.ui.screens.session import entry as whole_entry
from monitor.ui.screens.session import keys, wall
from monitor.ui.screens.session.front import Front, Opened
from monitor.ui.screens.session.pane import Pane
from monitor.ui.screens.session.search_bar import SearchBar
from monitor.ui.screens.session.tree import ThreadTree
from monitor.ui.widgets.canvas import Box

_TWO_PANES = 76  # columns


class Main(Front):
    KEYS = keys.MAIN

    def __init__(self, opened: Opened) -> None:
        super().__init__(opened)
        self.threads, self.pane = ThreadTree(self.session), Pane(opened.source, opened.inbox)
        self.search = SearchBar(
            self.session, self._study, self.threads, self.pane, self._has_all_of
        )
        self._threads_box = Box(self.threads, id="threads")
        self._events_box = Box(self.pane, id="events")

    def panes(self) -> ComposeResult:
        yield Horizontal(self._threads_box, self._events_box, id="panes")

    def contents(self) -> ComposeResult:
        yield from super().contents()
        yield self.search

    @property
    def selected(self) -> Thread:
        return self.threads.selected

    def _has_all_of(self, thread: Thread) -> bool:
        return is_read(self.session, thread) if self._live else thread.transcript.complete

    def on_mount(self) -> None:
        self._give_keys_to(self.pane if self._is_narrow else self.threads)

    @property
    def _is_narrow(self) -> bool:
        return self.app.size.width < _TWO_PANES

    @property
    def _is_behind_the_wall(self) -> bool:
        return any(isinstance(each, Front) and each is not self for each in self.app.screen_stack)

    def redraw(self) -> None:
        if not self._is_behind_the_wall:
            super().redraw()

    def catch_up(self) -> None:
        if self._is_behind_the_wall:
            return
        self.set_class(self._is_narrow, "narrow")
        if self.field:
            self.search.catch_up()
        self.threads.catch_up()
        thread = self.pane.thread = self.threads.selected
        if self._live and self._live.children:
            in_sight = [item for item in self.threads.in_sight if isinstance(item, Thread)]
            self._live.children.look_at([thread], in_sight)
        super().catch_up()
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
        """`S` leads to the list, where Enter attaches, so it is guarded like sending."""
        return self.session

    def keys_now(self) -> Iterable[Key]:
        if self.field:
            return self.search.keys_now()
        now = relabelled(
            self.KEYS,
            other_pane="threads" if self.pane.has_the_keys else "events",
            bottom="" if self.pane.is_following else "follow",
            open="open" if self.pane.has_the_keys else "",
        )
        if self._inbox.is_for_many:  # the overview takes no text, and so is one key away
            back = replace(keys.SESSIONS, label="all sessions", guard=Guard.LEADS)
            return [back, *(key for key in now if key is not keys.SESSIONS)]
        return now

    def why_not(self, key: Key) -> str | None:
        match key.action:
            case "open" | "copy" if not (self.pane.current or self.threads.is_on_a_group):
                return "This thread has no entries."
            case "wall" if not self._live:
                return "This is a replay: the wall shows threads as they work."
            case "wall" if not self.session.is_ready:
                return "Still attaching."
        return super().why_not(key)

    def perform(self, key: Key) -> None:
        self.pane.thread = self.threads.selected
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
        here, after = self.selected, None if self.pane.is_following else self.pane.current
        if after is None and (cause := what_stopped(self.session, here)):
            self.go_to(here, cause)
        elif found := next_trouble(self.session, here, after):
            self.go_to(*found)
        else:
            self.app.say("No error or denial in the threads that have been read.")

    def do_open(self) -> None:
        if self.threads.has_the_keys and self.threads.is_on_a_group:
            self.threads.toggle()
        elif self.threads.has_the_keys and self._is_narrow:
            self._give_keys_to(self.pane)
        elif entry := self.pane.current:
            self.app.open(
                whole_entry.WholeEntry(self.session, self._inbox, self.pane.thread, entry)
            )

    def do_copy(self) -> None:
        if entry := self.pane.current:
            self.app.copy(whole_entry.entry_text(self.session, self.pane.thread, entry))

    def do_search(self) -> None:
        self._give_keys_to(self.pane)
        self.type_in(self.search.open())

    def do_close_search(self) -> None:
        self.search.close()
        self.type_in(None)

    def do_wall(self) -> None:
        if self._live and self._live.children:
            self.app.open(wall.Wall(self._opened, self._live.children, self.selected))
