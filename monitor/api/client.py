"""The endpoints under /v1/sessions."""

from collections.abc import AsyncIterator, Sequence
from contextlib import AsyncExitStack, asynccontextmanager
from typing import Any
from urllib.parse import quote

from monitor.api.errors import Refused, ServiceError
from monitor.api.pace import Priority
from monitor.api.paging import Page, walk
from monitor.api.transport import Params, Transport
from monitor.protocol.wire import Json, timestamp
from monitor.text import visible

PAGE = 1000


class NoSuchSession(ServiceError):
    status = 404


class Client:
    def __init__(self, transport: Transport) -> None:
        self._transport = transport
        self.settings = transport.settings
        self.speaks_earlier_dialect = False

    async def aclose(self) -> None:
        await self._transport.aclose()

    def sessions(self) -> AsyncIterator[Page]:
        return self._pages(_path(), {"limit": 100}, Priority.VIEW)

    async def session(self, session_id: str, priority: Priority = Priority.VIEW) -> Json:
        try:
            return await self._transport.get(_path(session_id), {}, priority)
        except Refused as error:
            # A proxy's 404 must not pass for the session having been deleted.
            if error.status != 404 or not error.is_from_service:
                raise
            raise NoSuchSession(
                f"No session {visible(session_id)} in this workspace{error.reference}: "
                "run session-monitor with no id to pick one."
            ) from None

    async def threads(self, session_id: str, priority: Priority) -> AsyncIterator[Page]:
        try:
            async for page in self._pages(_path(session_id, "threads"), {}, priority):
                yield page
        except Refused as error:
            if error.status != 404:  # the earliest sessions have no threads to list
                raise

    def history(
        self,
        session_id: str,
        priority: Priority,
        *,
        order: str = "desc",
        types: Sequence[str] = (),
        since: float | None = None,
        limit: int = PAGE,
    ) -> AsyncIterator[Page]:
        params: Json = {"limit": limit, "order": order, "types[]": list(types)}
        if since:
            params["created_at[gte]"] = timestamp(since)
        return self._pages(_path(session_id, "events"), params, priority)

    def thread_history(
        self, session_id: str, thread_id: str, priority: Priority, cursor: str | None = None
    ) -> AsyncIterator[Page]:
        path = _path(session_id, "threads", thread_id, "events")
        return self._pages(path, {"limit": PAGE}, priority, cursor)

    @asynccontextmanager
    async def stream(
        self, session_id: str, thread_id: str | None, priority: Priority
    ) -> AsyncIterator[AsyncIterator[Any]]:
        async with AsyncExitStack() as stack:

            async def opened(*parts: str) -> AsyncIterator[Any]:
                stream = self._transport.stream(_path(session_id, *parts, "stream"), priority)
                return await stack.enter_async_context(stream)

            try:
                frames = await (opened("threads", thread_id) if thread_id else opened("events"))
            except Refused as error:
                if thread_id or error.status != 404:
                    raise
                frames = await opened()
                self.speaks_earlier_dialect = True
            yield frames

    async def send(self, session_id: str, event: Json) -> list[Any]:
        """Send one event alone, because one that is refused fails its whole POST."""
        reply = await self._transport.post(_path(session_id, "events"), {"events": [event]})
        return data if isinstance(data := reply.get("data"), list) else []

    async def create(
        self, agent: str, environment: str, vaults: Sequence[str], title: str | None
    ) -> Json:
        body = {"agent": agent, "environment_id": environment, "vault_ids": vaults, "title": title}
        return await self._transport.post(_path(), {k: v for k, v in body.items() if v})

    async def set_budget(self, session_id: str, cents: int) -> Json:
        cap = {"type": "limit", "max_list_cost": {"amount": str(cents), "currency": "USD"}}
        return await self._transport.post(_path(session_id), {"budget": cap})

    async def archive(self, session_id: str, thread_id: str) -> Json:
        return await self._transport.post(_path(session_id, "threads", thread_id, "archive"), {})

    def _pages(
        self, path: str, params: Params, priority: Priority, cursor: str | None = None
    ) -> AsyncIterator[Page]:
        async def fetch(page: str | None) -> Json:
            paged = {**params, "page": page} if page else params
            return await self._transport.get(path, paged, priority)

        return walk(fetch, cursor)


def _path(*parts: str) -> str:
    # A dot is quoted too, or an id of ".." would climb out of the path.
    quoted = (quote(part, safe="", errors="surrogatepass").replace(".", "%2E") for part in parts)
    return "/".join(("/v1/sessions", *quoted))
