"""The export command: to a file or to standard output, with progress on standard error."""

import os
import sys
from contextlib import AbstractContextManager
from pathlib import Path
from typing import TextIO

from rich.console import Console
from rich.progress import BarColumn, Progress, TextColumn

from monitor.api.client import Client
from monitor.cli.reporting import Failure, say
from monitor.live.export import export, how_far
from monitor.records.export import FORMATS, whole_or_nothing
from monitor.text import counted


async def export_to(client: Client, session_id: str, path: Path | None, format: str | None) -> None:
    path = None if path in (Path("-"), Path("/dev/stdout")) else path
    is_markdown = path and path.suffix.lower() in (".md", ".markdown")
    writer = FORMATS[format or ("markdown" if is_markdown else "jsonl")].writer
    bar = Progress(
        BarColumn(),
        TextColumn("{task.description}"),
        console=Console(stderr=True),
        transient=True,
        redirect_stdout=False,
        # Drawn between lines of the export on one terminal, it would spoil them.
        disable=not sys.stderr.isatty() or (path is None and os.isatty(1)),
    )
    task = bar.add_task("Exporting…", total=None)

    def progress(done: int, total: int, events: int) -> None:
        bar.update(task, completed=done, total=total, description=how_far(done, total, events))

    try:
        with _opened(path) as file, bar:
            count = await export(client, session_id, writer(file), progress)
    except BrokenPipeError:  # the reader, such as head, has all that it wants
        return
    except OSError as error:
        raise Failure(f"Cannot write {path or 'the export'}: {error.strerror}.") from None
    say(f"Exported {counted(count, 'event')}{f' to {path}' if path else ''}.", file=sys.stderr)


def _opened(path: Path | None) -> AbstractContextManager[TextIO]:
    if path:
        return whole_or_nothing(path)
    if not sys.stdout:
        raise Failure("Standard output is closed: name a file with -o.")
    return open(os.dup(sys.stdout.fileno()), "w", encoding="utf-8")
