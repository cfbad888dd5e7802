"""The chosen session's last message, or its oldest request, under the overview's list."""

from collections.abc import Callable
from dataclasses import replace

from rich.text import Text
from textual.app import ComposeResult
from textual.containers import Vertical

from monitor.approvals.inbox import Inbox
from monitor.approvals.warnings import request_warnings
from monitor.state.requests import Request, open_requests
from monitor.state.row import Report, Row
from monitor.sync.fleet.rows import row_of
from monitor.sync.session.following import LiveSession
from monitor.ui.render.lines import Part, TextFrame
from monitor.ui.render.preview import preview_heading, request_preview, result_preview
from monitor.ui.widgets.canvas import Canvas
from monitor.ui.widgets.pager import Pager


class SessionPreview(Vertical):
    def __init__(
        self, inbox: Inbox, now: Callable[[], float], tags: Callable[[LiveSession], list[str]]
    ) -> None:
        super().__init__()
        self._inbox, self._now, self._tags = inbox, now, tags
        self._live: LiveSession | None = None
        self._row: Row | None = None
        self._request: Request | None = None
        self._warnings: list[str] = []
        self._trouble: str | None = None
        self.pager = Pager(self._write, key="J scrolls")

    def compose(self) -> ComposeResult:
        yield Canvas(self._heading)
        yield self.pager

    def show(self, live: LiveSession | None) -> None:
        """The place in the text is kept until the session, its message or its request changes."""
        row = row_of(live, self._now()) if live else None
        if row and row.report:
            row = replace(row, report=self._with_authors(row.session, row.report))
        request = next(iter(open_requests(live.session)), None) if live else None
        warnings = request_warnings(request) if request else []
        trouble = live.report_trouble if live else None
        said, said_before = (each and each.message for each in (row, self._row))
        if (live, request, said) != (self._live, self._request, said_before):
            self.pager.restart()
        elif (row, warnings, trouble) != (self._row, self._warnings, self._trouble):
            self.pager.rewrite()
        self._live, self._row, self._request = live, row, request
        self._warnings, self._trouble = warnings, trouble

    def _with_authors(self, session_id: str, report: Report) -> Report:
        if not report.denials:
            return report  # and the log need not be read
        authors = self._inbox.logged.of(session_id).authors
        return report.with_authors(
            lambda call: author.by if (author := authors.get((call, "deny"))) else None
        )

    def _heading(self, width: int, _: int) -> list[Text]:
        if not (self._live and self._row):
            return [Text()]
        return [preview_heading(self._row, self._tags(self._live), self._now(), width)]

    def _write(self, frame: TextFrame) -> list[Part]:
        if not self._row:
            return []
        if self._request:
            return request_preview(self._row, self._request, self._warnings, frame)
        return result_preview(self._row, self._trouble, frame)
