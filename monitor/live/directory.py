"""The list of sessions to pick from."""

from monitor.api.client import Client
from monitor.api.pace import Priority
from monitor.protocol.bodies import DECIDING_TYPES
from monitor.protocol.events import parse_event
from monitor.protocol.resources import SessionInfo
from monitor.state.order import Run
from monitor.state.session import Session

_NEWEST = 200  # events that decide approvals; a request older than these goes unmarked


class Directory:
    """One listing: its pages are loaded on demand, and each session is checked at most once."""

    def __init__(self, client: Client) -> None:
        self._client = client
        self._pages = client.sessions()
        self.sessions: dict[str, SessionInfo] = {}
        self.waiting: dict[str, int | None] = {}  # None while a check is out, or if it failed
        self.is_complete = False

    async def load_more(self) -> None:
        try:
            page = await anext(self._pages)
        except BaseException:
            self._pages = self._client.sessions()  # a generator that has raised is spent
            raise
        self.is_complete = page.is_last
        self.sessions |= {info.id: info for info in map(SessionInfo.read, page.items) if info}

    def matching(self, query: str) -> list[SessionInfo]:
        words = query.casefold().split()
        return [i for i in self.sessions.values() if all(w in _haystack(i) for w in words)]

    def needs_check(self, info: SessionInfo) -> bool:
        return not (info.id in self.waiting or info.archived_at or info.status == "terminated")

    async def check(self, info: SessionInfo) -> None:
        """Count the session's open requests, by the same rules as when attached."""
        self.waiting[info.id] = None
        session, run, count = Session(info.id), Run(backwards=True), 0
        async for page in self._client.history(
            info.id, Priority.BACKGROUND, types=DECIDING_TYPES, limit=_NEWEST
        ):
            session.add(session.primary, [parse_event(raw) for raw in page.items], run)
            if (count := count + len(page.items)) >= _NEWEST:
                break
        waiting = session.approvals.waiting
        self.waiting[info.id] = len(waiting.requests) + len(waiting.unread)


def _haystack(info: SessionInfo) -> str:
    parts = (info.title, info.agent and info.agent.name, info.status, info.id)
    return " ".join(part for part in parts if part).casefold()
