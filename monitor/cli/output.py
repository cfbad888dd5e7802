"""Prints data to standard output and messages to standard error, with controls made visible."""

import atexit
import os
import stat
import sys
import time
import unicodedata
from collections.abc import AsyncIterator, Iterable, Iterator, Sequence
from contextlib import asynccontextmanager, contextmanager
from datetime import datetime
from io import TextIOWrapper
from itertools import islice
from typing import TextIO

from monitor.cli.line_queue import LineQueue
from monitor.text import counted, json_without_secrets, one_line, visible

PROGRAM = "session-monitor"
_ROWS_AT_ONCE = 1000
_WIDEST_PADDING = 48  # one long cell must not push every row's next column out of sight
_queue: LineQueue | None = None  # for standard error, once it must not block


class CommandError(Exception):
    """Ends the command. Its text is a sentence that names the cause and the next step."""

    def __init__(self, sentence: str, code: int = 1) -> None:
        super().__init__(sentence)
        self.code = code


def say(words: str, end: str = "\n") -> None:
    """Print a message to standard error."""
    if _queue:
        _queue.put(_encoded(visible(words) + end))
    elif sys.stderr:  # if it is closed, print() would fall back to standard output
        try:
            print(visible(words), end=end, file=sys.stderr, flush=True)
        except OSError:  # the reader has gone, or the terminal has hung up
            os.dup2(os.open(os.devnull, os.O_WRONLY), 2)  # or Python's flush at exit would fail too


def say_with_time(words: str) -> None:
    for line in words.split("\n"):
        say(_with_time(line))


def never_block_on_standard_error() -> None:
    """From now on, lines that nobody reads are dropped and counted."""
    global _queue

    def note(count: int) -> bytes:
        words = f"Dropped {counted(count, 'line')} while standard error was not being read."
        return _encoded(f"{_with_time(words)}\n")

    if sys.stderr and not _queue:
        _queue = LineQueue(sys.stderr.fileno(), note)
        atexit.register(_queue.flush)


def _with_time(line: str) -> str:
    return f"{local_time(time.time())} {line}"


def _encoded(text: str) -> bytes:
    return text.encode(sys.stderr.encoding, "backslashreplace")


@contextmanager
def standard_output() -> Iterator[TextIO]:
    """A closed pipe raises BrokenPipeError, which ends the command quietly."""
    if not isinstance(sys.stdout, TextIOWrapper):
        raise CommandError("Standard output is closed: leave it open, or send it to /dev/null.")
    if _queue:
        _queue.flush()  # both may go to one terminal
    try:
        sys.stdout.reconfigure(encoding="utf-8")
        yield sys.stdout
        sys.stdout.flush()
    except OSError as error:
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)  # or Python's flush at exit would fail too
        if isinstance(error, BrokenPipeError):
            raise
        raise CommandError(f"Cannot write the output: {error.strerror}.") from None


@asynccontextmanager
async def while_it_is_read() -> AsyncIterator[None]:
    """Raise BrokenPipeError as soon as the reader exits: the next write may be hours away."""
    import asyncio  # which --help can do without

    loop = asyncio.get_running_loop()

    def give_up() -> None:
        loop.remove_reader(1)
        patience.reschedule(0)

    try:
        async with asyncio.timeout(None) as patience:
            # On other systems, the write end of a pipe that holds data can also poll as readable.
            if sys.platform == "linux" and sys.stdout and stat.S_ISFIFO(os.fstat(1).st_mode):
                loop.add_reader(1, give_up)  # the writing end is ready only once it is broken
            yield
    except TimeoutError:
        if patience.expired():
            raise BrokenPipeError from None
        raise
    finally:
        loop.remove_reader(1)


def show(text: str) -> None:
    with standard_output() as file:
        file.write(f"{visible(text)}\n")


def json_line(record: object) -> None:
    json_lines([record])


def json_lines(records: Iterable[object]) -> None:
    from monitor.protocol.wire import dumps  # with pydantic, which --help can do without

    if lines := [json_without_secrets(dumps(each, separators=(",", ":"))) for each in records]:
        show("\n".join(lines))


def table(headings: Sequence[str], rows: Iterable[Sequence[str | None]], if_none: str = "") -> None:
    """Print a line per row or, with no rows, `if_none` to standard error. Put long columns last.

    Rows are printed in batches, so that any number fit in memory. A later batch can widen a column.
    """
    cells = ([one_line(cell or "-", exact=True) for cell in row] for row in rows)
    if not (lines := list(islice(cells, _ROWS_AT_ONCE))):
        if if_none:
            say(if_none)
        return
    lines.insert(0, [heading.upper() for heading in headings])
    widths = [0] * len(headings)
    while lines:
        for index, column in enumerate(zip(*lines, strict=True)):
            widths[index] = min(max(widths[index], *map(_width, column)), _WIDEST_PADDING)
        show("\n".join(_padded(line, widths) for line in lines))
        lines = list(islice(cells, _ROWS_AT_ONCE))


def _padded(line: Sequence[str], widths: Sequence[int]) -> str:
    cells = (cell + " " * (to - _width(cell)) for cell, to in zip(line, widths, strict=True))
    return "  ".join(cells).rstrip()


def local_time(at: float | None) -> str:
    return f"{datetime.fromtimestamp(at):%Y-%m-%d %H:%M:%S}" if at else ""


def size(count: int | None) -> str:
    if count is None:
        return ""
    for unit, bytes_in_one in (("GB", 1e9), ("MB", 1e6), ("kB", 1e3)):
        if count >= bytes_in_one:
            return f"{count / bytes_in_one:.1f} {unit}"
    return f"{count} B"


def _width(text: str) -> int:
    """The width in terminal cells. Rich has a function for this, but is slow to import."""
    if text.isascii():
        return len(text)
    spacing = (each for each in text if unicodedata.category(each) not in ("Mn", "Me", "Cf"))
    return sum(1 + (unicodedata.east_asian_width(each) in "WF") for each in spacing)
