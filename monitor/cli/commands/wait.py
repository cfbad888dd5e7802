"""Apply the policy until a session is done, and print its last message.

It exits 0 if the work is finished, 3 if it failed, was refused or ended early, 4 at the budget,
1 if its events cannot be read, and 124 on --timeout. A summary goes to standard error.
"""

import os
import signal
from argparse import ArgumentParser, Namespace
from contextlib import aclosing, suppress
from typing import TYPE_CHECKING

from monitor.cli import options, values
from monitor.cli.output import CommandError, json_line, say, show

if TYPE_CHECKING:
    from monitor.state.row import Row

_CODES = {"finished": 0, "unreadable": 1, "at_budget": 4}  # by state; any other gives 3
_COUNTS = {"denied": "denied", "thread-failed": "failed_threads"}  # --fail-on value: Row field


def configure(parser: ArgumentParser) -> None:
    options.session(parser)
    add = parser.add_argument
    add(
        "--timeout",
        metavar="SECONDS",
        type=values.seconds,
        help="give up after this long, and exit 124",
    )
    add("--interrupt-on-timeout", action="store_true", help="interrupt the session on timeout")
    about = "exit 3 in place of 0 if a call was denied, or a thread failed; repeatable"
    add("--fail-on", type=str.lower, choices=[*_COUNTS], action="append", default=[], help=about)
    options.json(parser)
    options.deny_after(parser)
    options.notify(parser)
    options.rules(parser)
    options.account(parser)


async def run(arguments: Namespace) -> int:
    from monitor.cli.headless import supervise
    from monitor.cli.rows import record
    from monitor.cli.supervising import supervisor_for
    from monitor.cli.waiting import TimedOut, counts, final_row, outcome_of
    from monitor.cli.wiring import client_for
    from monitor.sync.fleet.schedule import PollSchedule
    from monitor.sync.fleet.scope import Scope

    if arguments.interrupt_on_timeout and arguments.timeout is None:
        arguments.parser.error("--interrupt-on-timeout needs --timeout SECONDS")
    async with aclosing(client_for(arguments)) as client:
        supervisor = supervisor_for(client, arguments, attends_all=True)
        schedule = PollSchedule(supervisor.fleet, Scope((arguments.session,)))
        live = supervisor.fleet.get_or_add(arguments.session)
        goal = outcome_of(live, supervisor, arguments)
        outcome = await supervise(supervisor, schedule, arguments, goal)
        row = await final_row(live, outcome, supervisor.inbox.log.path)
    code = 124 if isinstance(outcome, TimedOut) else _CODES.get(outcome.state, 3)
    # Nothing is in flight now. A write to a full pipe would block the loop's signal handlers.
    signal.signal(signal.SIGTERM, lambda number, _: os._exit(128 + number))
    try:
        with suppress(BrokenPipeError):  # the exit code still counts
            if arguments.json:
                json_line(record(row))
            elif row.message and code not in (1, 124):
                show(row.message)
    finally:
        say(f"{row.session}: {outcome.words}")
        for line in counts(row.report, live.report_trouble):
            say(line)
    if code == 0 and arguments.fail_on:
        _fail_on(arguments.fail_on, row)
    return code


def _fail_on(conditions: list[str], row: "Row") -> None:
    if row.report is None:
        raise CommandError("Without the counts, --fail-on cannot pass. Run wait again.")
    if met := [f"--fail-on {each}" for each in conditions if getattr(row, _COUNTS[each])]:
        raise CommandError(f"The exit code is 3 because of {' and '.join(met)}.", code=3)
