"""Ctrl+Z: gives the terminal back to the shell, and takes it again."""

import asyncio
import os
import signal
import termios
from collections.abc import Callable

from textual import events
from textual.app import App

from monitor.ui import terminal

_NOTE = "Suspended. No rule answers and nothing alerts you until you return with fg.\n"


class Suspension:
    def __init__(self, app: App[str], write: Callable[[str], None]) -> None:
        self._app, self._write = app, write
        self.title = ""  # the sequence that last set the terminal's

    def listen(self) -> None:
        loop = asyncio.get_running_loop()
        loop.add_signal_handler(signal.SIGTSTP, self._step_aside, True)
        # After a SIGSTOP, which cannot be caught, the shell has drawn over the screen.
        loop.add_signal_handler(signal.SIGCONT, self._step_aside, False)

    def stop_listening(self) -> None:
        for number in (signal.SIGTSTP, signal.SIGCONT):
            asyncio.get_running_loop().remove_signal_handler(number)

    def _step_aside(self, stops: bool) -> None:
        self._write(self.title and terminal.RESTORE_TITLE)
        with self._app.suspend():
            if stops:
                os.write(1, _NOTE.encode())
                # The whole job, or the shell would go on waiting for a launcher such as `uv run`.
                # With no shell to return to, the system discards this signal.
                os.killpg(0, signal.SIGTSTP)
            termios.tcdrain(0)  # after `bg`, this stops the program until `fg`
        self._write(self.title and terminal.SAVE_TITLE + self.title)
        self._app.post_message(events.AppFocus())  # to the key guard, a surprise
