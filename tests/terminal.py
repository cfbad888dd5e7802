"""Runs a program in a real pseudo-terminal."""

import asyncio
import fcntl
import os
import pty
import re
import signal
import struct
import subprocess
import sys
import termios
import time
from pathlib import Path

import pyte

from tests.wiring import until

_INSTALLED = Path(sys.executable).with_name("session-monitor")
PROGRAM = os.environ.get("SESSION_MONITOR_UNDER_TEST", str(_INSTALLED))
_LEAVES_THE_SCREEN = b"\x1b[?1049l"


class Terminal:
    def __init__(self, *command, size=(100, 30), **popen):
        self.output = bytearray()
        self.arrivals = []  # when each read ended, and the length of the output by then
        self._screen = pyte.Screen(*size)
        self._parser, self._parsed = pyte.ByteStream(self._screen), 0
        self._fd, theirs = pty.openpty()
        self._set_size(*size)
        self.began = time.perf_counter()
        self.process = subprocess.Popen(
            command, stdin=theirs, stdout=theirs, stderr=theirs, start_new_session=True, **popen
        )
        os.close(theirs)
        self._is_open = True
        asyncio.get_running_loop().add_reader(self._fd, self._read)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait()
        asyncio.get_running_loop().remove_reader(self._fd)
        os.close(self._fd)

    def _read(self):
        try:
            data = os.read(self._fd, 1 << 16)
        except OSError:
            data = b""
        self.output += data
        self.arrivals.append((time.perf_counter(), len(self.output)))
        if not data:
            self._is_open = False
            asyncio.get_running_loop().remove_reader(self._fd)

    def _set_size(self, columns, rows):
        fcntl.ioctl(self._fd, termios.TIOCSWINSZ, struct.pack("HHHH", rows, columns, 0, 0))

    def resize(self, columns, rows):
        self._set_size(columns, rows)
        self.process.send_signal(signal.SIGWINCH)

    def type(self, keys):
        os.write(self._fd, keys if isinstance(keys, bytes) else keys.encode())

    def hang_up(self):
        asyncio.get_running_loop().remove_reader(self._fd)
        with open(os.devnull) as nothing:
            os.dup2(nothing.fileno(), self._fd)

    @property
    def echoes(self):
        return bool(termios.tcgetattr(self._fd)[3] & termios.ECHO)

    async def press_until(self, keys, condition):
        """The guard runs on the real clock here, so a key is repeated until it counts."""
        for _ in range(30):
            await asyncio.sleep(0.8)
            if condition():
                return
            self.type(keys)
        raise AssertionError(self.screen)

    @property
    def screen(self):
        self._parser.feed(bytes(self.output[self._parsed :]))
        self._parsed = len(self.output)
        return "\n".join(self._screen.display)

    async def shows(self, text):
        await until(lambda: text in self.screen, lambda: self.screen)

    async def ends(self):
        """Its exit status, and the lines that it printed after leaving the screen."""
        await until(
            lambda: not self._is_open and self.process.poll() is not None, lambda: self.screen
        )
        printed = bytes(self.output).rpartition(_LEAVES_THE_SCREEN)[2].decode()
        lines = re.sub(r"\x1b\[[?<>=\d;]*[a-zA-Z]", "", printed).strip().splitlines()
        return self.process.returncode, lines
