"""What `wait` does when its time is up, and what it says at the end."""

import asyncio
from argparse import Namespace
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from monitor.api.errors import ServiceError
from monitor.api.pace import Priority
from monitor.approvals.logged import LogSummary
from monitor.cli.wiring import command_line
from monitor.state.row import Report, Row
from monitor.state.standing import SessionState, Standing, has_stopped, standing_at
from monitor.supervisor import Supervisor
from monitor.sync.fleet.rows import row_of
from monitor.sync.session.ending import ending_of, last_message
from monitor.sync.session.following import LiveSession
from monitor.sync.tasks import until
from monitor.text import counted, one_line

# Seconds, once the time is up: a service that does not answer must not keep the job waiting.
_TO_INTERRUPT = 20.0
_TO_SETTLE = 1.0
_TO_STOP = 5.0
_TO_COUNT = 5.0

_NAMED = 5  # denied calls, and failed threads
_AUTHORS = {"key": "a person at the screen", "command": "the deny command"}


@dataclass(frozen=True)
class TimedOut:
    words: str


async def outcome_of(
    live: LiveSession, supervisor: Supervisor, arguments: Namespace
) -> Standing | TimedOut:
    ending = asyncio.create_task(ending_of(live, live.pacing.grace))
    try:
        await asyncio.wait([ending], timeout=arguments.timeout)
        if live.checked_at and has_stopped(live.session):  # in time, so its stop may settle
            await asyncio.wait([ending], timeout=live.pacing.grace + _TO_SETTLE)
        if ending.done():
            return ending.result()
    finally:
        ending.cancel()
    stands = standing_at(live.session, live.history.clock())
    now = live.trouble or (stands.words if live.checked_at else "not read")
    late = f"Not done after {arguments.timeout:g} s ({now})."
    if arguments.interrupt_on_timeout:
        if not (trouble := await _interrupt(live, supervisor)):
            if await until(live.session.changes, lambda: has_stopped(live.session), _TO_STOP):
                return TimedOut(f"{late} The session was interrupted.")
            return TimedOut(f"{late} It was interrupted, and has yet to stop.")
        late += f" The interrupt failed. {trouble}"
    works = live.checked_at and stands.state in (SessionState.WORKING, SessionState.STALLED)
    spending = "is still spending" if works else "can still go on spending"
    stop = command_line(arguments, "interrupt", live.session.id)
    return TimedOut(f"{late} The session {spending}. Stop it with: {stop}")


async def _interrupt(live: LiveSession, supervisor: Supervisor) -> str | None:
    """Returns an error message, or None on success."""
    try:
        await asyncio.wait_for(supervisor.steering(live).actions.interrupt(), _TO_INTERRUPT)
    except ServiceError as error:
        return str(error)
    except TimeoutError:
        return f"The service did not answer within {_TO_INTERRUPT:g} s."
    return None


async def final_row(live: LiveSession, outcome: Standing | TimedOut, log: Path) -> Row:
    """The session's final row. Its `report` is None if the counts could not be read."""
    is_late = isinstance(outcome, TimedOut)
    try:
        if live.session.ended != "deleted":
            await asyncio.wait_for(live.read_report(Priority.VIEW), _TO_COUNT if is_late else None)
    except (ServiceError, TimeoutError):
        pass  # the summary says so
    row = row_of(live, live.history.clock())
    if isinstance(outcome, Standing):  # the outcome is still valid if the stream was lost since
        message = row.message if row.report else await last_message(live)
        row = replace(row, state=outcome.state, error=outcome.error, message=message)
    if row.report and row.report.denials:
        row = replace(row, report=await _with_authors(row.report, LogSummary(log, row.session)))
    return row


async def _with_authors(report: Report, logged: LogSummary) -> Report:
    def author_of(call: str) -> str | None:
        author = logged.authors.get((call, "deny"))
        return author and (author.rule or _AUTHORS.get(author.by))

    await logged.read_on()
    return report.with_authors(author_of)


def counts(report: Report | None, trouble: str | None) -> Iterator[str]:
    if report is None:
        yield f"Denied calls and failed threads could not be counted. {trouble or ''}".rstrip()
        return
    if not (report.denials or report.failed_threads):
        yield "No call was denied, and no thread failed."
    if denials := report.denials:
        authors = (f"{count:,} by {one_line(by, 80)}" for by, count in report.denied_by.items())
        were = "was" if len(denials) == 1 else "were"
        yield f"{counted(len(denials), 'call')} {were} denied: {', '.join(authors)}."
        yield from (f"  {one_line(each.thread, 60)}: {each.what}" for each in denials[:_NAMED])
        if denials[_NAMED:]:
            yield f"  and {len(denials) - _NAMED:,} more"
    if failed := report.failed_threads:
        names = ", ".join(one_line(name, 60) for name in failed[:_NAMED])
        more = f" and {len(failed) - _NAMED:,} more" if failed[_NAMED:] else ""
        yield f"{counted(len(failed), 'thread')} failed: {names}{more}."
