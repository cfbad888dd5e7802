"""The rows under the panes: what waits, and what is wrong."""

from rich.text import Text

from monitor.live.link import Ended, Reconnecting
from monitor.text import counted, one_line
from monitor.ui.desk import Desk
from monitor.ui.render.figures import duration
from monitor.ui.render.lines import Frame, at_most, fit, joined, line, spread, wrap
from monitor.ui.render.tools import summary


def bar(desk: Desk, width: int) -> list[Text]:
    words = _trouble(desk)
    trouble = wrap(line((words, "error")), Frame(width))[:3] if words else []
    return [*trouble, fit(_waiting(desk, width), width)]


def _waiting(desk: Desk, width: int) -> Text:
    unread = desk.session.approvals.waiting.unread if desk.is_ready else {}
    if calls := desk.requests:
        badge = (f" ! {counted(len(calls), 'approval')} waiting ", "warning.badge")
    elif unread:
        who = next((desk.name(thread) for thread in unread.values() if thread), "A thread")
        return line((f"! {who} is blocked on a call that has not been read yet", "warning"))
    elif calls := desk.awaited_results:
        badge = (f"? {counted(len(calls), 'custom tool result')} due ", "info.bold")
    else:
        return line((_calm(desk), "muted"))
    oldest = calls[0]
    waited = duration(desk.now() - oldest.event.at) if oldest.event.at else ""
    hint = joined([(waited, "muted"), line("press ", ("a", "accent.bold"))], "  ")
    what = line(
        badge,
        " ",
        (at_most(desk.asker(oldest), width // 5), "special"),
        ": ",
        summary(oldest, Frame(width)),
    )
    return spread(what, hint, width)


def _calm(desk: Desk) -> str:
    if not desk.live:
        return "Nothing was waiting when these files end."
    if sending := len(desk.live.outbox.in_flight):
        return f"Sending {counted(sending, 'answer')}…"
    if isinstance(link := desk.live.link, Ended):
        return f"■ The session was {link.how}. Its transcript can still be read."
    if not desk.session.primary.transcript.complete:
        return f"Reading history… {counted(len(desk.session.primary.transcript.by_id), 'event')}"
    if isinstance(link, Reconnecting):
        return "New requests cannot be seen until the link is back."
    if desk.session.is_at_budget:
        return "The session is at its budget. Press b to raise it."
    return "Nothing waits for you."


def _trouble(desk: Desk) -> str:
    if not desk.live:
        more = f" (and {len(desk.problems) - 1:,} more: press d)" if desk.problems[1:] else ""
        return f"Skipped: {one_line(desk.problems[0])}{more}" if desk.problems else ""
    link = desk.live.link
    if isinstance(link, Reconnecting) and link.why:
        return one_line(f"Reconnecting. {link.why}", 600)
    for what, why in desk.live.context.troubles.items():
        return one_line(f"Still trying to read {what}. {why}", 600)
    return ""
