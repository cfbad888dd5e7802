"""Awkward history, and what attaching costs."""

import pytest

from monitor.api.pace import Priority
from monitor.protocol.bodies import Malformed
from monitor.state.activity import Activity, activity
from monitor.sync import tasks
from monitor.sync.session.following import LiveSession
from tests.wiring import CHECKING, PATIENCE, until


def entries(live):
    return [entry.event for entry in live.session.primary.transcript.everything.entries]


def message(text, **fields):
    return {"type": "agent.message", "content": [{"type": "text", "text": text}], **fields}


@pytest.mark.parametrize("fault", ["empty_pages", "loop_cursor", "expire_cursors"])
async def test_paging_survives(service, session, wiring, fault):
    service.page_size = 5
    call = session.spawn("reviewer").asks("bash", command="ls")
    for number in range(40):
        session.primary.says(str(number))
    live = wiring.start(session)
    await until(lambda: entries(live))
    getattr(service.faults, fault)()
    await until(lambda: live.session.primary.transcript.complete)
    assert [event.id for event in entries(live)] == [e["id"] for e in session.primary.events]
    assert wiring.queue == [call.id]


@pytest.mark.parametrize("is_live", [False, True])
async def test_the_services_order_outranks_timestamps(service, session, wiring, is_live):
    lead = session.primary
    live = await wiring.attach(session) if is_live else None
    service.faults.repeat_events(3)
    lead.emit(message("first"))
    service.faults.skew(0)
    lead.emit(message("tied"))
    service.faults.skew(-0.05)
    lead.emit(message("backwards"))
    lead.emit(message("undated", processed_at=None))
    lead.emit(message("nameless", id=""))
    lead.emit(message("last"))
    live = live or await wiring.attach(session)
    await until(lambda: len(entries(live)) >= 6)
    texts = [event.body.text for event in entries(live)]
    assert texts == ["first", "tied", "backwards", "undated", "nameless", "last"]


async def test_an_idle_that_comes_before_its_call_blocks_until_the_call_is_read(session, wiring):
    child = session.spawn("reviewer")
    live = await wiring.attach(session, pacing=CHECKING)
    call = child.asks("bash", command="ls", announce_first=True)
    await until(
        lambda: activity(live.session, live.session.threads.get(child.id)) is Activity.WAITING
    )
    assert wiring.queue == []
    call.appears()
    await until(lambda: wiring.queue == [call.id])


async def test_a_call_that_becomes_listable_late_is_found(session, wiring):
    live = await wiring.attach(session, pacing=CHECKING)
    call = {"type": "agent.tool_use", "name": "bash", "input": {}, "evaluated_permission": "ask"}
    late = session.primary.emit(call, live=False, listed=False)
    later = session.primary.emit(message("later"), live=False)
    await until(lambda: later["id"] in live.session.primary.transcript.by_id)
    session.list_late()
    await until(lambda: wiring.queue == [late["id"]])


async def test_a_malformed_event_is_one_entry_and_a_malformed_call_still_blocks(session, wiring):
    live, lead = await wiring.attach(session), session.primary
    lead.emit_bytes(b"{not json")
    lead.emit({"type": "agent.message", "content": 7})
    call = lead.emit({"type": "agent.tool_use", "input": "ls", "evaluated_permission": "ask"})
    lead.emit(message("fine"))
    await until(lambda: len(entries(live)) == 4)
    assert [event.kind is Malformed for event in entries(live)] == [True, True, True, False]
    assert activity(live.session, live.session.primary) is Activity.WAITING
    assert wiring.queue == [call["id"]]


async def test_an_old_request_is_found_before_the_history_after_it_is_read(
    service, session, wiring
):
    call = session.spawn("reviewer").asks("bash", command="ls")
    for _ in range(10_000):
        session.primary.uses("read", file_path="a.py").returns("text")
    live = wiring.start(session)
    await tasks.until(wiring.inbox.changes, lambda: wiring.queue == [call.id], within=PATIENCE)
    assert service.received[0].traffic == "stream"
    assert len(entries(live)) < 15_000


@pytest.mark.parametrize("refused", [None, "types[]", "created_at[lte]"])
async def test_a_check_finds_an_old_request_whichever_filter_the_service_refuses(
    service, session, wiring, refused
):
    service.page_size, child = 5, session.spawn("reviewer")
    call = child.asks("bash", command="ls")
    for _ in range(40):
        session.primary.uses("read", file_path="a.py").returns("text")
    if refused:
        service.faults.refuse(400, path="/events", query=refused, times=float("inf"))
    live = LiveSession(wiring.client(), session.id, tasks.Tasks(wiring.tell), CHECKING)
    await live.check(Priority.APPROVALS)
    assert [each.id for each in live.session.approvals.waiting.requests] == [call.id]
    assert any(each.status == 400 for each in service.received) is bool(refused)


async def test_an_answered_request_is_never_in_the_queue_while_history_loads(
    service, session, wiring
):
    service.page_size = 3
    child = session.spawn("reviewer")
    for _ in range(10):
        child.asks("bash", command="ls").answered_elsewhere("allow")
    live, seen = wiring.start(session), []
    live.session.changes.listeners.append(lambda: seen.extend(wiring.queue))
    live.children.study([live.session.threads.get_or_add(child.id)])
    await until(lambda: all(thread.transcript.complete for thread in live.session.threads.all))
    assert seen == []


async def test_attaching_to_a_short_session_takes_six_reads(service, session, wiring):
    for _ in range(5):
        session.spawn("done").rests()
    await wiring.attach(session)
    await wiring.supervisor.stop()
    assert len(service.received) <= 6


async def test_a_childs_history_is_not_taken_for_read_when_its_reader_crashes(
    session, wiring, monkeypatch
):
    child, live = session.spawn("reviewer"), await wiring.attach(session)
    child.says("Found it")
    child.rests()
    thread = await until(lambda: live.session.threads.get(child.id))
    await until(lambda: activity(live.session, thread) is not Activity.RUNNING)
    with monkeypatch.context() as broken:
        broken.setattr(live.history.client, "thread_history", lambda *_: 1 / 0)
        live.study([thread])
        await until(lambda: wiring.told)
        assert not thread.transcript.complete
    await until(lambda: thread.transcript.complete)
    assert set(thread.transcript.by_id) == {event["id"] for event in child.events}
    assert all("ZeroDivisionError" in words for words in wiring.told)
    wiring.told.clear()


async def test_with_async_tools_a_check_sees_a_result_that_only_the_child_has(service, wiring):
    session = service.session(async_tools=True)
    child = session.spawn("reviewer")
    closed, waiting = (child.asks("bash", command=command) for command in ("ls", "pwd"))
    child.emit({"type": "agent.tool_result", "tool_use_id": closed.id, "is_error": True})
    live = LiveSession(wiring.client(), session.id, tasks.Tasks(wiring.tell), CHECKING)
    await live.check(Priority.APPROVALS)
    assert [each.id for each in live.session.approvals.waiting.requests] == [waiting.id]
