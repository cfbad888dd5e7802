"""What happened while the operator was away, or since they last had a session open."""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from math import inf

from monitor.approvals.inbox import Inbox
from monitor.protocol.money import dollars
from monitor.records.visits import Visits
from monitor.state.activity import FINISHED, Activity, last_status, last_words, threads_that
from monitor.state.ending import ending
from monitor.state.session import Session
from monitor.state.standing import SessionState, overdue_results, standing
from monitor.sync.fleet.fleet import Fleet
from monitor.sync.session.following import LiveSession
from monitor.text import counted, duration, one_line

AWAY = 120.0
_LINGERS = 15.0  # after the operator is back
_REFRESH = 1.0
_NOTING = 60.0  # between notes of a visit, as a window that is closed leaves no time for one


@dataclass(frozen=True)
class Said:
    who: str
    message: str


Fact = tuple[str, str] | Said  # the words, and whether they are a "warning", an "error" or neither


@dataclass(frozen=True)
class Summary:
    heading: str
    facts: list[Fact]


@dataclass(frozen=True)
class _Departure:
    """How things stood."""

    moment: Callable[[], float]
    spent: dict[str, int] = field(default_factory=dict)
    tally: Counter[tuple[str, str, str]] = field(default_factory=Counter)

    @property
    def at(self) -> float:
        """By the service's clock."""
        return self.moment()


class AwaySummary:
    """Times that are passed in are by the steady clock."""

    def __init__(self, fleet: Fleet, inbox: Inbox, visits: Visits, now: float) -> None:
        self._fleet, self._inbox, self._visits = fleet, inbox, visits
        self._here_at, self._departure = now, self._now()
        self._last_visit: tuple[Session, _Departure] | None = None
        self._back_at = fleet.clock.moment()
        self._summary: Summary | None = None
        self._summed_up_at = self._shown_until = self._noted_at = -inf
        fleet.on_change.append(self._note_first_cost)

    def resume(self, session: Session) -> None:
        """The session has been opened, and may have been before, perhaps in another run."""
        left_at, spent = self._visits.last(session.id) or (inf, 0)
        self._last_visit = session, _Departure(lambda: left_at, {session.id: spent})
        self._back_at, self._summed_up_at = self._fleet.clock.moment(), -inf

    @property
    def _earlier_visit(self) -> tuple[Session, _Departure] | None:
        """The last visit, if it was long enough ago for a summary."""
        visit = self._last_visit
        return visit if visit and self._back_at() - visit[1].at >= AWAY else None

    def operator_is_here(self, now: float) -> None:
        if now - self._here_at >= AWAY or self._earlier_visit:
            self._summary, self._shown_until = self._sum_up(now), now + _LINGERS
            self._last_visit = None
        if now - self._here_at >= _REFRESH:
            self._departure = self._now()
        self._here_at = now

    def summary(self, now: float) -> Summary | None:
        """To be asked often. It also notes that the open session is being visited."""
        if now - self._noted_at >= _NOTING and (session := self._open) and session.info:
            self._noted_at = now
            self._visits.note(session.id, self._fleet.clock(), session.spent or 0)
        if now - self._here_at < AWAY and not self._earlier_visit:
            return self._summary if now < self._shown_until else None
        if now - self._summed_up_at >= _REFRESH * (1 + len(self._fleet.sessions) // 500):
            self._summary, self._summed_up_at = self._sum_up(now), now
        return self._summary

    @property
    def _open(self) -> Session | None:
        return self._fleet.current.session if self._fleet.current else None

    @property
    def _sessions(self) -> list[Session]:
        sessions = (live.session for live in self._fleet.sessions.values())
        return list(filter(self._inbox.attends, sessions))

    def _note_first_cost(self, live: LiveSession) -> None:
        """Of a session that was only read meanwhile. What it had spent by then is not news."""
        session, left = live.session, self._departure
        if session.info and session.id not in left.spent:
            left.spent[session.id] = 0 if (session.started or 0) > left.at else session.spent or 0

    def _now(self) -> _Departure:
        spent = {session.id: session.spent or 0 for session in self._sessions if session.info}
        return _Departure(self._fleet.clock.moment(), spent, self._inbox.tally.copy())

    def _sum_up(self, now: float) -> Summary | None:
        if self._earlier_visit:
            session, left = self._earlier_visit
            if (
                session is not self._open
                or not (session.started or inf) <= left.at < session.newest
            ):
                return None
            answers = map(session.approvals.answer, session.approvals.asked)
            count = sum(1 for answer in answers if answer and (answer.at or 0) > left.at)
            count -= sum(answer.stands for answer in self._inbox.answers_in(session))
            heading = f"Since you left, {duration(self._fleet.clock() - left.at)} ago"
            return Summary(heading, [*self._facts([session], left, max(count, 0))])
        left = self._departure
        elsewhere = sum(
            n for (by, *_), n in (self._inbox.tally - left.tally).items() if by == "elsewhere"
        )
        heading = f"Away {duration(now - self._here_at)}"
        sessions = self._sessions
        return Summary(heading, [*self._facts(sessions, left, elsewhere)]) if sessions else None

    def _facts(self, sessions: list[Session], left: _Departure, elsewhere: int) -> Iterator[Fact]:
        if requests := self._inbox.requests:
            now = self._fleet.clock()
            waited = duration(now - (requests[0].call.event.at or now))
            yield (
                f"{counted(len(requests), 'approval')} waiting, the oldest for {waited}",
                "warning",
            )
        if unsure := [s for s in sessions if s.unreadable or s.approvals.waiting.unread]:
            yield f"a request may be waiting unread in {counted(len(unsure), 'session')}", "error"
        if results := sum(len(overdue_results(s, self._fleet.clock())) for s in sessions):
            yield f"{counted(results, 'custom tool result')} due", "warning"
        if not (requests or unsure or results):
            yield "nothing waits", ""
        failed, finished = _ends(sessions, left.at)
        if failed:
            yield f"failed: {failed}", "error"
        if finished:
            yield f"finished: {finished}", ""
        if elsewhere:
            yield f"{counted(elsewhere, 'request')} answered elsewhere", ""
        if len(sessions) == 1 and (words := last_words(sessions[0].primary, since=left.at)):
            yield Said(sessions[0].threads.name(sessions[0].primary), words)
        tally = self._inbox.tally - left.tally
        for verdict, verb in (("allow", "allowed"), ("deny", "denied")):
            tools = Counter({key[2]: n for key, n in tally.items() if key[:2] == ("rule", verdict)})
            if tools:
                mostly = ", ".join(one_line(tool, 40) for tool, _ in tools.most_common(3))
                yield f"rules {verb} {counted(tools.total(), 'call')} ({mostly})", ""
        known = (session for session in sessions if session.id in left.spent)
        if (cost := sum((s.spent or 0) - left.spent[s.id] for s in known)) > 0:
            yield f"it cost {dollars(cost)}", ""


def _ends(sessions: list[Session], since: float) -> tuple[str, str]:
    """Which have failed and which have finished: threads of one session, or else sessions."""

    def threads(session: Session, *doings: Activity) -> str:
        found = threads_that(session, *doings)
        if doings == FINISHED and not ending(session):  # the coordinator only waits for the others
            found = [thread for thread in found if not thread.is_primary]
        said = ((thread, last_status(session, thread)) for thread in found)
        return session.threads.names([t for t, event in said if event and (event.at or 0) > since])

    def titles(state: SessionState) -> str:
        found = [s for s in sessions if (now := standing(s)).state is state and now.since > since]
        more = f" and {len(found) - 3:,} more" if found[3:] else ""
        return ", ".join(one_line(s.title or s.id, 40) for s in found[:3]) + more

    if len(sessions) == 1:
        return threads(sessions[0], Activity.FAILED), threads(sessions[0], *FINISHED)
    return titles(SessionState.FAILED), titles(SessionState.FINISHED)
