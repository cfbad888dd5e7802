"""The decision log: one line for each answer that a monitor sent."""

import errno
import os
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from monitor.protocol.wire import Json, Model, dumps, loads
from monitor.text import without_secrets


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
class DecisionLog:
    path: Path

    def append(self, decision: Decision) -> None:
        line = without_secrets(dumps(dict(decision))).encode() + b"\n"
        self.path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with open(self.path, "a+b", buffering=0, opener=_private) as file:
            if (size := file.seek(0, os.SEEK_END)) and os.pread(
                file.fileno(), 1, size - 1
            ) != b"\n":
                line = b"\n" + line  # a line that was cut off must not take this one with it
            # One write to a file opened for appending, so two monitors' lines cannot interleave.
            if file.write(line) != len(line):
                raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    def of_session(self, session_id: str) -> Iterator[Decision]:
        with suppress(OSError), self.path.open(encoding="utf-8-sig", errors="replace") as file:
            for line in file:
                if session_id in line:
                    with suppress(ValueError):
                        decision = Decision.model_validate(loads(line))
                        if decision.session == session_id:
                            yield decision


def _private(path: str, flags: int) -> int:
    return os.open(path, flags, 0o600)
