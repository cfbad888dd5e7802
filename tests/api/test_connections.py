import asyncio

import httpx
import pytest

from monitor.api.connections import Connections


class Connection(httpx.AsyncBaseTransport):
    is_closed = False

    async def handle_async_request(self, request):
        async def body():
            yield b"all"

        if request.url.path == "/hang":
            await asyncio.Event().wait()
        return httpx.Response(200, content=body())

    async def aclose(self):
        self.is_closed = True


@pytest.fixture
def made():
    return []


@pytest.fixture
def http(made):
    def new():
        made.append(Connection())
        return made[-1]

    return httpx.AsyncClient(transport=Connections(new), base_url="http://test")


async def test_a_connection_is_used_again_however_many_are_busy(http, made):
    streams = [await http.send(http.build_request("GET", "/"), stream=True) for _ in range(50)]
    for _ in range(10):
        await http.get("/")
    assert len(made) == len(streams) + 1
    await http.aclose()
    assert all(each.is_closed for each in made)


async def test_one_that_is_cancelled_or_left_unread_is_closed(http, made):
    with pytest.raises(TimeoutError):
        await asyncio.wait_for(http.get("/hang"), 0.01)
    async with http.stream("GET", "/"):
        pass
    assert [each.is_closed for each in made] == [True, True]
