"""Data goes to standard output and all else to standard error. Neither can control a terminal."""

import json
import sys
import unicodedata
from collections.abc import Iterable, Sequence
from contextlib import suppress
from datetime import datetime

from monitor.text import one_line, visible, without_secrets

PROGRAM = "session-monitor"
_WIDEST_PADDING = 48  # one long cell must not push every row's next column out of sight


class Failure(Exception):
    """Ends the command. Its text is a sentence that names the cause and the next step."""

    def __init__(self, sentence: str, code: int = 1) -> None:
        super().__init__(sentence)
        self.code = code


def say(words: str) -> None:
    """To standard error."""
    with suppress(OSError):  # the terminal may have hung up
        if sys.stderr:  # where it is closed, print would turn to standard output
            print(visible(words), file=sys.stderr, flush=True)


def show(text: str) -> None:
    """To standard output. A closed pipe raises BrokenPipeError, which ends the command quietly."""
    print(visible(text), flush=True)


def json_line(record: object) -> None:
    print(without_secrets(json.dumps(record, separators=(",", ":"))), flush=True)


def table(headings: Sequence[str], rows: Iterable[Sequence[str | None]]) -> None:
    """A line to a row, and nothing at all if there are none. Put the longest column last."""
    cells = [[one_line(cell or "-", 2000) for cell in row] for row in rows]
    if not cells:
        return
    lines = [[heading.upper() for heading in headings], *cells]
    widths = [min(max(map(_width, column)), _WIDEST_PADDING) for column in zip(*lines, strict=True)]
    for line in lines:
        padded = (cell + " " * (to - _width(cell)) for cell, to in zip(line, widths, strict=True))
        show("  ".join(padded).rstrip())


def local_time(at: float | None) -> str:
    return f"{datetime.fromtimestamp(at):%Y-%m-%d %H:%M:%S}" if at else ""


def _width(text: str) -> int:
    """In a terminal's cells. Rich can tell too, but is slow to import."""
    spacing = (each for each in text if unicodedata.category(each) not in ("Mn", "Me", "Cf"))
    return sum(1 + (unicodedata.east_asian_width(each) in "WF") for each in spacing)
