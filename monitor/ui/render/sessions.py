"""A session as one row of a list."""

import re
from functools import lru_cache

from rich.text import Text

from monitor.protocol.bodies import Evaluation
from monitor.protocol.money import dollars, is_near_budget
from monitor.state.activity import Stage, last_words, stage
from monitor.state.requests import Request
from monitor.state.row import Report, Row
from monitor.state.session import Session
from monitor.state.standing import BAD_GRADES, SessionState, standing
from monitor.text import duration, one_line, without_secrets
from monitor.ui.render.entries import grade_words
from monitor.ui.render.excerpts import flowed, last_row
from monitor.ui.render.glyphs import STALLED
from monitor.ui.render.lines import Piece, TextFrame, at_most, column, fit, joined, line, spread
from monitor.ui.render.tools import summary

_GLYPHS = {
    SessionState.WAITING: ("!", "warning.bold"),
    SessionState.NEEDS_RESULT: ("!", "info.bold"),
    SessionState.AT_BUDGET: ("$", "error"),
    SessionState.FAILED: ("✗", "error"),
    SessionState.UNREADABLE: ("?", "error.bold"),
    SessionState.STALLED: STALLED,
    SessionState.WORKING: ("●", "success"),
    SessionState.NOT_STARTED: ("○", "muted"),
    SessionState.FINISHED: ("✓", "muted"),
    SessionState.INTERRUPTED: ("■", "muted"),
}
_UNCHECKED = ("·", "muted")
LEGEND = {state.replace("_", " "): glyph for state, glyph in _GLYPHS.items()} | {
    "not checked yet": _UNCHECKED,
}
_WIDE, _WITH_AGENTS = 90, 116  # columns
_ROOMY = 48  # columns for a result


def session_row(
    row: Row,
    requests: list[Request],
    now: float,
    width: int,
    *,
    work: Text | None = None,
    reads_reports: bool = True,
) -> Text:
    """`requests` are those left for a person, and `work` is what the session does now."""
    title = column(
        one_line(row.title or row.session), min(width * 3 // 10, max(width // 5, 32), 44)
    )
    agent = column(one_line(row.agent or ""), 18) + "  " if width >= _WITH_AGENTS else ""
    glyph = _glyph(row, requests)
    left = line(glyph, " ", (title, "bold" if requests else ""), "  ", (agent, "muted"))
    count = f" {len(requests):,} waiting"
    since = (requests[0].call.event.at if requests else None) or row.since
    right = line(
        (count if len(requests) > (width < _WIDE) else "", "warning.bold"),
        (f"{_age(now - since) if since and row.state else '':>4}  ", "muted"),
        _cost(row, 10 if width < _WIDE else 12),
    )
    if requests and row.state is not SessionState.UNREADABLE:
        what = _request(row, requests[0], width)
    elif row.stall:
        what = stall_words(row, is_short=width < _WIDE)
    elif row.state is SessionState.WORKING:
        what = line(row.words, "  ", work or "")
    elif row.has_stopped and reads_reports and row.state is not SessionState.UNREADABLE:
        what = _result(row, max(width - left.cell_len - right.cell_len - 1, 0))
    else:
        what = line((one_line(row.words), glyph[1].replace("error.bold", "error")))
    return spread(line(left, what), right, width)


def _age(seconds: float) -> str:
    """In its largest unit alone, which leaves room for the message and changes seldom."""
    return re.sub(r"(?<=[a-z]).+", "", duration(seconds))


def _glyph(row: Row, requests: list[Request]) -> tuple[str, str]:
    if requests and row.state is not SessionState.UNREADABLE:
        return _GLYPHS[SessionState.WAITING]
    if row.stall:
        return STALLED
    return _GLYPHS[row.state] if row.state else _UNCHECKED


def _request(row: Row, request: Request, width: int) -> Text:
    what = summary(request.call, TextFrame(width))
    if not request.thread.is_primary:
        what = line((at_most(request.asker, 16), "special"), ": ", what)
    return joined([(f"{STALLED[0]} {row.stall[2]}", "warning"), what]) if row.stall else what


def stall_words(row: Row, *, is_short: bool) -> Text:
    if not row.stall:
        return Text()
    name, words, short = row.stall
    who = f"{at_most(name, 16)} " if name else ""
    return line((who, "special"), (short if is_short else words, "warning"))


def _result(row: Row, room: int) -> Text:
    """What went wrong comes first, and then as much of the message's end as fits."""
    facts: list[Piece] = _counts(row.report, room) if row.report else [("counting…", "muted")]
    if row.state is SessionState.FAILED:
        return joined([*facts, (row.words, "error")])
    assert row.state
    is_plain_finish = row.state is SessionState.FINISHED and row.words == "finished"
    if not (is_plain_finish and row.message):
        facts.insert(0, (row.words, _GLYPHS[row.state][1]))
    room -= joined([*facts, ""]).cell_len
    return joined([*facts, _end_of(row.message, room)] if row.message and room > 8 else facts)


def _counts(report: Report, room: int) -> list[Piece]:
    facts: list[Piece] = []
    more = "" if report.is_whole else "+"
    if (grade := grade_of(report)) and report.grade not in BAD_GRADES:  # the state says those
        facts.append((f"◎ {grade[0]}", grade[1]))
    if denied := len(report.denials):
        facts.append((f"{denied:,}{more} denied", "warning"))
    if failed := len(report.failed_threads):
        noun = "" if room < _ROOMY else " threads" if failed > 1 or more else " thread"
        facts.append((f"{failed:,}{more}{noun} failed", "error"))
    if more and not (denied or failed):
        facts.append(("partly read", "muted"))
    return facts


def grade_of(report: Report) -> tuple[str, str] | None:
    """In words, with a style."""
    return grade_words(Evaluation(result=report.grade)) if report.grade else None


@lru_cache(maxsize=128)  # every row is drawn in every frame
def _end_of(message: str, room: int) -> Text:
    return last_row(message, room)


def latest_work(session: Session, width: int) -> Text:
    """The coordinator's call that runs now, or else what it has said in this turn."""
    last = session.primary.transcript.story.last
    call = session.approvals.calls.get(last.event.id) if last else None
    if call and stage(session, call) in (Stage.RUNNING, Stage.ALLOWED):
        return summary(call, TextFrame(width))
    said = last_words(session.primary, since=standing(session).since)
    return line((flowed(without_secrets(said or "")[: 2 * width]).plain, "muted"))


def _cost(row: Row, width: int) -> Text:
    """A figure is never cut short: a long one takes room from its neighbours."""
    spent, budget = row.cost_cents, row.budget_cents
    cost = Text("" if spent is None else dollars(spent))
    if budget is not None:
        is_near = is_near_budget(spent, budget)
        cap = f"/{dollars(budget).removesuffix('.00')}"
        cost = line((dollars(spent or 0), "warning.bold" if is_near else ""), (cap, "muted"))
    return fit(cost, max(width, cost.cell_len), pad=True)
