"""Small loopback servers that stand between the client and the simulator, or in its place."""

import asyncio
import socket
from contextlib import asynccontextmanager, suppress

import httpx


@asynccontextmanager
async def listening(handle, tls=None):
    """Gives HOST:PORT."""
    handlers = set()

    async def connected(reader, writer):
        handlers.add(asyncio.current_task())
        try:
            with suppress(OSError, asyncio.IncompleteReadError, asyncio.CancelledError):
                await handle(reader, writer)
        finally:
            writer.close()

    server = await asyncio.start_server(connected, "127.0.0.1", 0, ssl=tls)
    try:
        yield f"127.0.0.1:{server.sockets[0].getsockname()[1]}"
    finally:
        server.close()
        for handler in handlers:
            handler.cancel()
        await asyncio.gather(*handlers)


def replying(head, body):
    """A handler that answers any request with this head and the pieces that `body()` gives."""

    async def handle(reader, writer):
        await reader.readuntil(b"\r\n\r\n")
        writer.write(f"HTTP/1.1 {head}\r\nconnection: close\r\n\r\n".encode())
        for piece in body():
            writer.write(piece)
            await writer.drain()

    return handle


class Relay:
    """Passes every connection to one URL, whatever was asked for, and notes what that was."""

    def __init__(self, url):
        self._port = httpx.URL(url).port
        self.asked = []

    async def plain(self, reader, writer, first=b""):
        far_reader, far_writer = await asyncio.open_connection("127.0.0.1", self._port)
        far_writer.write(first)
        await asyncio.gather(_copy(reader, far_writer), _copy(far_reader, writer))

    async def http_proxy(self, reader, writer):
        head = await reader.readuntil(b"\r\n\r\n")
        self.asked.append(head.decode())
        if head.startswith(b"CONNECT"):
            writer.write(b"HTTP/1.1 200 OK\r\n\r\n")
            head = b""
        await self.plain(reader, writer, head)

    async def socks_proxy(self, reader, writer):
        await reader.readexactly(3)
        writer.write(b"\x05\x00")
        request = await reader.readexactly(10)
        self.asked.append(f"{socket.inet_ntoa(request[4:8])}:{int.from_bytes(request[8:])}")
        writer.write(b"\x05\x00\x00\x01" + bytes(6))
        await self.plain(reader, writer)


async def _copy(reader, writer):
    try:
        while data := await reader.read(2**16):
            writer.write(data)
    finally:
        writer.close()
