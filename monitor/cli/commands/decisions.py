"""Print each answer in a session, and who or what gave it."""

from argparse import ArgumentParser, Namespace
from contextlib import aclosing

from monitor.cli import options
from monitor.cli.output import json_line, local_time, table


def configure(parser: ArgumentParser) -> None:
    options.session(parser)
    options.json(parser)
    options.account(parser)


async def run(arguments: Namespace) -> None:
    from monitor.approvals.history import read_answer_history
    from monitor.cli.wiring import client_for, decision_log
    from monitor.protocol.wire import seconds
    from monitor.records.answer_history import HEADINGS

    async with aclosing(client_for(arguments)) as client:
        (log := decision_log(arguments)).recover()
        history = await read_answer_history(client, arguments.session, log)
    if arguments.json:
        for answer in history.answers():
            json_line(dict(answer))
    else:
        rows = (
            [local_time(seconds(each.time)), *history.cells(each)] for each in history.answers()
        )
        table(HEADINGS, rows, "Nothing has been answered in this session.")
