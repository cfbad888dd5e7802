"""Where a thread's time went."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator
from enum import StrEnum
from itertools import accumulate, pairwise
from math import inf

from monitor.protocol import bodies
from monitor.protocol.events import Event
from monitor.state.activity import Stage, is_working, stage
from monitor.state.calls import Call
from monitor.state.order import Entry
from monitor.state.session import Session
from monitor.state.threads import Thread

Interval = tuple[float, float]  # one that has not ended yet ends at infinity

_SLICE = 2000


class Use(StrEnum):
    WAITING = "waiting for a person"
    TOOL = "tool"
    MODEL = "model"
    WORKING = "working"  # all that is known of a thread whose own events have not been read
    IDLE = "idle"


class Intervals:
    """Stretches of time, merged, so that the share of any window is two binary searches."""

    def __init__(self, spans: Iterable[Interval] = ()) -> None:
        self._starts: list[float] = []
        self._ends: list[float] = []
        for start, end in sorted(spans):
            if self._ends and start <= self._ends[-1]:
                self._ends[-1] = max(self._ends[-1], end)
            elif end > start:
                self._starts.append(start)
                self._ends.append(end)
        lengths = (end - start for start, end in zip(self._starts, self._ends, strict=True))
        self._before = [0.0, *accumulate(lengths)]

    def until(self, moment: float) -> float:
        """How much of the time before this moment is covered."""
        count = bisect_right(self._starts, moment)
        if count == 0:
            return 0.0
        return (
            self._before[count - 1] + min(moment, self._ends[count - 1]) - self._starts[count - 1]
        )


class TimeUse:
    """How one thread spent its time. It is empty until `build` has run to its end."""

    def __init__(self) -> None:
        self.spans = {use: Intervals() for use in Use}
        self._errors: list[float] = []
        self._handoffs: list[float] = []

    def build(self, session: Session, thread: Thread, waits: list[Interval]) -> Iterator[None]:
        """Yields between slices, so that a long transcript does not hold the screen."""
        model: list[Interval] = []
        tool: list[Interval] = []
        errors, handoffs = [], []
        began = None
        for count, entry in enumerate(list(thread.transcript.everything.entries), 1):
            if count % _SLICE == 0:
                yield
            event = entry.event
            if event.at is None:
                continue
            if event.kind is bodies.ModelStart:
                began = event.at
            elif event.kind is bodies.ModelEnd and began:
                model.append((began, event.at))
                began = None
            elif event.kind in (bodies.Sent, bodies.Received):
                handoffs.append(event.at)
            elif event.kind is bodies.Failure or event.is_error:
                errors.append(event.at)
            elif event.kind is bodies.ToolUse:
                call = session.approvals.calls[event.id]
                if session.approvals.thread_of(call) is thread:
                    tool += _tool_time(session, call)
        if began and is_working(session, thread):
            model.append((began, inf))
        statuses = [entry.event for entry in _statuses(session, thread)]
        end = session.newest if session.ended else inf
        self.spans = {
            Use.WAITING: Intervals(waits),
            Use.TOOL: Intervals(tool),
            Use.MODEL: Intervals(model),
            Use.WORKING: Intervals(_while(statuses, ("running", "rescheduled"), end)),
            Use.IDLE: Intervals(_while(statuses, ("idle",), end)),
        }
        self._errors, self._handoffs = sorted(errors), sorted(handoffs)

    def main_use(self, start: float, end: float) -> Use | None:
        """The main use of a span of time. WORKING and IDLE count only if no other use does."""
        shares = {use: spans.until(end) - spans.until(start) for use, spans in self.spans.items()}
        for uses in ((Use.WAITING, Use.TOOL, Use.MODEL), (Use.WORKING, Use.IDLE)):
            if shares[most := max(uses, key=shares.__getitem__)] > 0:
                return most
        return None

    def has_error(self, start: float, end: float) -> bool:
        return bisect_left(self._errors, start) < bisect_left(self._errors, end)

    def has_handoff(self, start: float, end: float) -> bool:
        return bisect_left(self._handoffs, start) < bisect_left(self._handoffs, end)


def waits_by_thread(session: Session) -> dict[Thread, list[Interval]]:
    """When each thread had a request open."""
    approvals = session.approvals
    waits: dict[Thread, list[Interval]] = {}
    for call in approvals.asked.values():
        if (asked := call.event.at) is None:
            continue
        thread = approvals.thread_of(call)
        if closer := approvals.answer(call.id) or approvals.result(call.id):
            end = closer.at or asked
        elif approvals.is_open(call):
            end = inf
        else:
            later = (e.event for e in _statuses(session, thread) if call.id not in e.event.listed)
            end = next((e.at for e in later if e.at and e.at > asked), session.newest)
        waits.setdefault(thread, []).append((asked, end))
    return waits


def _tool_time(session: Session, call: Call) -> list[Interval]:
    answer, result = session.approvals.answer(call.id), session.approvals.result(call.id)
    began = (answer or call.event).at
    if began is None or (answer and answer.answer == "deny"):
        return []
    if result:
        return [(began, result.at or began)]
    going = stage(session, call) in (Stage.RUNNING, Stage.AWAITS_RESULT, Stage.ALLOWED)
    return [(began, inf)] if going and not session.approvals.was_left_behind(call) else []


def _statuses(session: Session, thread: Thread) -> list[Entry]:
    shared = session.primary.transcript
    own = shared.statuses(None) if thread.is_primary else thread.transcript.statuses(thread.id)
    return shared.statuses(thread.id) or own


def _while(statuses: list[Event], wanted: tuple[str, ...], end: float) -> Iterator[Interval]:
    dated = [(event.at, event.status) for event in statuses if event.at]
    for (start, status), (until, _) in pairwise([*dated, (end, "")]):
        if status in wanted:
            yield start, until
