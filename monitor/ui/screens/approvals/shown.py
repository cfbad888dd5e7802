"""The request that the queue shows: who asks, its whole input, and what led up to it."""

from rich.text import Text
from textual.app import ComposeResult

from monitor.approvals.context import RequestContext, request_context
from monitor.approvals.inbox import Inbox
from monitor.policy.policy import Policy
from monitor.state.requests import Request
from monitor.sync.session.writes import NEWEST_THREADS
from monitor.text import one_line
from monitor.ui.input.keys import PAGER
from monitor.ui.render.lines import Part, TextFrame, fit, joined, line, wrap
from monitor.ui.render.request_context import named_file, task_and_words, task_and_words_in_full
from monitor.ui.render.requests import request_input, request_status, session_name, who_asks
from monitor.ui.screens.dialog import Dialog, divider
from monitor.ui.widgets.canvas import Canvas
from monitor.ui.widgets.pager import Pager, Paging

_AROUND = 9  # rows: the header, the border, two dividers, who asks, a notice and the keys
_LEAST_HEIGHT = 16  # of a terminal in which there is room for the task
_MOST_ROWS = 12  # for the task and the last words


class ShownRequest:
    def __init__(self, inbox: Inbox) -> None:
        self._inbox = inbox
        self.request: Request | None = None
        self.pager = Pager(self._write, least_rows=2)
        self.rows_above = 0
        self.context, self._policy, self._who = RequestContext(), Policy(), Text()
        self._input_parts = 0

    def widgets(self) -> ComposeResult:
        """What may load late comes last, so that it does not move the input."""
        yield Canvas(self._head)
        yield self.pager
        yield Canvas(self._foot)

    def show(self, request: Request) -> None:
        """If what is said about it changes, it has to be seen afresh."""
        if live := self._inbox.live(request.session):
            live.want_words(request.thread)
            if request.call.use.tool in ("bash", "write", "edit"):
                live.study(request.session.threads.all[-NEWEST_THREADS:])  # for their files
        policy, found = self._inbox.rulebook.policy(request.session.id), self.context
        if request != self.request or request.is_open:
            found = request_context(request, self._inbox)
        if (request, found) != (self.request, self.context):
            self.pager.restart()
        elif policy is not self._policy or found.circumstances != self.context.circumstances:
            self.pager.rewrite()
        else:
            return
        self.request, self.context, self._policy = request, found, policy
        self._who = who_asks(request, policy)

    @property
    def was_read(self) -> bool:
        """Every row of its input has been on screen. The files that it names need not have been."""
        unseen = self.pager.unseen
        return unseen is None or (self.pager.was_drawn and unseen.part >= self._input_parts)

    def _write(self, frame: TextFrame) -> list[Part]:
        if not (request := self.request):
            return []
        parts = request_input(request, self._policy, self.context, frame)
        self._input_parts = len(parts)
        return parts + [
            p for f in self.context.files for p in named_file(request, f, self.context.now, frame)
        ]

    def _head(self, width: int, _: int) -> list[Text]:
        if not (request := self.request):
            return []
        inbox, is_open = self._inbox, self._inbox.has(request)
        where = [line((session_name(request), "bold"))] * inbox.is_for_many
        state = request_status(request, inbox.last_answer(request), is_open=is_open)
        return [divider(width, joined([*filter(None, [state, *where])])), fit(self._who, width)]

    def _foot(self, width: int, height: int) -> list[Text]:
        if not (request := self.request):
            return []
        inbox, live = self._inbox, self._inbox.live(request.session)
        is_read = not live or live.has_words(request.thread)
        if (why := inbox.obstacle(request.session)) and inbox.has(request):
            return [
                divider(width),
                *wrap(line((one_line(why, 600), "error")), TextFrame(width))[:3],
            ]
        if height < _LEAST_HEIGHT:
            return []
        spare = height - _AROUND - self.rows_above - self.pager.rows_wanted(width, height)
        rows = max(2, height // 12, min(spare, _MOST_ROWS))
        return [divider(width), *task_and_words(request, width, rows, is_read=is_read)]


class TaskAndWords(Paging, Dialog):
    KEYS = PAGER

    def __init__(self, request: Request) -> None:
        super().__init__()
        self._request = request
        self.pager = Pager(lambda frame: task_and_words_in_full(request, frame))

    @property
    def heading(self) -> str:
        return f"{self._request.asker}: its task, and what it said before asking"
