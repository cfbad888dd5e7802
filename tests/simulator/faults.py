"""What can go wrong between the service and a client, switched on by a test."""

import asyncio
from collections.abc import Mapping
from dataclasses import dataclass
from email.utils import formatdate
from typing import Literal

from monitor.simulator.http.requests import Request
from monitor.simulator.service.streams import Cut
from monitor.simulator.service.threads import Thread

Traffic = Literal["stream", "read", "post", "any"]
Counted = Literal[
    "lose_reply",
    "lose_request",
    "empty_pages",
    "loop_cursor",
    "repeat_events",
    "lag_archive",
    "break_download",
]


@dataclass
class Received(Request):
    at: float
    status: int | None = None  # None until there is a reply, and for good if it is lost

    @property
    def traffic(self) -> Traffic:
        if self.method == "POST":
            return "post"
        return "stream" if self.path.endswith("/stream") else "read"


@dataclass(frozen=True)
class Target:
    traffic: Traffic
    path: str
    query: str | None = None  # a parameter that it must have

    def matches(self, request: Received) -> bool:
        has_parameter = self.query is None or self.query in request.query
        return (
            self.traffic in ("any", request.traffic) and self.path in request.path and has_parameter
        )


@dataclass
class ErrorReply:
    target: Target
    times: float
    status: int
    message: str
    html: bool
    headers: dict[str, str]


class Faults:
    def __init__(self, service) -> None:
        self._service = service
        self._offline = False
        self._remaining: dict[Counted, float] = {}
        self._errors: list[ErrorReply] = []
        self._holds: list[tuple[Target, asyncio.Event]] = []
        self._delays: list[tuple[Target, asyncio.Event]] = []
        self.terse_errors = False  # a refusal says only its status, such as "not found"

    def cut_streams(self, how: Cut, thread: Thread | None = None) -> None:
        for stream in thread.streams if thread else self._service.streams:
            stream.cut_off(how)

    def refuse(
        self,
        status: int,
        *,
        on: Traffic = "any",
        path: str = "",
        query: str | None = None,
        times: float = 1,
        html: bool = False,
        retry_after: float | None = None,
        retry_at: float | None = None,
        message: str | None = None,
        headers: Mapping[str, str] | None = None,
    ) -> None:
        sent = dict(headers or {})
        if retry_after is not None:
            sent["retry-after-ms"] = str(round(retry_after * 1000))
        if retry_at is not None:
            sent["retry-after"] = formatdate(retry_at, usegmt=True)
        message = message or f"The service answered {status}."
        self._errors.append(ErrorReply(Target(on, path, query), times, status, message, html, sent))

    def hold(self, on: Traffic, path: str = "", query: str | None = None) -> asyncio.Event:
        """Matching requests wait until the event is set. One whose client leaves is dropped."""
        release = asyncio.Event()
        self._holds.append((Target(on, path, query), release))
        return release

    def delay_reply(self, path: str = "") -> asyncio.Event:
        """Matching POSTs take effect at once, but their replies wait until the event is set."""
        release = asyncio.Event()
        self._delays.append((Target("post", path), release))
        return release

    @property
    def offline(self) -> bool:
        return self._offline

    @offline.setter
    def offline(self, offline: bool) -> None:
        self._offline = offline
        if offline:
            self.cut_streams("reset")

    @property
    def reject_thread_id(self) -> bool:
        return self._service.rejects_thread_id

    @reject_thread_id.setter
    def reject_thread_id(self, rejects: bool) -> None:
        self._service.rejects_thread_id = rejects

    def lose_reply(self, times: float = 1) -> None:
        self._arm("lose_reply", times)

    def lose_request(self, times: float = 1) -> None:
        self._arm("lose_request", times)

    def empty_pages(self, times: float = 1) -> None:
        self._arm("empty_pages", times)

    def loop_cursor(self, times: float = 1) -> None:
        self._arm("loop_cursor", times)

    def repeat_events(self, times: float = 1) -> None:
        self._arm("repeat_events", times)

    def lag_archive(self, times: float = 1) -> None:
        self._arm("lag_archive", times)

    def break_download(self, times: float = 1) -> None:
        self._arm("break_download", times)

    def expire_cursors(self) -> None:
        self._service.cursors.clear()

    def skew(self, seconds: float) -> None:
        """Stamp the next event this far from the one before."""
        self._service.clock.skew = seconds

    def clear(self) -> None:
        for _, release in self._holds + self._delays:
            release.set()
        self._holds.clear()
        self._delays.clear()
        self._errors.clear()
        self._remaining.clear()
        self._offline = self.reject_thread_id = self.terse_errors = False
        self._service.clock.skew = None

    # What the server asks

    def occurs(self, fault: Counted) -> bool:
        """Whether this fault happens now, which uses up one of its times."""
        if self._remaining.get(fault, 0) < 1:
            return False
        self._remaining[fault] -= 1
        return True

    def error_for(self, request: Received) -> ErrorReply | None:
        for error in self._errors:
            if error.target.matches(request):
                error.times -= 1
                if error.times < 1:
                    self._errors.remove(error)
                return error
        return None

    async def released(self, request: Received) -> None:
        await _wait_at(self._holds, request)

    async def reply_released(self, request: Received) -> None:
        await _wait_at(self._delays, request)

    def _arm(self, fault: Counted, times: float) -> None:
        self._remaining[fault] = self._remaining.get(fault, 0) + times


async def _wait_at(gates: list[tuple[Target, asyncio.Event]], request: Received) -> None:
    gates[:] = [(target, release) for target, release in gates if not release.is_set()]
    for target, release in list(gates):
        if target.matches(request):
            await release.wait()
