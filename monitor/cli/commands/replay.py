"""Open an export, saved events or captured streams, offline."""

from argparse import ArgumentParser, Namespace

from monitor.cli import values
from monitor.cli.output import CommandError


def configure(parser: ArgumentParser) -> None:
    parser.set_defaults(screen=True)
    parser.add_argument(
        "files", metavar="FILE", type=values.file, nargs="+", help="one session's files"
    )


async def run(arguments: Namespace) -> None:
    from monitor.cli.watching import look_back
    from monitor.records.replay import Replay, Unreadable

    try:
        saved = Replay(arguments.files)
    except Unreadable as error:
        raise CommandError(str(error)) from None
    await look_back(saved)
