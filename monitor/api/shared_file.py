"""A small JSON object that a machine's monitors change in turn. It may be lost at any time."""

import asyncio
import fcntl
import json
import os
import time
import zlib
from collections.abc import AsyncIterator
from contextlib import ExitStack, asynccontextmanager, suppress
from pathlib import Path

from monitor.protocol.wire import Json

_TRIES, _BETWEEN_TRIES = 40, 0.005  # for a lock that is held for some microseconds
_MOST_BYTES = 2**16
_UNUSED = 24 * 3600  # seconds, after which a file in the same folder is removed


class SharedFile:
    def __init__(self, path: Path) -> None:
        self._path = path
        with suppress(OSError):
            for other in path.parent.iterdir():
                if other.stat().st_mtime < time.time() - _UNUSED:
                    other.unlink()

    @asynccontextmanager
    async def changing(self) -> AsyncIterator[Json]:
        """Gives the object, and then saves it. It is empty if the file is damaged or unusable."""
        with ExitStack() as stack:
            file, fields = None, {}
            with suppress(OSError):
                file = await self._locked(stack)
                fields = _decoded(os.pread(file, _MOST_BYTES, 0))
            yield fields
            if file is not None:
                with suppress(OSError):
                    os.pwrite(file, _encoded(fields), 0)

    async def _locked(self, stack: ExitStack) -> int:
        file = self._open(stack)
        for _ in range(_TRIES):
            with suppress(BlockingIOError):
                fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
                return file
            await asyncio.sleep(_BETWEEN_TRIES)
        # Its holder has been suspended. It keeps the old file, and the others go on with a copy.
        if os.fstat(file).st_nlink:
            self._path.unlink()
            os.write(self._open(stack), os.pread(file, _MOST_BYTES, 0))
        return await self._locked(stack)

    def _open(self, stack: ExitStack) -> int:
        folder = self._path.parent
        if not folder.is_dir():
            folder.parent.mkdir(0o700, parents=True, exist_ok=True)
            folder.mkdir(0o700, exist_ok=True)
        file = os.open(self._path, os.O_RDWR | os.O_CREAT, 0o600)
        stack.callback(os.close, file)
        return file


def _encoded(fields: Json) -> bytes:
    text = json.dumps(fields).encode()
    return b"%08x %s\n" % (zlib.crc32(text), text)


def _decoded(stored: bytes) -> Json:
    """Only the first line counts: the rest is left from a longer one."""
    checksum, _, text = stored.partition(b"\n")[0].partition(b" ")
    return json.loads(text) if text and checksum == b"%08x" % zlib.crc32(text) else {}
