"""A SQLite file that the monitors on a machine share. Only its owner can read it.

Each use is one transaction on a connection of its own, so it can run in any thread, and it finds
the new file after another monitor has replaced a damaged one.
"""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

_DAMAGED = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)


class DatabaseError(Exception):
    """Its text names the file and the cause."""


class Replaced(DatabaseError):
    """The file was damaged and has been replaced. Tell the operator, as marks may be lost."""


@dataclass(frozen=True)
class Database:
    path: Path
    schema: str
    rescued: tuple[str, ...] = ()  # the tables whose rows are copied out of a damaged file
    timeout: float = 2.0  # seconds to wait for another monitor's transaction

    @contextmanager
    def transaction(self, *, writes: bool) -> Iterator[sqlite3.Connection]:
        try:
            inode = self._prepare()
            try:
                with closing(self._connect()) as connection, connection:
                    connection.execute("BEGIN IMMEDIATE" if writes else "BEGIN")
                    yield connection
            except (sqlite3.DatabaseError, UnicodeDecodeError) as error:
                # Text that cannot be decoded gives an error with no code.
                if getattr(error, "sqlite_errorcode", _DAMAGED[0]) & 0xFF not in _DAMAGED:
                    raise
                raise self._replace(inode) from None
        except (OSError, sqlite3.Error) as error:
            why = error.strerror if isinstance(error, OSError) else error
            raise DatabaseError(f"Cannot use {self.path}: {why}.") from None

    def _prepare(self) -> int:
        """Returns the file's inode."""
        self.path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with suppress(FileExistsError):
            self.path.touch(0o600, exist_ok=False)
        found = self.path.stat()
        if self.path.is_file() and found.st_mode & 0o077:
            self.path.chmod(0o600)
        return found.st_ino

    def _connect(self) -> sqlite3.Connection:
        connection = sqlite3.connect(self.path, timeout=self.timeout, isolation_level=None)
        try:
            connection.executescript(self.schema)
        except Exception:
            connection.close()
            raise
        return connection

    def _replace(self, inode: int) -> Replaced:
        aside = self.path.with_name(f"{self.path.name}.damaged")
        if self._prepare() == inode:  # or another monitor has replaced it already
            self.path.replace(aside)
            self._prepare()
        with closing(sqlite3.connect(aside)) as old, closing(self._connect()) as new, new:
            new.execute("BEGIN IMMEDIATE")
            rescued = [_copy(table, old, new) for table in self.rescued]
        marks = "The done marks were kept" if all(rescued) else "Done marks may be lost"
        return Replaced(f"{self.path} was damaged, and is now {aside.name}. {marks}.")


def _copy(table: str, old: sqlite3.Connection, new: sqlite3.Connection) -> bool:
    """As many rows as can be read. True if that was all of them."""
    try:
        for row in old.execute(f"SELECT * FROM {table}"):
            new.execute(f"INSERT OR IGNORE INTO {table} VALUES ({','.join('?' * len(row))})", row)
    except (sqlite3.Error, UnicodeDecodeError):
        return False
    return True
