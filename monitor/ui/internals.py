"""Every use of Textual's private API, so that an upgrade has one place to check."""

import os
import re
import signal
from contextlib import suppress
from select import select
from typing import Any

from textual import events
from textual._xterm_parser import XTermParser
from textual.app import App
from textual.driver import Driver
from textual.drivers.linux_driver import LinuxDriver
from textual.screen import Screen

from monitor.ui import terminal
from monitor.ui.input.decoder import ESCAPE, KITTY_REQUEST, Decoder
from monitor.ui.input.keys import SUSPEND
from monitor.ui.suspension import Suspension

_TEXTUALS_KITTY_REQUEST = re.compile(r"\x1b\[>\d+u")
_PAUSE = 0.1  # seconds, after which an Esc is not the start of a sequence


class PlainApp(App[str], inherit_bindings=False):
    """It can write to the terminal, and leaves reporting a crash to whoever runs it."""

    crash: BaseException | None = None

    def __init__(self) -> None:
        super().__init__()
        self.suspension = Suspension(self, self.write_to_terminal)

    def get_driver_class(self) -> type[Driver]:
        return TerminalDriver

    def write_to_terminal(self, sequence: str) -> None:
        if sequence.startswith(terminal.SET_TITLE):
            self.suspension.title = sequence
        if self._driver:
            self._driver.write(sequence)

    def display_now(self, screen: Screen[Any]) -> None:
        """Textual would first pass what has changed through three queues and a timer."""
        widgets = screen._compositor.visible_widgets
        if widgets and not any(widget._layout_required for widget in (screen, *widgets)):
            screen._dirty_widgets.update(each for each in widgets if each._repaint_required)
            screen._on_timer_update()

    def _handle_exception(self, error: Exception) -> None:
        # Textual's own report prints local variables, and so agents' text and perhaps the key.
        super()._handle_exception(error)
        self._exit_renderables.clear()
        self.crash = self.crash or getattr(error, "error", error)


class TerminalDriver(LinuxDriver):
    """Textual's, reading through our decoder and leaving suspension to the app."""

    _app: PlainApp

    def start_application_mode(self) -> None:
        super().start_application_mode()  # type: ignore[no-untyped-call]
        self._app.suspension.listen()

    def stop_application_mode(self) -> None:
        self._app.suspension.stop_listening()
        super().stop_application_mode()

    def write(self, data: str) -> None:
        super().write(KITTY_REQUEST if _TEXTUALS_KITTY_REQUEST.fullmatch(data) else data)

    def _run_input_thread(self) -> None:
        try:
            self._read_input()
        except Exception as error:  # Textual would print it, and exit as if all were well
            self._app.call_later(_raise, error)

    def _read_input(self) -> None:
        decoder, parser = Decoder(), XTermParser()
        while not self.exit_event.is_set():
            is_ready = select([self.fileno], [], [], _PAUSE)[0]
            text = decoder.feed(self._read()) if is_ready else decoder.pause()
            if text == ESCAPE and not is_ready:  # the parser would wait all over again
                self.process_message(events.Key("escape", ESCAPE))
                continue
            for message in [*(parser.feed(text) if text else ()), *parser.tick()]:
                if isinstance(message, events.Key) and message.key == SUSPEND.names:
                    os.kill(os.getpid(), signal.SIGTSTP)
                else:
                    self.process_message(message)

    def _read(self) -> bytes:
        with suppress(OSError):
            if data := os.read(self.fileno, 4096):
                return data
        # The terminal has gone, and rules must not go on answering where nobody can see.
        os.kill(os.getpid(), signal.SIGHUP)
        raise EOFError("The terminal was closed.")


def _raise(error: Exception) -> None:
    raise error
