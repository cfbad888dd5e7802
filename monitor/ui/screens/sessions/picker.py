"""The list of sessions to attach to. It sends nothing."""

from collections.abc import Iterable
from dataclasses import replace

from rich.text import Text

from monitor.supervisor import Supervisor
from monitor.sync.fleet.browser import Browser
from monitor.sync.session.following import LiveSession
from monitor.text import counted
from monitor.ui.input.keys import Guard, Key
from monitor.ui.render.header import badge, inbox_marks
from monitor.ui.render.lines import joined, line, spread
from monitor.ui.screens.sessions import keys
from monitor.ui.screens.sessions.listing import Listing


class Picker(Listing):
    KEYS = keys.PICKER

    def __init__(self, supervisor: Supervisor, *, is_demo: bool) -> None:
        super().__init__(supervisor, is_demo=is_demo)
        self.field = self.filter
        self._browser = Browser(self.fleet)
        self._filtered_by = ""

    def on_mount(self) -> None:
        self.do_reload()

    def header(self, width: int, *, counts: bool = False) -> Text:
        name = line(badge(is_demo=self.is_demo), ("session-monitor", "bold"), "  pick a session")
        marks = joined(inbox_marks(self._inbox, None, counts=False), "  ")
        return spread(name, line(marks, " "), width)

    def catch_up(self) -> None:
        browser, choices = self._browser, self.choices
        if self.filter.text != self._filtered_by:
            self._filtered_by, choices.items, choices.chosen = self.filter.text, (), None
        choices.offer([*self.matching(browser.listed)])
        count = counted(len(choices.items), "session")
        self.box.set_title(count if browser.is_complete else f"{count} so far")
        in_sight = [live for live in choices.in_sight if isinstance(live, LiveSession)]
        is_near_the_end = len(choices.items) - (choices.index or 0) <= choices.size.height + 1
        browser.look_at(in_sight, wants_more=is_near_the_end)

    def why_empty(self) -> str:
        if self._browser.is_complete:
            return super().why_empty()
        return "\n The list could not be read." if self._browser.trouble else "\n Loading…"

    @property
    def subject(self) -> object:
        return self.choices.chosen and (self.choices.chosen, self.filter.text)

    def keys_now(self) -> Iterable[Key]:
        """Where rules would answer as soon as it is attached, attaching is guarded like sending."""
        self.catch_up()
        chosen = self.choices.chosen
        rules = self._inbox.rulebook.policy(chosen and chosen.session.id).rules
        sends = any(rule.effect != "ask" for rule in rules)
        return [
            replace(k, guard=Guard.SENDS) if sends and k.action == "attach" else k
            for k in self.KEYS
        ]

    def do_reload(self) -> None:
        self._browser = Browser(self.fleet)
        self.run_worker(self._browser.run(), exclusive=True)

    def do_close(self) -> None:
        if self.filter.text:
            self.filter.clear()
        else:
            self.app.exit()
