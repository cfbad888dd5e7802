"""A session's row, as `status` and `wait` print it."""

from monitor.cli.output import local_time
from monitor.protocol.money import dollars
from monitor.state.row import Row
from monitor.state.standing import SessionState
from monitor.text import counted, one_line

HEADINGS = ("session", "state", "since", "cost", "title", "detail")


def state_of(row: Row) -> SessionState:
    return row.state or SessionState.UNREADABLE


def record(row: Row) -> dict[str, object]:
    return {
        "session": row.session,
        "title": row.title,
        "state": state_of(row).value,
        "waiting": row.waiting,
        "denied": row.denied,
        "failed_threads": row.failed_threads,
        "error": row.error,
        "message": row.message,
        "cost_cents": row.cost_cents,
        "budget_cents": row.budget_cents,
    }


def cells(row: Row) -> list[str | None]:
    spent, since = cost(row.cost_cents, row.budget_cents), local_time(row.since)
    return [row.session, state_of(row).value, since, spent, row.title, _detail(row)]


def cost(spent: int | None, cap: int | None) -> str:
    return ("-" if spent is None else dollars(spent)) + (f"/{dollars(cap)}" if cap else "")


def _detail(row: Row) -> str:
    """What the state's name does not say."""
    is_finished = row.state is SessionState.FINISHED
    parts = (
        row.waiting and f"{counted(row.waiting, 'request')} waiting",
        not (row.waiting or is_finished or row.words.replace(" ", "_") == row.state) and row.words,
        row.denied and f"{row.denied:,} denied",
        row.failed_threads and f"{counted(row.failed_threads, 'thread')} failed",
        is_finished and row.message and one_line(row.message, 120),
    )
    return " · ".join(part for part in parts if part)
