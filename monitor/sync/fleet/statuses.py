"""Reads the overview's rows once, for a command that has no screen."""

from collections.abc import Callable
from dataclasses import replace

from monitor.api.client import Client
from monitor.api.errors import ServiceError
from monitor.api.pace import Priority
from monitor.state.row import Row
from monitor.state.standing import SessionState, has_stopped
from monitor.sync.fleet.memory import CheckMemory
from monitor.sync.fleet.rows import row_of
from monitor.sync.fleet.scope import Scope
from monitor.sync.fleet.survey import survey
from monitor.sync.session.following import LiveSession

_ORDER = [None, SessionState.UNREADABLE, *SessionState]  # a request may be hidden in the first two


async def read_rows(
    client: Client,
    scope: Scope,
    memory: CheckMemory,
    tell: Callable[[str], None],
    *,
    counts_all: bool,
) -> tuple[list[Row], list[str]]:
    """The rows, and a sentence for each that is incomplete. Named sessions keep their order.

    Like the overview, it reads the reports of stopped sessions only, unless it `counts_all`.
    """
    rows: list[Row] = []
    uncounted: list[str] = []

    async def visit(live: LiveSession) -> None:
        session = live.session
        is_counted = has_stopped(session) and live.report and live.report.is_whole
        if live.checked_at and not is_counted and (counts_all or has_stopped(session)):
            try:
                await live.read_report(Priority.VIEW if scope.ids else Priority.UPDATES)
            except ServiceError as error:
                uncounted.append(f"Could not count the denied calls of {session.id}. {error}")
        row = row_of(live, live.history.clock())
        if not (live.checked_at or live.trouble):  # it has ended, but how is not known
            row = replace(row, state=SessionState.UNREADABLE, words="cannot be read")
        rows.append(row)

    problems = await survey(client, scope, memory, visit, tell, for_requests=False)
    if scope.ids:
        rows.sort(key=lambda row: scope.ids.index(row.session))
    else:
        rows.sort(key=lambda row: (_ORDER.index(row.state), -row.since))
    return rows, problems + uncounted
