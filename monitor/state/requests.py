"""A request is a session and a call: two sessions can use the same call id."""

from dataclasses import dataclass

from monitor.state.activity import how_it_closed
from monitor.state.calls import Call
from monitor.state.session import Session
from monitor.state.threads import Thread


@dataclass(frozen=True, slots=True, eq=False)
class Request:
    session: Session
    call: Call
    wants_result: bool = False  # a custom tool's, and not an approval

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Request) and self._key == other._key

    def __hash__(self) -> int:
        return hash(self._key)

    @property
    def _key(self) -> tuple[str, str, bool]:
        return self.call.id, self.session.id, self.wants_result

    @property
    def thread(self) -> Thread:
        return self.session.approvals.thread_of(self.call)

    @property
    def asker(self) -> str:
        return self.session.threads.name(self.thread)

    @property
    def is_open(self) -> bool:
        approvals = self.session.approvals
        waits = approvals.waits_for_result if self.wants_result else approvals.is_open
        return self.call.id in approvals.calls and waits(self.call)  # only closed ones are trimmed

    @property
    def how_it_closed(self) -> str:
        return how_it_closed(self.session, self.call)


def open_requests(session: Session) -> list[Request]:
    """Those that need an approval, oldest first, and then those that need a result."""
    waiting = session.approvals.waiting
    results = (Request(session, call, wants_result=True) for call in waiting.results)
    return [*(Request(session, call) for call in waiting.requests), *results]
