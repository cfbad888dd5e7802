"""Reads the whole decision log for a command, and names the lines that are damaged."""

from collections.abc import Generator
from pathlib import Path

from monitor.cli.output import CommandError, say
from monitor.cli.progress import progress_bar
from monitor.records.decisions import Decision
from monitor.records.log_reader import LogReader

_MOST_NAMED = 20  # damaged lines


def logged_batches(path: Path, *, with_progress: bool) -> Generator[list[Decision], None, None]:
    damaged = 0

    def report(line_number: int) -> None:
        nonlocal damaged
        if (damaged := damaged + 1) <= _MOST_NAMED:
            say(f"{path}: line {line_number} is damaged, and is left out.")

    reader = LogReader(path, Decision, on_damage=report)
    try:
        with progress_bar(wanted=with_progress) as progress:
            for batch in reader.batches():
                yield batch
                progress(reader.position, reader.size, "Reading the decision log")
    except OSError as error:
        raise CommandError(f"Cannot read {path}: {error.strerror}.") from None
    if damaged > _MOST_NAMED:
        say(f"{path}: {damaged - _MOST_NAMED:,} more lines are damaged.")
