"""Runs session actions for the send, interrupt, budget and archive commands."""

from argparse import Namespace
from asyncio import CancelledError
from collections.abc import Awaitable, Callable, Sequence
from contextlib import aclosing

from monitor.actions.session import NotDone, SessionActions
from monitor.api.errors import ServiceError
from monitor.cli.output import say
from monitor.cli.wiring import client_for, command_line
from monitor.state import steering
from monitor.state.session import Session
from monitor.sync.fleet.fleet import Fleet
from monitor.sync.session.following import LiveSession

Act = Callable[[SessionActions, LiveSession], Awaitable[str]]  # returns what was done, in words


async def steer(arguments: Namespace, session_ids: Sequence[str], act: Act) -> int:
    """Act on each session in turn, and continue after a failure. Returns the exit code."""
    code = 0
    async with aclosing(client_for(arguments)) as client:
        fleet = Fleet(client)
        fleet.tell = lambda words, *, bad=False: say(words)
        for session_id in session_ids:
            live = fleet.get_or_add(session_id)
            about = f"{session_id}: " if session_ids[1:] else ""
            try:
                say(about + await act(SessionActions(live), live))
            except ServiceError as error:
                say(f"{about}{error} {_next_step(arguments, live.session, error)}".rstrip())
                code = 1
            except CancelledError:
                say(f"{about}Stopped before the service answered. {_look(arguments, session_id)}")
                raise
            fleet.drop(live)
    return code


def _next_step(arguments: Namespace, session: Session, error: ServiceError) -> str:
    if error.may_have_acted:
        return _look(arguments, session.id)
    if not isinstance(error, NotDone):
        return ""
    if session.ended:
        return f"To continue the work, run `{command_line(arguments, 'start')}`."
    if arguments.command not in ("send", "archive"):
        return ""
    if session.approvals.waiting.requests:
        return f"`{command_line(arguments, 'pending', session.id)}` lists the waiting requests."
    if arguments.command == "send" and session.is_at_budget:
        return f"Run `{command_line(arguments, 'budget', session.id, 'DOLLARS')}`."
    if session.approvals.waiting.results:
        return f"To give a tool's result, attach with `{command_line(arguments, session.id)}`."
    if steering.is_stopping(session) or session.unreadable:
        return ""
    return f"To stop the session, run `{command_line(arguments, 'interrupt', session.id)}`."


def _look(arguments: Namespace, session_id: str) -> str:
    if arguments.command == "send":  # the only one that does harm when repeated
        return f"Check with `{command_line(arguments, session_id)}` before you send it again."
    return "It is safe to run the command again."
