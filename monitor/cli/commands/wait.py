"""Apply the policy until a session is done, and print its last message.

It exits 0 if the work is finished, 3 if it failed, was refused or ended early, 4 at the budget,
and 124 on --timeout.
"""

from argparse import ArgumentParser, Namespace
from contextlib import aclosing, suppress

from monitor.cli import options, values
from monitor.cli.output import Failure, say, show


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
    from monitor.state.standing import SessionState, standing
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
            now = live.trouble or (standing(live.session).words if live.checked_at else "not read")
            now = now.replace("finished", "it has only just stopped, and may go on")
            raise Failure(f"Not done after {arguments.timeout:g} s ({now}).", code=124) from None
        say(f"{arguments.session}: {ending.words}")
        if message := await last_message(live):
            with suppress(BrokenPipeError):  # the exit code still counts
                show(message)
    return {SessionState.FINISHED: 0, SessionState.AT_BUDGET: 4}.get(ending.phase, 3)
