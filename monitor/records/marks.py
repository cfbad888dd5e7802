"""The marks that say which sessions the operator is done with, as they are stored."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from monitor.records.database import Database

_SCHEMA = """
CREATE TABLE IF NOT EXISTS marks (session TEXT PRIMARY KEY, stop TEXT, turn INTEGER NOT NULL);
CREATE INDEX IF NOT EXISTS marks_by_turn ON marks (turn);
CREATE TABLE IF NOT EXISTS first_use (id INTEGER PRIMARY KEY CHECK (id = 1), at REAL NOT NULL);
"""
# SQLite does not notice damage that changes a value's type.
_MARKS = "SELECT session, stop, ifnull(CAST(turn AS INT), 0) FROM marks"
_FIRST_USE = "SELECT CAST(max(at) AS REAL) FROM first_use"

Change = Mapping[str, str | None]  # a stop for each session's id


class Mark(NamedTuple):
    stop: str | None  # the one that was read. None if the mark was undone.
    turn: int  # the same for marks that were made together, and higher for later ones


@dataclass(frozen=True)
class Marks:
    by_session: dict[str, Mark] = field(default_factory=dict)
    first_use: float | None = None  # when an overview was first shown on this machine
    last_turn: int = 0

    def after(self, change: Change) -> "Marks":
        turn = self.last_turn + 1
        changed = {session: Mark(stop, turn) for session, stop in change.items()}
        return Marks(self.by_session | changed, self.first_use, turn)


def marks_database(path: Path) -> Database:
    return Database(path, _SCHEMA, rescued=("first_use", "marks"))


def exchange(
    database: Database, changes: Sequence[Change], first_use: float | None, known: Marks
) -> Marks:
    """Write the changes, and `first_use` unless the file has one. Returns what the file holds."""
    is_first = first_use is not None and known.first_use is None
    with database.transaction(writes=bool(changes) or is_first) as connection:
        if is_first:
            connection.execute("INSERT OR IGNORE INTO first_use VALUES (1, ?)", (first_use,))
        turn = connection.execute("SELECT CAST(max(turn) AS INT) FROM marks").fetchone()[0] or 0
        for change in changes:
            turn += 1
            rows = [(session, stop, turn) for session, stop in change.items()]
            connection.executemany("INSERT OR REPLACE INTO marks VALUES (?, ?, ?)", rows)
        stored_first_use = connection.execute(_FIRST_USE).fetchone()[0]
        if (stored_first_use, turn) == (known.first_use, known.last_turn) and not changes:
            return known
        stored = connection.execute(_MARKS)
        return Marks({row[0]: Mark(*row[1:]) for row in stored}, stored_first_use, turn)
