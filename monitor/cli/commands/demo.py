"""Run a demo on a built-in simulator, with no key and no network."""

from argparse import ArgumentParser, Namespace
from contextlib import aclosing
from pathlib import Path

from monitor.cli import options
from monitor.cli.output import PROGRAM

_AFTER_ONE = (
    "The demo is over. Try F for the files and T for the timeline. "
    f"Then q, and {PROGRAM} demo again with w for the wall, or with --many."
)
_AFTER_MANY = (
    "The demo is over. Open a session with Enter, and try F for its files or T for its timeline. "
    f"For your own sessions: q, and {PROGRAM} watch."
)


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
    from monitor.cli.supervising import supervisor_for
    from monitor.cli.watching import show_fleet
    from monitor.simulator.demo import demo
    from monitor.sync.fleet.schedule import PollSchedule
    from monitor.ui.notices import Lasting

    async def say_when_over() -> None:
        await show.finished.wait()
        fleet.tell(Lasting(_AFTER_MANY if arguments.many else _AFTER_ONE))

    with TemporaryDirectory() as folder:
        async with demo(many=arguments.many) as show:
            if not arguments.policies:  # the user's own policy is neither read nor written
                arguments.policies = [Path(folder, "demo-policy.toml")]
                arguments.policies[0].write_text(show.policy, encoding="utf-8")
            credential = Credential("ANTHROPIC_API_KEY", SecretStr(show.key))
            settings = Settings(show.url, read_only=arguments.read_only)
            async with aclosing(Client(Transport(credential, settings))) as client:
                supervisor = supervisor_for(client, arguments, attends_all=arguments.many)
                fleet = supervisor.fleet
                if not arguments.many:
                    supervisor.open(show.session_id)
                fleet.tasks.start(say_when_over())
                await show_fleet(
                    supervisor, arguments, PollSchedule(fleet) if arguments.many else None
                )
