"""Which sessions a command is about."""

from collections.abc import AsyncIterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from monitor.api.client import Client
from monitor.api.pace import Priority
from monitor.protocol.resources import SessionInfo
from monitor.protocol.wire import Json
from monitor.sync.names import resolve


class Batch(NamedTuple):
    rows: list[Any]  # as the service sent them
    is_last: bool


@dataclass(frozen=True)
class Scope:
    """The named sessions, else those of the agents, else every one that is not archived.

    Of those, only the ones that have all of the metadata. The service cannot filter by it.
    """

    ids: tuple[str, ...] = ()
    agent_ids: tuple[str, ...] = ()
    metadata: tuple[tuple[str, str], ...] = ()

    @classmethod
    async def resolve(
        cls,
        client: Client,
        ids: Sequence[str],
        agents: Sequence[str],
        metadata: Mapping[str, str] | None = None,
    ) -> "Scope":
        """The agents are names or ids, as typed."""
        agent_ids = [await resolve(client, "agent", typed) for typed in agents]
        return cls(tuple(ids), tuple(dict.fromkeys(agent_ids)), tuple((metadata or {}).items()))

    def admits(self, row: Json) -> bool:
        """Without parsing the row: most of a shared workspace is passed over in every list."""
        given = row.get("metadata")
        return all(isinstance(given, dict) and given.get(k) == value for k, value in self.metadata)

    async def batches(
        self, client: Client, statuses: Sequence[str] = (), priority: Priority = Priority.VIEW
    ) -> AsyncIterator[Batch]:
        """The service filters by one agent at a time, so a batch is the next page of each list.

        It has rows without the metadata too, which tell a watcher that a session has left.
        """
        agent_ids: Sequence[str | None] = self.agent_ids or (None,)
        lists = [client.sessions(priority, statuses=statuses, agent_id=each) for each in agent_ids]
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
            listed = filter(None, map(SessionInfo.read, rows))
            infos += (info for info in listed if info.has_metadata(self.metadata))
            if is_last or len(self.agent_ids) < 2:
                for info in sorted(infos, key=lambda info: -(info.created_at or 0)):
                    yield info
                infos = []


EVERY_SESSION = Scope()


def left_out(session_id: str) -> str:
    """For a session that was named, which would otherwise be passed over in silence."""
    return f"{session_id} does not match --metadata, so its requests are left out."
