"""Prints answers for the decisions command."""

import asyncio
from argparse import Namespace
from collections.abc import Iterable, Iterator
from contextlib import aclosing
from itertools import chain

from monitor.approvals.history import read_answer_history
from monitor.cli.log_reading import logged_batches
from monitor.cli.output import json_lines, local_time, table
from monitor.cli.wiring import client_for, decision_log
from monitor.protocol.wire import seconds
from monitor.records.answer_history import HEADINGS, AnswerHistory, answer_cells
from monitor.records.decisions import Decision


def print_session(arguments: Namespace) -> None:
    """The answers that the service holds, whoever gave them."""

    async def read() -> AnswerHistory:
        async with aclosing(client_for(arguments)) as client:
            (log := decision_log(arguments)).recover()
            return await read_answer_history(client, arguments.session, log)

    history = asyncio.run(read())
    answers = _since(arguments.since, history.answers())
    if arguments.json:
        json_lines(map(dict, answers))
    else:
        rows = ([_time(each), *history.cells(each)] for each in answers)
        table(HEADINGS, rows, f"Nothing has been answered in this session{_span(arguments)}.")


def print_log(arguments: Namespace) -> None:
    """Every answer that a monitor on this machine tried to send, printed as it is read."""
    (log := decision_log(arguments)).recover()
    batches = logged_batches(log.path, with_progress=False)
    if arguments.json:
        for batch in batches:
            json_lines(map(vars, _since(arguments.since, batch)))
    else:
        answers = _since(arguments.since, chain.from_iterable(batches))
        rows = ([_time(each), each.session, *answer_cells(each)] for each in answers)
        headings = [HEADINGS[0], "Session", *HEADINGS[1:]]
        table(headings, rows, f"{log.path} has no answers{_span(arguments)}.")


def _since(start: float | None, answers: Iterable[Decision]) -> Iterator[Decision]:
    """An answer whose time is not known is kept."""
    return (each for each in answers if not start or (seconds(each.time) or start) >= start)


def _time(answer: Decision) -> str:
    return local_time(seconds(answer.time))


def _span(arguments: Namespace) -> str:
    return f" since {local_time(arguments.since)}" if arguments.since else ""
