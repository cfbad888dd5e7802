"""One lane for each thread, on a shared time axis."""

import heapq
from bisect import bisect_left

from rich.text import Text
from textual import events
from textual.app import ComposeResult

from monitor.protocol.money import dollars
from monitor.state.order import place_of
from monitor.state.session import Session
from monitor.state.threads import Thread
from monitor.state.timeline import Interval
from monitor.sync.session.following import Study
from monitor.text import counted, duration
from monitor.ui.render.figures import fine_duration, time_of_day
from monitor.ui.render.lanes import Axis, lane, legend, ruler
from monitor.ui.render.lines import at_most, column, fit, line
from monitor.ui.screens.dialog import Dialog, divider
from monitor.ui.screens.session import keys
from monitor.ui.screens.session.time_uses import SHORTEST, TimeUses
from monitor.ui.widgets.canvas import Canvas
from monitor.ui.widgets.choices import Choices, Choosing


class Timeline(Choosing, Dialog):
    KEYS = keys.TIMELINE
    WIDEST = 400

    def __init__(self, session: Session, study: Study, selected: Thread) -> None:
        super().__init__()
        self._session, self._study = session, study
        self.choices = Choices[Thread](self._lane)
        self.choices.chosen = selected
        self._view: Interval | None = None  # None to fit the whole session
        self._cursor: float | None = None  # None to follow the present
        self._uses = TimeUses(session)

    def contents(self) -> ComposeResult:
        yield Canvas(self._ruler)
        yield self.choices
        yield Canvas(self._totals)

    @property
    def heading(self) -> str:
        start, end = self._view or self._uses.whole
        threads = counted(len(self.choices.items), "thread")
        return f"Timeline · {threads} · {duration(end - start)}{' of it' if self._view else ''}"

    def catch_up(self) -> None:
        self.choices.offer(self._session.threads.all)
        in_sight = self.choices.in_sight
        self._study(in_sight)
        if not self._uses.catch_up(in_sight, self.app.steady(), self.app.now()):
            self.app.changed()

    @property
    def _names(self) -> int:
        return min(max(self.choices.size.width // 5, 10), 24)

    @property
    def _axis(self) -> Axis:
        return Axis(
            *(self._view or self._uses.whole), max(self.choices.size.width - self._names - 3, 1)
        )

    @property
    def _at(self) -> float:
        return self._uses.whole[1] if self._cursor is None else self._cursor

    def _lane(self, thread: Thread, width: int) -> Text:
        axis, is_chosen = self._axis, thread is self.choices.chosen
        cursor = axis.column_of(self._at) if is_chosen else None
        cells = lane(self._uses[thread], axis, self._uses.whole[1], cursor)
        return line(column(self._session.threads.name(thread), self._names), " ", cells)

    def _ruler(self, width: int, _: int) -> list[Text]:
        margin = " " * (self._names + 2)
        return [line(margin, row) for row in ruler(self._axis, self._at, self.app.today())]

    def _totals(self, width: int, _: int) -> list[Text]:
        session, axis = self._session, self._axis
        start, end = axis.cell(axis.column_of(self._at))
        uses = self._uses[self.choices.chosen or session.primary]
        use = uses.main_use(start, min(end, self._uses.whole[1]))
        step = fine_duration(axis.step) if axis.step >= 0.1 else f"{axis.step * 1000:.0f}ms"
        here = f"{time_of_day(self._at, self.app.today())} · {use or 'nothing'} · a cell is {step}"
        waited = self._uses.waited.until(self._uses.whole[1])
        share = waited / (self._uses.whole[1] - self._uses.whole[0])
        dearest = heapq.nlargest(4, session.threads.all, key=lambda t: t.cents or 0)
        costs = " · ".join(
            f"{at_most(session.threads.name(t), self._names)} {dollars(t.cents)}"
            for t in dearest
            if t.cents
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

    def on_click(self, event: events.Click) -> None:
        offset = event.screen_offset - self.choices.content_region.offset
        if event.widget is self.choices and (cell := offset.x - self._names - 2) >= 0:
            self._cursor = min(sum(self._axis.cell(cell)) / 2, self._uses.whole[1])
            self.app.changed()

    def do_earlier(self) -> None:
        self._move_cursor(-1)

    def do_later(self) -> None:
        self._move_cursor(1)

    def do_much_earlier(self) -> None:
        self._move_cursor(-self._axis.columns // 4)

    def do_much_later(self) -> None:
        self._move_cursor(self._axis.columns // 4)

    def _move_cursor(self, cells: int) -> None:
        axis, (first, last) = self._axis, self._uses.whole
        self._cursor = at = min(max(self._at + cells * axis.step, first), last)
        if self._view and not axis.start <= at <= axis.end:
            self._look_at(axis.start + cells * axis.step, axis.end - axis.start)

    def do_zoom_in(self) -> None:
        self._zoom(0.5)

    def do_zoom_out(self) -> None:
        self._zoom(2)

    def _zoom(self, factor: float) -> None:
        axis, self._cursor = self._axis, self._at
        length = max((axis.end - axis.start) * factor, SHORTEST)
        self._look_at(self._cursor - length / 2, length)

    def _look_at(self, start: float, length: float) -> None:
        first, last = self._uses.whole
        start = max(first, min(start, last - length))
        self._view = None if length >= last - first else (start, start + length)

    def do_fit(self) -> None:
        self._view = self._cursor = None

    def do_open(self) -> None:
        """To the first entry in the cursor's cell or, if it has none, the last one before it."""
        if not (thread := self.choices.chosen):
            return
        entries, axis = thread.transcript.story.entries, self._axis
        start, end = axis.cell(axis.column_of(self._at))
        index = bisect_left(entries, (start * 1e9, ""), key=place_of)
        is_inside = index < len(entries) and entries[index].place[0] <= end * 1e9
        entry = entries[index if is_inside else max(index - 1, 0)] if entries else None
        self.app.show_session(self._session, thread, entry)
