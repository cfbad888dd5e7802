"""Try it on a built-in simulator, with no key and no network."""

from argparse import ArgumentParser, Namespace
from contextlib import aclosing

from monitor.cli import options


def configure(parser: ArgumentParser) -> None:
    options.screen(parser)
    options.notify(parser)
    options.rules(parser)


async def run(arguments: Namespace) -> None:
    from pydantic import SecretStr

    from monitor.api.client import Client
    from monitor.api.credentials import Credential
    from monitor.api.transport import Settings, Transport
    from monitor.cli.watching import watch
    from monitor.simulator.demo import demo

    async with demo() as show:
        credential = Credential("ANTHROPIC_API_KEY", SecretStr(show.key))
        settings = Settings(show.url, read_only=arguments.read_only)
        async with aclosing(Client(Transport(credential, settings))) as client:
            await watch(client, show.session_id, arguments)
