"""Checks each session in a scope once, and sends nothing."""

import asyncio
import time
from collections.abc import Awaitable, Callable

from monitor.api.client import Client
from monitor.api.errors import ServiceError
from monitor.api.pace import Priority
from monitor.protocol.resources import SessionInfo
from monitor.sync.fleet.scope import Scope, left_out
from monitor.sync.pacing import USUAL
from monitor.sync.session.following import LiveSession
from monitor.sync.tasks import Tasks, ignore

_AT_ONCE = 8


async def survey(
    client: Client,
    scope: Scope,
    visit: Callable[[LiveSession], Awaitable[None]],
    tell: Callable[[str], None],
    *,
    with_terminated: bool = False,
) -> list[str]:
    """Returns a sentence for each session that could not be checked.

    `visit` gets every session, with no `checked_at` if its check failed. `tell` hears of a named
    one that is outside the scope.
    """
    problems: list[str] = []
    due: dict[str, SessionInfo | None] = dict.fromkeys(scope.ids)
    if not scope.ids:
        listed = scope.newest_first(client)
        due = {i.id: i async for i in listed if with_terminated or i.status != "terminated"}

    async def check(session_id: str, info: SessionInfo | None) -> None:
        live = LiveSession(client, session_id, Tasks(ignore), USUAL, time.time)
        session = live.session
        if info:
            session.update(info)
        try:
            await live.check(Priority.APPROVALS)
        except ServiceError as error:
            problems.append(f"Could not check {session_id}. {error}")
        else:
            if session.info and not session.info.has_metadata(scope.metadata):
                tell(left_out(session_id))
                return
            if session.approvals.waiting.unread:
                problems.append(f"{session_id} is blocked on a call that cannot be read yet.")
            if session.unreadable:
                problems.append(f"Could not check {session_id}. {session.unreadable}")
        await visit(live)

    async def check_those_due() -> None:
        while due:
            await check(*due.popitem())

    await asyncio.gather(*(check_those_due() for _ in range(_AT_ONCE)))
    return problems
