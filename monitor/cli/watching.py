"""Runs the screens, and says afterwards what the operator leaves behind."""

import sys
from argparse import Namespace

from monitor.cli.arguments import PROGRAM
from monitor.cli.reporting import Failure, attach_command, say
from monitor.live.attachment import Service
from monitor.state.session import Session
from monitor.text import counted
from monitor.ui.app import MonitorApp, Options
from monitor.ui.desk import Desk
from monitor.ui.visits import Visit


async def watch(service: Service, session_id: str | None, arguments: Namespace) -> None:
    options = Options(
        popup=not arguments.no_popup,
        notify_command=arguments.notify_command,
        is_demo=arguments.command == "demo",
        first_message=getattr(arguments, "message", "").strip(),
    )
    app = MonitorApp(service, session_id, options)
    try:
        await _run(app)
    finally:
        for unsent in await app.visits.end():
            say(unsent)
        # A demo ends as a whole, so only its last visit is worth a line.
        visits = list(app.visits.past.values())
        for visit in visits[-1:] if options.is_demo else visits:
            if visit.draft.strip():
                say(f"Your unsent message: {visit.draft.strip()}")
            say(_parting(visit, arguments))


async def look_back(session: Session, problems: list[str]) -> None:
    await _run(MonitorApp(None, Desk(session, problems=problems)))
    for problem in problems[:20]:
        say(f"Skipped: {problem}", file=sys.stderr)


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
