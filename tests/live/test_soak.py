from tests.soak import soak


async def test_a_short_soak(service, wiring):
    struck = await soak(service, wiring, requests=200, seed=1)
    assert struck.total() == 50
