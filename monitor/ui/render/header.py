"""The top row: which session this is, how it stands, and whether the link is live."""

from rich.text import Text

from monitor.live.link import Connecting, Ended, Failed, Live, Reconnecting
from monitor.protocol.money import dollars
from monitor.state.session import Session
from monitor.text import counted, one_line
from monitor.ui.desk import Desk
from monitor.ui.render.figures import duration, time_of_day
from monitor.ui.render.lines import Piece, fit, joined, line, spread

_STOPS = {
    "end_turn": ("turn ended", "muted"),
    "requires_action": ("needs action", "warning"),
    "retries_exhausted": ("retries exhausted", "error"),
    "budget_reached": ("at budget", "error"),
    "refusal": ("refused", "error"),
}
_SHORTEST_TITLE = 12


def header(desk: Desk, width: int, *, counts: bool = False) -> Text:
    """With `counts`, for screens that cover the waiting bar, it says how many requests wait."""
    session = desk.session
    badges: list[Piece] = [(" DEMO ", "special.badge")] * desk.is_demo
    marks: list[Piece] = [(f"! {len(desk.requests)}", "warning.bold")] * bool(
        counts and desk.requests
    )
    if desk.is_read_only:
        marks.append(("read-only", "info"))
    if desk.live and (rules := len(desk.live.rulebook.hits)):
        marks.append((counted(rules, "rule"), "info"))
    right = line(" ", joined([*marks, _link(desk)], "  "), " ")
    left = line(" ", joined([*badges, ""], " "))
    room = width - right.cell_len - left.cell_len - 1
    # From the fullest form to the shortest: the first that leaves the title some room is used.
    status, reason, cost = _status(session), _reason(session), _cost(session)
    both = joined([status, reason]) if reason else status
    for facts in ([both, cost, _elapsed(desk)], [reason or status, cost], [reason or status]):
        rest = line("  ", joined([fact for fact in facts if fact], "  "))
        if room - rest.cell_len >= _SHORTEST_TITLE:
            break
    title = line((one_line(session.title or session.id), "bold"))
    return spread(line(left, fit(title, room - rest.cell_len), rest), right, width)


def _status(session: Session) -> Text:
    status = session.status or ""
    style = {"running": "success", "rescheduling": "warning"}.get(status, "muted")
    return line((one_line(status), style))


def _reason(session: Session) -> Text:
    reason = session.stop_reason or ""
    return line(_STOPS.get(reason, (one_line(reason), "muted")))


def _cost(session: Session) -> Text:
    spent, budget = session.spent, session.budget
    if budget is None:
        return Text("" if spent is None else dollars(spent))
    words = f"{dollars(spent or 0)} of {dollars(budget)}"
    if session.is_at_budget:
        return line((f"▲ {words} cap", "error.bold"))
    if (spent or 0) * 5 >= budget * 4:
        return line((f"▲ {words} {(spent or 0) * 100 // budget}%", "warning.bold"))
    return Text(words)


def _elapsed(desk: Desk) -> Text:
    session = desk.session
    if not (started := session.started):
        return Text()
    end = max(session.newest, started) if session.ended else desk.now()
    return line((duration(end - started), "muted"))


def _link(desk: Desk) -> Piece:
    match desk.live.link if desk.live else None:
        case Live():
            return "● live", "success"
        case Connecting() | Failed():
            return "○ connecting", "muted"
        case Reconnecting(since):
            return f" ↻ down since {time_of_day(since)} ", "error.badge"
        case Ended():
            return "■ ended", "muted"
    return " REPLAY ", "accent.badge"
