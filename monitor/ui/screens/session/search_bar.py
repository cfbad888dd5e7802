"""Search as the operator types, in this thread or in all of them."""

import time
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable
from functools import cached_property

from rich.text import Text
from textual.app import ComposeResult
from textual.containers import Vertical

from monitor.state.order import UNPROCESSED, Entry, SortKey, place_of
from monitor.state.search import Search
from monitor.state.session import Session
from monitor.state.threads import Thread
from monitor.sync.session.following import Study
from monitor.text import counted
from monitor.ui.input.keys import Key, relabelled
from monitor.ui.render.lines import Piece, at_most, fit, joined
from monitor.ui.screens.session import keys
from monitor.ui.screens.session.pane import Pane
from monitor.ui.screens.session.tree import ThreadTree
from monitor.ui.shell import Shell
from monitor.ui.widgets import fields
from monitor.ui.widgets.canvas import Canvas

_WORK_A_FRAME = 0.02
_END: SortKey = (2 * UNPROCESSED, "")


class SearchBar(Vertical):
    app: Shell

    def __init__(
        self,
        session: Session,
        study: Study,
        threads: ThreadTree,
        pane: Pane,
        has_all_of: Callable[[Thread], bool],
    ) -> None:
        super().__init__()
        self._has_all_of = has_all_of
        self._session, self._study, self._threads, self._pane = session, study, threads, pane
        self._search: Search | None = None
        self._everywhere = False
        self._match: Entry | None = None
        self._origin = _END
        self.display = False

    def compose(self) -> ComposeResult:
        yield Canvas(self._status)

    @cached_property
    def _field(self) -> "fields.Field":
        """Made for the first search, because a text field is slow to load."""
        field = fields.Field(placeholder="Search", one_line=True)
        self.app.hold_keys_until(self.mount(field, before=0))
        return field

    def open(self) -> "fields.Field":
        self.display = True
        current = None if self._pane.is_following else self._pane.current
        self._origin = current.place if current else _END
        self._field.clear()
        return self._field

    def close(self) -> None:
        self.display = False
        self._search = self._pane.pattern = self._threads.search = None

    def keys_now(self) -> Iterable[Key]:
        return relabelled(keys.SEARCH, scope="this thread") if self._everywhere else keys.SEARCH

    @property
    def _scope(self) -> list[Thread]:
        return self._session.threads.all if self._everywhere else [self._threads.selected]

    def catch_up(self) -> None:
        query = self._field.text
        if query != (self._search.query if self._search else ""):
            self._search, self._match = Search(query) if query else None, None
            self._pane.pattern = self._search.pattern if self._search else None
        self._threads.search = self._search if self._everywhere else None
        self._study(self._scope)
        if not (search := self._search):
            return
        deadline = time.monotonic() + _WORK_A_FRAME
        for thread in (self._threads.selected, *self._scope):
            while search.is_behind(thread):
                if time.monotonic() > deadline:
                    self.app.changed()
                    return
                search.advance(thread)
        if self._match is None:  # the nearest above where the search began, or else any
            matches = search.matches(self._threads.selected)
            nearest = max(bisect_right(matches, self._origin, key=place_of) - 1, 0)
            if matches:
                self._show(self._threads.selected, matches[nearest])
            else:
                self._step(1)

    def _step(self, direction: int) -> None:
        if not (search := self._search):
            return
        here = self._threads.selected
        matches = search.matches(here)
        index = self._index(matches) + direction
        if 0 <= index < len(matches):
            self._show(here, matches[index])
            return
        around = self._session.threads.starting_after(here, direction)
        for thread in around if self._everywhere else [here]:
            if search.count(thread):
                self._show(thread, search.matches(thread)[0 if direction > 0 else -1])
                return

    def _index(self, matches: list[Entry]) -> int:
        return bisect_left(matches, self._match.place, key=place_of) if self._match else -1

    def _show(self, thread: Thread, entry: Entry) -> None:
        self._match = entry
        self._threads.select(thread)
        self._pane.thread = thread
        self._pane.reveal(entry, unfold=True)

    def _status(self, width: int, _: int) -> list[Text]:
        if not self.display:
            return []
        scope, search, session = self._scope, self._search, self._session
        facts: list[Piece] = [("all threads" if self._everywhere else "this thread", "muted")]
        if search and any(map(search.is_behind, scope)):
            facts.insert(0, (f"searching… {sum(map(search.count, scope)):,} so far", "muted"))
        elif search:
            facts.insert(0, self._position(search, scope))
        if missing := sum(not self._has_all_of(thread) for thread in scope):
            progress = f": {len(scope) - missing} of {len(scope)} threads read" * self._everywhere
            facts.append((f"history is still missing{progress}", "warning"))
        if search and self._everywhere:
            found = [thread for thread in scope if search.count(thread)][:12]
            facts += [
                f"{at_most(session.threads.name(thread), 18)}: {search.count(thread):,}"
                for thread in found
            ]
        return [fit(joined(facts), width)]

    def _position(self, search: Search, scope: list[Thread]) -> Piece:
        total, here = sum(map(search.count, scope)), self._threads.selected
        if not (total and self._match and here in scope):
            return counted(total, "match", "matches"), "bold" if total else "warning"
        before = sum(map(search.count, scope[: scope.index(here)]))
        return f"{before + self._index(search.matches(here)) + 1:,} of {total:,}", "bold"

    def do_next_match(self) -> None:
        self._move(1)

    def do_previous_match(self) -> None:
        self._move(-1)

    def _move(self, direction: int) -> None:
        """A key that follows the query at once stays on the first match, not yet seen."""
        shown = self._match
        self.catch_up()
        if self._match is shown:
            self._step(direction)

    def do_scope(self) -> None:
        self._everywhere ^= True
