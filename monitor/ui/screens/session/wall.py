"""The wall: what every working thread is doing, side by side."""

from collections import Counter
from collections.abc import Iterable

from rich.text import Text
from textual.app import ComposeResult

from monitor.state.activity import activities
from monitor.state.places import WAITS
from monitor.state.threads import Thread
from monitor.sync.session.children import Children
from monitor.ui.input.keys import Key, relabelled
from monitor.ui.render.lines import Piece, joined, spread
from monitor.ui.screens.session import keys
from monitor.ui.screens.session.front import Front, Opened
from monitor.ui.screens.session.tiles import Tiles
from monitor.ui.widgets.canvas import Canvas

_COUNTS = {"waiting": "warning.bold", "working": "success", "stopped": "muted"}


class Wall(Front):
    KEYS = keys.WALL

    def __init__(self, opened: Opened, children: Children, selected: Thread) -> None:
        super().__init__(opened)
        self._children = children
        self.tiles = Tiles(self.session, opened.inbox, selected)

    def panes(self) -> ComposeResult:
        yield Canvas(self._counts, id="counts")
        yield self.tiles

    @property
    def selected(self) -> Thread:
        return self.tiles.chosen

    def catch_up(self) -> None:
        if self.tiles.size:  # until then it is not known how many fit on a page
            self.tiles.catch_up()
            self._children.look_at(self.tiles.in_sight)
        super().catch_up()

    def _counts(self, width: int, _: int) -> list[Text]:
        places, doing = self.tiles.places, activities(self.session)
        counts = Counter(
            "stopped" if t in places.stopped else "waiting" if doing.get(t) in WAITS else "working"
            for t in places.threads
        )
        pieces: list[Piece] = [(f"{counts[k]:,} {k}", _COUNTS[k]) for k in _COUNTS if counts[k]]
        page, pages = self.tiles.pages
        where: list[Piece] = [(f"tile {self.tiles.index + 1} of {len(places.threads):,}", "muted")]
        where += [f"page {page} of {pages}"] * (pages > 1)
        return [spread(joined([("Wall", "bold"), *pieces]), joined(where * bool(pages)), width)]

    def keys_now(self) -> Iterable[Key]:
        is_paged = self.tiles.pages[1] > 1
        return self.KEYS if is_paged else relabelled(self.KEYS, page_down="")

    def why_not(self, key: Key) -> str | None:
        if key.action in ("open", "interrupt", "details") and not self.tiles.in_sight:
            return "No thread is working."
        return super().why_not(key)

    def do_open(self) -> None:
        self.app.show_session(self.session, self.selected)

    def do_close(self) -> None:
        self.app.close(self)

    def do_previous(self) -> None:
        self.tiles.step(-1)

    def do_next(self) -> None:
        self.tiles.step(1)

    def do_up(self) -> None:
        self.tiles.step_row(-1)

    def do_down(self) -> None:
        self.tiles.step_row(1)

    def do_page_up(self) -> None:
        self.tiles.turn_page(-1)

    def do_page_down(self) -> None:
        self.tiles.turn_page(1)

    def do_top(self) -> None:
        self.tiles.choose(0)

    def do_bottom(self) -> None:
        self.tiles.choose(len(self.tiles.places.threads))
