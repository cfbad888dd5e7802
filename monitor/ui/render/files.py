"""Changed files and outputs: a row for each, and what is shown of the chosen one."""

from rich.cells import cell_len
from rich.filesize import decimal
from rich.text import Text

from monitor.actions.outputs import PREVIEW_BYTES, Output
from monitor.actions.results import OutputPreview, Results
from monitor.state.calls import Call
from monitor.state.files import File, FileContent, Touch
from monitor.state.threads import Threads
from monitor.text import counted, one_line
from monitor.ui.render.figures import time_of_day
from monitor.ui.render.lines import (
    Part,
    Piece,
    TextFrame,
    column,
    exact,
    fit,
    joined,
    line,
    prose,
    ready,
    spread,
)
from monitor.ui.render.syntax import colouring
from monitor.ui.render.tools import TOOLS, own_view

_LONGEST_PATH = 4096


def path_text(path: str, width: int) -> Text:
    """The name stands out, and it is the start that gives way."""
    shown = one_line(path[-_LONGEST_PATH:], _LONGEST_PATH, exact=True)
    if cell_len(shown) > width:
        shown = shown[-max(width - 1, 1) :]
        while cell_len(shown) >= max(width, 3):
            shown = shown[1:]
        shown = f"…{shown}"
    folder, slash, name = shown.rpartition("/")
    return line((folder + slash, "muted"), name)


def file_row(file: File, threads: Threads, now: float, width: int) -> Text:
    """Whoever changed it last is named first."""
    others = sorted(map(threads.name, file.authors - {file.last.thread}))
    names, room = [threads.name(file.last.thread), *others], width // 4
    who = ", ".join(names)
    if others and cell_len(who) > room:
        who = counted(len(names), "thread")
    right = line(
        (column(who, room), "warning" if others else "special"),
        _figures(counted(len(file.changes), "change"), file.last.at, now, width),
    )
    mark = ("⇄ ", "warning.bold") if others else ("± ", "muted")
    return spread(line(mark, path_text(file.path, width - right.cell_len - 3)), right, width)


def output_row(output: Output, results: Results, now: float, width: int) -> Text:
    state: Piece = ("saved", "success") if output.id in results.saved else ""
    if (done := results.saving.get(output.id)) is not None:
        share = f"{min(done / output.size_bytes, 1):.0%}" if output.size_bytes else decimal(done)
        state = f"saving {share}", "accent.bold"
    size = "" if output.size_bytes is None else decimal(output.size_bytes)
    right = line(
        fit(line(state), width // 4, pad=True), _figures(size, output.created_at, now, width)
    )
    name = path_text(output.filename, width - right.cell_len - 3)
    return spread(line(("↓ ", "info"), name), right, width)


def _figures(amount: str, at: float | None, now: float, width: int) -> Text:
    when = time_of_day(at, now, seconds=width > 90) if at else ""
    return line((f" {amount:>10}  {when:>5}" if width > 50 else "", "muted"))


def change(touch: Touch, call: Call, threads: Threads, now: float, frame: TextFrame) -> list[Part]:
    tool, given = TOOLS[touch.tool], call.use.input
    verb = " wrote" if touch.tool == "write" else " edited"
    pieces: list[Piece] = [line((threads.name(touch.thread), "special.bold"), verb)]
    if tool.note and tool.fits(given):
        pieces.append((tool.note(given), "muted"))
    if given.get("replace_all"):
        pieces.append(("every occurrence", "muted"))
    when = (f"{time_of_day(touch.at, now)}  " if touch.at else "", "muted")
    view = own_view(call, frame) or prose("Its input is not as this tool's is.", frame, "muted")
    return [ready(fit(line(when, joined(pieces)), frame.width)), *view]


def last_seen(file: File, content: FileContent, frame: TextFrame) -> list[Part]:
    if content.text is None:
        return prose(f"Its content is not known: {content.why_unknown}.", frame, "muted")
    return _text(content.text, file.path, frame)


def previewed(output: Output, preview: OutputPreview, frame: TextFrame) -> list[Part]:
    if preview.text is None:
        return prose(preview.why_not, frame, "muted")
    rest = f"The preview ends after {PREVIEW_BYTES // 1024} KiB. Press s to save the whole file."
    is_cut = (output.size_bytes or 0) > PREVIEW_BYTES
    return _text(preview.text, output.filename, frame) + prose(rest, frame, "warning") * is_cut


def _text(text: str, name: str, frame: TextFrame) -> list[Part]:
    if not text:
        return prose("It is empty.", frame, "muted")
    return exact(text.removesuffix("\n"), frame, "│", colour=colouring(name))
