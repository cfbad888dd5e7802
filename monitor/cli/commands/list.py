"""List the sessions that are not archived, newest first.

A session that has failed, reached its budget or finished is "idle" here. Use `status` to see which.
"""

from argparse import ArgumentParser, Namespace
from contextlib import aclosing
from typing import TYPE_CHECKING, Any

from monitor.cli import options
from monitor.cli.output import PROGRAM, json_line, local_time, say, table

if TYPE_CHECKING:
    from monitor.protocol.resources import SessionInfo

_HEADINGS = ("session", "status", "created", "cost", "agent", "title")
_STATUSES = ("running", "idle", "rescheduling", "terminated")


def configure(parser: ArgumentParser) -> None:
    about = "only sessions with this status; repeatable"
    parser.add_argument("--status", type=str.lower, choices=_STATUSES, action="append", help=about)
    options.agent(parser)
    options.metadata(parser)
    options.json(parser)
    options.account(parser)


async def run(arguments: Namespace) -> None:
    from monitor.cli.rows import cost
    from monitor.cli.wiring import client_for
    from monitor.sync.fleet.scope import Scope

    rows = {}  # by id, since a list that shifts can repeat a session
    async with aclosing(client_for(arguments)) as client:
        scope = await Scope.resolve(client, (), arguments.agents, arguments.metadata)
        async for info in scope.newest_first(client, arguments.status or ()):
            record = _record(info)
            if arguments.json and info.id not in rows:
                json_line(record)
            created, agent = local_time(info.created_at), record["agent"]
            spent = cost(record["cost_cents"], record["budget_cents"])
            rows[info.id] = [info.id, info.status, created, spent, agent, info.title]
    if not arguments.json:
        table(_HEADINGS, rows.values(), "No sessions.")
        if any(status == "idle" for _, status, *_ in rows.values()):
            say(
                f"Idle can mean waiting, failed, at its budget or finished: see `{PROGRAM} status`."
            )


def _record(info: "SessionInfo") -> dict[str, Any]:
    from monitor.protocol.wire import timestamp

    cap = info.budget.max_list_cost if info.budget else None
    return {
        "session": info.id,
        "title": info.title,
        "status": info.status,
        "agent": info.agent and info.agent.name,
        "agent_id": info.agent and info.agent.id,
        "cost_cents": info.usage and info.usage.cents,
        "budget_cents": cap and cap.cents,
        "created": info.created_at and timestamp(info.created_at),
    }
