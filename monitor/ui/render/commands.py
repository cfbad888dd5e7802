"""A line of bash, with a row for each command and a note on what it does and why it is asked."""

import re
from collections.abc import Iterator
from functools import partial

from rich.text import Text

from monitor.policy.rows import CommandRow
from monitor.text import one_line
from monitor.ui.render.lines import Part, TextFrame, exact, hung, line, ready, spread, wrap
from monitor.ui.render.syntax import colouring

# The row's end stands for it, and means the same to bash.
_SEPARATOR = re.compile(r"\n\Z|(?<=[;&|]) \Z|(?<=; do) \Z")
_GAP = 6  # columns at least, so that a note is not taken for more arguments
_LONGEST_NOTE = 150


def command_rows(rows: list[CommandRow], frame: TextFrame) -> list[Part]:
    parts = []
    for row, text in _paragraphs(rows):
        first, more, rest = text.partition("\n") if row.starts_command else ("", "\n", text)
        style = "muted" if row.is_covered else "warning.bold" if row.held_as else ""
        if row.starts_command:
            colour = None if style else colouring("bash")
            *start, end = exact(first, frame, "✓" if row.is_covered else "$", style, colour) or [
                ready()
            ]
            parts += [*start, Part(end.source, partial(_with_note, end, row, frame))]
        if more:
            parts += exact(rest, frame, "│", style)
    return parts


def _with_note(command: Part, row: CommandRow, frame: TextFrame) -> list[Text]:
    """Beside the command if there is room. If not, below it, unless rules cover the command."""
    if not (row.note and (lines := command.lines)):
        return command.lines
    style = "warning" if row.held_as else "muted" if row.is_covered else "info"
    note = line((one_line(row.note, _LONGEST_NOTE), style))
    if lines[-1].cell_len + _GAP + note.cell_len <= frame.width:
        return [*lines[:-1], spread(lines[-1], note, frame.width)]
    below = hung(wrap(note, frame.narrowed(4)), ("  └ ", style))
    return lines if row.is_covered else [*lines, *below]


def _paragraphs(rows: list[CommandRow]) -> Iterator[tuple[CommandRow, str]]:
    """Each command with the lines that go with it, so that a run of blank ones can be folded."""
    starts = [at for at, row in enumerate(rows) if not at or row.starts_command]
    for start, end in zip(starts, [*starts[1:], len(rows)], strict=False):
        text = "".join(row.text for row in rows[start:end])
        yield rows[start], _SEPARATOR.sub("", text) if end < len(rows) else text
