"""Create a session, attach to it, and then send the message."""

from argparse import ArgumentParser, Namespace
from contextlib import aclosing

from monitor.cli import options, values
from monitor.cli.output import PROGRAM, Failure, say


def configure(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("message", metavar="MESSAGE", nargs="?", default="", help="the first message")
    add("--agent", metavar="ID", type=values.an_id, required=True, help="the coordinator's agent")
    add("--environment", metavar="ID", type=values.an_id, required=True, help="where its tools run")
    add("--vault", metavar="ID", type=values.an_id, action="append", default=[], help="repeatable")
    add("--title", metavar="T", help="the session's title")
    options.screen(parser, may_be_read_only=False)
    options.notify(parser)
    options.rules(parser)
    options.account(parser)


async def run(arguments: Namespace) -> None:
    from asyncio import CancelledError

    from monitor.api.errors import ServiceError
    from monitor.cli.watching import attach_command, watch
    from monitor.cli.wiring import client_for
    from monitor.protocol.resources import SessionInfo

    look_first = f"The session may exist all the same: run {PROGRAM} to look before starting again."
    async with aclosing(client_for(arguments)) as client:
        try:
            reply = await client.create(
                arguments.agent, arguments.environment, arguments.vault, arguments.title
            )
        except ServiceError as error:
            raise Failure(f"{error} {look_first}" if error.may_have_acted else str(error)) from None
        except CancelledError:
            say(look_first)
            raise
        if not (info := SessionInfo.read(reply)):
            raise Failure(f"The service's reply has no session id. {look_first}")
        say(f"Created session {info.id}.")  # stands even if we are killed
        try:
            await watch(client, info.id, arguments, arguments.message.strip())
        except Exception:  # on any other way out, the parting line has the id
            say(f"The new session is there. Attach with: {attach_command(info.id, arguments)}")
            raise
