"""Show each session's state: waiting, failed, at its budget, finished and so on.

With no ids, it shows every session that is not archived. Sessions that need you come first. Nothing
is sent.
"""

from argparse import ArgumentParser, Namespace
from contextlib import aclosing, suppress

from monitor.cli import options
from monitor.cli.output import json_line, say, table


def configure(parser: ArgumentParser) -> None:
    options.scope(parser)
    options.json(parser)
    options.account(parser)


async def run(arguments: Namespace) -> int:
    from monitor.cli.remembering import memory_for
    from monitor.cli.rows import HEADINGS, cells, record
    from monitor.cli.wiring import client_for
    from monitor.sync.fleet.scope import Scope
    from monitor.sync.fleet.statuses import read_rows

    async with aclosing(client_for(arguments)) as client:
        scope = await Scope.resolve(
            client, arguments.sessions, arguments.agents, arguments.metadata
        )
        memory = memory_for(client)
        rows, problems = await read_rows(client, scope, memory, say, counts_all=arguments.json)
    with suppress(BrokenPipeError):  # the exit code still counts
        if arguments.json:
            for row in rows:
                json_line(record(row))
        else:
            table(HEADINGS, map(cells, rows), "No sessions.")
    for problem in problems:
        say(problem)
    return 1 if problems else 0
