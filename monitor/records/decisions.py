"""The decision log: one line for each answer that a monitor sent, even if it was then killed."""

import errno
import fcntl
import hashlib
import os
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

from monitor.protocol.wire import Json, Model, dumps, loads
from monitor.text import without_secrets

_LATELY = 2**16  # bytes at the end of the log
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


@dataclass(frozen=True)
class InFlightRecord:
    """An answer that is being sent. It is locked for as long as its monitor lives."""

    path: Path
    file: BinaryIO

    def remove(self) -> None:
        with self.file, suppress(OSError):
            self.path.unlink()


@dataclass(frozen=True)
class DecisionLog:
    path: Path

    def append(self, decision: Decision) -> None:
        line = _line(decision)
        self.path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with open(self.path, "a+b", buffering=0, opener=_private) as file:
            if (size := file.seek(0, os.SEEK_END)) and os.pread(
                file.fileno(), 1, size - 1
            ) != b"\n":
                line = b"\n" + line  # a line that was cut off must not take this one with it
            # One write to a file opened for appending, so two monitors' lines cannot interleave.
            if file.write(line) != len(line):
                raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    def trace(self, decision: Decision) -> InFlightRecord | None:
        """Leave it on disk before sending. None while another monitor answers the same call."""
        self.path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        self._traces.mkdir(mode=0o700, exist_ok=True)
        name = hashlib.sha256(dumps([decision.session, decision.call]).encode()).hexdigest()
        if trace := self._take_over(self._traces / name):
            logged = self.path.stat().st_size if self.path.exists() else 0
            try:
                trace.file.write(b"%d %b" % (logged, _line(decision)))
            except OSError:
                trace.remove()
                raise
        return trace

    def recover(self) -> None:
        """Log the answers that monitors were sending when they were killed."""
        with suppress(OSError):  # the next answer will say that the log cannot be written
            for path in self._traces.iterdir():
                if trace := self._take_over(path):
                    trace.remove()

    def may_have_answered(self, call_id: str) -> bool:
        """A monitor here has lately sent an answer to it that the service took, or may have."""
        with suppress(OSError), self.path.open("rb") as file:
            file.seek(max(file.seek(0, os.SEEK_END) - _LATELY, 0))
            call = dumps(call_id).encode()
            return any(call in line and b'"taken": false' not in line for line in file)
        return False

    @property
    def _traces(self) -> Path:
        return self.path.with_suffix(".sending")

    def _take_over(self, path: Path) -> InFlightRecord | None:
        """Lock a trace, and log what it holds unless its monitor lived to do that."""
        with ExitStack() as unless_kept:
            file = unless_kept.enter_context(open(path, "a+b", buffering=0, opener=_private))
            try:
                fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                return None
            if not os.fstat(file.fileno()).st_nlink:  # its monitor has just finished with it
                return None
            file.seek(0)
            logged, _, line = file.read().partition(b" ")
            with suppress(ValueError):  # it is empty or cut off, so nothing had been sent
                left = Decision.model_validate(loads(line.decode()))
                if all(d.call != left.call for d in self.of_session(left.session, int(logged))):
                    self.append(left.model_copy(update={"error": _STOPPED}))
            file.truncate(0)
            unless_kept.pop_all()
        return InFlightRecord(path, file)

    def of_session(self, session_id: str, from_byte: int = 0) -> Iterator[Decision]:
        with suppress(OSError), self.path.open(encoding="utf-8-sig", errors="replace") as file:
            file.seek(from_byte)
            for line in file:
                if session_id in line:
                    with suppress(ValueError):
                        decision = Decision.model_validate(loads(line))
                        if decision.session == session_id:
                            yield decision


def _line(decision: Decision) -> bytes:
    return without_secrets(dumps(dict(decision))).encode() + b"\n"


def _private(path: str, flags: int) -> int:
    return os.open(path, flags, 0o600)
