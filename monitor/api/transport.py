"""One HTTP exchange with the service, with its credential, its budget and its retries.

Every request leaves through `_exchange`, which is where --read-only is enforced.
"""

import asyncio
import json
import logging
from collections.abc import AsyncGenerator, AsyncIterator, Awaitable, Callable, Mapping
from contextlib import AsyncExitStack, aclosing, asynccontextmanager
from dataclasses import dataclass
from itertools import islice
from typing import Any, TypeVar

import httpx
from httpx_sse import EventSource

from monitor import __version__
from monitor.api.credentials import Credential
from monitor.api.errors import BadReply, Refused, ServiceError, Unreachable, error_message
from monitor.api.pace import Priority, ReadBudget, backoff
from monitor.protocol.wire import Json, loads
from monitor.text import one_line

log = logging.getLogger(__name__)

DEFAULT_URL = "https://api.anthropic.com"

Params = Mapping[str, Any]

T = TypeVar("T")

_RETRIES = 3


@dataclass(frozen=True)
class Settings:
    url: str = DEFAULT_URL
    workspace: str | None = None
    read_only: bool = False
    use_proxies: bool = True
    first_pause: float = 0.25
    silence: float = 100  # keepalives come every 30 s, but 90 s without one has been seen


class Transport:
    def __init__(
        self, credential: Credential, settings: Settings, budget: ReadBudget | None = None
    ) -> None:
        self.settings = settings
        self._credential = credential
        self._budget = budget or ReadBudget()
        self._refreshing = asyncio.Lock()
        headers = {
            "anthropic-version": "2023-06-01",  # not the newest, but that of the captures
            "user-agent": f"session-monitor/{__version__}",
        }
        if settings.workspace:
            headers["anthropic-workspace-id"] = settings.workspace
        self._http = httpx.AsyncClient(
            base_url=_checked(settings.url),
            headers=headers,
            timeout=httpx.Timeout(30, connect=8),
            limits=httpx.Limits(max_connections=None),  # so that no POST waits behind streams
            follow_redirects=False,  # the credential would go along
            trust_env=settings.use_proxies,
        )
        self._host = self._http.base_url.netloc.decode()

    async def aclose(self) -> None:
        await self._http.aclose()

    async def get(self, path: str, params: Params, priority: Priority) -> Json:
        request = self._http.build_request("GET", path, params=params)
        return await self._retried(lambda: self._json(request, priority))

    async def post(self, path: str, body: Json) -> Json:
        """There is no idempotency key, so this retries only what surely had no effect."""
        return await self._retried(lambda: self.post_once(path, body), acts=True)

    async def post_once(self, path: str, body: Json) -> Json:
        request = self._http.build_request(
            "POST", path, content=json.dumps(body), headers={"content-type": "application/json"}
        )
        return await self._json(request, None)

    @asynccontextmanager
    async def download(self, path: str, priority: Priority) -> AsyncIterator[AsyncIterator[bytes]]:
        request = self._http.build_request("GET", path, headers={"accept": "application/binary"})
        async with AsyncExitStack() as stack:
            response = await self._retried(
                lambda: stack.enter_async_context(self._exchange(request, priority))
            )
            yield response.aiter_bytes()

    @asynccontextmanager
    async def stream(
        self, path: str, params: Params, priority: Priority
    ) -> AsyncIterator[AsyncIterator[Any]]:
        """Open a stream once, and give its frames as parsed JSON."""
        request = self._http.build_request(
            "GET",
            path,
            params=params,
            headers={"accept": "text/event-stream"},
            timeout=httpx.Timeout(self.settings.silence, connect=8),
        )
        async with self._exchange(request, priority) as response:
            if "text/event-stream" not in response.headers.get("content-type", ""):
                raise self._bad_reply("a stream")
            async with aclosing(_frames(response)) as frames:
                yield frames

    async def _retried(self, attempt: Callable[[], Awaitable[T]], *, acts: bool = False) -> T:
        for pause in islice(backoff(self.settings.first_pause), _RETRIES):
            try:
                return await attempt()
            except ServiceError as error:
                if not error.retryable or (acts and error.may_have_acted):
                    raise
                await asyncio.sleep(error.retry_after or pause)
        return await attempt()

    async def _json(self, request: httpx.Request, priority: Priority | None) -> Json:
        async with self._exchange(request, priority) as response:
            # A response is freed only by the cycle collector, so it must not keep the page.
            content = b"".join([chunk async for chunk in response.aiter_bytes()])
        try:
            body = loads(content.decode(errors="replace"))
        except ValueError:
            raise self._bad_reply("JSON") from None
        if not isinstance(body, dict):
            raise self._bad_reply("a JSON object")
        return body

    @asynccontextmanager
    async def _exchange(
        self, request: httpx.Request, priority: Priority | None
    ) -> AsyncIterator[httpx.Response]:
        if self.settings.read_only and request.method != "GET":
            raise ServiceError("Nothing is sent while --read-only is on.")
        try:
            credential = self._credential
            response = await self._send(request, priority)
            if response.status_code == 401 and await self._renew(credential):
                response = await self._send(request, priority)
            if not response.is_success:
                raise self._refusal(response)
            async with aclosing(response):
                yield response
        except httpx.RequestError as error:
            log.info("%s %s: %r", request.method, request.url.path, error)
            raise Unreachable(self._host, error) from None

    async def _send(self, request: httpx.Request, priority: Priority | None) -> httpx.Response:
        if priority is not None:
            await self._budget.take(priority)
        request.headers.update(self._credential.headers)
        response = await self._http.send(request, stream=True)
        log.info("%s %s: %s", request.method, request.url.raw_path.decode(), response.status_code)
        if not response.is_success:
            await response.aread()
        return response

    async def _renew(self, refused: Credential) -> bool:
        async with self._refreshing:
            if self._credential is refused:  # else another request has just renewed it
                self._credential = await refused.refreshed()
        return self._credential.secret != refused.secret

    def _refusal(self, response: httpx.Response) -> Refused:
        advice = {
            401: self._credential.advice,
            403: "check that the credential may use this workspace (--workspace)",
        }
        error = Refused(response, advice.get(response.status_code))
        if error.status == 429:
            self._budget.pause(error.retry_after or self.settings.first_pause)
        return error

    def _bad_reply(self, expected: str) -> BadReply:
        return BadReply(
            f"{self._host} did not answer with {expected}: check ANTHROPIC_BASE_URL and any proxy."
        )


async def _frames(response: httpx.Response) -> AsyncGenerator[Any, None]:
    async for sse in EventSource(response).aiter_sse():
        if sse.event == "error":
            why = error_message(sse.data) or one_line(sse.data)
            raise BadReply(f"The service ended the stream: {why}")
        if sse.event != "ping" and sse.data:
            try:
                frame = loads(sse.data)
            except ValueError:
                frame = sse.data  # it becomes a malformed entry
            yield frame


def _checked(url: str) -> httpx.URL:
    try:
        parsed = httpx.URL(url.strip().strip("'\"").rstrip("/").removesuffix("/v1"))
    except httpx.InvalidURL:
        parsed = httpx.URL()
    if parsed.scheme not in ("http", "https") or not parsed.host or (parsed.port or 0) > 65535:
        raise ServiceError(f"ANTHROPIC_BASE_URL is not a URL: set it to one like {DEFAULT_URL}.")
    return parsed
