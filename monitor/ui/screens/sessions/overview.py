"""Every session that is watched, those that need a person first."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from math import inf

from rich.text import Text

from monitor.protocol.money import dollars
from monitor.state.requests import Request
from monitor.state.stalls import stalls
from monitor.state.standing import SessionState, standing
from monitor.supervisor import Supervisor
from monitor.sync.fleet.schedule import PollSchedule
from monitor.sync.session.following import LiveSession
from monitor.text import counted, duration
from monitor.ui.input.keys import Key
from monitor.ui.render.bar import PRESS_A, troubles, waiting_badge
from monitor.ui.render.header import badge, inbox_marks
from monitor.ui.render.lines import Piece, joined, line, spread
from monitor.ui.render.sessions import LEGEND
from monitor.ui.screens.help import Help
from monitor.ui.screens.session.decisions import Decisions
from monitor.ui.screens.sessions import keys
from monitor.ui.screens.sessions.listing import Listing

_ASKS, _AT_BUDGET, _UNREADABLE, _FAILED, _STALLED, _WORKING, _UNKNOWN, _DONE = range(8)
_RANKS = {
    SessionState.BLOCKED: _WORKING,  # unless the inbox has it: a rule's answer is on its way
    SessionState.AT_BUDGET: _AT_BUDGET,
    SessionState.FAILED: _FAILED,
    SessionState.WORKING: _WORKING,
}
_COUNTED = (
    (_FAILED, "failed", "error"),
    (_STALLED, "stalled", "warning"),
    (_WORKING, "working", "success"),
)
_SECONDS_A_SESSION = 0.0005  # between two countings, so that thousands cost little
_FRESH = 5.0  # seconds


class Overview(Listing):
    KEYS = keys.OVERVIEW

    @dataclass
    class Place:
        """Where the operator was, for when they come back from a session."""

        order: list[LiveSession] = field(default_factory=list)
        chosen: LiveSession | None = None  # until they choose, the cursor keeps to the top row
        filter: str = ""

    def __init__(
        self, supervisor: Supervisor, schedule: PollSchedule, place: Place, *, is_demo: bool
    ) -> None:
        super().__init__(supervisor, is_demo=is_demo)
        self._schedule, self._place = schedule, place
        self.filter.text, self.filter.display = place.filter, bool(place.filter)
        self.choices.items, self.choices.chosen = self.matching(place.order), place.chosen
        self._coverage, self._ranks, self._spent = schedule.coverage, Counter[int](), 0
        self._counted_at = -inf

    @property
    def own_requests(self) -> list[Request]:
        return self._inbox.requests

    @property
    def lets_the_queue_open(self) -> bool:
        return self.field is None

    def catch_up(self) -> None:
        now, place, choices = self.app.steady(), self._place, self.choices
        if place.chosen or choices.index:
            place.chosen = choices.chosen
        is_due = now - self._counted_at >= len(self.fleet.sessions) * _SECONDS_A_SESSION
        if is_due:
            self._counted_at = now
            self._count_and_arrange(may_move=self.app.guard.is_hands_off(now))
        if self.filter.text != place.filter:
            place.filter, choices.items, choices.chosen = self.filter.text, (), None
        if is_due or not choices.items:
            if place.chosen is None:
                choices.items, choices.chosen = (), None
            choices.offer(self.matching(place.order))
        self.box.set_title("Sessions" + f" · {len(choices.items):,} match" * bool(place.filter))

    def _count_and_arrange(self, *, may_move: bool) -> None:
        """No row moves while the operator is at the keys, and the chosen one never does."""
        place = self._place
        ranks = {live: self._rank(live) for live in self.fleet.sessions.values()}
        self._coverage, self._ranks = self._schedule.coverage, Counter(r[0] for r in ranks.values())
        self._spent = sum(live.session.spent or 0 for live in ranks)
        if not may_move:
            place.order = list(dict.fromkeys([*place.order, *ranks]))
            return
        order = sorted((live for live in ranks if live is not place.chosen), key=ranks.__getitem__)
        if place.chosen and place.chosen in place.order:
            order.insert(place.order.index(place.chosen), place.chosen)
        place.order = order

    def _rank(self, live: LiveSession) -> tuple[int, float]:
        """Those that wait: the longest first. Those that work keep their order as they go on."""
        session, now = live.session, standing(live.session)
        if now.phase is SessionState.BLOCKED and self._inbox.count_in(session):
            oldest = self._inbox.requests_in(session)[:1]
            return _ASKS, (oldest[0].call.event.at if oldest else None) or now.since
        created = (session.info and session.info.created_at) or 0
        is_unknown = live.checked_at is None and not session.ended
        rank = _UNKNOWN if is_unknown else _RANKS.get(now.phase, _DONE)
        if rank > _WORKING and live.trouble:  # one whose stream is reopening keeps its place
            return _UNREADABLE, -created
        if rank == _WORKING and stalls(session, self.app.now()):
            return _STALLED, -created
        return rank, -created if rank in (_WORKING, _UNKNOWN) else -now.since

    def header(self, width: int, *, counts: bool = False) -> Text:
        ranks, coverage = self._ranks, self._coverage
        facts: list[Piece] = [(counted(coverage.total, "session"), "bold")]
        if count := ranks[_ASKS] + ranks[_AT_BUDGET]:
            facts.append((f"{count:,} {'needs' if count == 1 else 'need'} you", "warning.bold"))
        facts += [(f"{ranks[r]:,} {word}", style) for r, word, style in _COUNTED if ranks[r]]
        facts.append(dollars(self._spent))
        marks = inbox_marks(self._inbox, None, counts=counts)
        marks += [("read-only", "info")] * self.fleet.client.settings.read_only
        if self.fleet.list_trouble:
            marks.append((" ↻ down ", "error.badge"))
        else:
            marks.append(("● live", "success") if coverage.is_listed else ("○ listing", "muted"))
        left = line(badge(is_demo=self.is_demo), joined(facts, "  "))
        return spread(left, line(joined(marks, "  "), " "), width)

    def bar(self, width: int, height: int) -> list[Text]:
        inbox, coverage = self._inbox, self._coverage
        style = "muted" if coverage.is_whole else "warning"
        checked: list[Piece] = [(f"checked {coverage.checked:,} of {coverage.total:,}", style)]
        if coverage.oldest and (age := self.app.now() - coverage.oldest) >= _FRESH:
            checked.append((f"oldest {duration(age)}", "muted"))
        if coverage.unreadable:
            checked.append((f"{coverage.unreadable:,} unreadable", "error"))
        if requests := inbox.requests:
            sessions = counted(len({request.session for request in requests}), "session")
            waiting = line(waiting_badge(len(requests), f" in {sessions}"), " ", PRESS_A)
        elif inbox.count:
            waiting = line(
                ("! A thread is blocked on a call that has not been read yet", "warning")
            )
        elif sending := len(inbox.in_flight):
            waiting = line((f"Sending {counted(sending, 'answer')}…", "muted"))
        else:
            is_sure = coverage.is_whole and not (coverage.unreadable or self.fleet.list_trouble)
            words = "Nothing waits for you." if is_sure else "The queue may be incomplete."
            waiting = line((words, "muted"))
        chosen = self.choices.chosen
        rows = [
            *troubles(
                inbox, self.fleet.list_trouble or (chosen.trouble if chosen else None), width
            ),
            spread(waiting, joined(checked), width),
        ]
        return [row if self.is_active else Text() for row in rows]

    def why_empty(self) -> str:
        return super().why_empty() if self._coverage.is_listed else "\n Loading…"

    def keys_now(self) -> Iterable[Key]:
        return keys.FILTER if self.field else self.KEYS

    def why_not(self, key: Key) -> str | None:
        if key.action == "clear_filter" and not (self.field or self.filter.text):
            return "There is no filter."
        return self._inbox.why_no_queue if key.action == "queue" else super().why_not(key)

    def do_attach(self) -> None:
        self._place.chosen = self.choices.chosen
        super().do_attach()

    def do_queue(self) -> None:
        self.app.show_queue()

    def do_decisions(self) -> None:
        self.app.open(Decisions(self._inbox, None))

    def do_help(self) -> None:
        self.app.open(Help(self, LEGEND))

    def do_filter(self) -> None:
        self.field, self.filter.display = self.filter, True
        self.set_focus(self.filter)

    def do_clear_filter(self) -> None:
        self.filter.clear()
        self.field, self.filter.display = None, False
        self.set_focus(None)
