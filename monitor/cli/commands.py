"""Runs each command. This is the one place that wires the parts together."""

import asyncio
import os
import signal
import sys
from argparse import Namespace
from collections.abc import Awaitable, Callable
from contextlib import aclosing

from platformdirs import user_state_path
from pydantic import SecretStr

from monitor.api.client import Client
from monitor.api.credentials import Credential, find_credential
from monitor.api.errors import ServiceError
from monitor.api.transport import DEFAULT_URL, Settings, Transport
from monitor.cli import tuning
from monitor.cli.arguments import PROGRAM
from monitor.cli.reporting import Failure, attach_command, log_to, report_crash, say
from monitor.live.attachment import Service
from monitor.protocol.resources import SessionInfo
from monitor.records.decisions import DecisionLog


def run(arguments: Namespace) -> int:
    try:
        log_to(arguments.log_file)
        if arguments.command != "export" and not (sys.stdin.isatty() and sys.stdout.isatty()):
            raise Failure(
                "This needs a terminal, and its input or output is not one: run it without a pipe, "
                f"or use `{PROGRAM} export` to write a session to a file."
            )
        asyncio.run(_until_told_to_stop(arguments))
    except (Failure, ServiceError) as error:
        say(str(error), file=sys.stderr)
        return 1
    except asyncio.CancelledError:
        return 143
    except Exception as error:
        report_crash(error)
        return 1
    return 0


async def _until_told_to_stop(arguments: Namespace) -> None:
    """A signal cancels the command, so that it restores the terminal and leaves no half file."""
    loop, task = asyncio.get_running_loop(), asyncio.current_task()
    assert task
    loop.add_signal_handler(signal.SIGTERM, task.cancel)
    if arguments.command == "export":  # Textual never finishes closing a terminal that hung up
        loop.add_signal_handler(signal.SIGHUP, task.cancel)
    loop.call_later(1, tuning.once_started)
    await _COMMANDS[arguments.command](arguments)
    if task.cancelling():  # Textual takes a cancellation for an ordinary exit
        raise asyncio.CancelledError


async def _attach(arguments: Namespace) -> None:
    # Certificates are loaded, and `ant` is asked, while Textual is being imported.
    coming = asyncio.get_running_loop().run_in_executor(None, _client, arguments)
    from monitor.cli.watching import watch

    async with aclosing(await coming) as client:
        await watch(_service(client, arguments), arguments.session, arguments)


async def _demo(arguments: Namespace) -> None:
    from monitor.cli.watching import watch
    from monitor.simulator.demo import demo

    async with demo() as show:
        credential = Credential("ANTHROPIC_API_KEY", SecretStr(show.key))
        settings = Settings(show.url, read_only=arguments.read_only, use_proxies=False)
        async with aclosing(Client(Transport(credential, settings))) as client:
            service = _service(client, arguments, log="demo-decisions.jsonl")
            await watch(service, show.session_id, arguments)


async def _start(arguments: Namespace) -> None:
    from monitor.cli.watching import watch

    async with aclosing(_client(arguments)) as client:
        session_id = await _create(client, arguments)
        say(f"Created session {session_id}.", file=sys.stderr)  # stands even if we are killed
        try:
            await watch(_service(client, arguments), session_id, arguments)
        except Exception:  # on any other way out, the parting line has the id
            say(f"The new session is there. Attach with: {attach_command(session_id, arguments)}")
            raise


async def _create(client: Client, arguments: Namespace) -> str:
    look_first = f"The session may exist all the same: run {PROGRAM} to look before starting again."
    try:
        reply = await client.create(
            arguments.agent, arguments.environment, arguments.vault, arguments.title
        )
    except ServiceError as error:
        raise Failure(f"{error} {look_first}" if error.may_have_acted else str(error)) from None
    except asyncio.CancelledError:
        say(look_first, file=sys.stderr)
        raise
    if not (info := SessionInfo.read(reply)):
        raise Failure(f"The service's reply has no session id. {look_first}")
    return info.id


async def _export(arguments: Namespace) -> None:
    from monitor.cli.exporting import export_to

    async with aclosing(_client(arguments)) as client:
        await export_to(client, arguments.session, arguments.output, arguments.format)


async def _replay(arguments: Namespace) -> None:
    from monitor.cli.watching import look_back
    from monitor.records.replay import Unreadable, replay

    try:
        saved = replay(arguments.files)
    except Unreadable as error:
        raise Failure(str(error)) from None
    await look_back(saved.session, saved.problems)


_COMMANDS: dict[str, Callable[[Namespace], Awaitable[None]]] = {
    "": _attach,
    "demo": _demo,
    "start": _start,
    "export": _export,
    "replay": _replay,
}


def _client(arguments: Namespace) -> Client:
    url = os.environ.get("ANTHROPIC_BASE_URL", "").strip() or DEFAULT_URL
    settings = Settings(url, arguments.workspace, arguments.read_only)
    return Client(Transport(find_credential(os.environ, arguments.profile), settings))


def _service(client: Client, arguments: Namespace, log: str = "decisions.jsonl") -> Service:
    return Service(client, DecisionLog(user_state_path(PROGRAM) / log), tuple(arguments.allow))
