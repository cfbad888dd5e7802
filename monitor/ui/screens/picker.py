"""The list of sessions to attach to."""

import asyncio
from contextlib import suppress

from rich.text import Text
from textual.app import ComposeResult

from monitor.api.errors import ServiceError
from monitor.live.attachment import Service
from monitor.live.directory import Directory
from monitor.protocol.money import dollars
from monitor.protocol.resources import SessionInfo
from monitor.text import counted, one_line
from monitor.ui import keys
from monitor.ui.keys import Key
from monitor.ui.render.figures import duration
from monitor.ui.render.lines import column, line, spread
from monitor.ui.view import View
from monitor.ui.widgets.canvas import Box, Canvas
from monitor.ui.widgets.choices import Choices, Choosing
from monitor.ui.widgets.fields import Field
from monitor.ui.widgets.footer import Footer

_CHECKS_AT_ONCE = 4
_STATUSES = {"running": ("●", "success"), "idle": ("○", "muted"), "rescheduling": ("↻", "warning")}
_NONE_YET = (
    "\n There are no sessions in this workspace.\n\n"
    " Start one:     session-monitor start --agent ID --environment ID\n"
    " Or try it out: session-monitor demo"
)


class Picker(Choosing, View):
    KEYS = keys.PICKER

    field: Field

    def __init__(self, service: Service, *, is_first: bool) -> None:
        """If it is the first screen and nothing can be listed, the program exits saying why."""
        super().__init__()
        self._service, self._is_first = service, is_first
        self._directory = Directory(service.client)
        self._filtered_by = ""
        self._trouble = ""
        self._stirred = asyncio.Event()
        self.field = Field(
            placeholder="Type to filter by title, agent, status or id", one_line=True
        )
        self.choices = Choices[SessionInfo](self._row, self._why_empty)
        self._box = Box(classes="has-the-keys")

    def compose(self) -> ComposeResult:
        yield Canvas(self._header, id="header")
        with self._box:
            yield self.field
            yield Canvas(self._column_names)
            yield self.choices
        yield Footer(self)

    def on_mount(self) -> None:
        self.do_reload()

    def catch_up(self) -> None:
        if self.field.text != self._filtered_by:
            self._filtered_by, self.choices.items, self.choices.chosen = self.field.text, (), None
        self.choices.offer(self._directory.matching(self._filtered_by))
        count = counted(len(self.choices.items), "session")
        self._box.set_title(count if self._directory.is_complete else f"{count} so far")
        self._stirred.set()

    async def _keep_up(self, directory: Directory) -> None:
        """Load only as far as the operator has looked, and check only what is in sight."""
        while True:
            self._stirred.clear()
            choices = self.choices
            in_sight = [info for info in choices.in_sight if isinstance(info, SessionInfo)]
            near_the_end = len(choices.items) - (choices.index or 0) <= choices.size.height + 1
            if due := list(filter(directory.needs_check, in_sight))[:_CHECKS_AT_ONCE]:
                await asyncio.gather(*(self._check(directory, info) for info in due))
            elif near_the_end and not (directory.is_complete or self._trouble):
                await self._load(directory)
            else:
                await self._stirred.wait()
                continue
            self.catch_up()
            self.app.changed()

    async def _load(self, directory: Directory) -> None:
        try:
            await directory.load_more()
        except ServiceError as error:
            if self._is_first and not directory.sessions:
                self.app.exit(str(error))
            self._trouble = f"{error} Ctrl+R tries again."
            self.app.tell(self._trouble, bad=True)

    async def _check(self, directory: Directory, info: SessionInfo) -> None:
        with suppress(ServiceError):  # the row shows that it is not known
            await directory.check(info)

    def _header(self, width: int, _: int) -> list[Text]:
        badge = (" DEMO ", "special.badge") if self.app.options.is_demo else ""
        return [
            line(" ", badge, " " * bool(badge), ("session-monitor", "bold"), "  pick a session")
        ]

    def _column_names(self, width: int, _: int) -> list[Text]:
        cells = _cells(width - 2, "Title", "Agent", Text("Status"), "Cost", "Age")
        cells.stylize("muted")
        return [line(" ", cells)]

    def _row(self, info: SessionInfo, width: int) -> Text:
        waiting = self._directory.waiting.get(info.id, 0)
        status = "archived" if info.archived_at else one_line(info.status or "")
        glyph, style = _STATUSES.get(status, ("■", "muted"))
        state = line((f"{glyph} {status}", style), (" ?" * (waiting is None), "muted"))
        cents = info.usage.cents if info.usage else None
        return _cells(
            width,
            one_line(info.title or info.id),
            one_line((info.agent and info.agent.name) or ""),
            line((f"! {waiting} waiting", "warning.bold")) if waiting else state,
            "" if cents is None else dollars(cents),
            duration(self._service.clock() - info.created_at) if info.created_at else "",
        )

    def _why_empty(self) -> str:
        if not self._directory.is_complete:
            return "\n The list could not be read." if self._trouble else "\n Loading…"
        return "\n No session matches. Esc clears the filter." if self._filtered_by else _NONE_YET

    def why_not(self, key: Key) -> str | None:
        if key.action == "attach":
            self.catch_up()  # with the last letters typed
            return None if self.choices.chosen else "There is no session to attach to."
        return None

    def do_attach(self) -> None:
        assert self.choices.chosen
        self.app.attach(self.choices.chosen.id)

    def do_reload(self) -> None:
        self._directory, self._trouble = Directory(self._service.client), ""
        self.run_worker(self._keep_up(self._directory), exclusive=True)

    def do_close(self) -> None:
        if self.field.text:
            self.field.clear()
        else:
            self.app.exit()


def _cells(width: int, title: str, agent: str, status: Text, cost: str, age: str) -> Text:
    status.truncate(14, pad=True)
    who = (column(agent, min(width // 5, 28)) if width > 64 else "", "special")
    return spread(line(title), line(who, " ", status, f"{cost:>9}", (f"{age:>8}", "muted")), width)
