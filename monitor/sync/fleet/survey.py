"""Checks each session in a scope once, and sends nothing."""

import asyncio
from collections.abc import Awaitable, Callable

from monitor.api.client import Client
from monitor.api.errors import ServiceError
from monitor.api.pace import Priority
from monitor.protocol.resources import SessionInfo
from monitor.sync.fleet.memory import CheckMemory
from monitor.sync.fleet.scope import Scope, left_out
from monitor.sync.pacing import USUAL
from monitor.sync.session.following import LiveSession
from monitor.sync.tasks import Tasks, ignore

_AT_ONCE = 8


async def survey(
    client: Client,
    scope: Scope,
    memory: CheckMemory,
    visit: Callable[[LiveSession], Awaitable[None]],
    tell: Callable[[str], None],
    *,
    for_requests: bool = True,
) -> list[str]:
    """Returns a sentence for each session that could not be checked.

    `visit` gets every session, with no `checked_at` if its check failed. `tell` hears of a named
    one that is outside the scope. A named session is always read, and a listed one unless its
    remembered check still counts. Unless it is `for_requests` alone, it learns how each stands.
    """
    problems: list[str] = []
    due: dict[str, SessionInfo | None] = dict.fromkeys(scope.ids)
    if not scope.ids:
        listed = {info.id: info async for info in scope.newest_first(client)}
        await memory.load()
        memory.prune_unlisted(listed, scope)
        due = {id_: i for id_, i in listed.items() if i.status != "terminated" or not for_requests}
    # Taken from the end: stored checks come last, so that their ages are judged as late as can be.
    order = sorted(due, key=lambda session_id: not memory.has_check(session_id))

    async def check(session_id: str, info: SessionInfo | None) -> None:
        live = LiveSession(client, session_id, Tasks(ignore), USUAL)
        session = live.session
        if info:
            session.update(info)
            live.history.wants_only_requests = for_requests and info.status == "running"
        try:
            if not memory.recall(live):
                with memory.remembering(live):
                    await live.check(Priority.UPDATES if info else Priority.VIEW)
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
        known = live.last_report
        await visit(live)
        if live.last_report is not known:
            memory.remember_report(live)

    async def check_those_due() -> None:
        while order:
            await check(session_id := order.pop(), due[session_id])

    saving = asyncio.create_task(memory.keep_saved())  # so that a run that is killed was of use
    try:
        await asyncio.gather(*(check_those_due() for _ in range(_AT_ONCE)))
    finally:
        saving.cancel()
        memory.save()
    return problems
