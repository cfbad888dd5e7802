"""One lane for each thread, on a shared time axis."""

import heapq
import time
from bisect import bisect_left
from collections.abc import Iterator
from itertools import chain

from rich.text import Text
from textual.app import ComposeResult

from monitor.protocol.money import dollars
from monitor.state.order import place_of
from monitor.state.threads import Thread
from monitor.state.timeline import Span, Spans, Track, waits_by_thread
from monitor.text import counted
from monitor.ui import keys
from monitor.ui.desk import Desk
from monitor.ui.dialog import Dialog, divider
from monitor.ui.keys import Key
from monitor.ui.render.figures import duration, fine_duration, time_of_day
from monitor.ui.render.lanes import Axis, lane, legend, ruler
from monitor.ui.render.lines import at_most, column, fit, line
from monitor.ui.screens.queue import Queue
from monitor.ui.widgets.canvas import Canvas
from monitor.ui.widgets.choices import Choices, Choosing

_SHORTEST_VIEW = 2.0  # seconds
_WORK_A_FRAME = 0.015
_REBUILD_EVERY = 1.0


class Timeline(Choosing, Dialog):
    KEYS = keys.TIMELINE
    WIDEST = 400

    def __init__(self, desk: Desk, selected: Thread) -> None:
        super().__init__(desk)
        self.choices = Choices[Thread](self._lane)
        self.choices.chosen = selected
        self._view: Span | None = None  # None to fit the whole session
        self._cursor: float | None = None  # None to follow the present
        self._tracks: dict[Thread, Track] = {}
        self._built: dict[Thread, object] = {}
        self._building: Iterator[None] = iter(())
        self._waits: dict[Thread, list[Span]] = {}
        self._waited = Spans()
        self._whole: Span = (0, 1)
        self._counted_at = 0.0
        self._waits_as_of: object = None

    def contents(self) -> ComposeResult:
        yield Canvas(self._ruler)
        yield self.choices
        yield Canvas(self._totals)

    @property
    def heading(self) -> str:
        start, end = self._view or self._whole
        threads = counted(len(self.choices.items), "thread")
        return f"Timeline · {threads} · {duration(end - start)}{' of it' if self._view else ''}"

    def catch_up(self) -> None:
        desk, session = self.desk, self.desk.session
        self.choices.offer(session.threads.all)
        in_sight = [thread for thread in self.choices.in_sight if isinstance(thread, Thread)]
        desk.study(in_sight)
        now = self.app.steady()
        is_due = now - self._counted_at >= _REBUILD_EVERY
        if is_due:
            self._counted_at = now
            self._count()
        # A lane that has never been drawn comes first. The others are redone once a second.
        stale = [t for t in in_sight if t not in self._built or (is_due and self._is_stale(t))]
        self._building = (
            chain(*map(self._build, stale), self._building) if stale else self._building
        )
        deadline = time.monotonic() + _WORK_A_FRAME
        for _ in self._building:
            if time.monotonic() > deadline:
                self.app.changed()
                return
        self._building = iter(())

    def _count(self) -> None:
        session = self.desk.session
        start = session.started or self.desk.now()
        end = session.newest if session.ended else max(self.desk.now(), session.newest)
        self._whole = (start, max(end, start + _SHORTEST_VIEW))
        if (
            as_of := (session.approvals.waiting, len(session.approvals.asked))
        ) != self._waits_as_of:
            self._waits_as_of, self._waits = as_of, waits_by_thread(session)
            self._waited = Spans(chain.from_iterable(self._waits.values()))

    def _facts(self, thread: Thread) -> object:
        activity = self.desk.activities.get(thread)
        return len(thread.transcript.arrivals), activity, self._waits.get(thread)

    def _is_stale(self, thread: Thread) -> bool:
        return self._built[thread] not in (None, self._facts(thread))

    def _build(self, thread: Thread) -> Iterator[None]:
        facts, self._built[thread] = self._facts(thread), None  # None while it is being built

        def steps() -> Iterator[None]:
            track = self._tracks.setdefault(thread, Track())
            yield from track.build(self.desk.session, thread, self._waits.get(thread, []))
            self._built[thread] = facts
            yield

        return steps()

    @property
    def _names(self) -> int:
        return min(max(self.choices.size.width // 5, 10), 24)

    @property
    def _axis(self) -> Axis:
        return Axis(*(self._view or self._whole), max(self.choices.size.width - self._names - 3, 1))

    @property
    def _at(self) -> float:
        return self._whole[1] if self._cursor is None else self._cursor

    def _lane(self, thread: Thread, width: int) -> Text:
        axis, is_chosen = self._axis, thread is self.choices.chosen
        cursor = axis.column_of(self._at) if is_chosen else None
        cells = lane(self._tracks.get(thread) or Track(), axis, self._whole[1], cursor)
        return line(column(self.desk.name(thread), self._names), " ", cells)

    def _ruler(self, width: int, _: int) -> list[Text]:
        margin = " " * (self._names + 2)
        return [line(margin, row) for row in ruler(self._axis, self._at)]

    def _totals(self, width: int, _: int) -> list[Text]:
        desk, axis = self.desk, self._axis
        start, end = axis.cell(axis.column_of(self._at))
        track = self._tracks.get(self.choices.chosen or desk.session.primary)
        use = track and track.main_use(start, min(end, self._whole[1]))
        here = (
            f"{time_of_day(self._at)} · {use or 'nothing'} · a cell is {fine_duration(axis.step)}"
        )
        waited = self._waited.until(self._whole[1])
        share = waited / (self._whole[1] - self._whole[0])
        dearest = heapq.nlargest(4, desk.session.threads.all, key=lambda t: t.cents or 0)
        costs = " · ".join(
            f"{at_most(desk.name(t), self._names)} {dollars(t.cents)}" for t in dearest if t.cents
        )
        rows = [
            divider(width, line((here, "muted"))),
            legend(width),
            line(
                ("Waited on approvals  ", "muted"), f"{duration(waited)}, {share:.0%} of the time"
            ),
            line(("Cost most            ", "muted"), costs or "not known"),
        ]
        return [fit(row, width) for row in rows]

    def why_not(self, key: Key) -> str | None:
        return (
            "No request is waiting." if key.action == "queue" and not self.desk.requests else None
        )

    def do_earlier(self) -> None:
        self._move_cursor(-1)

    def do_later(self) -> None:
        self._move_cursor(1)

    def do_much_earlier(self) -> None:
        self._move_cursor(-self._axis.columns // 4)

    def do_much_later(self) -> None:
        self._move_cursor(self._axis.columns // 4)

    def _move_cursor(self, cells: int) -> None:
        axis, (first, last) = self._axis, self._whole
        self._cursor = at = min(max(self._at + cells * axis.step, first), last)
        if self._view and not axis.start <= at <= axis.end:
            self._look_at(axis.start + cells * axis.step, axis.end - axis.start)

    def do_zoom_in(self) -> None:
        self._zoom(0.5)

    def do_zoom_out(self) -> None:
        self._zoom(2)

    def _zoom(self, factor: float) -> None:
        axis, self._cursor = self._axis, self._at
        length = max((axis.end - axis.start) * factor, _SHORTEST_VIEW)
        self._look_at(self._cursor - length / 2, length)

    def _look_at(self, start: float, length: float) -> None:
        first, last = self._whole
        start = max(first, min(start, last - length))
        self._view = None if length >= last - first else (start, start + length)

    def do_fit(self) -> None:
        self._view = self._cursor = None

    def do_open(self) -> None:
        """To the first entry in the cursor's cell or, if it has none, the last one before it."""
        if not (self.app.main and (thread := self.choices.chosen)):
            return
        entries, axis = thread.transcript.story.entries, self._axis
        start, end = axis.cell(axis.column_of(self._at))
        index = bisect_left(entries, (start * 1e9, ""), key=place_of)
        is_inside = index < len(entries) and entries[index].place[0] <= end * 1e9
        entry = entries[index if is_inside else max(index - 1, 0)] if entries else None
        self.app.main.go_to(thread, entry)

    def do_queue(self) -> None:
        self.app.open(Queue(self.desk))
