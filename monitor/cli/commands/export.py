"""Write a session, with the events of every thread, to a file."""

import os
from argparse import ArgumentParser, Namespace
from contextlib import aclosing
from pathlib import Path

from monitor.cli import options, values
from monitor.cli.output import say, standard_output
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
    from monitor.actions.export import export, export_to, how_far
    from monitor.cli.wiring import client_for, decision_log

    path = None if arguments.output in (Path("-"), Path("/dev/stdout")) else arguments.output
    is_markdown = path and path.suffix.lower() in (".md", ".markdown")
    format = arguments.format or ("markdown" if is_markdown else "jsonl")

    def progress(done: int, total: int, events: int) -> None:
        advance(done, total, how_far(done, total, events))

    async with aclosing(client_for(arguments)) as client:
        job = client, arguments.session, format, decision_log(arguments), progress
        # When the export goes to the terminal, a progress bar would garble it.
        with progress_bar(wanted=bool(path) or not os.isatty(1)) as advance:
            if path:
                count = await export_to(path, *job)
            else:
                with standard_output() as file:
                    count = await export(file, *job)
    say(f"Exported {counted(count, 'event')}{f' to {path}' if path else ''}.")
