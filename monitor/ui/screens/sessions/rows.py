"""The overview's rows as they are listed: marked, or dimmed once they are done."""

from rich.text import Text

from monitor.approvals.inbox import Inbox
from monitor.state.requests import open_requests
from monitor.sync.fleet.rows import row_of
from monitor.sync.session.following import LiveSession
from monitor.ui.render.lines import line
from monitor.ui.render.overview import done_row
from monitor.ui.render.sessions import latest_work, session_row
from monitor.ui.screens.sessions.listing import Fold, Item, Listing


def listed_row(
    live: LiveSession,
    listing: Listing,
    inbox: Inbox,
    now: float,
    width: int,
    *,
    reads_reports: bool,
) -> Text:
    session, mark = live.session, _mark(live, listing)
    if inbox.attends(session):
        requests = inbox.requests_in(session)
    else:
        requests = [r for r in open_requests(session) if live.checked_at and not r.wants_result]
    width -= mark.cell_len
    work = latest_work(session, width) if live.is_live else None
    row = session_row(
        row_of(live, now), requests, now, width, work=work, reads_reports=reads_reports
    )
    return line(mark, (row.plain, "muted") if live in listing.folded else row)


def fold_row(listing: Listing, *, is_all: bool) -> Text:
    row = done_row(len(listing.folded), is_unfolded=listing.shows_done, is_all=is_all)
    return line(_mark(Fold.ROW, listing), row)


def _mark(item: Item, listing: Listing) -> Text:
    """Its column is there only while some row is marked."""
    return line(("◆ " if item in listing.marked else "  " * bool(listing.marked), "accent.bold"))
