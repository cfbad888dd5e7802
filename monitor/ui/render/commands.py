"""A line of bash, with a row for each command and a mark on those that rules cover."""

import re
from collections.abc import Iterator

from monitor.policy.rows import Row
from monitor.ui.render.lines import Part, TextFrame, exact
from monitor.ui.render.syntax import colouring

# The row's end stands for it, and means the same to bash.
_SEPARATOR = re.compile(r"\n\Z|(?<=[;&|]) \Z|(?<=; do) \Z")


def command_rows(rows: list[Row], frame: TextFrame) -> list[Part]:
    parts = []
    for row, text in _paragraphs(rows):
        first, more, rest = text.partition("\n") if row.starts_command else ("", "\n", text)
        style = "muted" if row.is_covered else "warning.bold" if row.caught_by else ""
        if row.starts_command:
            colour = None if style else colouring("bash")
            parts += exact(first, frame, "✓" if row.is_covered else "$", style, colour)
        if more:
            parts += exact(rest, frame, "│", style)
    return parts


def _paragraphs(rows: list[Row]) -> Iterator[tuple[Row, str]]:
    """Each command with the lines that go with it, so that a run of blank ones can be folded."""
    starts = [at for at, row in enumerate(rows) if not at or row.starts_command]
    for start, end in zip(starts, [*starts[1:], len(rows)], strict=False):
        text = "".join(row.text for row in rows[start:end])
        yield rows[start], _SEPARATOR.sub("", text) if end < len(rows) else text
