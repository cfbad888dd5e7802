"""The remembered checks, as they are stored.

They have a file of their own, so that damage to it, or deleting it, cannot touch the done marks.
Values are compressed, and zlib's checksum finds the damage that SQLite does not notice.
"""

import zlib
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from monitor.protocol.wire import dumps, loads
from monitor.records.database import Database
from monitor.text import json_without_secrets

_SCHEMA = """
CREATE TABLE IF NOT EXISTS checks (
    account TEXT, session TEXT, at REAL NOT NULL, found BLOB, report BLOB,
    PRIMARY KEY (account, session)
);
CREATE INDEX IF NOT EXISTS checks_by_time ON checks (at);
"""
# The later of two monitors' checks wins. A future time means that the clock was set back.
_SAVE_CHECK = """
INSERT INTO checks VALUES (:account, :session, :at, :found, NULL)
ON CONFLICT DO UPDATE SET at = :at, found = :found WHERE at <= :at OR at > :now
"""
_SAVE_REPORT = "UPDATE checks SET report = ? WHERE account = ? AND session = ?"
_LOAD = "SELECT session, found, report FROM checks WHERE account = ?"
_KEPT = 30 * 24 * 3600  # seconds; removes the checks of accounts that are no longer used
_LARGEST = 2**20  # bytes of JSON. A session that needs more is read every time.


class StoredCheck(NamedTuple):
    found: bytes | None
    report: bytes | None


class NewCheck(NamedTuple):
    at: float
    found: bytes | None  # None cancels earlier checks: this one found something open


def pack(value: object) -> bytes | None:
    text = json_without_secrets(dumps(value))
    return zlib.compress(text.encode(), 1) if len(text) <= _LARGEST else None


def unpack(packed: bytes | None) -> Any:
    """None if it is damaged."""
    try:
        return loads(zlib.decompress(packed or b"").decode())
    except (zlib.error, TypeError, ValueError):
        return None


class CheckStore:
    """The checks of one account. Each method raises DatabaseError."""

    def __init__(self, path: Path, account: str) -> None:
        self._database = Database(path, _SCHEMA, timeout=0.5)
        self._account = account

    def load(self) -> dict[str, StoredCheck]:
        with self._database.transaction(writes=False) as connection:
            rows = connection.execute(_LOAD, (self._account,))
            return {row[0]: StoredCheck(*row[1:]) for row in rows}

    def save(
        self,
        checks: Mapping[str, NewCheck],
        reports: Mapping[str, bytes | None],
        gone: Collection[str],
        now: float,
    ) -> None:
        account = self._account
        with self._database.transaction(writes=True) as connection:
            connection.executemany(
                _SAVE_CHECK,
                (
                    {"account": account, "session": session, "now": now, **check._asdict()}
                    for session, check in checks.items()
                ),
            )
            connection.executemany(_SAVE_REPORT, ((r, account, s) for s, r in reports.items()))
            connection.executemany(
                "DELETE FROM checks WHERE account = ? AND session = ?", ((account, s) for s in gone)
            )
            connection.execute("DELETE FROM checks WHERE at < ?", (now - _KEPT,))
