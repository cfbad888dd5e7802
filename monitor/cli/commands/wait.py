"""Apply the policy until a session is done, and print its last message.

It exits 0 if the work is finished, 3 if it failed, was refused or ended early, 4 at the budget,
1 if its events cannot be read, and 124 on --timeout.
"""

from argparse import ArgumentParser, Namespace
from contextlib import aclosing, suppress

from monitor.cli import options, values
from monitor.cli.output import CommandError, say, show


def configure(parser: ArgumentParser) -> None:
    options.session(parser)
    parser.add_argument("--timeout", metavar="SECONDS", type=values.seconds, help="then exit 124")
    options.deny_after(parser)
    options.notify(parser)
    options.rules(parser)
    options.account(parser)


async def run(arguments: Namespace) -> int:
    import asyncio

    from monitor.cli.headless import supervise
    from monitor.cli.supervising import supervisor_for
    from monitor.cli.wiring import client_for
    from monitor.state.standing import SessionState, standing_at
    from monitor.sync.fleet.schedule import PollSchedule
    from monitor.sync.fleet.scope import Scope
    from monitor.sync.session.ending import ending_of, last_message

    async with aclosing(client_for(arguments)) as client:
        supervisor = supervisor_for(client, arguments, attends_all=True)
        fleet = supervisor.fleet
        schedule, live = (
            PollSchedule(fleet, Scope((arguments.session,))),
            fleet.get_or_add(arguments.session),
        )
        goal = asyncio.wait_for(ending_of(live, fleet.pacing.grace), arguments.timeout)
        try:
            ending = await supervise(supervisor, schedule, arguments, goal)
        except TimeoutError:
            stands = standing_at(live.session, fleet.clock())
            is_settling = stands.state is SessionState.FINISHED
            words = "it has only just stopped, and may go on" if is_settling else stands.words
            now = live.trouble or (words if live.checked_at else "not read")
            raise CommandError(
                f"Not done after {arguments.timeout:g} s ({now}).", code=124
            ) from None
        if ending.state is SessionState.UNREADABLE:
            raise CommandError(f"{arguments.session}: {ending.words}")
        say(f"{arguments.session}: {ending.words}")
        if message := await last_message(live):
            with suppress(BrokenPipeError):  # the exit code still counts
                show(message)
    return {SessionState.FINISHED: 0, SessionState.AT_BUDGET: 4}.get(ending.state, 3)
