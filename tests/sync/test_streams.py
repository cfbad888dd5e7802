"""Whatever happens to a stream, nothing is missed."""

import asyncio
import gc
from contextlib import asynccontextmanager
from dataclasses import replace

import httpx
import pytest

from monitor.api.credentials import find_credential
from monitor.state.activity import is_read
from monitor.sync.pacing import Pacing
from monitor.sync.session.children import MAX_STREAMS
from monitor.sync.session.link import Ended, Live, Reconnecting
from tests.wiring import CHECKING, QUIET, until


def ids(thread):
    return [entry.event.id for entry in thread.transcript.everything.entries]


def true_ids(thread):
    return [event["id"] for event in thread.events]


@pytest.mark.parametrize("how", ["close", "reset", "mid_frame", "error", "silence"])
async def test_the_gap_behind_a_cut_is_filled_on_each_thread(service, session, wiring, how):
    child = session.spawn("reviewer")
    service.keepalive = 0.05
    live = await wiring.attach(session, silence=0.5)
    await until(lambda: child.watchers)
    service.faults.cut_streams(how)
    session.primary.says("missed")
    child.says("missed too")
    call = child.asks("bash", command="ls")
    await until(lambda: wiring.queue == [call.id])
    await until(lambda: ids(live.session.threads.get(child.id)) == true_ids(child))
    await until(lambda: ids(live.session.primary) == true_ids(session.primary))


@pytest.mark.parametrize(
    "refusal", [{"status": 429}, {"status": 503}, {"status": 200, "html": True}]
)
async def test_it_reopens_for_as_long_as_it_takes(service, session, wiring, refusal):
    live = await wiring.attach(session, first_pause=0.002)
    service.faults.refuse(**refusal, on="stream", times=8)
    service.faults.cut_streams("close")
    call = session.primary.asks("bash", command="ls")
    await until(lambda: isinstance(live.link, Reconnecting) and live.link.why)
    await until(lambda: wiring.queue == [call.id] and live.link == Live())


async def test_a_reconnect_does_not_read_the_whole_history_again(service, session, wiring):
    service.page_size = 100
    for number in range(1000):
        session.primary.says(str(number))
    live = await wiring.attach(session)
    service.received.clear()
    service.faults.cut_streams("reset")
    call = session.primary.asks("bash", command="ls")
    await until(lambda: wiring.queue == [call.id] and live.link == Live())
    assert len(service.received) <= 4


async def test_a_silent_stream_is_noticed_by_the_periodic_check(service, session, wiring):
    await wiring.attach(session, pacing=CHECKING)
    service.faults.cut_streams("silence")
    call = session.primary.asks("bash", command="ls")
    await until(lambda: wiring.queue == [call.id] and session.primary.watchers)


async def test_a_stream_can_be_dropped_while_it_closes(service, session, wiring):
    live = wiring.start(session)
    client, opened, dropped = live.history.client, live.history.client.stream, []

    @asynccontextmanager
    async def dropped_on_closing(*arguments):
        async with opened(*arguments) as frames:
            yield frames
            live.stream.drop()
            dropped.append(True)

    client.stream = dropped_on_closing
    await until(lambda: live.is_live)
    service.faults.cut_streams("close")
    await until(lambda: dropped)


async def test_a_preview_that_lost_deltas_is_never_spliced(service, session, wiring):
    live = await wiring.attach(session)
    draft, previews = session.primary.drafts(), live.session.primary.transcript.previews
    draft.write("one ")
    await until(lambda: draft.id in previews and previews[draft.id].text)
    service.faults.cut_streams("reset")
    draft.write("two ")
    await until(lambda: session.primary.watchers)
    delta = {"type": "content_delta", "index": 0, "content": {"type": "text", "text": "three"}}
    session.primary.emit(
        {"type": "event_delta", "event_id": draft.id, "delta": delta}, listed=False
    )
    marker = session.primary.emit({"type": "agent.marker"})
    await until(lambda: marker["id"] in live.session.primary.transcript.by_id)
    assert (previews[draft.id].text, previews[draft.id].stalled) == ("one ", True)
    draft.finish()
    await until(lambda: not previews)


@pytest.mark.parametrize(
    ("end", "how"),
    [
        (lambda session: session.archive(), "archived"),
        (lambda session: session.delete(), "deleted"),
        (lambda session: session.delete(silently=True), "deleted"),
        (lambda session: session.terminate(silently=True), "terminated"),
    ],
)
async def test_an_ending_is_noticed_and_the_transcript_kept(session, wiring, end, how):
    call = session.primary.asks("bash", command="ls")
    live = await wiring.attach(session, pacing=CHECKING)
    end(session)
    await until(lambda: live.link == Ended(how))
    assert wiring.queue == []
    assert call.id in ids(live.session.primary)


async def test_a_login_that_expires_is_refreshed(service, session, wiring, tmp_path, ant):
    token = tmp_path / "token"
    ant(f"[ $1 = profile ] || echo ANTHROPIC_AUTH_TOKEN=$(cat '{token}')")
    token.write_text(service.key)
    await wiring.attach(session, credential=find_credential({}, None))
    service.keys = {"made-up-second-token"}
    token.write_text("made-up-second-token\n")
    service.faults.cut_streams("close")
    call = session.primary.asks("bash", command="ls")
    await until(lambda: wiring.queue == [call.id])
    assert "oauth-2025-04-20" in service.received[-1].headers["anthropic-beta"]


async def test_a_key_that_expires_says_what_to_do(service, session, wiring):
    live = await wiring.attach(session, pacing=CHECKING)
    service.keys = set()
    await until(lambda: "set ANTHROPIC_API_KEY" in (getattr(live.link, "why", None) or ""))


async def test_one_childs_failing_stream_touches_no_other(service, session, wiring):
    broken, fine = session.spawn("broken"), session.spawn("fine")
    service.faults.refuse(500, on="stream", path=broken.id, times=float("inf"))
    live = await wiring.attach(session)
    await until(
        lambda: fine.watchers and live.children.trouble(live.session.threads.get(broken.id))
    )
    call = broken.asks("bash", command="ls")
    await until(lambda: wiring.queue == [call.id])
    await until(lambda: is_read(live.session, live.session.threads.get(broken.id)))
    assert (live.link, fine.watchers) == (Live(), 1)


async def test_at_most_32_children_are_followed_and_one_that_asks_is_among_them(session, wiring):
    run = session.workflow("Audit")
    workers = [run.spawn("worker") for _ in range(64)]
    await wiring.attach(session)
    await until(lambda: sum(worker.watchers for worker in workers) == MAX_STREAMS)
    left_out = next(worker for worker in workers if not worker.watchers)
    left_out.asks("bash", command="ls")
    await until(lambda: left_out.watchers and sum(w.watchers for w in workers) == MAX_STREAMS)


async def test_childrens_streams_reopen_spread_out(service, session, wiring):
    children = [session.spawn("worker") for _ in range(20)]
    await wiring.attach(session, pacing=replace(QUIET, spread=1))
    await until(lambda: all(child.watchers for child in children))
    service.received.clear()
    service.faults.cut_streams("close")
    await until(lambda: all(child.watchers for child in children))
    opened = [r.at for r in service.received if r.traffic == "stream" and "/threads/" in r.path]
    assert max(opened) - min(opened) > 0.3


async def test_waiting_childrens_streams_reopen_one_at_a_time_until_a_thread_works(
    service, session, wiring
):
    children = [session.spawn("reviewer") for _ in range(3)]
    for child in children:
        child.asks("bash", command="ls")
    session.primary.rests()
    live = await wiring.attach(session, pacing=replace(QUIET, idle_reopening=600))
    await until(lambda: all(child.watchers for child in children))
    for _ in range(3):  # each reconnection of the primary gives the children time to follow
        service.faults.cut_streams("close", session.primary)
        for child in children[1:]:
            service.faults.cut_streams("close", child)
        await until(lambda: not session.primary.watchers)
        await until(lambda: session.primary.watchers and live.is_live)
    opened = [r for r in service.received if r.traffic == "stream" and "/threads/" in r.path]
    assert len(opened) <= len(children) + 1
    session.primary.works()
    await until(lambda: all(child.watchers for child in children))


async def test_an_idle_session_costs_at_most_six_reads_a_minute(service, session, wiring):
    """With a minute scaled down to 0.6 s. A slow machine can only make the count smaller."""
    for _ in range(10):
        session.spawn("done").rests()
    session.primary.rests()
    scaled = Pacing(**{name: seconds / 100 for name, seconds in vars(Pacing()).items()})
    await wiring.attach(session, pacing=scaled)
    clock, before = asyncio.get_running_loop().time, len(service.received)
    began = clock()
    await until(lambda: len(service.received) >= before + 7)
    assert clock() - began > 0.6


async def test_a_task_that_dies_is_reported_and_started_again(session, wiring):
    await wiring.attach(session)
    tries = []

    async def work():
        tries.append(1)
        if len(tries) == 1:
            raise KeyError("oops")

    await wiring.fleet.tasks.supervise(work)
    assert len(tries) == 2
    assert "KeyError('oops')" in wiring.told.pop()


async def test_a_preview_that_is_not_on_screen_asks_for_no_frames(session, wiring):
    child = session.spawn("writer")
    live, frames = await wiring.attach(session), []
    await until(lambda: child.watchers)
    live.session.changes.listeners.append(lambda: frames.append(1))
    draft, previews = child.drafts(), live.session.threads.get(child.id).transcript.previews
    for _ in range(200):
        draft.write("x")
    await until(lambda: draft.id in previews and len(previews[draft.id].text) == 200)
    assert len(frames) < 20


async def test_a_preview_that_never_ends_stops_at_the_limit_on_an_event(session, wiring):
    transcript = (await wiring.attach(session)).session.primary.transcript
    draft = session.primary.drafts()
    for _ in range(20):
        draft.write("x" * 2**20)
    after = session.primary.emit({"type": "agent.future"})
    await until(lambda: after["id"] in transcript.by_id)
    assert [len(preview.text) // 2**20 for preview in transcript.open_previews] == [17]


async def test_a_closed_stream_is_freed_without_the_collector(service, session, wiring):
    def responses():
        return sum(isinstance(each, httpx.Response) for each in gc.get_objects())

    await wiring.attach(session)
    gc.collect()
    gc.disable()
    try:
        before = responses()
        for _ in range(10):
            seen = len(service.received)
            service.faults.cut_streams("close")
            await until(lambda seen=seen: service.received[seen:] and session.primary.watchers)
        assert responses() < before + 5
    finally:
        gc.enable()
