"""The HTTP side: credentials, faults and sockets. It writes nothing to the terminal."""

import asyncio
import json
import logging
import socket
import struct
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from http import HTTPStatus

from aiohttp import web

from ..service.faults import Rebuff
from ..service.files import File
from ..service.requests import Received
from ..service.service import Service
from ..service.streams import frame
from ..service.wire import Refusal, error_body
from .endpoints import Subscription, dispatch

VERSIONS = ("2023-06-01", "2026-10-21")  # the documented one, and the one that the SDK sends
BETA = "managed-agents-2026-04-01"

_CHUNK = 2**16
_HALF_A_FRAME = b'event: message\ndata: {"id":"sevt_01CUT","type":"agent.message","content":[{"te'


@asynccontextmanager
async def serve(service: Service, port: int = 0) -> AsyncIterator[str]:
    """Serve on a loopback port and give its URL. A bug in the simulator is raised on leaving."""
    crashes: list[Exception] = []

    async def handle(request: web.BaseRequest) -> web.StreamResponse:
        try:
            return await _Exchange(service, request).respond()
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


class _Exchange:
    """One request, and its reply if it gets one."""

    def __init__(self, service: Service, request: web.BaseRequest) -> None:
        self._service = service
        self._request = request
        self._id = service.request_ids.new("req")

    async def respond(self) -> web.StreamResponse:
        faults = self._service.faults
        received = await self._record()
        posted = received.traffic == "post"
        if not faults.offline:
            await faults.released(received)
        if faults.offline or (posted and faults.strikes("lose_request")):
            return self._reset()
        if rebuff := faults.rebuff(received):
            received.status = rebuff.status
            return self._rebuff(rebuff)

        status = 200
        try:
            self._admit(received)
            reply = dispatch(self._service, received, list(self._request.rel_url.parts[1:]))
        except Refusal as refusal:
            status, message = refusal.status, refusal.message
            if faults.terse_errors and "session_thread_id" not in message:
                message = HTTPStatus(status).phrase.lower()
            reply = error_body(status, message, self._id)
        await faults.reply_released(received)
        if posted and faults.strikes("lose_reply"):
            return self._reset()
        received.status = status
        if isinstance(reply, Subscription):
            return await self._stream(reply)
        if isinstance(reply, File):
            return await self._download(reply)
        return self._json(status, reply)

    async def _record(self) -> Received:
        request = self._request
        try:
            body = json.loads(await request.content.read())
        except ValueError:
            body = None
        received = Received(
            request.method, request.path, request.query, request.headers, body, time.monotonic()
        )
        self._service.received.append(received)
        return received

    def _admit(self, request: Received) -> None:
        headers = request.headers
        scheme, _, token = headers.get("authorization", "").partition(" ")
        credential = headers.get("x-api-key") or (token if scheme == "Bearer" else None)
        if credential not in self._service.keys:
            raise Refusal("Invalid authentication credentials.", 401)
        if headers.get("anthropic-version") not in VERSIONS:
            raise Refusal(f"anthropic-version: must be one of {', '.join(VERSIONS)}")
        betas = ",".join(headers.getall("anthropic-beta", ())).replace(" ", "").split(",")
        if BETA not in betas:
            if request.traffic == "stream":
                raise Refusal("Not found", 404)
            raise Refusal(f"anthropic-beta: this endpoint needs {BETA}")
        if self._service.workspaces:
            if "anthropic-workspace-id" not in headers:
                raise Refusal("anthropic-workspace-id: this credential must name a workspace")
            if headers["anthropic-workspace-id"] not in self._service.workspaces:
                raise Refusal("Workspace not found", 404)

    def _json(self, status: int, body: bytes) -> web.Response:
        headers = {"request-id": self._id, "content-type": "application/json"}
        return web.Response(status=status, body=body, headers=headers)

    def _rebuff(self, rebuff: Rebuff) -> web.Response:
        if rebuff.html:
            page = f"<html><body><h1>{rebuff.status}</h1><p>{rebuff.message}</p></body></html>"
            response = web.Response(status=rebuff.status, text=page, content_type="text/html")
        else:
            body = error_body(rebuff.status, rebuff.message, self._id)
            response = self._json(rebuff.status, body)
        response.headers.update(rebuff.headers)
        return response

    async def _download(self, file: File) -> web.StreamResponse:
        response = web.StreamResponse(headers={"request-id": self._id})
        response.content_length = len(file.content)
        await response.prepare(self._request)
        broken = self._service.faults.strikes("break_download")
        content = memoryview(file.content)[: len(file.content) // 2 if broken else None]
        for start in range(0, len(content), _CHUNK):
            await response.write(content[start : start + _CHUNK])
        if broken:
            self._hang_up()
        return response

    async def _stream(self, subscription: Subscription) -> web.StreamResponse:
        service, stream = self._service, subscription.stream
        response = web.StreamResponse(
            headers={"request-id": self._id, "content-type": "text/event-stream; charset=utf-8"}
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

        match stream.cut:
            case "error":
                await response.write(frame(error_body(529, "Overloaded", self._id), b"error"))
            case "mid_frame":
                await response.write(_HALF_A_FRAME)
                self._hang_up()
            case "reset":
                self._reset()
        return response

    def _hang_up(self) -> None:
        if self._request.transport:
            self._request.transport.close()

    def _reset(self) -> web.Response:
        """Drop the connection. The response is never written; aiohttp just needs one."""
        if transport := self._request.transport:
            with suppress(OSError):
                # Closing with no time to linger sends a reset instead of an orderly end.
                transport.get_extra_info("socket").setsockopt(
                    socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0)
                )
            transport.abort()
        return web.Response()
