"""Turns what `start` was given into a session."""

import os
from argparse import Namespace
from asyncio import CancelledError

from monitor.actions.start import NewSession, check_first_message, create_session
from monitor.api.client import Client, ResourceKind
from monitor.api.errors import ServiceError
from monitor.api.variables import one_word, setting
from monitor.cli.output import PROGRAM, CommandError, say, show
from monitor.cli.picking import pick
from monitor.cli.wiring import command_line
from monitor.protocol.repositories import GITHUB_TOKEN
from monitor.sync.names import candidates, resolve

_LOOK_FIRST = f"The session may exist all the same: run `{PROGRAM} list` before starting again."


async def create(client: Client, arguments: Namespace, message: str) -> str:
    """Create the session, print its id as soon as it is known, and return the id."""
    new = await _new_session(client, arguments, message)
    try:
        created = await create_session(client, new)
    except ServiceError as error:
        raise CommandError(f"{error} {_advice(error, new)}".rstrip()) from None
    except CancelledError:
        say(_LOOK_FIRST)
        raise
    if arguments.screen:
        say(f"Created session {created.id}.")
    else:
        show(created.id)
    try:
        if message:
            await check_first_message(client, created)
    except ServiceError as error:
        look = command_line(arguments, "tail", created.id)
        raise CommandError(f"{error} Run `{look}` to see what it has done.") from None
    return created.id


async def _new_session(client: Client, arguments: Namespace, message: str) -> NewSession:
    async def chosen(kind: ResourceKind, typed: str | None) -> str:
        if typed:
            return await resolve(client, kind, typed)
        return await pick(await candidates(client, kind), kind)

    token = setting(os.environ, GITHUB_TOKEN) if arguments.repositories else ""
    return NewSession(
        github_token=one_word(token, GITHUB_TOKEN),
        vaults=[*dict.fromkeys([await chosen("vault", typed) for typed in arguments.vault])],
        agent=await chosen("agent", arguments.agent),
        environment=await chosen("environment", arguments.environment),
        title=arguments.title,
        budget_cents=arguments.budget,
        metadata=arguments.metadata,
        repositories=[*dict.fromkeys(arguments.repositories)],
        message=message,
        rubric=arguments.rubric or "",
    )


def _advice(error: ServiceError, new: NewSession) -> str:
    if error.may_have_acted:
        return _LOOK_FIRST
    if error.status in (400, 404) and new.repositories and not new.github_token:
        return f"If a repository is private, set {GITHUB_TOKEN}."
    return ""
