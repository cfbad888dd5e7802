"""One HTTP exchange with the service, with its credential, its budget and its retries.

Every request leaves through `_exchange`, which is where --read-only is enforced.
"""

import asyncio
import json
import logging
import ssl
from collections.abc import AsyncIterator, Mapping
from contextlib import AsyncExitStack, aclosing, asynccontextmanager, suppress
from dataclasses import dataclass, field
from functools import partial
from math import inf
from typing import Any

import httpx
from socksio import SOCKSError

from monitor import __version__
from monitor.api import bodies
from monitor.api.clock import ServiceClock
from monitor.api.credentials import Credential
from monitor.api.errors import (
    NOT_WHILE_READ_ONLY,
    BadReply,
    Refused,
    ServiceError,
    TooLarge,
    Unreachable,
)
from monitor.api.pace import Priority, ReadBudget
from monitor.api.retry import Backoff, is_safe_to_resend, retry
from monitor.api.route import DEFAULT_URL, Route
from monitor.protocol.wire import Json, loads

log = logging.getLogger(__name__)

Params = Mapping[str, Any]

_RETRIES = 3
_RATE_LIMIT_RETRIES = 20  # whose pauses come to some minutes
_TO_CONNECT = 8
_EVENTS = "text/event-stream"


@dataclass(frozen=True)
class Settings:
    url: str = DEFAULT_URL
    workspace: str | None = None
    read_only: bool = False
    headers: Mapping[str, str] = field(default_factory=dict, repr=False)
    route: Route = field(default_factory=Route)
    warning: str | None = None  # for the operator, about a setting that is not used
    first_pause: float = 0.25
    patience: float = 30  # for a reply, or for the next piece of one
    silence: float = 100  # keepalives come every 30 s, but 90 s without one has been seen

    def backoff(self, retries: float = inf, *, steady: float = inf) -> Backoff:
        return Backoff(self.first_pause, retries, steady)


class Transport:
    def __init__(
        self, credential: Credential, settings: Settings, budget: ReadBudget | None = None
    ) -> None:
        self.settings = settings
        self.clock = ServiceClock()
        self._credential = credential
        self._budget = budget or ReadBudget()
        self._refreshing = asyncio.Lock()
        self.refusal: str | None = None
        headers = {
            "anthropic-version": "2026-10-21",
            "user-agent": f"session-monitor/{__version__}",
            **settings.headers,
            "accept-encoding": "gzip",
        }
        if settings.workspace:
            headers["anthropic-workspace-id"] = settings.workspace
        self._http = httpx.AsyncClient(
            transport=settings.route.open(),
            base_url=settings.url,
            headers=headers,
            timeout=httpx.Timeout(settings.patience, connect=_TO_CONNECT),
            follow_redirects=False,  # the credential would go along
            trust_env=False,
        )
        self._host = self._http.base_url.netloc.decode()

    async def aclose(self) -> None:
        await self._http.aclose()

    async def get(self, path: str, params: Params, priority: Priority) -> Json:
        request = self._http.build_request("GET", path, params=params)
        attempt, backoff = partial(self._json, request, priority), self.settings.backoff
        return await retry(
            lambda: retry(attempt, backoff(_RETRIES)),
            backoff(_RATE_LIMIT_RETRIES if priority is Priority.BULK else 0),
            when=lambda error: error.status == 429,
        )

    async def post(self, path: str, body: Json) -> Json:
        attempt = partial(self.post_once, path, body)
        return await retry(attempt, self.settings.backoff(_RETRIES), when=is_safe_to_resend)

    async def post_once(self, path: str, body: Json) -> Json:
        request = self._http.build_request(
            "POST", path, content=json.dumps(body), headers={"content-type": "application/json"}
        )
        return await self._json(request, None)

    @asynccontextmanager
    async def download(self, path: str, priority: Priority) -> AsyncIterator[AsyncIterator[bytes]]:
        request = self._http.build_request("GET", path, headers={"accept": "application/binary"})
        async with AsyncExitStack() as stack:
            response = await retry(
                lambda: stack.enter_async_context(self._exchange(request, priority)),
                self.settings.backoff(_RETRIES),
            )
            yield await stack.enter_async_context(aclosing(bodies.pieces(response)))

    @asynccontextmanager
    async def stream(
        self, path: str, params: Params, priority: Priority
    ) -> AsyncIterator[AsyncIterator[Any]]:
        """Open a stream once, and give its frames as parsed JSON."""
        request = self._http.build_request(
            "GET",
            path,
            params=params,
            headers={"accept": _EVENTS},
            timeout=httpx.Timeout(self.settings.silence, connect=_TO_CONNECT),
        )
        async with self._exchange(request, priority) as response:
            if _EVENTS not in response.headers.get("content-type", ""):
                raise self._bad_reply("a stream")
            async with aclosing(bodies.frames(response)) as frames:
                yield frames

    async def _json(self, request: httpx.Request, priority: Priority | None) -> Json:
        async with self._exchange(request, priority) as response:
            text = await bodies.text_within(bodies.LIMIT, response)
        if text is None:
            raise TooLarge("a reply", bodies.LIMIT)
        try:
            body = loads(text)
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
            raise ServiceError(NOT_WHILE_READ_ONLY)
        try:
            response = await self._accepted(request, priority)
            try:
                async with aclosing(response):
                    yield response
            finally:
                # The two refer to each other, and the collector sets long-lived objects aside.
                response.stream = httpx.ByteStream(b"")
        except (httpx.RequestError, SOCKSError, ssl.SSLError) as error:
            log.info("%s %s: %r", request.method, request.url.path, error)
            raise Unreachable(error, partial(self.settings.route.failure, self._host)) from None

    async def _accepted(
        self, request: httpx.Request, priority: Priority | None, *, may_renew: bool = True
    ) -> httpx.Response:
        """After renewing the credential, only the caller can tell if a POST is still meant."""
        credential = self._credential
        try:
            return await self._send(request, priority)
        except Refused as error:
            if error.status != 401:
                raise
            if not (may_renew and await self._renew(credential)):
                self.refusal = str(error)
                raise
            if request.method != "GET":
                error.retryable = True
                raise
        return await self._accepted(request, priority, may_renew=False)

    async def _send(self, request: httpx.Request, priority: Priority | None) -> httpx.Response:
        if priority is not None:
            await self._budget.take(priority)
        request.headers.update(self._credential.headers)
        if betas := self.settings.headers.get("anthropic-beta"):
            request.headers["anthropic-beta"] += f",{betas}"
        asked_at = self.clock.local()
        try:
            # httpx would wait for ever for a SOCKS proxy's greeting.
            async with asyncio.timeout(2 * request.extensions["timeout"]["read"]):
                response = await self._http.send(request, stream=True)
        except TimeoutError:
            raise httpx.ReadTimeout("") from None
        log.info("%s %s: %s", request.method, request.url.raw_path.decode(), response.status_code)
        if not response.is_success:
            async with aclosing(response):
                raise await self._refused(response)
        self.refusal = None
        self.clock.correct(response.headers.get("date", ""), asked_at)
        return response

    async def _renew(self, refused: Credential) -> bool:
        async with self._refreshing:
            if self._credential is refused:  # else another request has just renewed it
                self._credential = await refused.refreshed()
        return self._credential.secret != refused.secret

    async def _refused(self, response: httpx.Response) -> Refused:
        body = None
        with suppress(BadReply):  # the status counts, even if the body cannot be read
            body = await bodies.text_within(bodies.ERROR_LIMIT, response)
        error = Refused(response, body or "", self._advice(response))
        if error.status == 429 and response.request.method == "GET":  # POSTs have another limit
            await self._budget.refused(error.retry_after or self.settings.first_pause)
        return error

    def _advice(self, response: httpx.Response) -> str | None:
        request, route = response.request, self.settings.route
        path = request.url.raw_path.removeprefix(self._http.base_url.raw_path)
        match response.status_code:
            case 401:
                return self._credential.advice
            case 403:
                return "check that the credential may use this workspace (--workspace)"
            case 407:
                return f"put the proxy's user and password in {route.proxy_variable}"
            case _ if route.proxy and "request-id" not in response.headers:
                return f"check the proxy and {route.proxy_variable}"
            case 400 | 404 if request.method == "GET" and path.count(b"/") <= 2:
                # A list or one session, so little but the host or the workspace can be wrong.
                return (
                    "check the workspace (--workspace or ANTHROPIC_WORKSPACE_ID) "
                    "and the host (ANTHROPIC_BASE_URL)"
                )
        return None

    def _bad_reply(self, expected: str) -> BadReply:
        return BadReply(
            f"{self._host} did not answer with {expected}: check ANTHROPIC_BASE_URL and any proxy."
        )
