"""Runs the screens, and says afterwards what the operator leaves behind."""

from argparse import Namespace
from collections.abc import Iterator
from contextlib import suppress
from typing import TYPE_CHECKING

from monitor.api.client import Client
from monitor.cli.output import PROGRAM, CommandError, say, show
from monitor.cli.supervising import supervisor_for
from monitor.cli.wiring import command_line
from monitor.records.replay import Replay
from monitor.supervisor import Supervisor
from monitor.sync.session.following import LiveSession
from monitor.text import counted
from monitor.ui.app import MonitorApp, Options, ReplayApp, Screens

if TYPE_CHECKING:
    from monitor.sync.fleet.schedule import PollSchedule


async def watch(
    client: Client, session_id: str | None, arguments: Namespace, message: str = ""
) -> None:
    """Attach or, with no id, pick from a list. `message` is a new session's first."""
    supervisor = supervisor_for(client, arguments)
    steering = supervisor.visited[supervisor.open(session_id)] if session_id else None
    if steering and message:
        steering.message_once_live(message)
    await show_fleet(supervisor, arguments)
    if steering and message and not steering.has_sent_a_message:
        raise CommandError("The new session is not known to have taken its first message.")


async def show_fleet(
    supervisor: Supervisor, arguments: Namespace, schedule: "PollSchedule | None" = None
) -> None:
    options = Options(not arguments.no_popup, arguments.notify_command, arguments.command == "demo")
    try:
        await _run(MonitorApp(supervisor, schedule, options))
    finally:
        unsent = await supervisor.stop()
        with suppress(OSError, CommandError):  # the terminal may have hung up
            for line in [*unsent, *_last_words(supervisor, arguments)]:
                show(line)


async def look_back(saved: Replay) -> None:
    await _run(ReplayApp(saved))
    for problem in saved.problems[:20]:
        say(f"Skipped: {problem}")


async def _run(app: Screens) -> None:
    why = await app.run_async()
    if app.crash:
        raise app.crash
    if why:
        raise CommandError(why)


def _last_words(supervisor: Supervisor, arguments: Namespace) -> Iterator[str]:
    visited = [live for live in supervisor.visited if live.session.info]
    for each in supervisor.steered.values():
        if draft := each.draft.strip():
            session = each.session
            name = f"{each.title} ({session.id})" if session.title else session.id
            yield f"Your unsent message to {name}: {draft}"
    if draft := supervisor.batches.draft.strip():
        yield f"Your unsent message to the marked sessions: {draft}"
    watched = supervisor.fleet.sessions.values() if supervisor.attends_all else visited[-1:]
    count = sum(live.session.approvals.waiting.count for live in watched)
    if arguments.command == "demo":
        left = f" while {_still_wait(count)}" if count else ""
        again = f"{PROGRAM} demo" + " --many" * supervisor.attends_all
        yield f"The demo is closed{left}. Start it again with: {again}"
    elif supervisor.attends_all and not supervisor.fleet.failure:
        yield f"Detached, and {_still_wait(count)} for an answer." if count else "Detached."
    else:
        yield from (_parting(live, arguments) for live in visited)


def _parting(live: LiveSession, arguments: Namespace) -> str:
    session, count = live.session, live.session.approvals.waiting.count
    if session.ended:
        return f"Session {session.id} was {session.ended}."
    left = (
        f"Detached, and {_still_wait(count)} for an answer."
        if count
        else "Detached. The session goes on."
    )
    return f"{left} Attach again with: {attach_command(session.id, arguments)}"


def _still_wait(count: int) -> str:
    return f"{counted(count, 'request')} still {'waits' if count == 1 else 'wait'}"


def attach_command(session_id: str, arguments: Namespace) -> str:
    return command_line(arguments, session_id, *["--read-only"] * arguments.read_only)
