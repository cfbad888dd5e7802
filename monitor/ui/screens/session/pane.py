"""The event pane. Its place is an entry and a line in it, so its cost does not grow with length."""

import re
from bisect import bisect_left
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache

from rich.text import Text

from monitor.approvals.inbox import Inbox
from monitor.protocol import bodies
from monitor.records.replay import Replay
from monitor.state.changes import Topic
from monitor.state.order import Entry, place_of
from monitor.state.requests import Request
from monitor.state.threads import Thread
from monitor.sync.session.following import LiveSession
from monitor.text import counted, one_line
from monitor.ui.render.calls import progress, run_entry
from monitor.ui.render.context import RenderContext, Shown
from monitor.ui.render.entries import render_entry
from monitor.ui.render.figures import time_column
from monitor.ui.render.lines import TextFrame, fit, line, underlaid, wrap
from monitor.ui.screens.session.folds import Folds
from monitor.ui.widgets.canvas import Canvas
from monitor.ui.widgets.rows import PlacedRow, Rows, Spot, rail

_CACHED = 400
_WIDE = 64  # from here on, times have seconds


@dataclass
class _Position:
    """Where the operator is in one thread."""

    folds: Folds
    top: tuple[Entry, int, int] | None = None  # None while following the end
    cursor: Entry | None = None
    fresh_at_stop: int = 0


class Pane(Canvas):
    def __init__(self, source: LiveSession | Replay, inbox: Inbox) -> None:
        super().__init__()
        self._source, self._session, self._inbox = source, source.session, inbox
        self._names_have_changed = source.session.changes.watch(Topic.THREADS)
        self.thread = source.session.primary
        self.has_the_keys = False
        self.shows_bookkeeping = False
        self.pattern: re.Pattern[str] | None = None
        self._has_more_below = False
        self._width = 80  # as last drawn
        self._unfolded: Entry | None = None
        self._places: dict[Thread, _Position] = {}
        self._cache: dict[Entry, tuple[object, Shown]] = {}
        self._framed: dict[object, tuple[Text, Text]] = {}
        self._shown: list[tuple[Entry, Spot]] = []

    @property
    def entries(self) -> list[Entry]:
        transcript = self.thread.transcript
        return (transcript.everything if self.shows_bookkeeping else transcript.story).entries

    @property
    def is_following(self) -> bool:
        return self._place.top is None

    @property
    def is_scrolled_back(self) -> bool:
        return self._has_more_below and not self.is_following

    @property
    def current(self) -> Entry | None:
        """The entry under the cursor or, while following, the last."""
        return self._place.cursor or (self.entries[-1] if self.entries else None)

    @property
    def footnote(self) -> str:
        if self.is_following:
            return "bookkeeping shown" * self.shows_bookkeeping
        new = self.thread.transcript.fresh_entries - self._place.fresh_at_stop
        return f"↓ {counted(new, 'new entry', 'new entries')} · G follows" if new else "G follows"

    def follow(self) -> None:
        self._place.top = self._place.cursor = None
        self._place.folds.close_all()

    def go_to_top(self) -> None:
        if self.entries:
            self._hold(Spot())
            self._place.cursor = self.entries[self._span(0)[-1]]

    def scroll_by(self, by: int) -> None:
        rows, height = self._rows(), self.size.height
        window, _ = rows.window(self._top(rows), height)
        if not window:
            return
        window, below = rows.window(rows.moved(window[0][0], by), height)
        if below is None:
            self.follow()
            return
        self._hold(window[0][0])
        in_sight = [self.entries[self._span(spot.item)[-1]] for spot, _ in window]
        if self._place.cursor not in in_sight:
            self._place.cursor = in_sight[-1 if by < 0 else 0]

    def page(self, direction: int) -> None:
        self.scroll_by(direction * max(self.size.height - 1, 1))

    def move(self, by: int) -> None:
        """To the next or previous entry, scrolling first through one that is partly hidden."""
        rows, entries, height = self._rows(), self.entries, self.size.height
        window, below = rows.window(self._top(rows), height)
        if not (window and self.current):
            return
        top, index = window[0][0], min(self._index(self.current), len(entries) - 1)
        item = self._span(index).start
        if (by < 0 and top > Spot(item)) or (by > 0 and below and below.item == item):
            cursor = self.current
            self.scroll_by(by)
            self._place.cursor = None if self.is_following else cursor
        elif index + by >= len(entries):
            self.follow()
        else:
            index = max(index + by, 0)
            if self._open_fold(index):
                rows = self._rows()
                _, below = rows.window(top, height)
            if by < 0 and Spot(index) < top:
                top = max(Spot(index), rows.moved(top, -(height // 2 or 1)))
            elif below and index >= below.item:
                end_in_sight = rows.moved(Spot(index + 1), -height)
                step = rows.moved(top, height // 2 or 1) if by > 0 else Spot(index)
                top = min(end_in_sight, step)
            self._hold(top)
            self._place.cursor = entries[index]

    def reveal(self, entry: Entry, *, unfold: bool = False) -> None:
        """Put the cursor on an entry, and its first match, if it has one, in sight."""
        if not self.entries:
            return
        self.shows_bookkeeping |= unfold and entry.event.kind.bookkeeping
        index = min(self._index(entry), len(self.entries) - 1)
        self._open_fold(index)
        if self._unfolded:  # it may be megabytes long
            self._cache.pop(self._unfolded, None)
        self._unfolded = None
        if unfold and not self._first_match(index):
            self._unfolded = entry
        spot = (self._first_match(index) if unfold else None) or Spot(index)
        self._hold(self._rows().moved(spot, -(self.size.height // 3)))
        self._place.cursor = self.entries[index]

    def _open_fold(self, index: int) -> bool:
        if is_folded := len(span := self._span(index)) > 1:
            self._place.folds.open(self.entries[span.start : span.stop])
        return is_folded

    def _first_match(self, index: int) -> Spot | None:
        for number, part in enumerate(self._item(self._span(index)).parts):
            if self.pattern and self.pattern.search(part.source):
                for row, text in enumerate(part.lines):
                    if any(span.style == "match" for span in text.spans):
                        return Spot(index, number, row)
        return None

    def draw(self, width: int, height: int) -> list[Text]:
        self._width = width
        if self._names_have_changed():
            self._cache.clear()
        span_of = cache(self._span)
        rows, entries = self._rows(span_of), self.entries
        window, below = rows.window(self._top(rows), height)
        self._has_more_below = below is not None
        self._shown = [(entries[spot.item], spot) for spot, _ in window]
        if not window:
            return wrap(line((f"\n {self._why_empty()}", "muted")), TextFrame(width))
        first, last = window[0][0], window[-1][0]
        above = first.item + 0.5 * (first > Spot(first.item))
        edge = rail(height, above / len(entries), (last.item + 0.5) / len(entries) if below else 1)
        cursor = self.current if self.has_the_keys or not self.is_following else None
        index = self._index(cursor) if cursor else -1
        lines, before, self._framed = [], self._framed, {}
        starts = [None if spot.part or spot.line else entries[spot.item] for spot, _ in window]
        times = [entry.event.at if entry else None for entry in starts]
        column = time_column(times, self.app.today(), seconds=width >= _WIDE)
        for (spot, text), end, when in zip(window, edge, column, strict=False):
            span = span_of(spot.item)
            # As text streams in, most rows stay as they were. Keeping `text` keeps its id.
            key = (id(text), width, index in span, end.plain)
            is_plain = spot.part or spot.line  # an entry's first row also has its time and glyph
            kept = before.get(key) if is_plain else None
            lines.append(kept[1] if kept else self._row((spot, text), span, index, end, when))
            if is_plain:
                self._framed[key] = text, lines[-1]
        return lines

    def _row(self, row: PlacedRow, span: range, cursor: int, end: Text, when: str) -> Text:
        (spot, text), gutter = row, self._gutter
        room = self._width - gutter - 1
        text = fit(text, room)
        mark, padding = ("▌", "accent") if cursor in span else " ", " " * (room - text.cell_len)
        if spot.part or spot.line:
            return line(mark, " " * (gutter - 1), text, padding, end)
        glyph = self._item(span).glyph
        head = line(mark, (when.ljust(gutter - 3), "muted"), glyph, " ", text, padding)
        return line(underlaid(head, "resting") if cursor in span else head, end)

    def _why_empty(self) -> str:
        if isinstance(live := self._source, Replay):
            return "These files hold none of this thread's own events."
        if self.thread.transcript.complete:
            return "No events yet." + " Press m to send the first message." * self.thread.is_primary
        if trouble := live.children and live.children.trouble(self.thread):
            return one_line(trouble, 600)
        if self._session.ended == "deleted":
            return "This thread was not read before the session was deleted."
        return "Loading…" if live.session.is_ready else f"Attaching to {one_line(live.session.id)}…"

    @property
    def _place(self) -> _Position:
        if self.thread not in self._places:
            self._places[self.thread] = _Position(Folds(self._session, self._inbox, self.thread))
        return self._places[self.thread]

    @property
    def _gutter(self) -> int:
        return 12 if self._width >= _WIDE else 9

    def _rows(self, span_of: Callable[[int], range] | None = None) -> Rows:
        span_of = span_of or cache(self._span)
        return Rows(len(self.entries), lambda index: self._item(span_of(index)).parts, span_of)

    def _span(self, index: int) -> range:
        """The entries that are shown as one with this."""
        if self.shows_bookkeeping:
            return range(index, index + 1)
        return self._place.folds.around(self.entries, index)

    def _index(self, entry: Entry) -> int:
        return bisect_left(self.entries, entry.place, key=place_of)

    def _top(self, rows: Rows) -> Spot:
        if self._place.top is None:
            return rows.end
        entry, part, row = self._place.top
        # A preview gives way to its message, and the operator stays on the same line.
        entry = self.thread.transcript.by_id.get(entry.event.id, entry)
        return Spot(self._index(entry), part, row)

    def _hold(self, top: Spot) -> None:
        if self.is_following:
            self._place.fresh_at_stop = self.thread.transcript.fresh_entries
        self._place.top = (self.entries[top.item], top.part, top.line)

    def _item(self, span: range) -> Shown:
        entry = self.entries[span.start]
        frame = TextFrame(max(self._width - self._gutter - 2, 4), self.pattern)
        whole = entry is self._unfolded and self.pattern is not None
        stamp = (frame, whole, len(span), entry.event, self._what_can_change(entry))
        cached = self._cache.pop(entry, None)
        if not cached or cached[0] != stamp:
            now = self.app.now()
            context = RenderContext(self._session, self._inbox, now, self.thread, frame, whole)
            cached = stamp, self._render_item(span, context)
            if len(self._cache) >= _CACHED:
                del self._cache[next(iter(self._cache))]
        self._cache[entry] = cached
        return cached[1]

    def _render_item(self, span: range, context: RenderContext) -> Shown:
        events = [entry.event for entry in self.entries[span.start : span.stop]]
        if len(events) == 1:
            return render_entry(events[0], context)
        asked = self._session.approvals.asked
        return run_entry([asked[event.id] for event in events if event.id in asked], context)

    def _what_can_change(self, entry: Entry) -> object:
        session, event = self._session, entry.event
        if preview := self.thread.transcript.previews.get(event.id):
            return sum(map(len, preview.blocks.values())), preview.stalled, preview.cut_short
        if call := session.approvals.calls.get(event.id):
            request, inbox = Request(session, call), self._inbox
            result = session.approvals.result(call.id)
            return progress(request, inbox, self.app.now()), inbox.author(request), result
        return session.runs if event.kind is bodies.Workflow else None

    def click_row(self, row: int) -> None:
        if row < len(self._shown):
            top, spot = self._shown[0]
            self._hold(spot._replace(item=min(self._index(top), len(self.entries) - 1)))
            self._place.cursor = cursor = self._shown[row][0]
            self._open_fold(min(self._index(cursor), len(self.entries) - 1))

    def turn_wheel(self, direction: int) -> None:
        self.scroll_by(3 * direction)
