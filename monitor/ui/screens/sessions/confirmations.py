"""Confirmations that list the sessions which a key in the overview will act on."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

from rich.text import Text

from monitor.actions.batch import Batches
from monitor.actions.steering import Steering
from monitor.text import counted, one_line
from monitor.ui.input.keys import Key, reading_on
from monitor.ui.render.lines import Part, TextFrame, fit, hung, line, prose, ready, spread, wrap
from monitor.ui.screens.dialog import ConfirmDialog
from monitor.ui.screens.editor import Editor
from monitor.ui.screens.session import keys
from monitor.ui.widgets.fields import Field
from monitor.ui.widgets.pager import Pager, Paging


@dataclass(frozen=True)
class Proposal:
    question: str  # with {} for the sessions
    remark: str
    why_not: Callable[[Steering], str | None]
    act: Callable[[list[Steering]], None]
    is_permanent: bool = False


class ConfirmSessions(Paging, ConfirmDialog):
    """The list is frozen. A session can drop out while it is open, but none can join."""

    KEYS = keys.CONFIRM
    WIDEST = 84

    def __init__(self, sessions: Sequence[Steering], proposal: Proposal) -> None:
        super().__init__()
        self._sessions, self._proposal = tuple(sessions), proposal
        self._left_out: dict[Steering, str] = {}
        self.pager = Pager(self._write)
        self.catch_up()

    @property
    def _included(self) -> list[Steering]:
        return [each for each in self._sessions if each not in self._left_out]

    @property
    def heading(self) -> str:
        total, count = len(self._sessions), len(self._included)
        whom = f"{count:,} of " * (count < total) + counted(total, "session")
        return self._proposal.question.format(whom if total > 1 else self._sessions[0].title)

    def catch_up(self) -> None:
        for each in self._included:
            if why := self._proposal.why_not(each):
                self._left_out[each] = why
                self.pager.rewrite()

    def _write(self, frame: TextFrame) -> list[Part]:
        proposal = self._proposal
        parts = prose(proposal.remark, frame, "warning.bold" if proposal.is_permanent else "")
        parts += [ready(Text()), *(ready(_named(each, frame)) for each in self._included)]
        for why in dict.fromkeys(self._left_out.values()):
            heading = wrap(line((why, "warning")), TextFrame(max(frame.width - 10, 1)))
            parts.append(ready(Text(), *hung(heading, ("Left out: ", "warning.bold"))))
            alike = (each for each, its in self._left_out.items() if its == why)
            parts += [ready(_named(each, frame, "muted")) for each in alike]
        return parts

    @property
    def subject(self) -> object:
        return tuple(self._included) if self.pager.was_drawn else None

    def keys_now(self) -> Iterable[Key]:
        reads_on = self.pager.was_drawn and self.pager.unseen
        return [reading_on(k) if k.action == "confirm" and reads_on else k for k in self.KEYS]

    def why_not(self, key: Key) -> str | None:
        is_empty = key.action == "confirm" and not self._included
        return "Every session is left out, so there is nothing to do." if is_empty else None

    def do_confirm(self) -> None:
        self.do_close()
        self._proposal.act(self._included)


def _named(each: Steering, frame: TextFrame, style: str = "bold") -> Text:
    """With its id, as sessions often share a title."""
    session_id = fit(line((one_line(each.session.id), "muted")), frame.width // 2)
    return spread(line("  ", (each.title, style)), session_id, frame.width)


class MessageToSessions(Editor):
    """Enter sends nothing yet: it leads to the confirmation."""

    SEND = "review"

    def __init__(self, count: int, batches: Batches, review: Callable[[str], None]) -> None:
        super().__init__(Field(batches.draft, placeholder="Your message"))
        self._count, self._batches, self._review = count, batches, review

    @property
    def heading(self) -> str:
        return f"Message to {counted(self._count, 'session')}"

    @property
    def why_cannot_send(self) -> str | None:
        return None

    def about(self, width: int) -> list[Text]:
        return [line(("The coordinator of each marked session gets the same message.", "muted"))]

    def objection(self, text: str) -> str | None:
        return None if text.strip() else "Type a message to send."

    def save_draft(self, text: str) -> None:
        self._batches.draft = text

    def send(self, text: str) -> None:
        self.save_draft(text)
        self._review(text)
