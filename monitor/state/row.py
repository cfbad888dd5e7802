"""A session in brief: what the overview draws and what scripts are given.

These are plain frozen values that refer to no session, so they can be compared and stored.
"""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, replace

from monitor.state.standing import Cause, SessionState

BY_A_CLIENT = "a client"  # the service does not say which


@dataclass(frozen=True)
class Denial:
    call: str  # its id
    thread: str  # its name
    what: str  # the tool, and what it would have acted on
    by: str  # auto, the service, a client or, from the decision log, key, rule or command


@dataclass(frozen=True)
class Report:
    """The facts that need extra reads. The counts cover the whole session."""

    message: str | None = None  # the coordinator's last
    denials: tuple[Denial, ...] = ()  # oldest first
    failed_threads: tuple[str, ...] = ()  # the names of children
    grade: str | None = None  # of the last evaluation of an outcome
    grade_reason: str | None = None
    is_whole: bool = True  # if false, some children were not read and the counts may be low

    @property
    def denied_by(self) -> dict[str, int]:
        return dict(Counter(denial.by for denial in self.denials).most_common())

    def with_authors(self, author_of: Callable[[str], str | None]) -> "Report":
        """`author_of` gives who denied a call, by its id, if the decision log knows."""
        denials = (replace(each, by=author_of(each.call) or each.by) for each in self.denials)
        return replace(self, denials=tuple(denials))


@dataclass(frozen=True)
class Row:
    session: str
    title: str | None
    agent: str | None
    state: SessionState | None  # None until the session has been checked
    words: str  # the state, for a person: never branch on them
    since: float
    has_stopped: bool
    waiting: int  # requests
    error: str | None
    cause: Cause | None
    stall: tuple[str, str, str] | None  # the thread if it is a child, long words, short words
    message: str | None  # the coordinator's last, as far as it has been read
    report: Report | None  # None until it has been read for this stop
    cost_cents: int | None
    budget_cents: int | None

    @property
    def denied(self) -> int | None:
        return len(self.report.denials) if self.report else None

    @property
    def failed_threads(self) -> int | None:
        return len(self.report.failed_threads) if self.report else None
