"""Reads a reply, and never holds more of it than the limit, compressed or not."""

import zlib
from collections.abc import AsyncGenerator, AsyncIterator
from contextlib import aclosing, suppress
from typing import Any

import httpx

from monitor.api.errors import BadReply, TooLarge, error_message
from monitor.protocol.wire import MAX_BYTES, loads
from monitor.text import one_line

LIMIT = 2 * MAX_BYTES  # an event that is too large to allow must still arrive, to be denied
ERROR_LIMIT = 2**16

_PIECE = 2**16


async def pieces(response: httpx.Response) -> AsyncGenerator[bytes, None]:
    """The body. httpx would inflate each read whole, and one read can hold 64 MB."""
    if response.headers.get("content-encoding", "identity").lower() == "identity":
        async for raw in response.aiter_raw():
            yield raw
        return
    inflater = zlib.decompressobj(zlib.MAX_WBITS | 32)  # gzip or deflate, by its header
    with suppress(zlib.error):
        async for raw in response.aiter_raw():
            while piece := inflater.decompress(raw, _PIECE):
                yield piece
                raw = b"" if inflater.eof else inflater.unconsumed_tail
            if inflater.unused_data:
                break
    if not inflater.eof or inflater.unused_data:
        raise BadReply("A compressed reply was damaged: check your network and any proxy.")


async def text_within(limit: int, response: httpx.Response) -> str | None:
    """The whole body, or None as soon as it is past the limit."""
    body = bytearray()
    async with aclosing(pieces(response)) as coming:
        async for piece in coming:
            body += piece
            if len(body) > limit:
                return None
    return body.decode(errors="replace")


async def frames(body: AsyncIterator[bytes]) -> AsyncGenerator[Any, None]:
    """The data of each server-sent event, parsed. One that the stream ends within is dropped."""
    unfinished, data, name, after_cr = bytearray(), bytearray(), b"", False
    async for read in body:
        piece, after_cr = read.removeprefix(b"\n") if after_cr else read, read.endswith(b"\r")
        *lines, rest = piece.replace(b"\r\n", b"\n").replace(b"\r", b"\n").split(b"\n")
        if lines:
            lines[0] = b"".join((unfinished, lines[0]))
            unfinished.clear()
        unfinished += rest
        for line in lines:
            if line.startswith(b"data:"):
                data += line[5:]
                data += b"\n"
            elif line.startswith(b"event:"):
                name = line[6:].strip()
            elif not line:
                text = data.decode(errors="replace").strip()
                data.clear()
                if name == b"error":
                    why = error_message(text) or one_line(text)
                    raise BadReply(f"The service ended the stream: {why}")
                if text and name != b"ping":
                    yield _parsed(text)
                name, text = b"", ""
        if len(unfinished) + len(data) > LIMIT:
            del unfinished, data, lines  # or the error's traceback would keep them
            raise TooLarge("an event", LIMIT)


def _parsed(text: str) -> Any:
    try:
        return loads(text)
    except ValueError:
        return text  # it becomes a malformed entry
