"""Write a session, with the events of every thread, to a file."""

import os
import sys
from argparse import ArgumentParser, Namespace
from contextlib import aclosing
from pathlib import Path
from typing import TextIO

from monitor.cli import options, values
from monitor.cli.output import Failure, say
from monitor.cli.progress import progress_bar
from monitor.text import counted


def configure(parser: ArgumentParser) -> None:
    options.session(parser)
    add = parser.add_argument
    add("-o", "--output", metavar="FILE", type=values.file, help="the default is standard output")
    about = "the default is markdown for a .md file, and otherwise jsonl"
    add("--format", type=str.lower, choices=("jsonl", "markdown"), help=about)
    options.account(parser)


async def run(arguments: Namespace) -> None:
    from monitor.cli.wiring import client_for
    from monitor.live.export import export, how_far
    from monitor.records.export import FORMATS, whole_or_nothing

    path = None if arguments.output in (Path("-"), Path("/dev/stdout")) else arguments.output
    is_markdown = path and path.suffix.lower() in (".md", ".markdown")
    writer = FORMATS[arguments.format or ("markdown" if is_markdown else "jsonl")].writer

    def progress(done: int, total: int, events: int) -> None:
        advance(done, total, how_far(done, total, events))

    try:
        async with aclosing(client_for(arguments)) as client:
            with (
                whole_or_nothing(path) if path else _standard_output() as file,
                # Drawn between lines of the export on one terminal, it would spoil them.
                progress_bar(wanted=not file.isatty()) as advance,
            ):
                count = await export(client, arguments.session, writer(file), progress)
    except BrokenPipeError:
        raise
    except OSError as error:
        raise Failure(f"Cannot write {path or 'the export'}: {error.strerror}.") from None
    say(f"Exported {counted(count, 'event')}{f' to {path}' if path else ''}.")


def _standard_output() -> TextIO:
    if not sys.stdout:
        raise Failure("Standard output is closed: name a file with -o.")
    return open(os.dup(sys.stdout.fileno()), "w", encoding="utf-8")
