"""Exports in the background, each to a new file in the current folder."""

import re
from datetime import datetime
from pathlib import Path

from monitor.actions.export import export_to, how_far
from monitor.api.client import Client
from monitor.records.decisions import DecisionLog
from monitor.records.export import FORMATS
from monitor.sync.tasks import Tasks
from monitor.text import counted


class Exports:
    def __init__(self, client: Client, log: DecisionLog, tasks: Tasks) -> None:
        self._client, self._log, self._tasks = client, log, tasks
        self.under_way: list[Path] = []

    def start(self, session_id: str, format: str, now: float) -> None:
        stem = re.sub(r"[^\w-]", "_", session_id)
        path = Path(f"{stem}-{datetime.fromtimestamp(now):%Y%m%d-%H%M%S}{FORMATS[format].suffix}")
        self._tasks.start(self._write(session_id, format, path))

    async def _write(self, session_id: str, format: str, path: Path) -> None:
        tell = self._tasks.tell

        def progress(done: int, total: int, events: int) -> None:
            tell(f"Exporting: {how_far(done, total, events)}…")

        self.under_way.append(path)
        try:
            count = await export_to(path, self._client, session_id, format, self._log, progress)
            tell(f"Exported {counted(count, 'event')} to {path}")
        finally:
            self.under_way.remove(path)
