"""The HTTP side: credentials and sockets. It writes nothing to the terminal."""

import asyncio
import json
import logging
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from email.utils import formatdate

from aiohttp import web

from ..service.files import File
from ..service.service import Service
from ..service.stamps import SECOND
from ..service.wire import Refusal, error_body
from .endpoints import Subscription, dispatch
from .requests import Request

Reply = bytes | Subscription | File


class Exchange:
    """One request, and its reply."""

    def __init__(self, service: Service, request: web.BaseRequest) -> None:
        self._service = service
        self._request = request
        self._id = service.request_ids.new("req")

    async def respond(self) -> web.StreamResponse:
        return await self._reply_to(await self._read())

    @property
    def _headers(self) -> dict[str, str]:
        date = formatdate(self._service.clock.now() // SECOND, usegmt=True)
        return {"request-id": self._id, "date": date}

    async def _read(self) -> Request:
        request = self._request
        try:
            body = json.loads(await request.content.read())
        except ValueError:
            body = None
        return Request(request.method, request.path, request.query, request.headers, body)

    async def _reply_to(self, request: Request) -> web.StreamResponse:
        try:
            self._check_headers(request)
            reply = self._dispatch(request, list(self._request.rel_url.parts[1:]))
        except Refusal as refusal:
            return await self._send(refusal.status, self._error_body(refusal))
        return await self._send(200, reply)

    def _dispatch(self, request: Request, path: list[str]) -> Reply:
        return dispatch(self._service, request, path)

    def _error_body(self, refusal: Refusal) -> bytes:
        return error_body(refusal.status, refusal.message, self._id)

    async def _send(self, status: int, reply: Reply) -> web.StreamResponse:
        if isinstance(reply, Subscription):
            return await self._stream(reply)
        if isinstance(reply, File):
            return web.Response(body=reply.content, headers=self._headers)
        return self._json(status, reply)

    def _check_headers(self, request: Request) -> None:
        headers = request.headers
        scheme, _, token = headers.get("authorization", "").partition(" ")
        credential = headers.get("x-api-key") or (token if scheme == "Bearer" else None)
        if credential not in self._service.keys:
            raise Refusal("Invalid authentication credentials.", 401)

    def _json(self, status: int, body: bytes) -> web.Response:
        headers = self._headers | {"content-type": "application/json"}
        return web.Response(status=status, body=body, headers=headers)

    async def _stream(self, subscription: Subscription) -> web.StreamResponse:
        service, stream = self._service, subscription.stream
        response = web.StreamResponse(
            headers=self._headers | {"content-type": "text/event-stream; charset=utf-8"}
        )
        # Subscribing before the headers go out means that a client that has them misses nothing.
        subscription.thread.feed.streams.append(stream)
        service.streams.add(stream)
        try:
            await response.prepare(self._request)
            ended = False
            while not ended:
                batch = await stream.batch(service.keepalive)
                ended = stream.ended
                if batch:
                    await response.write(batch)
        finally:
            subscription.thread.feed.streams.remove(stream)
            service.streams.remove(stream)

        return response


@asynccontextmanager
async def serve(
    service: Service, port: int = 0, exchange: type[Exchange] = Exchange
) -> AsyncIterator[str]:
    """Serve on a loopback port and give its URL. A bug in the simulator is raised on leaving."""
    crashes: list[Exception] = []

    async def handle(request: web.BaseRequest) -> web.StreamResponse:
        try:
            return await exchange(service, request).respond()
        except ConnectionError:
            return web.Response()
        except Exception as crash:
            crashes.append(crash)
            raise

    silent = logging.Logger(__name__)
    silent.disabled = True
    server = web.Server(handle, handler_cancellation=True, access_log=None, logger=silent)
    listener = await asyncio.get_running_loop().create_server(server, "127.0.0.1", port)
    try:
        yield f"http://127.0.0.1:{listener.sockets[0].getsockname()[1]}"
    finally:
        listener.close()
        for connection in server.connections:
            if connection.transport:
                connection.transport.abort()
        await asyncio.sleep(0)  # lets each connection learn of its loss and cancel its handler
        await server.shutdown(timeout=0.05)
        if crashes:
            raise crashes[0]
