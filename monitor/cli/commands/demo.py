"""Try it on a built-in simulator, with no key and no network."""

from argparse import ArgumentParser, Namespace
from contextlib import aclosing
from pathlib import Path

from monitor.cli import options


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("--many", action="store_true", help="watch several sessions at once")
    options.screen(parser)
    options.notify(parser)
    options.rules(parser)


async def run(arguments: Namespace) -> None:
    from tempfile import TemporaryDirectory

    from pydantic import SecretStr

    from monitor.api.client import Client
    from monitor.api.credentials import Credential
    from monitor.api.transport import Settings, Transport
    from monitor.cli.supervising import fleet_for
    from monitor.cli.watching import show_fleet, watch
    from monitor.live.rounds import Rounds
    from monitor.simulator.demo import demo

    with TemporaryDirectory() as folder:
        async with demo(many=arguments.many) as show:
            if not arguments.policy:  # the user's own is neither read nor written
                arguments.policy = Path(folder, "demo-policy.toml")
                arguments.policy.write_text(show.policy, encoding="utf-8")
            credential = Credential("ANTHROPIC_API_KEY", SecretStr(show.key))
            settings = Settings(show.url, read_only=arguments.read_only)
            async with aclosing(Client(Transport(credential, settings))) as client:
                if arguments.many:
                    fleet = fleet_for(client, arguments, attends_all=True)
                    await show_fleet(fleet, arguments, Rounds(fleet))
                else:
                    await watch(client, show.session_id, arguments)
