"""The wall's tiles, laid out to fill the room, a page at a time."""

from itertools import pairwise
from math import ceil

from rich.text import Text
from textual import events
from textual.geometry import Region

from monitor.approvals.inbox import Inbox
from monitor.state.activity import activities
from monitor.state.places import Places
from monitor.state.session import Session
from monitor.state.stalls import last_sign
from monitor.state.threads import Thread
from monitor.sync.session.children import MAX_STREAMS
from monitor.ui.render.context import RenderContext
from monitor.ui.render.lines import TextFrame, line
from monitor.ui.render.tiles import MARGINS, Tile, framed, tile
from monitor.ui.widgets.canvas import Canvas

_NARROWEST, _LOWEST = 36, 6  # a tile, unless the terminal is smaller still
_SHAPE = 4.5  # columns to a row, in the tile that reads best
_REST = 15  # times as long as a row of tiles took to render, before the next is


class _Slot:
    """A thread's tile as it was last rendered."""

    def __init__(self, region: Region) -> None:
        self.region = region
        self.stamp: object = None
        self.rendered_at = self.wrote_at = 0.0
        self.written = 0  # characters of its open previews
        self.tile: Tile | None = None
        self.rows: dict[bool, list[Text]] = {}  # by whether it has the cursor


class Tiles(Canvas):
    def __init__(self, session: Session, inbox: Inbox, chosen: Thread) -> None:
        super().__init__()
        self._session, self._inbox = session, inbox
        self.places = Places()
        self.chosen = chosen
        self.index = 0
        self._slots: dict[Thread, _Slot] = {}
        self._rests_until = 0.0
        self._bands: dict[int, tuple[list[list[Text]], list[Text]]] = {}

    @property
    def _page_size(self) -> int:
        width, height = self.size
        columns = min(max(width // _NARROWEST, 1), MAX_STREAMS)
        return columns * min(max(height // _LOWEST, 1), MAX_STREAMS // columns)

    @property
    def pages(self) -> tuple[int, int]:
        """Which is shown, and how many there are."""
        size = self._page_size
        return self.index // size + 1, ceil(len(self.places.threads) / size)

    @property
    def in_sight(self) -> list[Thread]:
        start = self.index - self.index % self._page_size
        return self.places.threads[start : start + self._page_size]

    def catch_up(self) -> None:
        """The cursor stays with its thread, unless that would turn the page."""
        self.places.update(activities(self._session), self.app.steady(), self._page_size)
        is_near = self.chosen in self.in_sight
        self.choose(self.places.threads.index(self.chosen) if is_near else self.index)

    def choose(self, index: int) -> None:
        threads = self.places.threads
        self.index = max(min(index, len(threads) - 1), 0)
        self.chosen = threads[self.index] if threads else self.chosen

    def step(self, by: int) -> None:
        self.choose(self.index + by)

    def turn_page(self, by: int) -> None:
        page, count = self.pages
        self.choose((page - 1 + by) % max(count, 1) * self._page_size)

    def step_row(self, by: int) -> None:
        if slot := self._slots.get(self.chosen):
            region = slot.region
            y = region.bottom if by > 0 else region.y - 1
            page, count = self.pages
            if not self._choose_at(region.x + region.width // 2, y) and 1 <= page + by <= count:
                self.choose(page * self._page_size if by > 0 else (page - 1) * self._page_size - 1)

    def _choose_at(self, x: int, y: int) -> bool:
        for thread, slot in self._slots.items():
            if slot.region.contains(x, y) and thread in self.places.threads:
                self.choose(self.places.threads.index(thread))
                return True
        return False

    def on_click(self, event: events.Click) -> None:
        self._choose_at(event.x, event.y)

    def turn_wheel(self, direction: int) -> None:
        self.step_row(direction)

    def draw(self, width: int, height: int) -> list[Text]:
        if not (threads := self.in_sight):
            words = "No thread is working. Its tile appears when one starts."
            return [*[Text()] * (height // 2 - 1), line((words.center(width), "muted"))]
        regions = _regions(len(threads), width, height)
        self._slots = {t: self._slot(t, region) for t, region in zip(threads, regions, strict=True)}
        self._render_some()
        bands: dict[int, list[list[Text]]] = {}
        for thread, slot in self._slots.items():
            if slot.tile and (is_chosen := thread is self.chosen) not in slot.rows:
                slot.rows[is_chosen] = framed(slot.tile, slot.region.width, is_chosen=is_chosen)
            bands.setdefault(slot.region.y, []).append(slot.rows[thread is self.chosen])
        return [row for y, tiles in bands.items() for row in self._band(y, tiles)]

    def _slot(self, thread: Thread, region: Region) -> _Slot:
        slot = self._slots.get(thread)
        return slot if slot and slot.region == region else _Slot(region)

    def _band(self, y: int, tiles: list[list[Text]]) -> list[Text]:
        if y not in self._bands or self._bands[y][0] != tiles:
            self._bands[y] = tiles, [line(*pieces) for pieces in zip(*tiles, strict=True)]
        return self._bands[y][1]

    def _render_some(self) -> None:
        """New tiles, and the stalest row of those that have changed, so that no key waits long."""
        session, now, began = self._session, self.app.now(), self.app.steady()
        doing, row = activities(session), None
        for thread, slot in sorted(self._slots.items(), key=lambda item: item[1].rendered_at):
            transcript = thread.transcript
            written = sum(sum(map(len, each.blocks.values())) for each in transcript.open_previews)
            if written != slot.written:  # a delta has no time of its own
                slot.written, slot.wrote_at = written, now if slot.tile else 0
            read = len(transcript.arrivals), len(transcript.previews), transcript.complete
            stamp = read, written, doing.get(thread), int(now)
            if stamp == slot.stamp:
                continue
            if slot.tile:
                row = slot.region.y if row is None else row
                if began < self._rests_until or slot.region.y != row:
                    self.app.changed()
                    continue
            frame = TextFrame(max(slot.region.width - MARGINS, 2))
            slot.tile = tile(
                RenderContext(session, self._inbox, now, thread, frame),
                slot.region.height,
                max(last_sign(session, thread), slot.wrote_at),
                has_stopped=thread in self.places.stopped,
            )
            slot.stamp, slot.rendered_at, slot.rows = stamp, began, {}
        if row is not None and began >= self._rests_until:
            self._rests_until = began + min((self.app.steady() - began) * _REST, 0.2)


def _regions(count: int, width: int, height: int) -> list[Region]:
    """In the grid whose tiles are nearest the best shape. A short last row is stretched."""

    def merit(columns: int) -> tuple[bool, float]:
        across, down = width / columns, height / ceil(count / columns)
        return down >= _LOWEST, min(across / _SHAPE, down)

    columns = max(range(1, max(min(width // _NARROWEST, count), 1) + 1), key=merit)
    counts = [min(columns, count - start) for start in range(0, count, columns)]
    return [
        Region(left, top, right - left, bottom - top)
        for across, (top, bottom) in zip(counts, _shares(height, len(counts)), strict=True)
        for left, right in _shares(width, across)
    ]


def _shares(length: int, count: int) -> list[tuple[int, int]]:
    return list(pairwise(length * index // count for index in range(count + 1)))
