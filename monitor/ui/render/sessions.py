"""A session as one row of a list."""

from rich.text import Text

from monitor.protocol.money import dollars
from monitor.state.activity import Stage, last_words, stage
from monitor.state.requests import Request
from monitor.state.session import Session
from monitor.state.stalls import stalls
from monitor.state.standing import SessionState, standing, standing_at
from monitor.sync.session.following import LiveSession
from monitor.text import duration, one_line, without_secrets
from monitor.ui.render.excerpts import flowed
from monitor.ui.render.glyphs import STALLED
from monitor.ui.render.lines import Piece, TextFrame, at_most, column, fit, line, spread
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


def session_row(live: LiveSession, requests: list[Request], now: float, width: int) -> Text:
    session = live.session
    glyph, what = _state(live, requests, now, width)
    title = column(one_line(session.title or session.id), min(width * 3 // 10, 44))
    agent = session.agent and session.agent.name
    agent = column(one_line(agent or ""), 18) + "  " if width >= _WITH_AGENTS else ""
    left = line(glyph, " ", (title, "bold" if requests else ""), "  ", (agent, "muted"), what)
    count = f"{len(requests):,} {'wait' if requests[1:] else 'waits'}"
    since = (requests[0].call.event.at if requests else None) or standing(session).since
    right = line(
        (count if len(requests) > (width < _WIDE) else "", "warning.bold"),
        (f"{duration(now - since) if since and live.checked_at else '':>7}  ", "muted"),
        _cost(session, 10 if width < _WIDE else 14),
    )
    return spread(left, right, width)


def _state(
    live: LiveSession, requests: list[Request], now: float, width: int
) -> tuple[Piece, Text]:
    session, at_present = live.session, standing_at(live.session, now)
    if live.trouble:
        why = one_line(f"cannot be read. {live.trouble}")
        return _GLYPHS[SessionState.UNREADABLE], line((why, "error"))
    if requests:
        what = summary(requests[0].call, TextFrame(width))
        if not requests[0].thread.is_primary:
            what = line((at_most(requests[0].asker, 16), "special"), ": ", what)
        return _GLYPHS[SessionState.WAITING], what
    if live.checked_at is None and not session.ended:
        listed_as = f" ({one_line(session.status)})" if session.status else ""
        return _UNCHECKED, line((f"not checked yet{listed_as}", "muted"))
    is_stalled = at_present.state in (SessionState.STALLED, SessionState.WAITING)
    for thread, stall in stalls(session, now).items() if is_stalled else ():
        who = "" if thread.is_primary else f"{at_most(session.threads.name(thread), 16)} "
        words = stall.short if width < _WIDE else stall.words
        return STALLED, line((who, "special"), (words, "warning"))
    glyph = _GLYPHS[at_present.state]
    if at_present.state is SessionState.WORKING:
        return glyph, line(at_present.words, "  ", _latest(session, width) if live.is_live else "")
    return glyph, line((at_present.words, glyph[1]))


def _latest(session: Session, width: int) -> Text:
    """The coordinator's call that runs now, or else what it has said in this turn."""
    last = session.primary.transcript.story.last
    call = session.approvals.calls.get(last.event.id) if last else None
    if call and stage(session, call) in (Stage.RUNNING, Stage.ALLOWED):
        return summary(call, TextFrame(width))
    said = last_words(session.primary, since=standing(session).since)
    return line((flowed(without_secrets(said or "")[: 2 * width]).plain, "muted"))


def _cost(session: Session, width: int) -> Text:
    """A figure is never cut short: a long one takes room from its neighbours."""
    spent, budget = session.spent, session.budget
    cost = Text("" if spent is None else dollars(spent))
    if budget is not None:
        is_near = (spent or 0) * 5 >= budget * 4
        cap = f"/{dollars(budget).removesuffix('.00')}"
        cost = line((dollars(spent or 0), "warning.bold" if is_near else ""), (cap, "muted"))
    return fit(cost, max(width, cost.cell_len), pad=True)
