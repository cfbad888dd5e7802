"""Runs the screens, and says afterwards what the operator leaves behind."""

import shlex
from argparse import Namespace
from contextlib import suppress

from monitor.api.client import Client
from monitor.cli.output import PROGRAM, Failure, say, show
from monitor.cli.wiring import decision_log
from monitor.live.attachment import Service
from monitor.state.session import Session
from monitor.text import counted
from monitor.ui.app import MonitorApp, Options
from monitor.ui.desk import Desk
from monitor.ui.visits import Visit


async def watch(
    client: Client, session_id: str | None, arguments: Namespace, message: str = ""
) -> None:
    service = Service(client, decision_log(arguments), tuple(arguments.rules))
    options = Options(
        popup=not arguments.no_popup,
        notify_command=arguments.notify_command,
        is_demo=arguments.command == "demo",
        first_message=message,
    )
    app = MonitorApp(service, session_id, options)
    try:
        await _run(app)
    finally:
        last_words = list(await app.visits.end())
        # A demo ends as a whole, so only its last visit is worth a line.
        visits = list(app.visits.past.values())
        for visit in visits[-1:] if options.is_demo else visits:
            if visit.draft.strip():
                last_words.append(f"Your unsent message: {visit.draft.strip()}")
            last_words.append(_parting(visit, arguments))
        with suppress(OSError, Failure):  # the terminal may have hung up
            for line in last_words:
                show(line)


async def look_back(session: Session, problems: list[str]) -> None:
    await _run(MonitorApp(None, Desk(session, problems=problems)))
    for problem in problems[:20]:
        say(f"Skipped: {problem}")


async def _run(app: MonitorApp) -> None:
    why = await app.run_async()
    if app.crash:
        raise app.crash
    if why:
        raise Failure(why)


def _parting(visit: Visit, arguments: Namespace) -> str:
    if visit.ended:
        return f"Session {visit.session_id} was {visit.ended}."
    count = visit.waiting
    waiting = f"{counted(count, 'request')} still {'waits' if count == 1 else 'wait'}"
    if arguments.command == "demo":
        left = f" while {waiting}" if count else ""
        return f"The demo is closed{left}. Start it again with: {PROGRAM} demo"
    left = f"Detached, and {waiting} for an answer." if count else "Detached. The session goes on."
    return f"{left} Attach again with: {attach_command(visit.session_id, arguments)}"


def attach_command(session_id: str, arguments: Namespace) -> str:
    words = [PROGRAM, session_id]
    for flag in ("profile", "workspace"):
        if value := getattr(arguments, flag, None):
            words += [f"--{flag}", value]
    return shlex.join(words + ["--read-only"] * arguments.read_only)
