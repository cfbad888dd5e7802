"""Watch a session and answer its requests. With no id, pick from a list."""

from argparse import ArgumentParser, Namespace
from contextlib import aclosing

from monitor.cli import options


def configure(parser: ArgumentParser) -> None:
    options.session(parser, nargs="?")
    options.screen(parser)
    options.notify(parser)
    options.rules(parser)
    options.account(parser)


async def run(arguments: Namespace) -> None:
    import asyncio

    from monitor.cli.wiring import client_for

    # Certificates are loaded, and `ant` is asked, while Textual is being imported.
    coming = asyncio.get_running_loop().run_in_executor(None, client_for, arguments)
    from monitor.cli.watching import watch

    async with aclosing(await coming) as client:
        await watch(client, arguments.session, arguments)
