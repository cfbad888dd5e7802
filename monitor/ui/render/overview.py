"""The order of the overview's rows, and the totals above and below them."""

from collections import Counter
from enum import IntEnum, auto

from rich.text import Text

from monitor.approvals.inbox import Inbox
from monitor.protocol.money import dollars
from monitor.state.standing import SessionState, standing_at
from monitor.sync.fleet.schedule import Coverage
from monitor.sync.session.following import LiveSession
from monitor.text import counted, duration
from monitor.ui.render.bar import PRESS_A, waiting_badge
from monitor.ui.render.lines import Piece, joined, line


class Rank(IntEnum):
    ASKS = auto()
    NEEDS_RESULT = auto()
    AT_BUDGET = auto()
    UNREADABLE = auto()
    FAILED = auto()
    STALLED = auto()
    WORKING = auto()
    UNCHECKED = auto()
    STOPPED = auto()
    NOT_STARTED = auto()
    DONE = auto()


_RANKS = {
    SessionState.WAITING: Rank.WORKING,  # unless the inbox has it: a rule's answer is on its way
    SessionState.NEEDS_RESULT: Rank.NEEDS_RESULT,
    SessionState.UNREADABLE: Rank.UNREADABLE,
    SessionState.STALLED: Rank.STALLED,
    SessionState.AT_BUDGET: Rank.AT_BUDGET,
    SessionState.FAILED: Rank.FAILED,
    SessionState.WORKING: Rank.WORKING,
    SessionState.NOT_STARTED: Rank.NOT_STARTED,
}
_COUNTED = (
    (Rank.FAILED, "failed", "error"),
    (Rank.STALLED, "stalled", "warning"),
    (Rank.WORKING, "working", "success"),
)
_BY_CREATION = (Rank.UNREADABLE, Rank.STALLED, Rank.WORKING, Rank.UNCHECKED)
_FRESH = 5.0  # seconds


def sort_key(live: LiveSession, inbox: Inbox, now: float, *, is_done: bool) -> tuple[Rank, float]:
    """The longest wait is first. Working sessions go by creation, so that their rows stay put."""
    session, stands = live.session, standing_at(live.session, now)
    if is_done:
        return Rank.DONE, -stands.since
    if stands.state is SessionState.WAITING and inbox.count_in(session):
        oldest = inbox.requests_in(session)[:1]
        return Rank.ASKS, (oldest[0].call.event.at if oldest else None) or stands.since
    created = (session.info and session.info.created_at) or 0
    is_unchecked = live.checked_at is None and not session.ended
    rank = Rank.UNCHECKED if is_unchecked else _RANKS.get(stands.state, Rank.STOPPED)
    if rank > Rank.WORKING and live.trouble:  # one whose stream is reopening keeps its place
        return Rank.UNREADABLE, -created
    return rank, -created if rank in _BY_CREATION else -stands.since


def totals(ranks: Counter[Rank], spent: int, width: int) -> Text:
    """The last counts are left out if need be, because a figure that is cut short misleads."""
    facts: list[Piece] = [(counted(ranks.total(), "session"), "bold")]
    if count := ranks[Rank.ASKS] + ranks[Rank.NEEDS_RESULT] + ranks[Rank.AT_BUDGET]:
        facts.append((f"{count:,} {'needs' if count == 1 else 'need'} you", "warning.bold"))
    if count := ranks[Rank.FAILED] + ranks[Rank.STOPPED]:
        facts.append((f"{count:,} to read", "info.bold"))
    facts += [(f"{ranks[r]:,} {word}", style) for r, word, style in _COUNTED if ranks[r]]
    while (whole := joined([*facts, dollars(spent)], "  ")).cell_len > width and facts:
        facts.pop()
    return whole


def done_row(count: int, *, is_unfolded: bool, is_all: bool) -> Text:
    arrow, empty = "▾" if is_unfolded else "▸", "  Nothing is left to read." * is_all
    return line((f"{arrow} {count:,} done", "muted"), (empty, "success"))


def what_waits(inbox: Inbox) -> Text:
    if requests := inbox.requests:
        sessions = counted(len({request.session for request in requests}), "session")
        return line(waiting_badge(len(requests), f" in {sessions}"), " ", PRESS_A)
    if inbox.count:
        return line(("! A thread is blocked on a call that has not been read yet", "warning"))
    if sending := len(inbox.in_flight):
        return line((f"Sending {counted(sending, 'answer')}…", "muted"))
    if results := len(inbox.awaited_results):
        return line((f"? {counted(results, 'custom tool result')} due  ", "info.bold"), PRESS_A)
    words = "Nothing waits for you." if inbox.is_complete else "The queue may be incomplete."
    return line((words, "muted"))


def how_much_is_checked(coverage: Coverage, now: float) -> Text:
    style = "muted" if coverage.is_whole else "warning"
    facts: list[Piece] = [(f"checked {coverage.checked:,} of {coverage.total:,}", style)]
    if coverage.oldest and (age := now - coverage.oldest) >= _FRESH:
        facts.append((f"oldest {duration(age)}", "muted"))
    if coverage.polled:
        facts.append((f"{coverage.polled:,} polled", "warning"))
    if coverage.unreadable:
        facts.append((f"{coverage.unreadable:,} unreadable", "error"))
    return joined(facts)
