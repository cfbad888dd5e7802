"""Runs the --notify-command program."""

import asyncio
import json
import os
import signal
from asyncio.subprocess import DEVNULL, PIPE
from collections.abc import Sequence
from contextlib import suppress

from monitor.api.credentials import VARIABLES
from monitor.protocol.wire import Json
from monitor.text import json_without_secrets

_PATIENCE = 30


async def notify(command: Sequence[str], description: Json) -> str | None:
    """Run the program without a shell, with the JSON on its input. Returns an error or None."""
    environment = {name: value for name, value in os.environ.items() if name not in VARIABLES}
    try:
        # In a session of its own it cannot draw on, or read from, the operator's terminal.
        process = await asyncio.create_subprocess_exec(
            *command,
            stdin=PIPE,
            stdout=DEVNULL,
            stderr=DEVNULL,
            env=environment,
            start_new_session=True,
        )
    except OSError as error:
        return f"could not start ({error.strerror})"
    try:
        async with asyncio.timeout(_PATIENCE):
            await process.communicate(
                json_without_secrets(json.dumps(description)).encode() + b"\n"
            )
    except TimeoutError:
        return f"was stopped after {_PATIENCE} s"
    finally:
        if process.returncode is None:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)  # with whatever it has started
            await process.wait()
    return f"exited with status {process.returncode}" if process.returncode else None
