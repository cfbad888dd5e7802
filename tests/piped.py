"""Runs the program as a script would: with no terminal."""

import asyncio
import json
from asyncio.subprocess import PIPE

from tests.terminal import PROGRAM


async def spawn(*arguments, **how):
    pipes = {"stdin": PIPE, "stdout": PIPE, "stderr": PIPE}
    return await asyncio.create_subprocess_exec(PROGRAM, *arguments, **pipes | how)


async def piped(*arguments, given=b"", **how):
    """Its exit status, standard output and standard error."""
    process = await spawn(*arguments, **how)
    out, err = await process.communicate(given)
    return process.returncode, (out or b"").decode(), err.decode()


async def records(*arguments):
    status, out, err = await piped(*arguments, "--json")
    assert status == 0, err
    return [json.loads(line) for line in out.splitlines()]
