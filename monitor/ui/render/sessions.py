"""A session as one row of a list."""

from rich.text import Text

from monitor.live.session.following import LiveSession
from monitor.protocol.money import dollars
from monitor.state.requests import Request
from monitor.state.session import Session
from monitor.state.stalls import stalls
from monitor.state.standing import Phase, standing
from monitor.text import duration, one_line
from monitor.ui.render.lines import Frame, Piece, at_most, column, fit, line, spread
from monitor.ui.render.tools import summary

_GLYPHS = {
    Phase.BLOCKED: ("!", "warning.bold"),
    Phase.AT_BUDGET: ("$", "error"),
    Phase.FAILED: ("✗", "error"),
    Phase.WORKING: ("●", "success"),
    Phase.NOT_STARTED: ("○", "muted"),
    Phase.FINISHED: ("✓", "muted"),
    Phase.CUT_SHORT: ("■", "muted"),
}
_WITH_AGENTS = 116  # columns


def session_row(live: LiveSession, requests: list[Request], now: float, width: int) -> Text:
    session, since = live.session, standing(live.session).since
    glyph, what = _state(live, requests, now, width)
    if requests:
        since = requests[0].call.event.at or since
    agent = session.info and session.info.agent and session.info.agent.name
    left = line(
        glyph,
        " ",
        (
            column(one_line(session.title or session.id), min(width * 3 // 10, 44)),
            "bold" if requests else "",
        ),
        "  ",
        (column(one_line(agent or ""), 16) + "  " if width >= _WITH_AGENTS else "", "muted"),
        what,
    )
    count = f"{len(requests):,} {'wait' if requests[1:] else 'waits'}" if requests else ""
    age = duration(now - since) if since else ""
    right = line(
        (count, "warning.bold"), (f"{age:>7} ", "muted"), fit(_cost(session), 13, pad=True)
    )
    return spread(left, right, width)


def _state(
    live: LiveSession, requests: list[Request], now: float, width: int
) -> tuple[Piece, Text]:
    session, at_present = live.session, standing(live.session)
    if requests:
        who = (at_most(requests[0].asker, 16), "special")
        return _GLYPHS[Phase.BLOCKED], line(who, ": ", summary(requests[0].call, Frame(width)))
    if live.trouble:
        return ("?", "error.bold"), line((one_line(f"cannot be read. {live.trouble}"), "error"))
    if live.checked_at is None and not session.ended:
        return ("·", "muted"), line(
            (f"not checked yet ({one_line(session.status or '')})", "muted")
        )
    for thread, stall in stalls(session, now).items():
        return ("▲", "warning"), line((f"{session.threads.name(thread)} {stall.words}", "warning"))
    glyph = _GLYPHS[at_present.phase]
    return glyph, line((at_present.words, "" if at_present.phase is Phase.WORKING else glyph[1]))


def _cost(session: Session) -> Text:
    spent, budget = session.spent, session.budget
    if budget is None:
        return Text("" if spent is None else dollars(spent))
    cap = dollars(budget).removesuffix(".00")
    is_near = (spent or 0) * 5 >= budget * 4
    return line((dollars(spent or 0), "warning.bold" if is_near else ""), (f"/{cap}", "muted"))
