"""A tile of the wall: who a thread is, its task, and the end of what it has said and done."""

from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from rich.cells import cell_len
from rich.text import Text

from monitor.approvals.warnings import request_warnings
from monitor.protocol import bodies
from monitor.state.activity import Activity, Stage, activity, task_of
from monitor.state.calls import Call
from monitor.state.requests import Request
from monitor.state.stalls import stall
from monitor.text import duration, one_line
from monitor.ui.render.bar import PRESS_A
from monitor.ui.render.calls import GLYPHS, progress
from monitor.ui.render.context import RenderContext, Shown
from monitor.ui.render.entries import render_entry
from monitor.ui.render.excerpts import abridged
from monitor.ui.render.glyphs import THREAD_GLYPHS
from monitor.ui.render.lines import Piece, at_most, fit, joined, line, ready, spread
from monitor.ui.render.tools import summary

MARGINS = 6  # columns: the border, the padding and the glyphs

_SILENT = 3.0  # seconds
_ROOMY = 10  # rows, from which the task gets two and a rule under it
_WIDE = 50  # columns, from which a call says how far it has come
_UNDER_WAY = (Stage.WAITING, Stage.AWAITS_RESULT, Stage.ALLOWED, Stage.RUNNING)
_EDGES = {
    Activity.WAITING: "warning",
    Activity.AWAITS_RESULT: "info",
    Activity.AWAITS_WORKER: "info",
    Activity.FAILED: "error",
    Activity.AT_BUDGET: "error",
}


class Tile(NamedTuple):
    """All but its border, which the cursor changes."""

    name: str
    doing: Activity
    rows: list[Text]
    footnote: Text


def tile(context: RenderContext, height: int, last_sign: float, *, has_stopped: bool) -> Tile:
    session, thread, width = context.session, context.thread, context.frame.width + 2
    rows = _task(context, 1 + (height >= _ROOMY))
    if height >= _ROOMY:
        rows.append(line(("╌" * width, "faint")))
    room = max(height - 2 - len(rows), 0)
    latest = list(islice(_backwards(context), room))[::-1]
    rows += [
        line(glyph if is_first or not y else " ", " ", row)
        for y, (glyph, is_first, row) in enumerate(latest)
    ]
    rows = [*rows, *[Text()] * room][: max(height - 2, 0)]
    rows = [
        fit(line((row.plain, "muted")) if has_stopped else row, width, pad=True) for row in rows
    ]
    footnote = Text() if has_stopped else _footnote(context, last_sign)
    return Tile(session.threads.name(thread), activity(session, thread), rows, footnote)


def framed(tile: Tile, width: int, *, is_chosen: bool) -> list[Text]:
    style = _EDGES.get(tile.doing, "accent" if is_chosen else "faint")
    a, b, c, d, across, down = "┏┓┗┛━┃" if is_chosen else "╭╮╰╯─│"

    def edge(start: str, left: Text, right: Text, end: str) -> Text:
        rule = across * (width - 3 - left.cell_len - right.cell_len)
        whole = line((start, style), left, (rule, style), right, (across + end, style))
        return fit(whole, width)

    glyph, colour = THREAD_GLYPHS[tile.doing]
    room = max(width // 2 - 3, width - cell_len(tile.name) - 10, 1)
    doing = line(" ", (at_most(tile.doing, room), colour), " ")
    name = at_most(tile.name, max(width - doing.cell_len - 8, 1))
    title = line((f" {glyph}", colour), " ", (name, "accent.bold" if is_chosen else "bold"), " ")
    note = line(" ", fit(tile.footnote, width - 6), " ") if tile.footnote else Text()
    inside = (line((f"{down} ", style), row, (f" {down}", style)) for row in tile.rows)
    return [edge(a, title, doing, b), *inside, edge(c, Text(), note, d)]


def _task(context: RenderContext, most: int) -> list[Text]:
    frame = context.frame.narrowed(-2)
    task = one_line(task_of(context.thread) or "", frame.width * (most + 1))
    unknown = "no task" if context.thread.transcript.complete else "reading…"
    words = line((task, "special") if task else (unknown, "muted"))
    return abridged(words, frame, most) if most > 1 else [words]


def _backwards(context: RenderContext) -> Iterator[tuple[Piece, bool, Text]]:
    """The rows after the task, each with its entry's glyph and whether it is the entry's first."""
    thread, approvals = context.thread, context.session.approvals
    task = [] if thread.is_primary else thread.transcript.of_kind(bodies.Received)[:1]
    for entry in reversed(thread.transcript.story.entries):
        if entry in task:
            return
        call = approvals.calls.get(entry.event.id)
        if call and approvals.thread_of(call) is not thread:  # a child's, which has its own tile
            continue
        shown = _call(call, context) if call else render_entry(entry.event, context)
        for part in reversed(shown.parts):
            for index, row in reversed(list(enumerate(part.lines))):
                yield shown.glyph, part is shown.parts[0] and not index, row


def _call(call: Call, context: RenderContext) -> Shown:
    """Only its gist, and once it is over only a row."""
    stage, words = progress(Request(context.session, call), context.inbox, context.now)
    gist, width = summary(call, context.frame), context.frame.width
    if stage in _UNDER_WAY and gist.cell_len > width - len(words):
        return Shown(GLYPHS[stage], [ready(*abridged(gist, context.frame, 2))])
    row = spread(gist, line((words, "muted")), width) if width > _WIDE else gist
    return Shown(GLYPHS[stage], [ready(row)])


def _footnote(context: RenderContext, last_sign: float) -> Text:
    session, thread, now = context.session, context.thread, context.now
    for call in session.approvals.waiting.by_thread.get(thread, ())[:1]:
        warnings = request_warnings(Request(session, call))
        about: list[Piece] = [(f"▲ {warning}", "error") for warning in warnings[:1]]
        if call.event.at and not about:
            about.append((duration(now - call.event.at), "muted"))
        return joined([*about, PRESS_A])
    if found := stall(session, thread, now):
        return line((found.short, "warning.bold"))
    is_silent = last_sign and thread.transcript.complete and now - last_sign >= _SILENT
    return line((f"silent {duration(now - last_sign)}" if is_silent else "", "muted"))
