"""Deny a call that is waiting for approval."""

from argparse import ArgumentParser, Namespace

from monitor.cli.commands import allow
from monitor.cli.output import CommandError


def configure(parser: ArgumentParser) -> None:
    allow.configure(parser)
    parser.add_argument(
        "--reason", metavar="TEXT", default="", help="the reason, sent to the agent"
    )


async def run(arguments: Namespace) -> None:
    from monitor.approvals.answers import why_too_long
    from monitor.cli.answering import answer

    if too_long := why_too_long(reason := arguments.reason.strip()):
        raise CommandError(too_long, code=2)
    await answer(arguments, "deny", reason)
