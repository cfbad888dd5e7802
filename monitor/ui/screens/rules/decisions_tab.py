"""Decisions, newest first: those of one session, or the latest of all sessions."""

from collections.abc import Sequence

from rich.text import Text

from monitor.approvals.inbox import Inbox
from monitor.approvals.logged import LATEST
from monitor.protocol.wire import seconds
from monitor.records.decisions import Decision
from monitor.state.calls import describe_call
from monitor.state.changes import Topic
from monitor.state.requests import Request
from monitor.state.session import Session
from monitor.text import one_line
from monitor.ui.render.calls import GLYPHS, denial_reason, output_of, progress
from monitor.ui.render.figures import time_of_day
from monitor.ui.render.lines import TextFrame, at_most, column, line, spread
from monitor.ui.render.tools import summary
from monitor.ui.screens.rules.rules_tab import title_by_id

_VERDICTS = {"allow": ("allowed", "success"), "deny": ("denied", "error")}
_WIDE = 90  # columns


class SessionDecisionsTab:
    """Every answer in the session, whoever gave it, followed through to its result."""

    NAME = "Decisions"

    def __init__(self, inbox: Inbox, session: Session) -> None:
        self._inbox, self._session = inbox, session
        self._has_changed = session.changes.watch(Topic.REQUESTS)
        self._items: list[Request] = []

    def items(self) -> Sequence[Request]:
        if self._has_changed():
            session, approvals = self._session, self._session.approvals
            answered = (call for call in approvals.asked.values() if approvals.answer(call.id))
            ours = (each.request.call for each in self._inbox.answers_in(session) if each.stands)
            requests = dict.fromkeys(Request(session, call) for call in (*answered, *ours))
            self._items = sorted(requests, key=lambda r: _when(r) or float("inf"), reverse=True)
        return self._items

    def if_empty(self) -> str:
        return "Nothing has been answered in this session."

    def note(self) -> str:
        return "newest first"

    def row(self, request: Request, width: int, now: float) -> Text:
        stage, words = progress(request, self._inbox, now)
        when = time_of_day(_when(request) or now, now, seconds=width > _WIDE)
        left = _row_start(when, self._verdict(request), request.asker, width)
        outcome = line((words, "muted"), " ", GLYPHS[stage])
        return spread(line(left, summary(request.call, TextFrame(width))), outcome, width)

    def _verdict(self, request: Request) -> tuple[str, str]:
        if author := self._inbox.author(request):
            return _verdict_by(author.verdict, author.by)
        first = request.session.approvals.answer(request.call.id)
        if not (first and first.answer in _VERDICTS):
            return "result by you", "info"
        words, style = _VERDICTS[first.answer or ""]
        is_known = self._inbox.logged.of(self._session.id).is_read  # never, in a replay
        return words + " elsewhere" * is_known, style

    def facts(self, request: Request, width: int, now: float) -> dict[str, str | Text | None]:
        return {
            "Call": summary(request.call, TextFrame(width)),
            "Rule": author.rule if (author := self._inbox.author(request)) else None,
            "Reason": denial_reason(request.session, request.call),
            "Result": output_of(request.session, request.call),
        }


class LatestDecisionsTab:
    """The end of this machine's decision log."""

    NAME = "Decisions"

    def __init__(self, inbox: Inbox) -> None:
        self._inbox, self._summary = inbox, inbox.logged.of(None)

    def items(self) -> Sequence[Decision]:
        return list(reversed(self._summary.latest)) if self._summary.is_read else []

    def if_empty(self) -> str:
        return "No monitor on this machine has answered anything." * self._summary.is_read

    def note(self) -> str:
        if not self._summary.is_read:
            return self._summary.trouble or f"reading the log {self._summary.fraction_read:.0%}"
        which = f"the latest {LATEST}" if len(self._summary.latest) == LATEST else "newest first"
        return f"{which}, from this machine's log"

    def row(self, decision: Decision, width: int, now: float) -> Text:
        when = time_of_day(at, now, seconds=False) if (at := seconds(decision.time)) else ""
        verdict = _verdict_by(decision.result, decision.by)
        left = _row_start(when, verdict, one_line(decision.agent or ""), width)
        session = at_most(title_by_id(self._inbox, decision.session), width // 5)
        return spread(line(left, _call(decision)), line((session, "muted")), width)

    def facts(self, decision: Decision, width: int, now: float) -> dict[str, str | Text | None]:
        name = title_by_id(self._inbox, decision.session)
        return {
            "Call": line(_call(decision)),
            "Session": " · ".join(dict.fromkeys((name, decision.session))),
            "Error": decision.error,
            "Rule": decision.rule,
            "Reason": decision.reason,
        }


def _when(request: Request) -> float | None:
    approvals, call = request.session.approvals, request.call
    event = approvals.answer(call.id) or approvals.result(call.id)
    return event.at if event else None


def _call(decision: Decision) -> str:
    return one_line(describe_call(decision.tool, decision.input), exact=True)


def _verdict_by(verdict: str, by: str) -> tuple[str, str]:
    words, style = _VERDICTS.get(verdict, ("result", "info"))
    return f"{words} by {'you' if by == 'key' else one_line(by)}", style


def _row_start(when: str, verdict: tuple[str, str], agent: str, width: int) -> Text:
    who = column(agent, max(width // 7, 8)), "special"
    return line((f"{when} ", "muted"), (f"{verdict[0]:<18} ", verdict[1]), who, " ")
