"""Reads a reply, and never holds more of it than the limit, compressed or not."""

import zlib
from collections.abc import AsyncGenerator, AsyncIterator
from contextlib import aclosing, suppress
from typing import Any

import httpx
from httpx_sse import EventSource

from monitor.api.errors import BadReply, TooLarge, error_message
from monitor.protocol.wire import MAX_BYTES, loads
from monitor.text import one_line

LIMIT = 2 * MAX_BYTES  # an event that is too large to allow must still arrive, to be denied
ERROR_LIMIT = 2**16

_PIECE = 2**16
_PER_LINE = 64  # bytes of memory that the decoder needs for a line, beyond its text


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


async def frames(response: httpx.Response) -> AsyncGenerator[Any, None]:
    """The data of each server-sent event, parsed. One that the stream ends within is dropped."""
    held = 0  # by the decoder, since its last event

    async def within_limit(body: AsyncIterator[bytes]) -> AsyncIterator[bytes]:
        nonlocal held
        async for piece in body:
            held += len(piece) + _PER_LINE * piece.count(b"\n")
            yield piece
            if held > LIMIT:
                raise TooLarge("an event", LIMIT)  # at a clean end, the decoder would copy it all

    with suppress(TooLarge):  # its traceback would keep the decoder's buffer alive
        async with aclosing(pieces(response)) as body:
            headers = {"content-type": "text/event-stream"}
            source = EventSource(httpx.Response(200, headers=headers, content=within_limit(body)))
            async for event in source.aiter_sse():
                held, text = 0, event.data.strip()
                if event.event == "error":
                    why = error_message(text) or one_line(text)
                    raise BadReply(f"The service ended the stream: {why}")
                if text and event.event != "ping":
                    yield _parsed(text)
        return
    raise TooLarge("an event", LIMIT)


def _parsed(text: str) -> Any:
    try:
        return loads(text)
    except ValueError:
        return text  # it becomes a malformed entry
