"""Creates a session from what `start` was given. It never tries twice."""

from argparse import Namespace
from asyncio import CancelledError

from monitor.api.client import Client, ResourceKind
from monitor.api.errors import ServiceError
from monitor.cli.output import PROGRAM, CommandError, say
from monitor.cli.picking import pick
from monitor.protocol.resources import SessionInfo
from monitor.sync.names import candidates, resolve

_LOOK_FIRST = f"The session may exist all the same: run `{PROGRAM} list` before starting again."


async def create(client: Client, arguments: Namespace, message: str | None) -> str:
    """Returns its id."""

    async def chosen(kind: ResourceKind, typed: str | None) -> str:
        if typed:
            return await resolve(client, kind, typed)
        return await pick(await candidates(client, kind), kind)

    vaults = [await chosen("vault", typed) for typed in arguments.vault]
    agent = await chosen("agent", arguments.agent)
    environment = await chosen("environment", arguments.environment)
    try:
        reply = await client.create(
            agent, environment, [*dict.fromkeys(vaults)], arguments.title, arguments.budget, message
        )
    except ServiceError as error:
        raise CommandError(
            f"{error} {_LOOK_FIRST}" if error.may_have_acted else str(error)
        ) from None
    except CancelledError:
        say(_LOOK_FIRST)
        raise
    if not (info := SessionInfo.read(reply)):
        raise CommandError(f"The service's reply has no session id. {_LOOK_FIRST}")
    return info.id
