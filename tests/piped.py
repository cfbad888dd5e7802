"""Runs the program as a script would: with no terminal."""

import asyncio
import json
from asyncio.subprocess import PIPE
from contextlib import asynccontextmanager

from platformdirs import user_state_path

from monitor.records.decisions import DecisionLog
from tests.terminal import PROGRAM
from tests.wiring import until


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


class Running:
    """A command that goes on, and what it has printed so far."""

    def __init__(self, process):
        self.process, self._out, self._err = process, bytearray(), bytearray()
        self.reading = asyncio.gather(
            self._read(process.stdout, self._out), self._read(process.stderr, self._err)
        )

    @staticmethod
    async def _read(pipe, into):
        while piece := await pipe.read(1 << 16):
            into += piece

    @property
    def out(self):
        return self._out.decode(errors="replace")

    @property
    def err(self):
        return self._err.decode(errors="replace")

    async def says(self, *texts):
        await until(lambda: all(text in self.err for text in texts), lambda: self.err)

    async def ends(self):
        await until(self.reading.done, lambda: self.err)
        return await self.process.wait()


@asynccontextmanager
async def running(*arguments, **how):
    command = Running(await spawn(*arguments, **how))
    try:
        yield command
    finally:
        if command.process.returncode is None:
            command.process.kill()
        await command.ends()
    assert "A bug in the monitor" not in command.err


def shared_log():
    """The decision log that the commands write."""
    return DecisionLog(user_state_path("session-monitor") / "decisions.jsonl")


def logged():
    return [json.loads(line) for line in shared_log().path.read_text().splitlines()]
