"""Runs a session's actions for the screens, keeps the draft, and reports each result."""

import asyncio

from monitor.actions.session import Action, SessionActions, WithdrawAnswers
from monitor.api.errors import ServiceError
from monitor.protocol.money import dollars
from monitor.state import steering
from monitor.state.threads import Thread
from monitor.sync.session.following import Depth, LiveSession
from monitor.sync.tasks import until
from monitor.text import one_line

MESSAGE = "Your message"


class Steering:
    def __init__(self, live: LiveSession, withdraw_answers: WithdrawAnswers) -> None:
        self.live, self._tasks, self.session = live, live.tasks, live.session
        self.actions = SessionActions(live, withdraw_answers)
        self.draft = ""  # kept until the service is known to have the message
        self.has_sent_a_message = False
        self.in_flight: list[str] = []

    @property
    def title(self) -> str:
        return one_line(self.session.title or self.session.id, 60)

    @property
    def is_open(self) -> bool:
        return self.live.depth is Depth.OPEN

    def naming(self, words: str) -> str:
        """Prefix the session's title, unless the session is open and the header shows it."""
        return words if self.is_open else f"{self.title}: {words}"

    @property
    def why_cannot_send(self) -> str | None:
        client = self.live.history.client
        if self.is_open or self.session.ended or client.settings.read_only:
            return self.live.why_cannot_send
        return client.refusal  # from a list, no action needs the threads to have been read

    def why_not(self, action: str, thread: Thread) -> str | None:
        """Why "message", "interrupt", "archive" or "budget" is not possible now, or None."""
        if why := self.why_cannot_send:
            return why
        match action:
            case "message" if MESSAGE in self.in_flight:
                return "Your last message is still on its way."
            case "budget":
                return steering.why_no_budget(self.session)
            case "interrupt":
                return steering.why_no_interrupt(self.session, thread)
            case "archive":
                return steering.why_no_archive(self.session, thread)
        return None

    def message(self, text: str) -> None:
        self.draft = text
        self._start(MESSAGE, self._message(text), "Message sent to the coordinator.")

    async def _message(self, text: str) -> None:
        try:
            await self.actions.message(text)
        except ServiceError as error:
            if self.session.ended:
                raise
            raise ServiceError(f"{error} Your message is kept as a draft: press m.") from None
        self.draft, self.has_sent_a_message = "", True

    def message_once_live(self, text: str) -> None:
        """Send once the stream is open: a reply that starts earlier would have no preview."""

        async def send() -> None:
            await until(self.session.changes, lambda: self.live.is_live)
            self.message(text)

        self.draft = text
        self._tasks.start(send())

    def interrupt(self, thread: Thread | None) -> None:
        """Interrupt one thread or, for None, all of them."""
        whom = self.session.threads.label(thread) if thread else "all threads"
        self._start("The interrupt", self.actions.interrupt(thread), f"Interrupt sent to {whom}.")

    def archive(self, thread: Thread) -> None:
        name, action = self.session.threads.label(thread), self.actions.archive_thread(thread)
        self._start(f"The request to archive {name}", action, f"{name} is archived.")

    def set_budget(self, cents: int) -> None:
        done = f"The budget is now {dollars(cents)}."
        self._start("The new budget", self.actions.set_budget(cents), done)

    def remove_budget(self) -> None:
        action = self.actions.remove_budget()
        self._start("The request to remove the budget", action, "The budget is removed.")

    def begin(self, what: str, action: Action) -> "asyncio.Task[str | None]":
        """Start an action, and list it in `in_flight`.

        The task returns an error message or None.
        """

        async def run() -> str | None:
            try:
                await action
            except ServiceError as error:
                return str(error)
            return None

        def finished(_: object) -> None:
            action.close()  # in case it was cancelled before it began
            self.in_flight.remove(what)
            self.session.changes.announce()

        self.in_flight.append(what)
        task = self._tasks.start(run())
        task.add_done_callback(finished)
        return task

    def _start(self, what: str, action: Action, done: str) -> None:
        def report(task: "asyncio.Task[str | None]") -> None:
            if not (task.cancelled() or task.exception()):
                why = task.result()
                self._tasks.tell(self.naming(why or done), bad=bool(why))

        self.begin(what, action).add_done_callback(report)
