"""What is known about the selected thread and the session."""

from textual.app import ComposeResult

from monitor.state.threads import Thread
from monitor.text import one_line, visible
from monitor.ui import keys
from monitor.ui.desk import Desk
from monitor.ui.dialog import Dialog, divider
from monitor.ui.keys import Key
from monitor.ui.render.facts import Fact, Section, sections
from monitor.ui.render.lines import Frame, Part, column, hung, line, prose, ready, wrap
from monitor.ui.widgets.sheet import Reading, Sheet

_LABELS = 14


class Details(Reading, Dialog):
    KEYS = keys.DETAILS

    def __init__(self, desk: Desk, thread: Thread) -> None:
        super().__init__(desk)
        self._thread = thread
        self._sections: list[Section] = []
        self._as_of: object = None
        self._chosen = 0
        self.sheet = Sheet(self._write)

    def contents(self) -> ComposeResult:
        yield self.sheet

    @property
    def heading(self) -> str:
        return "Details"

    @property
    def _ids(self) -> list[Fact]:
        return [fact for section in self._sections for fact in section.facts if fact.is_id]

    @property
    def _chosen_id(self) -> Fact | None:
        ids = self._ids
        return ids[self._chosen % len(ids)] if ids else None

    def catch_up(self) -> None:
        session = self.desk.session
        if (
            as_of := (
                self.desk.activities,
                session.title,
                session.budget,
                session.info,
                session.spent,
            )
        ) != self._as_of:
            self._as_of, self._sections = as_of, sections(self.desk, self._thread)
            self.sheet.rewrite()

    def _write(self, frame: Frame) -> list[Part]:
        parts: list[Part] = []
        chosen = self._chosen_id
        for section in self._sections:
            title = divider(frame.width, line((one_line(section.title), "bold")))
            parts.append(ready(line(), title) if parts else ready(title))
            for fact in section.facts:
                parts += _fact(fact, frame, is_chosen=fact is chosen)
        return parts

    def why_not(self, key: Key) -> str | None:
        return (
            "There is no id here."
            if key.action in ("copy", "next_id") and not self._chosen_id
            else None
        )

    def do_next_id(self) -> None:
        self._chosen += 1
        self.sheet.rewrite()
        if self._chosen_id:
            self.sheet.go_to(self._chosen_id.value)

    def do_copy(self) -> None:
        if self._chosen_id:
            self.app.copy(self._chosen_id.value)


def _fact(fact: Fact, frame: Frame, *, is_chosen: bool) -> list[Part]:
    if not fact.label:
        return prose(fact.value, frame)
    label = (column(one_line(fact.label), _LABELS - 1) + " ", "muted")
    style = "accent.badge" if is_chosen else "accent" if fact.is_id else ""
    value = line((visible(fact.value[:2000]), style))
    return [Part(fact.value, lambda: hung(wrap(value, frame.narrowed(_LABELS)), label))]
