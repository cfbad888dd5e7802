"""The simulator's server for tests: it records requests, checks headers and injects faults."""

import json
import socket
import struct
import time
from contextlib import suppress
from functools import partial
from http import HTTPStatus

from aiohttp import web

from monitor.simulator.http import server
from monitor.simulator.http.paging import issue_cursor, requested_cursor
from monitor.simulator.service.files import File
from monitor.simulator.service.streams import frame
from monitor.simulator.service.wire import Refusal, encode, error_body
from tests.simulator.earlier_dialect import current_path, earlier_reply
from tests.simulator.faults import ErrorReply, Received

VERSIONS = ("2023-06-01", "2026-10-21")  # the documented one, and the one that the SDK sends
BETA = "managed-agents-2026-04-01"

_CHUNK = 2**16
_HALF_A_FRAME = b'event: message\ndata: {"id":"sevt_01CUT","type":"agent.message","content":[{"te'


class FaultyExchange(server.Exchange):
    async def respond(self):
        faults = self._service.faults
        received = self._received = Received(**vars(await self._read()), at=time.monotonic())
        self._service.received.append(received)
        if not faults.offline:
            await faults.released(received)
        if faults.offline or (received.traffic == "post" and faults.occurs("lose_request")):
            return self._reset()
        if error := faults.error_for(received) or self._service.limits.error_for(received):
            received.status = error.status
            return self._error(error)
        return await self._reply_to(received)

    def _check_headers(self, request):
        super()._check_headers(request)
        headers = request.headers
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

    def _dispatch(self, request, path):
        earlier_ids = self._service.earlier_ids
        self._lag_archive(path)
        reply = super()._dispatch(request, current_path(path, earlier_ids))
        if not isinstance(reply, bytes):
            return reply
        if request.method == "GET" and reply.startswith(b'{"data":'):
            reply = self._faulty_page(request, reply)
        return earlier_reply(reply, earlier_ids) if earlier_ids else reply

    def _lag_archive(self, path):
        sessions = self._service.sessions
        match path:
            case ["v1", "sessions", session_id, "threads", id, "archive"] if session_id in sessions:
                thread = sessions[session_id].threads.get(id)
                if (
                    thread
                    and thread.status == "idle"
                    and self._service.faults.occurs("lag_archive")
                ):
                    raise Refusal(f"Thread {id} is running; only an idle thread can be archived.")

    def _faulty_page(self, request, page):
        service = self._service
        if service.faults.occurs("empty_pages"):
            same_place = issue_cursor(service, requested_cursor(service, request))
            return encode({"data": [], "next_page": same_place})
        if "page" in request.query and service.faults.occurs("loop_cursor"):
            return encode(json.loads(page) | {"next_page": request.query["page"]})
        return page

    def _error_body(self, refusal):
        if self._service.faults.terse_errors and "session_thread_id" not in refusal.message:
            refusal = Refusal(HTTPStatus(refusal.status).phrase.lower(), refusal.status)
        return super()._error_body(refusal)

    async def _send(self, status, reply):
        faults, received = self._service.faults, self._received
        await faults.reply_released(received)
        if received.traffic == "post" and faults.occurs("lose_reply"):
            return self._reset()
        received.status = status
        if isinstance(reply, File):
            return await self._download(reply)
        return await super()._send(status, reply)

    def _error(self, error: ErrorReply) -> web.Response:
        if error.html:
            page = f"<html><body><h1>{error.status}</h1><p>{error.message}</p></body></html>"
            response = web.Response(status=error.status, text=page, content_type="text/html")
        else:
            body = error_body(error.status, error.message, self._id)
            response = self._json(error.status, body)
        response.headers.update(error.headers)
        return response

    async def _download(self, file: File) -> web.StreamResponse:
        response = web.StreamResponse(headers={"request-id": self._id})
        response.content_length = len(file.content)
        await response.prepare(self._request)
        broken = self._service.faults.occurs("break_download")
        content = memoryview(file.content)[: len(file.content) // 2 if broken else None]
        for start in range(0, len(content), _CHUNK):
            await response.write(content[start : start + _CHUNK])
        if broken:
            self._hang_up()
        return response

    async def _stream(self, subscription):
        with self._service.limits.ageing(subscription.stream):
            response = await super()._stream(subscription)
        match subscription.stream.cut:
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


serve = partial(server.serve, exchange=FaultyExchange)
