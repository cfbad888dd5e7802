"""The keys of the screen underneath, with the reason for any that does nothing now."""

from collections.abc import Mapping

from monitor.ui.input import keys
from monitor.ui.render.glyphs import STALLED, THREAD_GLYPHS
from monitor.ui.render.lines import Part, Piece, TextFrame, hung, joined, line, prose, ready, wrap
from monitor.ui.screens.dialog import Dialog
from monitor.ui.screens.view import View
from monitor.ui.widgets.pager import Pager, Paging

_KEY_COLUMN = 13
_OF_THREADS = {str(state): glyph for state, glyph in THREAD_GLYPHS.items()} | {
    "stalled": STALLED,
    "unread": ("+2", "accent.bold"),
}
_GUARD = (
    "A key that sends counts only on its own: no other key for a quarter of a second before and "
    "after it, and the request on screen long enough to be seen. So text that was meant for "
    "another window answers nothing."
)


class Help(Paging, Dialog):
    HEADING = "Keys"
    KEYS = keys.HELP_PAGE
    WIDEST = 90

    def __init__(self, about: View, legend: Mapping[str, Piece] = _OF_THREADS) -> None:
        super().__init__()
        self._legend = legend
        self._keys = {key: about.why_not(key) for key in about.KEYS} | {keys.SUSPEND: None}
        self.pager = Pager(self._write)

    def _write(self, frame: TextFrame) -> list[Part]:
        parts = []
        for key, why in self._keys.items():
            words = line((f"{key.help}. Not now: {why}", "muted")) if why else line(key.help)
            names = " ".join(key.spelled).ljust(_KEY_COLUMN)
            rows = wrap(words, frame.narrowed(_KEY_COLUMN))
            parts.append(ready(*hung(rows, (names, "muted" if why else "accent.bold"))))
        legend: list[Piece] = [
            line(glyph, f" {state}".replace(" ", "\xa0")) for state, glyph in self._legend.items()
        ]
        states = ready(line(), *wrap(joined(legend, "   "), frame), line())
        return [*parts, states, *prose(_GUARD, frame, "muted")]
