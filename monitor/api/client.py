"""The endpoints that the monitor uses."""

from collections.abc import AsyncIterator, Sequence
from contextlib import AbstractAsyncContextManager, AsyncExitStack, asynccontextmanager, suppress
from functools import partial
from typing import Any, Literal
from urllib.parse import quote

from monitor.api.errors import Refused, ServiceError
from monitor.api.pace import Priority
from monitor.api.paging import Page, walk
from monitor.api.transport import Params, Transport
from monitor.protocol.wire import Json, timestamp
from monitor.text import visible

PAGE = 1000

ResourceKind = Literal["agent", "environment", "vault"]

_SHORT_PAGE = 100  # the most that the lists of sessions, agents and vaults give
_PREVIEWS = {"event_deltas[]": ["agent.message", "agent.thinking"]}


class NoSuchSession(ServiceError):
    status = 404


class Client:
    def __init__(self, transport: Transport, account: str = "") -> None:
        self.account = account  # a digest of the host, workspace and credential: safe to store
        self._transport = transport
        self.settings, self.clock = transport.settings, transport.clock
        self.speaks_earlier_dialect = False

    @property
    def refusal(self) -> str | None:
        """Why the credential is refused and what to do, until a request succeeds again."""
        return self._transport.refusal

    async def aclose(self) -> None:
        await self._transport.aclose()

    def resources(self, kind: ResourceKind) -> AsyncIterator[Page]:
        return self._pages(f"/v1/{kind}s", {"limit": _SHORT_PAGE}, Priority.VIEW)

    def sessions(
        self,
        priority: Priority = Priority.VIEW,
        *,
        statuses: Sequence[str] = (),
        agent_id: str | None = None,
        include_archived: bool = False,
    ) -> AsyncIterator[Page]:
        filters = {
            "statuses[]": list(statuses),
            "agent_id": agent_id,
            "include_archived": include_archived,
        }
        return self._pages(_path(), {"limit": _SHORT_PAGE} | _given(filters), priority)

    async def session(self, session_id: str, priority: Priority = Priority.VIEW) -> Json:
        """Raises NoSuchSession only once other requests have ruled out every other cause."""
        fetch = partial(self._transport.get, _path(session_id), {}, priority)
        try:
            return await fetch()
        except Refused as error:
            if error.status != 404 or await self._is_listed(session_id, priority):
                raise
        try:
            return await fetch()  # the first 404 may have come from a proxy that has now recovered
        except Refused as error:
            if error.status != 404:
                raise
            raise NoSuchSession(
                f"No session {visible(session_id)} in this workspace{error.reference}: "
                "run session-monitor with no id to pick one."
            ) from None

    async def _is_listed(self, session_id: str, priority: Priority) -> bool:
        """Among the newest. With a wrong host or workspace, or a broken proxy, this fails too."""
        try:
            newest = (await anext(self.sessions(priority, include_archived=True))).items
        except Refused as error:
            if error.status == 403 and error.is_from_service:
                return False  # a credential may be allowed to read what it cannot list
            raise
        return any(isinstance(each, dict) and each.get("id") == session_id for each in newest)

    async def threads(self, session_id: str, priority: Priority) -> AsyncIterator[Page]:
        try:
            async for page in self._pages(_path(session_id, "threads"), {"limit": PAGE}, priority):
                yield page
        except Refused as error:
            if error.status != 404 or not error.is_from_service:
                raise
            # The earliest sessions have no threads to list, and nor has a deleted one.
            with suppress(NoSuchSession):
                await self.session(session_id, priority)

    def history(
        self,
        session_id: str,
        priority: Priority,
        *,
        order: str = "desc",
        types: Sequence[str] = (),
        since: float | None = None,
        until: float | None = None,
        limit: int = PAGE,
    ) -> AsyncIterator[Page]:
        params: Json = {"limit": limit, "order": order, "types[]": list(types)}
        if since:
            params["created_at[gte]"] = timestamp(since)
        if until:
            params["created_at[lte]"] = timestamp(until)
        return self._pages(_path(session_id, "events"), params, priority)

    def thread_history(
        self, session_id: str, thread_id: str, priority: Priority, cursor: str | None = None
    ) -> AsyncIterator[Page]:
        path = _path(session_id, "threads", thread_id, "events")
        return self._pages(path, {"limit": PAGE}, priority, cursor)

    @asynccontextmanager
    async def stream(
        self, session_id: str, thread_id: str | None, priority: Priority, previews: bool = True
    ) -> AsyncIterator[AsyncIterator[Any]]:
        async with AsyncExitStack() as stack:

            async def opened(*parts: str) -> AsyncIterator[Any]:
                path = _path(session_id, *parts, "stream")
                stream = self._transport.stream(path, _PREVIEWS if previews else {}, priority)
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
        """Send one event alone, because one that is refused fails its whole POST.

        There is one attempt: only the caller can tell whether the event is still meant later.
        """
        reply = await self._transport.post_once(_path(session_id, "events"), {"events": [event]})
        return data if isinstance(data := reply.get("data"), list) else []

    async def create(
        self, agent: str, environment: str, budget_cents: int | None = None, **fields: object
    ) -> Json:
        """`fields` have the service's names. Empty ones are left out."""
        body = _given(fields) | {"agent": agent, "environment_id": environment}
        if budget_cents is not None:
            body["budget"] = _cap(budget_cents)
        return await self._transport.post(_path(), body)

    async def set_budget(self, session_id: str, cents: int | None) -> Json:
        """None removes the budget."""
        budget = None if cents is None else _cap(cents)
        return await self._transport.post(_path(session_id), {"budget": budget})

    async def archive_session(self, session_id: str) -> Json:
        return await self._transport.post(_path(session_id, "archive"), {})

    async def archive(self, session_id: str, thread_id: str) -> Json:
        return await self._transport.post(_path(session_id, "threads", thread_id, "archive"), {})

    def files(self, session_id: str) -> AsyncIterator[Page]:
        return self._pages("/v1/files", {"scope_id": session_id, "limit": PAGE}, Priority.VIEW)

    def download(self, file_id: str) -> AbstractAsyncContextManager[AsyncIterator[bytes]]:
        """A file's bytes as they arrive. If the link breaks, reading them raises ServiceError."""
        return self._transport.download(_path(file_id, "content", under="files"), Priority.VIEW)

    def _pages(
        self, path: str, params: Params, priority: Priority, cursor: str | None = None
    ) -> AsyncIterator[Page]:
        async def fetch(page: str | None, limit: int) -> Json:
            paged = {**params, "limit": limit} | _given({"page": page})
            return await self._transport.get(path, paged, priority)

        return walk(fetch, params["limit"], cursor)


def _given(fields: Json) -> Json:
    return {name: value for name, value in fields.items() if value}


def _cap(cents: int) -> Json:
    return {"type": "limit", "max_list_cost": {"amount": str(cents), "currency": "USD"}}


def _path(*parts: str, under: str = "sessions") -> str:
    # A dot is quoted too, or an id of ".." would climb out of the path.
    quoted = (quote(part, safe="", errors="surrogatepass").replace(".", "%2E") for part in parts)
    return "/".join(("/v1", under, *quoted))
