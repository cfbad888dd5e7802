"""The top row: which session this is, how it stands, and whether the link is live."""

from rich.text import Text

from monitor.approvals.inbox import Inbox
from monitor.policy.rules.projects import details_of, project_names
from monitor.protocol.money import dollars, is_near_budget
from monitor.state.session import Session
from monitor.state.standing import has_finished, standing
from monitor.sync.session.link import AttachFailed, Connecting, Ended, Link, Live, Reconnecting
from monitor.text import counted, duration, one_line
from monitor.ui.render.figures import time_of_day
from monitor.ui.render.lines import Piece, fit, joined, line, spread

_STOPS = {
    "end_turn": ("turn ended", "muted"),
    "requires_action": ("needs action", "warning"),
    "retries_exhausted": ("retries exhausted", "error"),
    "budget_reached": ("at budget", "error"),
    "refusal": ("refused", "error"),
}
_LONG_TITLE, _SHORT_TITLE, _PROJECTS = 40, 20, 24  # cells


def header(session: Session, marks: list[Piece], now: float, width: int, *, is_demo: bool) -> Text:
    left, right = badge(is_demo=is_demo), line(" ", joined(marks, "  "), " ")
    room = width - right.cell_len - left.cell_len - 1
    title = line((one_line(session.title or session.id), "bold"))
    # From the fullest form to the shortest: the first that leaves the title its room is used.
    status, reason, cost = _status(session), _reason(session), _cost(session)
    both, either = joined([status, reason]) if reason else status, reason or status
    brief = cost if cost.spans or session.spent is None else Text(dollars(session.spent))
    forms = (
        ([both, cost, _elapsed(session, now)], _LONG_TITLE),
        ([both, cost], _LONG_TITLE),
        ([either, cost], _LONG_TITLE),
        ([either, brief], _SHORT_TITLE),
        ([brief or either], 0),  # the cost is the last to go
    )
    for facts, title_room in forms:
        rest = line("  ", joined([fact for fact in facts if fact], "  "))
        if room - rest.cell_len >= min(title.cell_len, title_room):
            break
    return spread(line(left, fit(title, room - rest.cell_len), rest), right, width)


def badge(*, is_demo: bool) -> Text:
    return line(" ", (" DEMO ", "special.badge"), " ") if is_demo else line(" ")


def inbox_marks(inbox: Inbox, session_id: str | None, *, counts: bool) -> list[Piece]:
    """With `counts`, for screens that cover the waiting bar, they say how many requests wait."""
    marks: list[Piece] = []
    rulebook = inbox.rulebook
    session = inbox.session(session_id) if session_id and rulebook.projects else None
    projects = rulebook.projects_of(details_of(session)) if session else []
    if counts and inbox.requests:
        marks.append((f"! {len(inbox.requests)}", "warning.bold"))
    if rulebook.trouble:
        marks.append(("▲ policy", "error.bold"))
    elif projects:
        marks.append((one_line(project_names(projects), _PROJECTS), "info"))
    elif rulebook.from_file:
        marks.append(("policy", "info"))
    extra = len(rulebook.policy(session_id).rules) - len(set(rulebook.from_file))
    if extra := extra + (0 if session_id else sum(map(len, rulebook.by_session.values()))):
        marks.append(("+" * bool(rulebook.from_file) + counted(extra, "rule"), "info"))
    return marks


def link_mark(link: Link | None, now: float) -> Piece:
    match link:
        case Live():
            return "● live", "success"
        case Connecting() | AttachFailed():
            return "○ connecting", "muted"
        case Reconnecting(since):
            return f" ↻ down since {time_of_day(since, now)} ", "error.badge"
        case Ended():
            return "■ ended", "muted"
    return " REPLAY ", "accent.badge"


def _status(session: Session) -> Text:
    status = session.status or ""
    if status == "running" and (cause := standing(session).cause):  # as under async tools
        return line((cause.value, "error"))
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
    if is_near_budget(spent, budget):
        return line((f"▲ {words} {(spent or 0) * 100 // budget}%", "warning.bold"))
    return Text(words)


def _elapsed(session: Session, now: float) -> Text:
    if not (started := session.started):
        return Text()
    end = max(session.newest, started) if session.ended or has_finished(session) else now
    return line((duration(end - started), "muted"))
