"""Checks sessions once for what waits, and sends nothing."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from math import inf

from monitor.api.client import Client
from monitor.api.errors import ServiceError
from monitor.api.pace import Priority
from monitor.protocol.resources import SessionInfo
from monitor.state.requests import Request, open_requests
from monitor.sync.fleet.scope import Scope, left_out
from monitor.sync.pacing import USUAL
from monitor.sync.session.following import LiveSession
from monitor.sync.tasks import Tasks, ignore

_AT_ONCE = 8


async def survey(
    client: Client,
    read_more: Callable[[LiveSession, list[Request]], Awaitable[None]],
    scope: Scope,
    tell: Callable[[str], None],
) -> tuple[list[Request], list[str]]:
    """The requests, oldest first, and a sentence for each session that could not be checked.

    `read_more` gets each session's requests, and `tell` hears of a named one outside the scope.
    """
    requests: list[Request] = []
    problems: list[str] = []
    due: dict[str, SessionInfo | None] = dict.fromkeys(scope.ids)
    if not scope.ids:
        listed = scope.newest_first(client)
        due = {info.id: info async for info in listed if info.status != "terminated"}

    async def check(session_id: str, info: SessionInfo | None) -> None:
        live = LiveSession(client, session_id, Tasks(ignore), USUAL, time.time)
        session = live.session
        if info:
            session.update(info)
        try:
            await live.check(Priority.APPROVALS)
        except ServiceError as error:
            problems.append(f"Could not check {session_id}. {error}")
            return
        if session.info and not session.info.has_metadata(scope.metadata):
            tell(left_out(session_id))
            return
        found = [request for request in open_requests(session) if not request.wants_result]
        await read_more(live, found)
        requests.extend(found)
        if session.approvals.waiting.unread:
            problems.append(f"{session_id} is blocked on a call that cannot be read yet.")
        if session.unreadable:
            problems.append(f"Could not check {session_id}. {session.unreadable}")

    async def check_those_due() -> None:
        while due:
            await check(*due.popitem())

    await asyncio.gather(*(check_those_due() for _ in range(_AT_ONCE)))
    return sorted(requests, key=lambda request: request.call.event.at or inf), problems
