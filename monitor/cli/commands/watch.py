"""Watch many sessions, with one approval queue. With no ids, watch all that are not archived."""

from argparse import ArgumentParser, Namespace
from contextlib import aclosing

from monitor.cli import options


def configure(parser: ArgumentParser) -> None:
    options.scope(parser)
    about = "show no screen: apply the rules, and report the requests that they leave open"
    parser.add_argument("--headless", dest="screen", action="store_false", help=about)
    options.deny_after(parser)
    options.screen(parser)
    options.notify(parser)
    options.rules(parser)
    options.account(parser)


async def run(arguments: Namespace) -> None:
    from monitor.cli.remembering import memory_for
    from monitor.cli.supervising import supervisor_for
    from monitor.cli.wiring import client_for
    from monitor.sync.fleet.schedule import PollSchedule
    from monitor.sync.fleet.scope import Scope

    if arguments.deny_after is not None and (arguments.screen or arguments.read_only):
        arguments.parser.error("--deny-after is for --headless, without --read-only")
    async with aclosing(client_for(arguments)) as client:
        supervisor = supervisor_for(client, arguments, attends_all=True)
        scope = await Scope.resolve(
            client, arguments.sessions, arguments.agents, arguments.metadata
        )
        schedule = PollSchedule(supervisor.fleet, scope, memory_for(client))
        if arguments.screen:
            from monitor.cli.watching import show_fleet

            await show_fleet(supervisor, arguments, schedule)
        else:
            from monitor.cli.headless import for_ever, supervise

            await supervise(supervisor, schedule, arguments, for_ever(schedule))
