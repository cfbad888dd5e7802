"""Runs one action on several sessions. A refusal does not stop the rest."""

import asyncio
from collections.abc import Callable, Sequence

from monitor.actions.done import why_keep_listed
from monitor.actions.session import Action, NotDone
from monitor.actions.steering import MESSAGE, Steering
from monitor.api.errors import ServiceError
from monitor.api.pace import Priority
from monitor.sync.session.following import LiveSession
from monitor.sync.tasks import Tasks
from monitor.text import counted

_AT_ONCE = 4


class Batches:
    """Each batch ends with one notice, which gives the reason for each refusal."""

    def __init__(self, tasks: Tasks) -> None:
        self._tasks = tasks
        self._turns = asyncio.Semaphore(_AT_ONCE)
        self.archived: set[LiveSession] = set()  # hidden at once, since the service's list lags
        self.draft = ""  # of a message to several sessions

    def message(self, sessions: Sequence[Steering], text: str) -> None:
        """If sending to a session fails, the text is added to that session's own draft."""

        async def send(each: Steering) -> None:
            try:
                await each.actions.message(text)
            except (ServiceError, asyncio.CancelledError):
                if each.draft != text:
                    each.draft = f"{each.draft}\n{text}" if each.draft.strip() else text
                raise

        self.draft = ""
        kept = " Your message is kept as a draft in each of those: press m on its row."
        self._start(sessions, MESSAGE, send, "Message sent to", kept)

    def interrupt(self, sessions: Sequence[Steering]) -> None:
        self._start(
            sessions, "The interrupt", lambda each: each.actions.interrupt(), "Interrupt sent to"
        )

    def archive(self, sessions: Sequence[Steering]) -> None:
        async def archive(each: Steering) -> None:
            if not each.live.is_live:  # a request may have opened since its last check
                await each.live.check(Priority.VIEW)
            if why := why_keep_listed(each.live):
                raise NotDone(why)
            await each.actions.archive()
            self.archived.add(each.live)

        self._start(sessions, "The request to archive", archive, "Archived")

    def _start(
        self,
        sessions: Sequence[Steering],
        what: str,
        act: Callable[[Steering], Action],
        done: str,
        after_a_refusal: str = "",
    ) -> None:
        async def in_turn(action: Action) -> None:
            try:
                async with self._turns:
                    await action
            finally:
                action.close()  # in case it was cancelled before its turn

        async def report() -> None:
            refused: dict[str, list[str]] = {}
            for each, why in zip(sessions, await asyncio.gather(*tasks), strict=True):
                if why:
                    refused.setdefault(why, []).append(each.title)
            whom = counted(len(sessions), "session")
            if not refused:
                self._tasks.tell(f"{done} {whom if sessions[1:] else sessions[0].title}.")
                return
            count = len(sessions) - sum(map(len, refused.values()))
            reasons = " ".join(f"{', '.join(titles)}: {why}" for why, titles in refused.items())
            self._tasks.tell(f"{done} {count:,} of {whom}. {reasons}{after_a_refusal}", bad=True)

        tasks = [each.begin(what, in_turn(act(each))) for each in sessions]
        self._tasks.start(report())
