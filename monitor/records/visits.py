"""When each session was last open, so that attaching again can say what has happened since."""

import json
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from monitor.records.export import whole_or_nothing

_REMEMBERED = 500


@dataclass(frozen=True)
class Visits:
    """Errors are ignored, because losing this file loses only a summary."""

    path: Path

    def last(self, session_id: str) -> tuple[float, int] | None:
        """When it was left, and how many cents it had spent by then."""
        match self._read().get(session_id):
            case [float(at) | int(at), int(spent)]:
                return at, spent
        return None

    def note(self, session_id: str, at: float, spent: int) -> None:
        visits = [visit for visit in self._read().items() if visit[0] != session_id]
        with suppress(OSError):
            self.path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            with whole_or_nothing(self.path) as file:
                json.dump(dict([*visits[-_REMEMBERED:], (session_id, [at, spent])]), file)

    def _read(self) -> dict[str, object]:
        with suppress(OSError, ValueError, TypeError):
            return dict(json.loads(self.path.read_bytes()))
        return {}
