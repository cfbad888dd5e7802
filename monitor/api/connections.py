"""Keeps connections for reuse, at a cost that does not grow with their number.

httpx's pool goes through all of its connections, for each of them, at every request. It also closes
every idle one while more than a few are busy, so a slow moment makes the next one slower. Here each
connection is alone in a pool of its own.
"""

from collections.abc import AsyncIterator, Callable

import httpx

_MOST_IDLE = 32


class Connections(httpx.AsyncBaseTransport):
    """No request waits for a connection: it takes the one that was used last, or a new one."""

    def __init__(self, new: Callable[[], httpx.AsyncBaseTransport]) -> None:
        self._new = new
        self._idle: list[httpx.AsyncBaseTransport] = []
        self._busy: set[httpx.AsyncBaseTransport] = set()

    async def handle_async_request(self, request: httpx.Request) -> httpx.Response:
        connection = self._idle.pop() if self._idle else self._new()
        self._busy.add(connection)
        try:
            response = await connection.handle_async_request(request)
        except BaseException:
            await self.release(connection, is_reusable=False)
            raise
        assert isinstance(response.stream, httpx.AsyncByteStream)
        response.stream = _Body(response.stream, connection, self)
        return response

    async def release(self, connection: httpx.AsyncBaseTransport, *, is_reusable: bool) -> None:
        self._busy.discard(connection)
        if is_reusable and len(self._idle) < _MOST_IDLE:
            self._idle.append(connection)
        else:
            await connection.aclose()

    async def aclose(self) -> None:
        connections, self._idle, self._busy = [*self._idle, *self._busy], [], set()
        for connection in connections:
            await connection.aclose()


class _Body(httpx.AsyncByteStream):
    """Its connection is used again only if it was read to its end and closed undisturbed."""

    def __init__(
        self, body: httpx.AsyncByteStream, connection: httpx.AsyncBaseTransport, owner: Connections
    ) -> None:
        self._body, self._connection, self._owner = body, connection, owner
        self._is_read = False

    async def __aiter__(self) -> AsyncIterator[bytes]:
        async for piece in self._body:
            yield piece
        self._is_read = True

    async def aclose(self) -> None:
        is_reusable = False
        try:
            await self._body.aclose()
            is_reusable = self._is_read
        finally:
            await self._owner.release(self._connection, is_reusable=is_reusable)
