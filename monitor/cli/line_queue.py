"""Writes lines from a thread, so that a full pipe cannot block the event loop."""

import os
import select
import threading
from collections import deque
from collections.abc import Callable
from contextlib import suppress

_MOST_HELD = 2000  # lines
_PATIENCE = 1.0  # seconds that `flush` waits


class LineQueue:
    """A full queue drops its oldest lines, since the last ones say how the command ended."""

    def __init__(self, descriptor: int, note_of_dropped: Callable[[int], bytes]) -> None:
        self._descriptor, self._note_of_dropped = descriptor, note_of_dropped
        self._lines = deque[bytes](maxlen=_MOST_HELD)
        self._dropped = 0
        self._is_writing = False
        self._changed = threading.Condition()
        threading.Thread(target=self._write_for_ever, daemon=True).start()

    def put(self, line: bytes) -> None:
        with self._changed:
            self._dropped += len(self._lines) == self._lines.maxlen
            self._lines.append(line)
            self._changed.notify_all()

    def flush(self) -> None:
        """Wait a moment for every line to be written."""
        with self._changed:
            self._changed.wait_for(lambda: not (self._lines or self._is_writing), _PATIENCE)

    def _write_for_ever(self) -> None:
        while True:
            with self._changed:
                self._is_writing = False
                self._changed.notify_all()
                self._changed.wait_for(lambda: self._lines)
                note = self._note_of_dropped(self._dropped) if self._dropped else b""
                data = note + b"".join(self._lines)
                self._lines.clear()
                self._dropped, self._is_writing = 0, True
            with suppress(OSError):  # the reader has gone
                self._write(data)

    def _write(self, data: bytes) -> None:
        """Bypasses sys.stderr, because Python needs that object's lock in order to exit."""
        while data:
            try:
                data = data[os.write(self._descriptor, data) :]
            except BlockingIOError:  # another program made the pipe non-blocking
                select.select([], [self._descriptor], [])
