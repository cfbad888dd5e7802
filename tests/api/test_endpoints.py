"""Each endpoint, between the client and the simulator."""

import asyncio
import time
from datetime import datetime

import pytest

from monitor.api.errors import ServiceError
from monitor.api.pace import Priority
from tests.wiring import until

INTERRUPT = {"type": "user.interrupt"}


async def listed(pages, field="id"):
    return [item[field] async for page in pages for item in page.items]


async def downloaded(client, file):
    async with client.download(file.id) as chunks:
        return [chunk async for chunk in chunks]


async def test_an_event_is_sent_once_and_other_posts_are_retried(service, session, wiring):
    service.faults.refuse(429, times=2)
    with pytest.raises(ServiceError, match="429"):
        await wiring.client().send(session.id, INTERRUPT)
    await wiring.client().set_budget(session.id, 900)
    assert [request.status for request in service.received] == [429, 429, 200]


async def test_a_post_that_hangs_holds_up_no_other_session(service, session, wiring):
    client, other = wiring.client(), service.session()
    release = service.faults.delay_reply(session.id)
    hanging = asyncio.create_task(client.send(session.id, INTERRUPT))
    await until(lambda: session.interrupts)
    await client.send(other.id, INTERRUPT)
    assert (other.interrupts, hanging.done()) == ([None], False)
    release.set()
    assert await hanging


async def test_sessions_are_filtered_by_the_service(service, session, wiring):
    client, busy, gone = wiring.client(), service.session(agent="Writer"), service.session()
    busy.primary.works()
    gone.archive()
    service.page_size = 1
    assert await listed(client.sessions()) == [busy.id, session.id]
    assert await listed(client.sessions(statuses=["running"])) == [busy.id]
    of_the_lead = client.sessions(agent_id="agent_demo", include_archived=True)
    assert await listed(of_the_lead) == [gone.id, session.id]


async def test_history_can_end_at_a_time(session, wiring):
    stamps = [f"2026-12-01T10:00:0{second}Z" for second in range(3)]
    for stamp in stamps:
        session.primary.emit({"type": "agent.thinking", "processed_at": stamp})
    end = datetime.fromisoformat(stamps[1]).timestamp()
    pages = wiring.client().history(session.id, Priority.VIEW, until=end)
    assert await listed(pages, "processed_at") == [stamps[1], stamps[0]]


async def test_a_stream_can_do_without_previews(service, session, wiring):
    async with wiring.client().stream(session.id, None, Priority.VIEW, previews=False) as frames:
        session.primary.says("Hello")
        service.faults.cut_streams("close")
        assert [frame async for frame in frames] == session.primary.events


async def test_names_are_listed_and_need_not_be_unique(service, wiring):
    client = wiring.client()
    for add in (service.add_agent, service.add_environment, service.add_vault) * 2:
        add("Twin")
    assert await listed(client.resources("agent"), "name") == ["Twin", "Twin", "Engineering Lead"]
    assert await listed(client.resources("environment"), "name") == ["Twin", "Twin", "Sandbox"]
    assert len(set(await listed(client.resources("vault")))) == 2


async def test_a_session_is_created_with_its_budget_and_first_message(service, wiring):
    events = [{"type": "user.message", "content": [{"type": "text", "text": "Go"}]}]
    reply = await wiring.client().create("agent_demo", "env_demo", 250, initial_events=events)
    session = service.sessions[reply["id"]]
    assert (session.budget, session.messages, session.status) == (250, ["Go"], "running")


async def test_outputs_are_listed_and_come_in_pieces(service, session, wiring):
    client, content = wiring.client(), bytes(range(256)) * 4096
    report, upload = session.delivers("report.bin", content), session.is_given("input.csv")
    service.session().delivers("another.txt", b"")
    assert await listed(client.files(session.id), "downloadable") == [False, True]
    service.faults.refuse(503)
    chunks = await downloaded(client, report)
    assert (b"".join(chunks), len(chunks) > 1) == (content, True)
    with pytest.raises(ServiceError, match="not downloadable"):
        await downloaded(client, upload)
    service.faults.break_download()
    with pytest.raises(ServiceError, match="Cannot reach"):
        await downloaded(client, report)


async def test_an_archived_session_is_not_asked_twice(service, session, wiring):
    session.archive()
    with pytest.raises(ServiceError, match=r"400.*archived"):
        await wiring.client().set_budget(session.id, 900)
    assert len(service.received) == 1


async def test_retry_after_can_be_a_date(service, session, wiring):
    service.faults.refuse(429, retry_at=time.time() + 120)
    with pytest.raises(ServiceError) as refused:
        await wiring.client().send(session.id, INTERRUPT)
    assert 60 < refused.value.retry_after <= 120
