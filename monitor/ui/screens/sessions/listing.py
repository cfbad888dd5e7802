"""What the picker and the overview share: a filter, and a row for each session."""

from collections.abc import Sequence

from rich.text import Text
from textual.app import ComposeResult

from monitor.state.requests import open_requests
from monitor.state.standing import standing
from monitor.supervisor import Supervisor
from monitor.sync.session.following import LiveSession
from monitor.ui.input.keys import Key
from monitor.ui.render.sessions import session_row
from monitor.ui.screens.home import Home
from monitor.ui.widgets.canvas import Box, Canvas
from monitor.ui.widgets.choices import Choices, Choosing
from monitor.ui.widgets.fields import Field

NONE_YET = (
    "\n There are no sessions in this workspace.\n\n"
    " Start one:     session-monitor start\n"
    " Or try it out: session-monitor demo"
)


class Listing(Choosing, Home):
    def __init__(self, supervisor: Supervisor, *, is_demo: bool) -> None:
        super().__init__()
        self.fleet, self._inbox, self.is_demo = supervisor.fleet, supervisor.inbox, is_demo
        self.filter = Field(
            placeholder="Type to filter by title, agent, status or id", one_line=True
        )
        self.choices = Choices[LiveSession](self._row, self.why_empty)
        self.box = Box(classes="has-the-keys")

    def contents(self) -> ComposeResult:
        with self.box:
            yield self.filter
            yield self.choices
        yield Canvas(self.bar, id="bar")

    def bar(self, width: int, height: int) -> list[Text]:
        return []

    def why_empty(self) -> str:
        return "\n No session matches. Esc clears the filter." if self.filter.text else NONE_YET

    def matching(self, sessions: Sequence[LiveSession]) -> Sequence[LiveSession]:
        if not (words := self.filter.text.casefold().split()):
            return sessions
        return [live for live in sessions if all(word in _haystack(live) for word in words)]

    def _row(self, live: LiveSession, width: int) -> Text:
        inbox, session = self._inbox, live.session
        if inbox.attends(session):
            requests = inbox.requests_in(session)
        else:
            requests = [r for r in open_requests(session) if live.checked_at and not r.wants_result]
        return session_row(live, requests, self.app.now(), width)

    def why_not(self, key: Key) -> str | None:
        if key.action == "attach":
            if self.field:
                self.catch_up()  # with the last letters typed
            return None if self.choices.chosen else "There is no session to open."
        return None

    def do_attach(self) -> None:
        assert self.choices.chosen
        self.app.show_session(self.choices.chosen.session)


def _haystack(live: LiveSession) -> str:
    session, agent = live.session, live.session.info and live.session.info.agent
    phase = standing(session).phase.name if live.checked_at else None
    parts = (session.title, agent and agent.name, session.status, phase, session.id)
    return " ".join(part for part in parts if part).casefold()
