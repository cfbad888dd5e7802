"""The timeline's drawing. Each use of time has a shape of its own, so colour is not needed."""

from dataclasses import dataclass
from itertools import groupby

from rich.text import Text

from monitor.state.timeline import Interval, TimeUse, Use
from monitor.ui.render.figures import time_column
from monitor.ui.render.lines import joined, line

_CELLS = {
    Use.MODEL: ("▆", "accent"),
    Use.TOOL: ("═", "success"),
    Use.WAITING: ("!", "warning.bold"),
    Use.WORKING: ("─", "muted"),
    Use.IDLE: ("·", "muted"),
    None: (" ", ""),
}
_HANDOFF, _ERROR = ("◆", "special"), ("✗", "error.bold")
_TICK_EVERY = 14  # columns


@dataclass(frozen=True)
class Axis:
    start: float
    end: float
    columns: int

    @property
    def step(self) -> float:
        return (self.end - self.start) / self.columns

    def cell(self, column: int) -> Interval:
        return self.start + column * self.step, self.start + (column + 1) * self.step

    def column_of(self, moment: float) -> int:
        return min(max(int((moment - self.start) / self.step), 0), self.columns - 1)


def lane(uses: TimeUse, axis: Axis, now: float, cursor: int | None) -> Text:
    def cell(column: int) -> tuple[str, str]:
        start, end = axis.cell(column)
        if uses.has_error(start, end):
            return _ERROR
        if uses.has_handoff(start, end):
            return _HANDOFF
        return _CELLS[uses.main_use(start, min(end, now))]

    stretches = groupby(map(cell, range(axis.columns)))
    text = line(*((glyph * len(list(same)), style) for (glyph, style), same in stretches))
    if cursor is not None:
        text.stylize("reverse", cursor, cursor + 1)
    return text


def ruler(axis: Axis, cursor: float, now: float) -> list[Text]:
    ticks = range(0, axis.columns - 8, _TICK_EVERY)
    cells = time_column([axis.cell(tick)[0] for tick in ticks], now, seconds=True)
    times = "".join(cell.ljust(_TICK_EVERY) for cell in cells)
    rule = "".join("┬" if column in ticks else "─" for column in range(axis.columns))
    at = axis.column_of(cursor)
    pointer = line((rule[:at], "faint"), ("▼", "accent.bold"), (rule[at + 1 :], "faint"))
    return [line((times.rstrip(), "muted")), pointer]


def legend(width: int) -> Text:
    names = {use: str(use) for use in _CELLS if use} | {Use.WAITING: "waiting"}
    entries = [(_CELLS[use], name) for use, name in names.items()]
    entries += [(_HANDOFF, "hand-off"), (_ERROR, "error")]
    if width < 72:
        entries.remove((_CELLS[Use.WORKING], Use.WORKING))
    return joined([line(glyph, (f" {name}", "muted")) for glyph, name in entries], "  ")
