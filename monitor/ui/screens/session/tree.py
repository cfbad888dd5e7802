"""The thread tree: the primary, its children, and groups that fold."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field
from functools import lru_cache
from math import inf
from typing import NamedTuple

from rich.cells import cell_len
from rich.text import Text

from monitor.protocol.money import dollars
from monitor.state.activity import FINISHED, NEEDS_ATTENTION, Activity, activities, activity
from monitor.state.changes import Topic
from monitor.state.search import Search
from monitor.state.session import Session
from monitor.state.stalls import Stall, stalls
from monitor.state.threads import MAX_CHILDREN, Thread
from monitor.state.workflows import WorkflowRun
from monitor.text import one_line
from monitor.ui.render.glyphs import STALLED, THREAD_GLYPHS
from monitor.ui.render.lines import Piece, column, joined, line, spread
from monitor.ui.widgets.choices import Choices

_SHORT = {
    Activity.WAITING: "blocked",
    Activity.AWAITS_RESULT: "result due",
    Activity.AWAITS_WORKER: "worker due",
}
_STALL_CHECK = 0.5  # seconds: silence brings no change to notice it by


@dataclass(frozen=True)
class Group:
    run_id: str | None  # None for the threads that have finished
    threads: list[Thread] = field(compare=False, default_factory=list)


class ThreadTree(Choices[Thread | Group]):
    def __init__(self, session: Session) -> None:
        super().__init__(self._draw_row)
        self._session = session
        self.selected = session.primary  # stays when the cursor is on a group
        self.chosen = self.selected
        self.on_choice = self._follow_cursor
        self.search: Search | None = None
        self._unfolded: set[Group] = set()
        self._branches: dict[Thread | Group, str] = {}
        self._group_rows: dict[Group, tuple[Text, Text]] = {}
        self._read: defaultdict[Thread, int] = defaultdict(int)
        self._places = 0
        self._has_changed = session.changes.watch(Topic.THREADS, Topic.STATUS, Topic.REQUESTS)
        self._arranged_for = 0  # rows
        self._stalls: dict[Thread, Stall] = {}
        self._stalls_checked_at = -inf

    @property
    def heading(self) -> str:
        count, left = len(self._session.threads.all), MAX_CHILDREN - self._places
        room = f" · {left} free" if left > 0 else " · full"
        return f"Threads · {count:,}{room * (left <= 5)}" if count > 1 else "Threads"

    def select(self, thread: Thread) -> None:
        self.selected = self.chosen = thread

    def step(self, by: int) -> None:
        """To the next or previous thread, folded away or not."""
        threads = self._session.threads.all
        ordered = sorted(threads, key=lambda thread: thread.run_id is not None)
        index = ordered.index(self.selected) if self.selected in ordered else 0
        self.select(ordered[(index + by) % len(ordered)])

    @property
    def is_on_a_group(self) -> bool:
        return isinstance(self.chosen, Group)

    def toggle(self) -> None:
        """Fold or unfold the group under the cursor."""
        if isinstance(self.chosen, Group):
            self._unfolded ^= {self.chosen}
            self._arranged_for = 0

    def _follow_cursor(self) -> None:
        if isinstance(self.chosen, Thread):
            self.selected = self.chosen

    def click_row(self, row: int) -> None:
        super().click_row(row)
        self.toggle()

    def catch_up(self) -> None:
        self._read[self.selected] = self.selected.transcript.fresh_entries
        is_stale = self._has_changed() or self._arranged_for != self.size.height
        if is_stale or self.app.steady() - self._stalls_checked_at >= _STALL_CHECK:
            self._stalls_checked_at = self.app.steady()
            before, self._stalls = self._stalls, stalls(self._session, self.app.now())
            is_stale |= before != self._stalls
        if is_stale or self.selected not in self._branches:
            self._arranged_for = self.size.height
            self._arrange(activities(self._session) if self._session.is_ready else {})

    def _arrange(self, doing: dict[Thread, Activity]) -> None:
        session = self._session
        runs = {run_id: Group(run_id) for run_id in session.runs}
        children: list[Thread] = []
        for thread in list(doing)[1:]:
            if thread.run_id:
                runs.setdefault(thread.run_id, Group(thread.run_id)).threads.append(thread)
            else:
                children.append(thread)
        self._places = sum(thread.takes_a_place for thread in children)
        groups = list(runs.values())
        if 0 < self.size.height < 1 + len(children) + len(groups):
            done = [thread for thread in children if doing[thread] in FINISHED]
            if len(done) > 1:
                children = [thread for thread in children if doing[thread] not in FINISHED]
                groups.append(Group(None, done))
        self._branches = {session.primary: ""} | _branches(children, "")
        for group in groups:
            self._branches[group] = ""
            is_open = group in self._unfolded
            shown = group.threads if is_open else [t for t in group.threads if t is self.selected]
            self._branches |= _branches(shown, "  ")
        self._group_rows = {group: self._group_row(group, doing) for group in groups}
        self.items = list(self._branches)
        if self.chosen not in self._branches:
            self.chosen = self.selected

    def facts(self) -> object:
        rows = [self._about(item) if isinstance(item, Thread) else item for item in self.in_sight]
        return self._group_rows, rows, self.chosen, self.index, self.has_the_keys, len(self.items)

    def _about(self, thread: Thread) -> "_ThreadRow":
        session, waiting = self._session, self._session.approvals.waiting
        return _ThreadRow(
            self._branches[thread],
            session.threads.name(thread),
            activity(session, thread) if session.is_ready else None,
            stall=self._stalls.get(thread),
            asks=sum(call in waiting.requests for call in waiting.by_thread.get(thread, ())),
            unread=thread.transcript.fresh_entries - self._read[thread],
            matches=self.search.count(thread) if self.search else 0,
            cents=thread.cents,
            is_selected=thread is self.selected,
        )

    def _draw_row(self, item: Thread | Group, width: int) -> Text:
        if isinstance(item, Group):
            return spread(*self._group_rows[item], width)
        return _thread_row(self._about(item), width)

    def _group_row(self, group: Group, doing: dict[Thread, Activity]) -> tuple[Text, Text]:
        arrow = ("▾ " if group in self._unfolded else "▸ ", "muted")
        if group.run_id is None:
            return line(arrow, (f"{len(group.threads)} finished", "muted")), Text()
        run = self._session.runs.get(group.run_id) or WorkflowRun()
        states = Counter(doing[thread] for thread in group.threads)
        done = sum(states[state] for state in (*FINISHED, Activity.FAILED))
        notes: list[Piece] = [
            (f"{THREAD_GLYPHS[state][0]}{states[state]}", THREAD_GLYPHS[state][1])
            for state in (Activity.WAITING, Activity.FAILED)
            if states[state]
        ]
        if stalled := sum(thread in self._stalls for thread in group.threads):
            notes.append((f"{STALLED[0]}{stalled}", STALLED[1]))
        notes.append((f"{done}/{len(group.threads)}", "muted"))
        glyph = _RUN_GLYPHS.get(run.status, ("■", "muted"))
        about = run.phase if run.status == "running" else run.status
        detail = (f" · {one_line(about)}" if about else "", "muted")
        return line(arrow, glyph, " ", one_line(run.name), detail), joined(notes, " ")


class _ThreadRow(NamedTuple):
    branch: str
    name: str
    doing: Activity | None
    stall: Stall | None
    asks: int
    unread: int
    matches: int
    cents: int | None
    is_selected: bool


@lru_cache(maxsize=256)
def _thread_row(row: _ThreadRow, width: int) -> Text:
    glyph, style = THREAD_GLYPHS[row.doing or Activity.IDLE]
    words = _SHORT.get(row.doing, row.doing) if row.doing else ""
    if row.stall and row.doing not in NEEDS_ATTENTION:
        (glyph, style), words = STALLED, row.stall.short
    notes: list[Piece] = [(f"{row.asks} waiting" if row.asks else words, style)]
    if row.matches:
        notes = [(f" {row.matches:,} ", "special.badge")]
    elif row.unread > 0 and (width > 34 or not (row.asks or row.stall)):  # the name matters more
        notes.insert(0, (f"+{min(row.unread, 999)}", "accent.bold"))
    elif row.cents and width > 34:
        notes.insert(0, (dollars(row.cents), "muted"))
    right = joined(notes, " ")
    name = column(row.name, width - cell_len(row.branch) - right.cell_len - 3)
    name_style = "bold" if row.is_selected else "muted" if row.doing in FINISHED else ""
    return line((row.branch, "faint"), (f"{glyph} ", style), (name, name_style), " ", right)


_RUN_GLYPHS = {"running": ("●", "success"), "idle": ("○", "muted"), "error": ("✗", "error")}


def _branches(threads: list[Thread], indent: str) -> dict[Thread | Group, str]:
    return {thread: indent + ("└ " if thread is threads[-1] else "├ ") for thread in threads}
