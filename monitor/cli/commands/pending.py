"""List the requests that are waiting for approval. Nothing is sent."""

from argparse import ArgumentParser, Namespace
from contextlib import aclosing, suppress
from math import inf
from typing import TYPE_CHECKING

from monitor.cli import options
from monitor.cli.output import json_line, local_time, say, table

if TYPE_CHECKING:
    from monitor.state.requests import Request
    from monitor.sync.session.following import LiveSession

_HEADINGS = ("session", "call", "since", "agent", "warnings", "request")


def configure(parser: ArgumentParser) -> None:
    options.scope(parser)
    options.json(parser)
    options.account(parser)


async def run(arguments: Namespace) -> int:
    from monitor.approvals.warnings import read_scripts
    from monitor.cli.remembering import memory_for
    from monitor.cli.wiring import client_for
    from monitor.state.requests import open_requests
    from monitor.sync.fleet.scope import Scope
    from monitor.sync.fleet.survey import survey

    requests: list[Request] = []

    async def visit(live: "LiveSession") -> None:
        if live.checked_at:
            found = [each for each in open_requests(live.session) if not each.wants_result]
            await read_scripts(live, found)
            requests.extend(found)

    async with aclosing(client_for(arguments)) as client:
        scope = await Scope.resolve(
            client, arguments.sessions, arguments.agents, arguments.metadata
        )
        problems = await survey(client, scope, memory_for(client), visit, say)
    requests.sort(key=lambda request: request.call.event.at or inf)
    with suppress(BrokenPipeError):  # the exit code still counts
        if arguments.json:
            for request in requests:
                json_line(_record(request))
        else:
            table(_HEADINGS, map(_row, requests), "" if problems else "Nothing waits.")
    for problem in problems:
        say(problem)
    return 1 if problems else 0


def _record(request: "Request") -> dict[str, object]:
    from monitor.approvals.warnings import request_warnings
    from monitor.protocol.wire import timestamp

    call = request.call
    return {
        "session": request.session.id,
        "title": request.session.title,
        "thread": request.thread.id or None,
        "call": call.id,
        "agent": request.thread.agent_name,
        "tool": call.use.tool,
        "input": call.use.input,
        "flags": request_warnings(request),
        "since": call.event.at and timestamp(call.event.at),
    }


def _row(request: "Request") -> list[str]:
    from monitor.approvals.warnings import request_warnings

    call = request.call
    when, what = local_time(call.event.at), call.description
    warnings = ", ".join(request_warnings(request))
    return [request.session.id, call.id, when, request.asker, warnings, what]
