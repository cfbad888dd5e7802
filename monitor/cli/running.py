"""Runs a command to its exit code, however it ends."""

import asyncio
import atexit
import logging
import os
import signal
import sys
import traceback
from argparse import Namespace
from inspect import iscoroutinefunction
from pathlib import Path

from monitor.api.credentials import SECRETS
from monitor.api.errors import ServiceError
from monitor.api.variables import setting
from monitor.cli import tuning
from monitor.cli.output import PROGRAM, CommandError, say
from monitor.text import keep_secret, visible

log = logging.getLogger("monitor")

_WITHOUT_A_TERMINAL = {
    "attach": f"use `{PROGRAM} export` to write a session to a file",
    "start": "add --detach",
    "watch": "add --headless",
}


def run(arguments: Namespace) -> int:
    for variable in SECRETS:  # even where it is not used
        keep_secret(setting(os.environ, variable))
    try:
        _log_to(arguments.log_file, has_screen=arguments.screen)
        if arguments.screen and not (os.isatty(0) and os.isatty(1)):
            instead = _WITHOUT_A_TERMINAL.get(arguments.command, _WITHOUT_A_TERMINAL["attach"])
            raise CommandError(
                "This needs a terminal, and its input or output is not one: run it without a pipe, "
                f"or {instead}."
            )
        if not iscoroutinefunction(arguments.run):
            return _run_blocking(arguments)
        return asyncio.run(_until_told_to_stop(arguments))
    except (CommandError, ServiceError) as error:
        say(str(error))
        return error.code if isinstance(error, CommandError) else 1
    except (Exception, asyncio.CancelledError) as error:
        if isinstance(error, BrokenPipeError) and not arguments.screen:
            return 0  # the reader, such as head, has all that it wants
        log.error("Crashed", exc_info=error)
        say("".join(traceback.format_exception(error)))
        say(f"That is a bug in {PROGRAM}. The session itself is not affected.")
        return 1


def _run_blocking(arguments: Namespace) -> int:
    """For a command that only computes. A signal raises in it, wherever it has got to."""
    for number in (signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, lambda received, _: sys.exit(128 + received))
    tuning.start_collecting()
    return arguments.run(arguments) or 0


async def _until_told_to_stop(arguments: Namespace) -> int:
    """A signal cancels the command, so that it restores the terminal and leaves no half file."""
    loop, task = asyncio.get_running_loop(), asyncio.current_task()
    assert task
    signalled: list[int] = []

    def stop(number: int) -> None:
        signalled.append(128 + number)
        task.cancel()

    loop.add_signal_handler(signal.SIGTERM, stop, signal.SIGTERM)
    # Textual never finishes closing a terminal that hung up, and nohup means to outlive one.
    if not arguments.screen and signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:
        loop.add_signal_handler(signal.SIGHUP, stop, signal.SIGHUP)
    loop.call_later(1, tuning.once_started)
    try:
        code: int = await arguments.run(arguments) or 0
        if task.cancelling():  # Textual takes a cancellation for an ordinary exit
            raise asyncio.CancelledError
    except asyncio.CancelledError:
        if signalled:
            return signalled[0]
        raise
    return code


class _Harmless(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        return visible(super().format(record))


class _LogFile(logging.FileHandler):
    """After a line that cannot be written, as on a full disk, it says so once and goes on."""

    def __init__(self, path: Path, *, has_screen: bool) -> None:
        super().__init__(path, encoding="utf-8")
        self._has_screen, self._has_failed = has_screen, False

    def handleError(self, record: logging.LogRecord) -> None:
        if not isinstance(error := sys.exception(), OSError):
            super().handleError(record)
        elif not self._has_failed:
            self._has_failed = True
            words = f"Cannot write the log to {self.baseFilename}: {error.strerror}."
            if self._has_screen:  # which hides standard error
                atexit.register(say, words)
            else:
                say(words)


def _log_to(path: Path | None, *, has_screen: bool) -> None:
    """Without a file, nothing is logged: Python's fallback would write over the screen."""
    try:
        handler = _LogFile(path, has_screen=has_screen) if path else logging.NullHandler()
    except OSError as error:
        raise CommandError(f"Cannot write the log to {path}: {error.strerror}.") from None
    handler.setFormatter(_Harmless("%(asctime)s %(levelname)s %(name)s %(message)s"))
    logging.basicConfig(handlers=[handler], force=True)
    log.setLevel(logging.INFO)
