"""Which sessions a command is about."""

from collections.abc import AsyncIterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from monitor.api.client import Client
from monitor.protocol.resources import SessionInfo
from monitor.sync.names import resolve


class Batch(NamedTuple):
    rows: list[Any]  # as the service sent them
    is_last: bool


@dataclass(frozen=True)
class Scope:
    """The named sessions, else those of the agents, else every one that is not archived."""

    ids: tuple[str, ...] = ()
    agent_ids: tuple[str, ...] = ()

    @classmethod
    async def resolve(cls, client: Client, ids: Sequence[str], agents: Sequence[str]) -> "Scope":
        """The agents are names or ids, as typed."""
        agent_ids = [await resolve(client, "agent", typed) for typed in agents]
        return cls(tuple(ids), tuple(dict.fromkeys(agent_ids)))

    async def batches(self, client: Client, statuses: Sequence[str] = ()) -> AsyncIterator[Batch]:
        """The service filters by one agent at a time, so a batch is the next page of each list."""
        agent_ids: Sequence[str | None] = self.agent_ids or (None,)
        lists = [client.sessions(statuses=statuses, agent_id=each) for each in agent_ids]
        while lists:
            pages = {each: await anext(each) for each in lists}
            lists = [each for each, page in pages.items() if not page.is_last]
            yield Batch([row for page in pages.values() for row in page.items], not lists)

    async def newest_first(
        self, client: Client, statuses: Sequence[str] = ()
    ) -> AsyncIterator[SessionInfo]:
        """One list comes page by page. Several are read to their ends, and then merged."""
        infos: list[SessionInfo] = []
        async for rows, is_last in self.batches(client, statuses):
            infos += filter(None, map(SessionInfo.read, rows))
            if is_last or len(self.agent_ids) < 2:
                for info in sorted(infos, key=lambda info: -(info.created_at or 0)):
                    yield info
                infos = []


EVERY_SESSION = Scope()
