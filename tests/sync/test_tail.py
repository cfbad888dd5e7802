import asyncio
import tracemalloc
from contextlib import asynccontextmanager

import pytest

from monitor.api.errors import ServiceError
from monitor.protocol.wire import timestamp
from monitor.sync.session.seen import Seen
from monitor.sync.session.tail import Tail
from tests.wiring import until


@asynccontextmanager
async def tailing(wiring, session, thread=None, check_every=600):
    tail, taken = Tail(wiring.client(), session.id, check_every), []
    await tail.find(thread)
    following = asyncio.create_task(tail.run(lambda e: taken.append(e.raw), wiring.tell))
    try:
        yield taken, following
    finally:
        following.cancel()
        await asyncio.wait([following])


@pytest.mark.parametrize("name", [None, "reviewer"])
@pytest.mark.parametrize("how", ["clean", "reset"])
async def test_reconnecting_loses_and_repeats_nothing(service, session, wiring, name, how):
    child, service.page_size = session.spawn("reviewer"), 4
    thread = child if name else session.primary
    async with tailing(wiring, session, name) as (taken, _):
        for _ in range(3):
            await until(lambda: thread.watchers)
            for number in range(10):
                thread.says(str(number))
                if number == 4:
                    service.faults.cut_streams(how)
                    service.faults.refuse(503, on="stream")
            await until(lambda: len(taken) >= len(thread.events))
        thread.says("last")
        await until(lambda: thread.events[-1] in taken)
    assert taken == thread.events
    assert len(wiring.told) == 1


async def test_a_rate_limit_is_waited_out_without_a_complaint(service, session, wiring):
    session.primary.says("hello")
    session.terminate()
    for path in ("/threads", "/events"):
        service.faults.refuse(429, on="read", path=path, times=6, retry_after=0.001)
    async with tailing(wiring, session) as (taken, following):
        await until(following.done)
    assert (taken, wiring.told) == (session.primary.events, [])


async def test_a_queued_message_is_passed_on_once_in_its_place(session, wiring):
    session.primary.works()
    async with tailing(wiring, session) as (taken, _):
        await until(lambda: session.primary.watchers)
        session.queue_message("Later")
        session.primary.says("First")
        session.deliver_messages()
        await until(lambda: len(taken) >= len(session.primary.events))
    assert taken == session.primary.events


@pytest.mark.parametrize("name", [None, "reviewer"])
@pytest.mark.parametrize(
    ("end", "word"),
    [
        (lambda session: session.terminate(), "terminated"),
        (lambda session: session.terminate(silently=True), "terminated"),
        (lambda session: session.archive(), "archived"),
        (lambda session: session.delete(silently=True), "deleted"),
    ],
)
async def test_it_ends_with_the_session(session, wiring, name, end, word):
    session.spawn("reviewer").rests()
    async with tailing(wiring, session, name, check_every=0.02) as (taken, following):
        await until(lambda: taken)
        end(session)
        await until(following.done)
    assert word in following.result()


@pytest.mark.parametrize("end", ["terminate", "delete"])
async def test_an_ending_on_the_stream_is_not_waited_for(service, session, wiring, end):
    session.primary.says("hello")
    async with tailing(wiring, session) as (taken, following):
        await until(lambda: taken)
        getattr(session, end)()
        await until(following.done)
    assert end in following.result()


async def test_a_silent_stream_loses_nothing(service, session, wiring):
    async with tailing(wiring, session, check_every=0.02) as (taken, _):
        await until(lambda: session.primary.watchers)
        session.primary.emit({"type": "agent.hologram"}, live=False)
        await until(lambda: taken == session.primary.events)


async def test_a_failure_to_pass_an_event_on_is_never_swallowed(service, session, wiring):
    def take(_):
        failed.append(True)
        raise BrokenPipeError

    tail, failed = Tail(wiring.client(), session.id, check_every=0.02), []
    await tail.find(None)
    following = asyncio.create_task(tail.run(take, wiring.tell))
    await until(lambda: sum(each.path.endswith("/events") for each in service.received) > 1)
    release = service.faults.hold("read")
    await until(lambda: service.received[-1].status is None)  # in the middle of a check
    session.primary.emit({"type": "agent.hologram"})
    await until(lambda: failed)
    release.set()
    await until(following.done)
    assert isinstance(following.exception(), BrokenPipeError)


async def test_a_revoked_key_ends_it(service, session, wiring):
    async with tailing(wiring, session, check_every=0.02) as (_, following):
        await until(lambda: session.primary.watchers)
        service.keys.clear()
        await until(following.done)
    with pytest.raises(ServiceError, match="401"):
        following.result()


def event(number, at=None):
    return {"id": f"e{number}", "processed_at": timestamp(1e9 + (number if at is None else at))}


def test_events_that_are_forgotten_are_still_not_repeated():
    seen, first = Seen(generation=10), [event(n, at=n // 3) for n in range(95)]
    assert list(filter(seen.sieve(), first)) == first
    later = [event(95, at=-500), event(96)]  # one is stamped long ago
    assert list(filter(seen.sieve(), first + later)) == later


def test_memory_is_level():
    is_new, sizes = Seen(generation=500).sieve(), []
    tracemalloc.start()
    for number in range(10_001):
        assert is_new(event(number))
        if number in (2000, 10_000):
            sizes.append(tracemalloc.get_traced_memory()[0])
    tracemalloc.stop()
    assert sizes[1] < sizes[0] * 1.5
