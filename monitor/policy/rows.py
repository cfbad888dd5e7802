"""Cuts a line of bash into rows for the screen, with no character lost."""

import re
from dataclasses import dataclass

from monitor.policy.rules.rule import Rule
from monitor.policy.shell.lines import LONGEST, Command, Line

_TEXT_LINE = re.compile(r"[^\n]*\n|[^\n]+")


@dataclass(frozen=True)
class Row:
    text: str  # with the operator or the line break that ends it
    starts_command: bool  # false for a continued line, a comment or a here-document's line
    is_covered: bool = False  # whether rules allow the command that it belongs to
    caught_by: Rule | None = None  # the ask or deny rule that catches that command, or may


def pieces_of(text: str, line: Line) -> list[tuple[str, bool, Command | None]]:
    """Each row's text, whether it starts a command, and the command that it belongs to."""
    if len(text) > LONGEST:
        return [(text, True, None)]
    cuts: dict[int, tuple[bool, Command | None]] = {0: (not line.is_sound, None)}
    for command in line.commands if line.is_sound else ():
        start = command.start
        while start and text[start - 1] in " \t":
            start -= 1
        is_indented = not start or text[start - 1] == "\n"
        cuts[start if is_indented else command.start] = True, command
        if command.document is not None:
            cuts[command.document] = False, command
    starts = sorted(cuts)
    return [
        (piece, cuts[start][0] and not number, cuts[start][1])
        for start, end in zip(starts, [*starts[1:], len(text)], strict=True)
        for number, piece in enumerate(_TEXT_LINE.findall(text, start, end))
    ]
