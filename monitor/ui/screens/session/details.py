"""What is known about the selected thread and the session."""

from collections.abc import Sequence

from monitor.state.changes import Topic
from monitor.state.session import Session
from monitor.state.threads import Thread
from monitor.text import one_line, visible
from monitor.ui.input.keys import Key
from monitor.ui.render.facts import Detail, sections
from monitor.ui.render.lines import Part, TextFrame, column, hung, line, prose, ready, wrap
from monitor.ui.screens.dialog import Dialog, divider
from monitor.ui.screens.session import keys
from monitor.ui.widgets.pager import Pager, Paging

_LABELS = 14


class Details(Paging, Dialog):
    HEADING = "Details"
    KEYS = keys.DETAILS

    def __init__(self, session: Session, thread: Thread, problems: Sequence[str]) -> None:
        super().__init__()
        self._session, self._thread, self._problems = session, thread, problems
        self._sections: dict[str, list[Detail]] = {}
        self._has_changed = session.changes.watch(*Topic)
        self._chosen = 0
        self.pager = Pager(self._write)

    @property
    def _ids(self) -> list[Detail]:
        return [fact for facts in self._sections.values() for fact in facts if fact.is_id]

    @property
    def _chosen_id(self) -> Detail | None:
        ids = self._ids
        return ids[self._chosen % len(ids)] if ids else None

    def catch_up(self) -> None:
        if self._has_changed():
            self._sections = sections(self._session, self._thread, self._problems)
            self.pager.rewrite()

    def _write(self, frame: TextFrame) -> list[Part]:
        parts: list[Part] = []
        chosen = self._chosen_id
        for heading, facts in self._sections.items():
            title = divider(frame.width, line((one_line(heading), "bold")))
            parts.append(ready(line(), title) if parts else ready(title))
            for fact in facts:
                parts += _fact(fact, frame, is_chosen=fact is chosen)
        return parts

    def why_not(self, key: Key) -> str | None:
        needs_an_id = key.action in ("copy", "next_id")
        return "There is no id here." if needs_an_id and not self._chosen_id else None

    def do_next_id(self) -> None:
        self._chosen += 1
        self.pager.rewrite()
        if self._chosen_id:
            self.pager.go_to(self._chosen_id.value)

    def do_copy(self) -> None:
        if self._chosen_id:
            self.app.copy(self._chosen_id.value)


def _fact(fact: Detail, frame: TextFrame, *, is_chosen: bool) -> list[Part]:
    if not fact.label:
        return prose(fact.value, frame)
    label = (column(one_line(fact.label), _LABELS - 1) + " ", "muted")
    style = "accent.badge" if is_chosen else "accent" if fact.is_id else ""
    value = line((visible(fact.value[:2000]), style))
    return [Part(fact.value, lambda: hung(wrap(value, frame.narrowed(_LABELS)), label))]
