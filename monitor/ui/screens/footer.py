"""The foot of every screen: what the monitor has to say, and the keys that work now."""

from functools import lru_cache

from rich.text import Text

from monitor.ui.input.keys import Key
from monitor.ui.render.excerpts import abridged
from monitor.ui.render.lines import TextFrame, joined, line
from monitor.ui.screens.view import View
from monitor.ui.widgets.canvas import Canvas

_ALWAYS_SHOWN = ("close", "close_search", "clear_filter", "help", "detach")


class Footer(Canvas):
    def __init__(self, view: View, rows: int = 1) -> None:
        """With two rows, as in a dialog, one is also kept for notices, so that nothing jumps."""
        super().__init__()
        self._view, self._rows = view, rows

    def draw(self, width: int, height: int) -> list[Text]:
        if not self._view.is_active:
            return [Text()]
        keys, remark = self._keys(width), self.app.notices.remark
        said = [row for text in self.app.lasting_notices() for row in _rows(text, width, height)]
        if self._rows == 1 and remark:  # in place of the keys, so that the panes keep their size
            return said + _rows(remark, width, height)
        said += _rows(remark, width, height) if remark else []
        return (said or [Text()] * (self._rows - 1)) + keys

    def _keys(self, width: int) -> list[Text]:
        keys = tuple(key for key in self._view.keys_now() if self._view.offers(key))
        return _hints(keys, width, self._rows)


@lru_cache(maxsize=16)
def _hints(offered: tuple[Key, ...], width: int, most_rows: int) -> list[Text]:
    keys = list(offered)
    while len(rows := _flowed(keys, width)) > most_rows and keys:
        spare = [key for key in keys if key.action not in _ALWAYS_SHOWN]
        keys.remove((spare or keys)[-1])
    return [joined([_hint(key) for key in row], "  ") for row in rows]


def _rows(notice: Text, width: int, height: int) -> list[Text]:
    return abridged(notice.copy(), TextFrame(width), max(height // 6, 1))


def _flowed(keys: list[Key], width: int) -> list[list[Key]]:
    rows: list[list[Key]] = [[]]
    used = 0
    for key in keys:
        size = len(key.spelled[0]) + 1 + len(key.label)
        if rows[-1] and used + size > width:
            rows.append([])
            used = 0
        rows[-1].append(key)
        used += size + 2
    return rows


def _hint(key: Key) -> Text:
    return line((key.spelled[0], "accent.bold"), (f" {key.label}", "muted"))
