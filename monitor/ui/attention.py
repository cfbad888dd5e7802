"""Keeps in touch with an operator who looks away: title, bell, notifications and a summary."""

import os
from collections.abc import Callable, Sequence

from rich.text import Text

from monitor.live.notifier import notify
from monitor.protocol.wire import Json
from monitor.ui import terminal
from monitor.ui.absence import Absence
from monitor.ui.desk import Desk
from monitor.ui.news import News, description


class Attention:
    def __init__(
        self, desk: Desk, write: Callable[[str], None], command: Sequence[str] = ()
    ) -> None:
        self._desk, self._write, self._command = desk, write, command
        self._news = News(desk)
        self._absence: Absence | None = None
        self._title = ""

    def catch_up(self, now: float) -> None:
        desk = self._desk
        if not desk.is_ready:
            return
        self._absence = self._absence or Absence(desk, now)
        count = f"({desk.waiting_count}) " if desk.waiting_count else ""
        if (title := f"{count}{desk.session.title or desk.session.id}") != self._title:
            self._title = title
            self._write(terminal.title(title))
        for alert in self._news.alerts(now):
            self._write(terminal.BELL + terminal.notification(alert.words, os.environ))
            if self._command:
                desk.acting.context.start(self._run_command(description(desk, alert)))

    def operator_is_here(self, now: float) -> None:
        if self._absence:
            self._absence.operator_is_here(now)

    def summary(self, now: float) -> Text:
        return self._absence.summary(now) if self._absence else Text()

    async def _run_command(self, description: Json) -> None:
        if trouble := await notify(self._command, description):
            self._desk.acting.context.tell(f"--notify-command {trouble}.", bad=True)
