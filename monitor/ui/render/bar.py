"""The rows under the panes: what waits, and what is wrong."""

from rich.text import Text

from monitor.approvals.inbox import Inbox
from monitor.notify.away import Said, Summary
from monitor.records.replay import Replay
from monitor.state.activity import Activity, threads_that
from monitor.state.session import Session
from monitor.state.standing import SessionState, has_finished, standing
from monitor.sync.session.following import LiveSession
from monitor.sync.session.link import Ended, Reconnecting
from monitor.text import counted, duration, one_line
from monitor.ui.render.excerpts import abridged, last_row
from monitor.ui.render.lines import Piece, TextFrame, at_most, fit, joined, line, spread
from monitor.ui.render.tools import summary

PRESS_A = line("press ", ("a", "accent.bold"))
_QUOTED = 80  # cells, so that four rows of a small screen hold the whole summary of an absence


def session_bar(source: LiveSession | Replay, inbox: Inbox, now: float, width: int) -> list[Text]:
    session = source.session
    trouble = source.trouble if isinstance(source, LiveSession) else _skipped(source)
    trouble = trouble or session.unreadable
    elsewhere = inbox.count - inbox.count_in(session)
    hints: list[Piece] = [(f"! {elsewhere:,} elsewhere", "warning.bold")] * bool(elsewhere)
    if not (waiting := _waiting(session, inbox, now, hints, width)):
        words = _replay_words(source) if isinstance(source, Replay) else _live_words(source, inbox)
        right = joined([*hints, PRESS_A], "  ") if hints else Text()
        waiting = spread(line((words, "muted")), right, width)
    return [*troubles(inbox, trouble, width), fit(waiting, width)]


def troubles(inbox: Inbox, own: str | None, width: int) -> list[Text]:
    reasons = filter(None, (inbox.held_up or own, inbox.rulebook.trouble))
    texts = (line((one_line(why, 600), "error")) for why in reasons)
    return [row for text in texts for row in abridged(text, TextFrame(width), 3)]


def waiting_badge(count: int, where: str = "") -> tuple[str, str]:
    return f" ! {counted(count, 'approval')} waiting{where} ", "warning.badge"


def away_line(summary: Summary) -> Text:
    facts: list[Piece] = [
        line(f"{fact.who} last said: “", last_row(fact.message, _QUOTED), "”")
        if isinstance(fact, Said)
        else fact
        for fact in summary.facts
    ]
    return line((f"{summary.heading}: ", "info.bold"), joined(facts))


def _waiting(
    session: Session, inbox: Inbox, now: float, hints: list[Piece], width: int
) -> Text | None:
    if requests := inbox.requests_in(session):
        badge = waiting_badge(len(requests))
    elif inbox.count_in(session):
        threads = filter(None, session.approvals.waiting.unread.values())
        name = next(map(session.threads.name, threads), "A thread")
        return line((f"! {name} is blocked on a call that has not been read yet", "warning"))
    elif requests := inbox.requests_in(session, wants_result=True):
        badge = (f"? {counted(len(requests), 'custom tool result')} due ", "info.bold")
    else:
        return None
    oldest = requests[0]
    waited = duration(now - at) if (at := oldest.call.event.at) else ""
    who = (at_most(oldest.asker, width // 5), "special")
    what = line(badge, " ", who, ": ", summary(oldest.call, TextFrame(width)))
    return spread(what, joined([(waited, "muted"), *hints, PRESS_A], "  "), width)


def _live_words(live: LiveSession, inbox: Inbox) -> str:
    session = live.session
    if sending := len(inbox.in_flight):
        return f"Sending {counted(sending, 'answer')}…"
    if isinstance(link := live.link, Ended):
        return f"■ The session was {link.how}. Its transcript can still be read."
    if not session.primary.transcript.complete:
        return f"Reading history… {counted(len(session.primary.transcript.by_id), 'event')}"
    if not session.is_ready:
        return "Reading the list of threads…"
    if isinstance(link, Reconnecting):
        return "New requests cannot be seen until the link is back."
    if live.trouble or session.unreadable:
        return "The queue may be incomplete."
    if session.is_at_budget:
        return "The session is at its budget. Press b to raise it."
    if standing(session).state is SessionState.FAILED:
        return "The session has failed. Press m to send it a message."
    if workers := threads_that(session, Activity.AWAITS_WORKER):
        return f"Waiting for a self-hosted worker: {session.threads.names(workers)}. i interrupts."
    if has_finished(session):
        return "It is your turn: the coordinator has stopped. Press m to reply."
    is_local = inbox.count or not inbox.is_complete
    return "Nothing waits for you here." if is_local else "Nothing waits for you."


def _replay_words(replay: Replay) -> str:
    if replay.progress is not None:
        return f"Reading… {replay.progress:.0%}. What was waiting is known only at the end."
    if replay.session.unreadable:
        return "The queue may be incomplete."
    return "Nothing was waiting when these files end."


def _skipped(replay: Replay) -> str | None:
    more = f" (and {len(replay.problems) - 1:,} more: press d)" if replay.problems[1:] else ""
    return f"Skipped: {one_line(replay.problems[0])}{more}" if replay.problems else None
