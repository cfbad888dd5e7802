"""Allow a call that is waiting for approval."""

from argparse import ArgumentParser, Namespace

from monitor.cli import options, values


def configure(parser: ArgumentParser) -> None:
    options.session(parser)
    parser.add_argument("call", metavar="CALL_ID", type=values.an_id, help="an id from `pending`")
    options.account(parser)


async def run(arguments: Namespace) -> None:
    from monitor.cli.answering import answer

    await answer(arguments, "allow")
