"""Denies the requests that nobody answered in time, for --deny-after."""

import asyncio
import time

from monitor.approvals.inbox import Inbox
from monitor.state.requests import Request
from monitor.sync.pacing import Pacing

DENY_AFTER = "--deny-after"  # how the decision log's `rule` starts, for such a denial
_TICK = 0.25


async def deny_overdue(inbox: Inbox, seconds: float, pacing: Pacing) -> None:
    """Time counts from when this run first saw the request, so a person can be notified first."""
    reason = f"Nobody approved this within {seconds:g} seconds. Go on without it."
    deadlines: dict[Request, float] = {}
    while True:
        now = time.monotonic()
        deadlines = {r: deadlines.get(r, now + seconds) for r in inbox.requests}
        overdue = [r for r, due in deadlines.items() if due <= now and not inbox.will_retry(r)]
        if inbox.rulebook.is_being_rewritten(now):  # the rule that allows them may be back soon
            overdue = []
        deadlines |= dict.fromkeys(overdue, now + pacing.rule_retry)  # in case the denial fails
        inbox.answer(overdue, "deny", reason, by="rule", rule=f"{DENY_AFTER} {seconds:g}")
        await asyncio.sleep(_TICK)
