"""The sessions that the operator attaches to, one at a time, and what is kept of each."""

import asyncio
from dataclasses import dataclass, replace

from monitor.live.attachment import Attachment, Service
from monitor.live.context import Listener
from monitor.live.link import Failed
from monitor.policy.rules import Rule
from monitor.ui.desk import Desk


@dataclass(frozen=True)
class Visit:
    """How a session stood when it was left."""

    session_id: str
    rules: tuple[Rule, ...]
    draft: str
    waiting: int
    ended: str | None


class Visits:
    def __init__(self, service: Service, listener: Listener, *, is_demo: bool) -> None:
        self.service, self._listener, self._is_demo = service, listener, is_demo
        self.past: dict[str, Visit] = {}  # the latest last
        self._desk: Desk | None = None
        self._leaving: list[asyncio.Task[list[str]]] = []

    def attach(self, session_id: str, first_message: str = "") -> Desk:
        """Rules belong to one session, and those of --allow to the first."""
        earlier = self.past.get(session_id)
        rules = earlier.rules if earlier else () if self.past else self.service.rules
        live = Attachment(replace(self.service, rules=rules), session_id, self._listener)
        live.steering.draft = earlier.draft if earlier else ""
        live.start(first_message)
        self._desk = Desk(live.session, live, is_demo=self._is_demo)
        return self._desk

    def leave(self) -> None:
        async def detach(desk: Desk) -> list[str]:
            unsent = await desk.acting.detach()
            self._remember(desk)  # a message that was on its way is no longer a draft
            if unsent:
                self._listener.tell(" ".join(unsent), bad=True)
            return unsent

        if desk := self._desk:
            self._remember(desk)
            self._desk = None
            self._leaving.append(asyncio.create_task(detach(desk)))

    async def end(self) -> list[str]:
        """Leave for good. Returns a sentence for each thing that could not be sent."""
        self.leave()
        return [words for unsent in await asyncio.gather(*self._leaving) for words in unsent]

    def _remember(self, desk: Desk) -> None:
        live, session = desk.acting, desk.session
        if not isinstance(live.link, Failed):
            rules, draft = tuple(live.rulebook.hits), live.steering.draft
            self.past.pop(session.id, None)
            self.past[session.id] = Visit(
                session.id, rules, draft, desk.waiting_count, session.ended
            )
