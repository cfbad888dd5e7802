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
        for desk in app.desks.values():
            for complaint in await desk.acting.detach():
                say(complaint)
            if draft := desk.acting.steering.draft.strip():
                say(f"Your unsent message: {draft}")
            if desk.is_ready or (arguments.command == "start" and not app.return_value):
                say(_parting(desk, arguments))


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


def _parting(desk: Desk, arguments: Namespace) -> str:
    session = desk.session
    if session.ended:
        return f"Session {session.id} was {session.ended}."
    count = desk.waiting_count
    waiting = f"{counted(count, 'request')} still {'waits' if count == 1 else 'wait'}"
    if desk.is_demo:
        left = f" while {waiting}" if count else ""
        return f"The demo is closed{left}. Start it again with: {PROGRAM} demo"
    left = f"Detached, and {waiting} for an answer." if count else "Detached. The session goes on."
    return f"{left} Attach again with: {attach_command(session.id, arguments)}"
