"""The decision log: one line for each answer that a monitor sent, even if it was then killed.

Monitors that share a log also share a folder beside it. It holds a record of each answer that the
log does not have yet, and a claim on each call that a person is answering.
"""

import errno
import fcntl
import hashlib
import os
import time
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

from monitor.policy.rules.projects import SessionDetails
from monitor.protocol.wire import Json, Model, dumps, loads
from monitor.records.log_reader import LogReader
from monitor.text import json_without_secrets

_LATELY = 2**16  # bytes at the end of the log
_CLAIM_LIFE = 30 * 86400  # seconds for which a denial that was never sent keeps rules away
_STOPPED = "The monitor was stopped before it knew whether the service had taken this."


class Decision(Model):
    version: int = 1
    time: str
    session: str
    thread: str | None
    agent: str | None
    call: str
    tool: str
    input: Json
    result: str
    reason: str | None
    by: str
    rule: str | None
    taken: bool | None
    error: str | None
    # What projects pick the session by. Lines written before 1.2.0 have none of it.
    coordinator: str | None = None
    coordinator_id: str | None = None
    repositories: tuple[str, ...] | None = None
    environment: str | None = None
    metadata: dict[str, str | None] | None = None

    @property
    def session_details(self) -> SessionDetails:
        metadata = tuple(self.metadata.items()) if self.metadata else ()
        return SessionDetails(
            self.coordinator, self.coordinator_id, self.repositories, self.environment, metadata
        )


@dataclass(frozen=True)
class InFlightRecord:
    """A file for an answer that is being sent. It stays locked while its monitor is running."""

    path: Path
    file: BinaryIO

    def remove(self) -> None:
        with self.file, suppress(OSError):
            self.path.unlink()


class DecisionLog:
    def __init__(self, path: Path) -> None:
        self.path, self._folder = path, path.with_suffix(".sending")
        self.is_behind = False  # `recover` has something to write
        self._only_in_memory: list[Decision] = []

    def append(self, decision: Decision) -> None:
        line = _line(decision)
        self.path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with open(self.path, "a+b", buffering=0, opener=_private) as file:
            if (size := file.seek(0, os.SEEK_END)) and os.pread(
                file.fileno(), 1, size - 1
            ) != b"\n":
                line = b"\n" + line  # a line that was cut off must not take this one with it
            # One write to a file opened for appending, so two monitors' lines cannot interleave.
            _write(file, line)

    def begin(self, decision: Decision, name: str = "") -> InFlightRecord | None:
        """Write an in-flight record.

        Returns None while another monitor is answering the same call.
        """
        self._make_folder()
        if record := self._take_over(
            self._folder / (name or _name(decision.session, decision.call))
        ):
            logged = self.path.stat().st_size if self.path.exists() else 0
            try:
                _write(record.file, b"%d %b" % (logged, _line(decision)))
            except OSError:
                record.remove()
                raise
        return record

    def finish(self, decision: Decision, record: InFlightRecord | None) -> None:
        """Log how an answer ended. If that raises OSError, the line is kept for `recover`."""
        try:
            self.append(decision)
        except OSError:
            self.is_behind = True
            if not self._set_aside(decision):
                self._only_in_memory.append(decision)
                if record:
                    record.file.close()  # it stays, in case this monitor stops first
                    record = None
            raise
        finally:
            if record:
                record.remove()

    def _set_aside(self, decision: Decision) -> bool:
        with suppress(OSError):
            if kept := self.begin(decision, f"{time.time_ns()}-{os.getpid()}"):
                kept.file.close()
                return True
        return False

    def recover(self) -> None:
        """Log what could not be logged earlier, and what killed monitors were sending."""
        self.is_behind = True
        with suppress(OSError):  # the next answer will say that the log cannot be written
            while self._only_in_memory:
                self.append(self._only_in_memory[0])
                del self._only_in_memory[0]
            for path in self._record_paths():
                if record := self._take_over(path):
                    record.remove()
            self.is_behind = False
            for path in self._folder.glob("*.claim"):
                if path.stat().st_mtime < time.time() - _CLAIM_LIFE:
                    path.unlink()

    def claim(self, session_id: str, call_id: str) -> None:
        """Tell other monitors that a person is answering, so that their rules give way."""
        with suppress(OSError):
            self._make_folder()
            self._claim_path(session_id, call_id).touch(0o600)

    def release_claim(self, session_id: str, call_id: str) -> None:
        with suppress(OSError):
            self._claim_path(session_id, call_id).unlink()

    def is_claimed(self, session_id: str, call_id: str, since: float) -> bool:
        with suppress(OSError):
            return self._claim_path(session_id, call_id).stat().st_mtime >= since
        return False

    def may_have_answered(self, call_id: str) -> bool:
        """Whether a monitor on this machine recently sent an answer that may have been accepted."""
        with suppress(OSError), self.path.open("rb") as file:
            file.seek(max(file.seek(0, os.SEEK_END) - _LATELY, 0))
            call = dumps(call_id).encode()
            return any(call in line and b'"taken": false' not in line for line in file)
        return False

    def _make_folder(self) -> None:
        self.path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        self._folder.mkdir(mode=0o700, exist_ok=True)

    def _claim_path(self, session_id: str, call_id: str) -> Path:
        return self._folder / f"{_name(session_id, call_id)}.claim"

    def _record_paths(self) -> list[Path]:
        return sorted(path for path in self._folder.glob("*") if not path.suffix)

    def _take_over(self, path: Path) -> InFlightRecord | None:
        """Lock a record, and log what it holds unless the log has that already."""
        with ExitStack() as unless_kept:
            file = unless_kept.enter_context(open(path, "a+b", buffering=0, opener=_private))
            try:
                fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                return None
            if not os.fstat(file.fileno()).st_nlink:  # its monitor has just finished with it
                return None
            file.seek(0)
            with suppress(ValueError):  # it is empty or cut off, so nothing had been sent
                offset, left = _parse_record(file.read())
                later = (d for d in self._logged(left.session, offset) if d.time >= left.time)
                if (left.call, left.result) not in ((d.call, d.result) for d in later):
                    error = left.error or (_STOPPED if left.taken is None else None)
                    self.append(left.model_copy(update={"error": error}))
            file.truncate(0)
            unless_kept.pop_all()
        return InFlightRecord(path, file)

    def of_session(self, session_id: str) -> Iterator[Decision]:
        """The session's decisions, including those that are not in the log yet."""
        unlogged = list(self._only_in_memory)
        for path in self._record_paths():
            with suppress(OSError, ValueError):
                unlogged.append(_parse_record(path.read_bytes())[1])
        yield from self._logged(session_id)
        yield from (decision for decision in unlogged if decision.session == session_id)

    def _logged(self, session_id: str, from_byte: int = 0) -> Iterator[Decision]:
        with suppress(OSError):
            for decision in LogReader(self.path, Decision, session_id, from_byte):
                if decision.session == session_id:
                    yield decision


def _name(session_id: str, call_id: str) -> str:
    return hashlib.sha256(dumps([session_id, call_id]).encode()).hexdigest()


def _parse_record(content: bytes) -> tuple[int, Decision]:
    """The size that the log had when the record was written, and the answer."""
    offset, _, line = content.partition(b" ")
    return int(offset), Decision.model_validate(loads(line.decode()))


def _write(file: BinaryIO, data: bytes) -> None:
    if file.write(data) != len(data):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))


def _line(decision: Decision) -> bytes:
    return json_without_secrets(dumps(dict(decision))).encode() + b"\n"


def _private(path: str, flags: int) -> int:
    return os.open(path, flags, 0o600)
