"""Replies that are too large, never end, or never reach the end of their list."""

import asyncio
import gzip
import math
import os
import sys
import zlib
from contextlib import aclosing
from itertools import chain, repeat
from pathlib import Path

import httpx
import pytest

from monitor.api.bodies import LIMIT, frames
from monitor.api.errors import ServiceError
from monitor.api.pace import Priority
from monitor.api.paging import walk
from monitor.protocol.wire import MAX_BYTES
from tests.api.servers import listening, replying
from tests.wiring import Wiring

STREAM = "200 OK\r\ncontent-type: text/event-stream"
GZIP = "\r\ncontent-encoding: gzip"
MEGABYTE = b"x" * 2**20
# Keeps each error, as a screen might, so that one which holds on to its bytes shows.
CAPPED_READER = """
import asyncio, os, resource, sys
from monitor.api.connect import connect
from monitor.api.errors import ServiceError
resource.setrlimit(resource.RLIMIT_DATA, (200_000_000,) * 2)

async def main():
    client, errors = connect(os.environ), []
    for _ in range(6):
        try:
            if sys.argv[1] == "stream":
                async with client.stream("sesn_1", None, 0) as frames:
                    await anext(frames)
            else:
                await client.session("sesn_1")
        except ServiceError as error:
            errors.append(error)
    print(errors[5])

asyncio.run(main())
"""


def endless_line():
    return chain([b"data: "], repeat(MEGABYTE))


def endless_lines():
    return repeat(b"data: " + MEGABYTE + b"\n")


def endless_short_lines():
    return repeat(b"data:ab\n" * 2**16)


def endless_gzip():
    packer = zlib.compressobj(wbits=31)
    first, again = (packer.compress(MEGABYTE) + packer.flush(zlib.Z_FULL_FLUSH) for _ in range(2))
    return chain([first], repeat(again * 500))


@pytest.mark.parametrize(
    ("how", "head", "body", "words"),
    [
        ("stream", STREAM, endless_line, "the queue may be incomplete"),
        ("stream", STREAM, endless_lines, "the queue may be incomplete"),
        ("stream", STREAM, endless_short_lines, "the queue may be incomplete"),
        ("stream", STREAM + GZIP, endless_gzip, "the queue may be incomplete"),
        ("read", "200 OK", endless_line, "the queue may be incomplete"),
        ("read", "200 OK" + GZIP, endless_gzip, "the queue may be incomplete"),
        ("read", "400 Bad Request", endless_line, "answered 400"),
    ],
)
async def test_an_endless_reply_is_refused_within_200_mb(how, head, body, words):
    async with listening(replying(head, body)) as address:
        reader = await asyncio.create_subprocess_exec(
            *(sys.executable, "-c", CAPPED_READER, how),
            env=os.environ | {"ANTHROPIC_BASE_URL": f"http://{address}"},
            cwd=Path(__file__).parents[2],
            stdout=asyncio.subprocess.PIPE,
        )
        try:
            printed, _ = await asyncio.wait_for(reader.communicate(), 60)
        finally:
            if reader.returncode is None:
                reader.kill()
    assert words in printed.decode()


async def history(wiring, session):
    pages = wiring.client().history(session.id, Priority.VIEW, order="asc")
    return [event["id"] async for page in pages for event in page.items]


async def test_an_event_too_large_to_allow_still_arrives(session, wiring):
    async with wiring.client().stream(session.id, None, Priority.VIEW) as coming:
        event = session.primary.emit({"type": "agent.tool_use", "input": "x" * (MAX_BYTES + 1)})
        assert await anext(coming) == event
    assert await history(wiring, session) == [event["id"]]


async def test_a_page_that_is_too_large_is_read_in_smaller_ones(service, session, wiring):
    for size in [LIMIT // 2] * 2 + [0] * 300:
        session.primary.emit({"type": "agent.message", "content": "x" * size})
    assert await history(wiring, session) == [event["id"] for event in session.primary.events]
    assert len(service.received) < 20


async def test_one_event_past_the_limit_is_said_to_be(session, wiring):
    session.primary.emit({"type": "agent.message", "content": "x" * LIMIT})
    with pytest.raises(ServiceError, match=r"32 MiB.*may be incomplete"):
        await history(wiring, session)


async def test_a_compressed_reply_is_read_whole_or_not_at_all(service, tmp_path):
    content = os.urandom(100_000) + MEGABYTE
    packed = gzip.compress(content)

    async def download(body):
        async with listening(replying("200 OK" + GZIP, lambda: [body])) as address:
            wiring = Wiring(f"http://{address}", service.key, tmp_path)
            async with aclosing(wiring.client()) as client, client.download("file_1") as pieces:
                return b"".join([piece async for piece in pieces])

    assert await download(packed) == content
    for broken in (packed[:-9], packed + b"more", content):
        with pytest.raises(ServiceError, match="damaged"):
            await download(broken)


@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("size", [1, 7, 1000])
async def test_frames_are_the_same_however_they_are_cut(ending, size):
    text = ': hi\n\nevent: ping\ndata: {}\n\ndata:{"a":\ndata: "é\u2028"}\n\ndata: no\n\ndata: {"cu'
    sent = text.replace("\n", ending).encode()

    async def body():
        for start in range(0, len(sent), size):
            yield sent[start : start + size]

    assert [frame async for frame in frames(httpx.Response(200, content=body()))] == [
        {"a": "é\u2028"},
        "no",
    ]


async def test_the_limit_is_on_one_frame_and_not_on_the_stream():
    count = LIMIT // len(MEGABYTE) + 2

    async def body():
        for _ in range(count):
            yield b"data: " + MEGABYTE + b"\n\n"

    sizes = [len(frame) async for frame in frames(httpx.Response(200, content=body()))]
    assert sizes == [len(MEGABYTE)] * count


async def test_a_cursor_that_repeats_is_never_followed_twice(service, session, wiring):
    service.page_size = 2
    for _ in range(3):
        session.primary.says("Hello")
    service.faults.loop_cursor()
    assert await history(wiring, session) == [event["id"] for event in session.primary.events]
    service.received.clear()
    service.faults.loop_cursor(math.inf)
    with pytest.raises(ServiceError, match="cursor repeats"):
        await history(wiring, session)
    assert len(service.received) == 4


async def test_a_service_that_ignores_the_cursor_gives_its_page_once():
    asked, given = [], []

    async def fetch(cursor, limit):
        asked.append(cursor)
        assert len(asked) <= 4
        return {"data": [{"id": "sesn_1", "created_at": "today"}], "next_page": "same"}

    with pytest.raises(ServiceError, match="cursor repeats"):
        async for page in walk(fetch, 100):
            given += page.items
    assert len(given) == 1
