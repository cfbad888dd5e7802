"""Runs a fleet with no screen."""

import asyncio
from argparse import Namespace
from collections.abc import Awaitable
from typing import TypeVar

from monitor.approvals.deny_after import deny_overdue
from monitor.cli.output import CommandError, never_block_on_standard_error, say_with_time
from monitor.notify.unattended import Unattended, report_polling
from monitor.supervisor import Supervisor
from monitor.sync.fleet.schedule import PollSchedule
from monitor.sync.tasks import until
from monitor.text import counted

T = TypeVar("T")


async def supervise(
    supervisor: Supervisor, schedule: PollSchedule, arguments: Namespace, goal: Awaitable[T]
) -> T:
    """Run the fleet until `goal` is done. Every answer is logged, even after an error."""
    fleet = supervisor.fleet
    never_block_on_standard_error()
    fleet.tell = lambda words, *, bad=False: say_with_time(words)
    supervisor.start()
    schedule.start()
    unattended = Unattended(fleet, supervisor.inbox, arguments.notify_command)
    if arguments.command == "watch":  # wait has a summary of its own
        unattended.report_earlier_stops()
    fleet.tasks.supervise(unattended.run)
    fleet.tasks.supervise(lambda: report_polling(schedule, fleet))
    if (seconds := arguments.deny_after) is not None:
        fleet.tasks.supervise(lambda: deny_overdue(supervisor.inbox, seconds, fleet.pacing))
    reaching = asyncio.ensure_future(goal)
    failing = fleet.tasks.start(until(fleet.changes, lambda: fleet.failure))
    try:
        await asyncio.wait([reaching, failing], return_when=asyncio.FIRST_COMPLETED)
        if fleet.failure:
            raise CommandError(fleet.failure)
        return reaching.result()
    finally:
        reaching.cancel()
        for unsent in await supervisor.stop():
            say_with_time(unsent)


async def for_ever(schedule: PollSchedule) -> None:
    """A goal that is never reached. Prints a line once every session has been checked."""
    while not (now := schedule.coverage).is_listed or now.checked + now.unreadable < now.total:
        await asyncio.sleep(0.1 + now.total / 2000)
    say_with_time(f"Watching {counted(now.total, 'session')}.")
    await asyncio.Event().wait()
