"""One open SSE connection: the frames that wait to be written to it, and how it ends."""

import asyncio
from typing import Literal

Cut = Literal["close", "reset", "mid_frame", "silence", "error"]


def frame(data: bytes, name: bytes = b"message") -> bytes:
    return b"event: %b\ndata: %b\n\n" % (name, data)


class Stream:
    def __init__(self, previews: frozenset[str]) -> None:
        self.previews = previews
        self.cut: Cut | None = None
        self._frames = [b": connected\n\n"]
        self._ready = asyncio.Event()
        self._ready.set()

    @property
    def ended(self) -> bool:
        return self.cut not in (None, "silence")

    def send(self, data: bytes) -> None:
        if self.cut is None:
            self._frames.append(data)
            self._ready.set()

    def cut_off(self, how: Cut) -> None:
        """Frames that were sent before this still arrive."""
        if not self.ended:
            self.cut = how
            self._ready.set()

    async def batch(self, keepalive: float) -> bytes:
        """Everything that is waiting, or a keepalive if nothing comes in time."""
        try:
            async with asyncio.timeout(keepalive):
                await self._ready.wait()
        except TimeoutError:
            self.send(b":keepalive\n\n")
        self._ready.clear()
        frames, self._frames = self._frames, []
        return b"".join(frames)
