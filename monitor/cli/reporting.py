"""What is written outside the screens: sentences, the log and a crash. None holds the key."""

import logging
import shlex
import sys
import traceback
from argparse import Namespace
from contextlib import suppress
from pathlib import Path
from typing import TextIO

from monitor.cli.arguments import PROGRAM
from monitor.text import visible

log = logging.getLogger("monitor")


class Failure(Exception):
    """Its text is a sentence that names the cause and the next step."""


def say(words: str, file: TextIO | None = None) -> None:
    with suppress(OSError):  # the terminal may have hung up
        print(visible(words), file=file, flush=True)


def attach_command(session_id: str, arguments: Namespace) -> str:
    words = [PROGRAM, session_id]
    for flag in ("profile", "workspace"):
        if value := getattr(arguments, flag, None):
            words += [f"--{flag}", value]
    return shlex.join(words + ["--read-only"] * arguments.read_only)


class _Harmless(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        return visible(super().format(record))


def log_to(path: Path | None) -> None:
    """Without a file, nothing is logged: Python's fallback would write over the screen."""
    try:
        handler = logging.FileHandler(path, encoding="utf-8") if path else logging.NullHandler()
    except OSError as error:
        raise Failure(f"Cannot write the log to {path}: {error.strerror}.") from None
    handler.setFormatter(_Harmless("%(asctime)s %(levelname)s %(name)s %(message)s"))
    logging.basicConfig(handlers=[handler], force=True)
    log.setLevel(logging.INFO)


def report_crash(error: BaseException) -> None:
    log.error("Crashed", exc_info=error)
    say("".join(traceback.format_exception(error)), file=sys.stderr)
    say(f"That is a bug in {PROGRAM}. The session itself is not affected.", file=sys.stderr)
