"""What the simulator accepts, refuses and breaks, seen by a plain HTTP client."""

import asyncio
import json
import math
import time
from contextlib import asynccontextmanager

import httpx
import pytest

from tests.simulator import Answer, Service, ToolResult, serve

HEADERS = {
    "x-api-key": "sk-made-up-key-for-tests",
    "anthropic-version": "2023-06-01",
    "anthropic-beta": "managed-agents-2026-04-01",
}


@pytest.fixture
def service():
    return Service(clock=lambda: 1_800_000_000)


@pytest.fixture
def session(service):
    return service.session(budget=100)


@pytest.fixture
async def http(service, session, monkeypatch):
    async with serve(service) as url:
        monkeypatch.setenv("ANTHROPIC_BASE_URL", url)
        base = f"{url}/v1/sessions/{session.id}"
        async with httpx.AsyncClient(base_url=base, headers=HEADERS, trust_env=False) as client:
            yield client


def itself(http):
    return str(http.base_url).rstrip("/")


async def send(http, *events):
    return await http.post("events", json={"events": events})


def confirm(call, result="allow", **fields):
    event = {"type": "user.tool_confirmation", "tool_use_id": call.id, "result": result}
    if call.thread.address:
        event["session_thread_id"] = call.thread.id
    return event | fields


def message(text):
    return {"type": "user.message", "content": [{"type": "text", "text": text}]}


def cap(amount):
    return {"budget": {"type": "limit", "max_list_cost": {"amount": amount, "currency": "USD"}}}


def of_type(events, kind):
    return [event for event in events if event["type"] == kind]


async def listed(http, path="events", **params):
    events = []
    while True:
        page = (await http.get(path, params=params)).raise_for_status().json()
        events += page["data"]
        if not page["next_page"]:
            return events
        params["page"] = page["next_page"]


@asynccontextmanager
async def watching(http, path="events/stream", **params):
    async with http.stream("GET", path, params=params) as response:
        yield response.raise_for_status()


async def streamed(response):
    lines = (await response.aread()).split(b"\n")
    return [json.loads(line[6:]) for line in lines if line.startswith(b"data: ")]


@pytest.mark.parametrize(
    ("path", "headers", "status"),
    [
        ("events", {"x-api-key": "sk-another"}, 401),
        ("events", {"anthropic-version": ""}, 400),
        ("events", {"anthropic-beta": ""}, 400),
        ("events/stream", {"anthropic-beta": ""}, 404),
        ("stream", {}, 404),
        ("threads/sthr_unknown", {}, 404),
        ("events?types[]=session.deleted", {}, 400),
        ("events?limit=1001", {}, 400),
        ("events?page=made-up", {}, 400),
        ("events?created_at[gt]=yesterday", {}, 400),
        ("threads/{primary}/events?order=desc", {}, 400),
    ],
)
async def test_a_bad_read_gets_an_error_body(http, session, path, headers, status):
    response = await http.get(path.format(primary=session.primary.id), headers=headers)
    assert response.status_code == status
    assert response.json()["request_id"] == response.headers["request-id"]


async def test_a_childs_call_and_its_answer_are_on_both_threads(http, service, session):
    child = session.spawn("reviewer")
    call = child.asks("bash", command="make deploy")
    assert session.open_requests == [call]
    await send(http, confirm(call))

    assert await call.decided()
    assert session.answers == [Answer(call.id, "allow", child.id)]
    assert (child.status, session.open_requests, service.mistakes) == ("running", [], [])
    on_primary, on_child = await listed(http), await listed(http, f"threads/{child.id}/events")
    [own_call] = of_type(on_child, "agent.tool_use")
    assert of_type(on_primary, "agent.tool_use") == [own_call | {"session_thread_id": child.id}]
    assert len({e["id"] for e in of_type(on_primary + on_child, "user.tool_confirmation")}) == 2


async def test_a_stale_answer_is_refused_or_ignored(http, session):
    call = session.primary.asks("bash", command="ls")
    call.answered_elsewhere("deny")
    assert (await send(http, confirm(call))).status_code == 400
    session.stale_answers_pass = True
    assert (await send(http, confirm(call))).status_code == 200
    assert (session.answers, len(session.repeats), await call.decided()) == ([], 2, False)


async def test_mistakes_are_noted(http, service, session):
    child = session.spawn("reviewer")
    await send(http, confirm(child.asks("bash"), session_thread_id=None))
    await send(http, confirm(session.primary.asks("bash"), session_thread_id=session.primary.id))
    await send(http, confirm(child.uses("read")))
    await send(http, {"type": "user.tool_result"})
    await send(http, confirm(child.asks("bash")), confirm(child.asks("bash")))
    assert len(service.mistakes) == 5


async def test_one_refused_event_fails_its_whole_post(http, session):
    call = session.primary.asks("bash")
    assert (await send(http, confirm(call), message(""))).status_code == 400
    assert (await send(http, confirm(call, deny_message="no"))).status_code == 400
    assert (await send(http, confirm(call, "deny", deny_message="x" * 10_001))).status_code == 400
    assert session.open_requests == [call]


async def test_a_custom_tool_takes_one_result_once_it_is_allowed(http, session):
    call = session.primary.asks("lookup", custom=True)
    result = message("42") | {"type": "user.custom_tool_result", "custom_tool_use_id": call.id}
    assert (await send(http, result)).status_code == 400
    await send(http, confirm(call))
    assert session.primary.status == "idle"
    assert [(await send(http, result)).status_code for _ in range(2)] == [200, 200]
    assert session.results == [await call.result()] == [ToolResult(call.id, "42")]


async def test_a_raw_call_can_be_answered(http, service, session):
    raw = session.primary.emit({"type": "agent.tool_use", "evaluated_permission": "escalate"})
    await send(http, confirm(session.calls[raw["id"]], "deny"))
    assert (session.answers, service.mistakes) == ([Answer(raw["id"], "deny")], [])


async def test_a_message_queues_until_the_turn_ends(http, session):
    session.primary.works()
    [queued] = (await send(http, message("Hurry"))).json()["data"]
    assert of_type(await listed(http), "user.message") == [queued]
    session.primary.rests()
    [processed] = of_type(await listed(http), "user.message")
    assert processed["id"] == queued["id"]
    assert set(processed) - set(queued) == {"processed_at"}


async def test_a_waiting_session_refuses_a_message(http, session):
    call = session.spawn("reviewer").asks("bash")
    session.primary.rests()
    assert session.primary.events[-1]["stop_reason"]["event_ids"] == [call.id]
    assert (await send(http, message("Hurry"))).status_code == 400


async def test_an_interrupt_stops_one_thread_or_all_but_a_runs(http, session):
    first, second = session.spawn("first").asks("bash"), session.spawn("second").asks("bash")
    in_run = session.workflow("sweep").spawn("worker").asks("bash")
    await send(http, {"type": "user.interrupt", "session_thread_id": first.thread.id})
    assert session.open_requests == [second, in_run]
    await send(http, {"type": "user.interrupt"})
    assert session.open_requests == [in_run]
    assert session.interrupts == [first.thread.id, None]


async def test_only_an_idle_child_is_archived(http, service, session):
    async def archive(thread):
        return (await http.post(f"threads/{thread.id}/archive")).status_code

    child, worker = session.spawn("reviewer"), session.workflow("sweep").spawn("worker")
    worker.rests()
    session.primary.rests()
    assert [await archive(thread) for thread in (session.primary, child, worker)] == [400] * 3
    child.asks("bash")
    service.faults.lag_archive()
    assert [await archive(child), await archive(child)] == [400, 200]
    assert (child.archived, session.open_requests) == (True, [])


async def test_work_pauses_at_the_budget_and_resumes_on_a_new_cap(http, session):
    child = session.spawn("reviewer")
    session.spends(100, child)
    assert session.primary.events[-1]["stop_reason"] == {"type": "budget_reached"}
    assert (await send(http, message("Go on"))).status_code == 400
    for amount in ("100", "1.50", 150):
        assert (await http.post(itself(http), json=cap(amount))).status_code == 400
    await http.post(itself(http), json=cap("101"))
    assert (session.budget, child.status) == (101, "running")
    await http.post(itself(http), json={"budget": None})
    assert (await http.post(itself(http), json=cap("500"))).status_code == 400


async def test_filters_and_pages_agree_with_the_events(http, service, session):
    service.page_size = 3
    for skew in (0, -0.05, 1, -0.5, 2):
        session.primary.says("Hello \ud800")
        service.faults.skew(skew)
    events = session.primary.events
    assert await listed(http) == events
    for pivot in (event["processed_at"] for event in events[::4]):
        kinds = ["agent.message", "span.model_request_start"]
        later = [e for e in events if e["processed_at"] > pivot and e["type"] in kinds]
        query = {"types[]": kinds, "created_at[gt]": pivot}
        assert await listed(http, order="desc", **query) == later[::-1]
        earlier = [e for e in events if e["processed_at"] <= pivot]
        assert await listed(http, **{"created_at[lte]": pivot}) == earlier


async def test_late_events_take_their_true_place(http, session):
    late = session.primary.emit({"type": "agent.thinking"}, listed=False)
    call = session.primary.asks("bash", announce_first=True)
    assert not {late["id"], call.id} & {event["id"] for event in await listed(http)}
    assert (await send(http, confirm(call))).status_code == 400
    session.list_late()
    call.appears()
    assert await listed(http) == session.primary.events


async def test_cursors_can_stall_loop_and_expire(http, service, session):
    session.primary.says("Hello")
    service.page_size = 2
    service.faults.empty_pages()
    empty = (await http.get("events")).json()
    assert empty["data"] == []
    again = {"page": empty["next_page"]}
    service.faults.loop_cursor()
    assert (await http.get("events", params=again)).json()["next_page"] == again["page"]
    service.faults.expire_cursors()
    assert (await http.get("events", params=again)).status_code == 400


async def test_previews_go_to_streams_that_asked_in_time(http, service, session):
    too_early = session.primary.drafts()
    asking = {"event_deltas[]": "agent.message"}
    async with watching(http, **asking) as eager, watching(http) as plain:
        too_early.write("Unseen")
        session.primary.says("Seen")
        service.faults.cut_streams("close")
        deltas = of_type(await streamed(eager), "event_delta")
        assert [delta["delta"]["content"]["text"] for delta in deltas] == ["Seen"]
        assert of_type(await streamed(plain), "event_delta") == []


@pytest.mark.parametrize("how", ["reset", "mid_frame"])
async def test_a_stream_can_break(http, service, session, how):
    async with watching(http) as stream:
        assert session.primary.watchers == 1
        service.faults.cut_streams(how)
        with pytest.raises(httpx.TransportError):
            await stream.aread()
    assert session.primary.watchers == 0


async def test_a_silenced_stream_drops_even_keepalives(http, service, session):
    service.keepalive = 0.001
    async with watching(http) as silenced:
        service.faults.cut_streams("silence")
        async with watching(http) as healthy:
            session.primary.says("Hello")
            async for line in healthy.aiter_lines():
                if line == ":keepalive":
                    break
        service.faults.cut_streams("error")
        assert [event["type"] for event in await streamed(silenced)] == ["error"]


async def test_a_post_can_be_lost_either_way(http, service, session):
    call = session.primary.asks("bash")
    for fault, answered in ((service.faults.lose_request, 0), (service.faults.lose_reply, 1)):
        fault()
        with pytest.raises(httpx.TransportError):
            await send(http, confirm(call))
        assert len(session.answers) == answered


async def test_a_held_post_waits_before_taking_effect(http, service, session):
    release = service.faults.hold("post")
    sending = asyncio.create_task(send(http, confirm(session.primary.asks("bash"))))
    async with asyncio.timeout(5):
        while not service.received:
            await asyncio.sleep(0.001)
    assert session.answers == []
    release.set()
    await sending
    assert len(session.answers) == 1


async def test_refusals_and_going_offline_last_until_cleared(http, service):
    service.faults.refuse(429, on="read", path="/threads", times=math.inf, retry_after=1.5)
    assert (await http.get("events")).status_code == 200
    assert (await http.get("threads")).headers["retry-after-ms"] == "1500"
    service.faults.offline = True
    with pytest.raises(httpx.TransportError):
        await http.get("events")
    service.faults.clear()
    await http.get("threads")
    assert [request.status for request in service.received] == [200, 429, None, 200]


async def test_a_rejected_thread_id_may_be_left_out_for_good(http, service, session):
    call = session.spawn("reviewer").asks("bash")
    service.faults.reject_thread_id = True
    assert "session_thread_id" in (await send(http, confirm(call))).json()["error"]["message"]
    service.faults.clear()
    await send(http, confirm(call, session_thread_id=None))
    assert (session.answers, service.mistakes) == ([Answer(call.id, "allow")], [])


async def test_a_deleted_session_says_so_and_is_gone(http, session):
    async with watching(http) as stream:
        session.delete()
        assert [event["type"] for event in await streamed(stream)] == ["session.deleted"]
    assert (await http.get(itself(http))).status_code == 404


async def test_the_earlier_dialect(http, service):
    session = service.session(dialect="earlier")
    session.spawn("reviewer").rests()
    assert (await http.get(f"../{session.id}/events/stream")).status_code == 404
    async with watching(http, f"../{session.id}/stream"):
        assert session.primary.watchers == 1
    assert (await listed(http, f"../{session.id}/threads"))[1]["agent_name"] == "reviewer"
    assert session.primary.events[-1]["type"] == "session.thread_idle"


async def test_shutdown_is_quick_and_quiet_with_requests_open(service, session, caplog):
    async with httpx.AsyncClient(headers=HEADERS, trust_env=False) as http:
        async with serve(service) as url:
            request = http.build_request("GET", f"{url}/v1/sessions/{session.id}/events/stream")
            await http.send(request, stream=True)
            began = time.monotonic()
        assert time.monotonic() - began < 1
    assert (session.primary.watchers, caplog.records) == (0, [])


async def test_a_grader_has_no_status_events(http, session):
    grader = session.starts_grading()
    assert (await listed(http, "threads"))[1]["status"] == "running"
    session.ends_grading()
    assert (await listed(http, "threads"))[1]["status"] == "idle"
    about_it = [e["type"] for e in await listed(http) if e.get("session_thread_id") == grader.id]
    assert about_it == ["session.thread_created"]


async def test_a_runs_request_outlives_the_sessions_turn(http, session):
    call = session.workflow("sweep").spawn("worker").asks("bash")
    session.ends_turn()
    assert session.primary.events[-1]["stop_reason"] == {"type": "end_turn"}
    await send(http, confirm(call))
    assert await call.decided()


async def test_at_the_budget_an_interrupt_works_until_all_have_paused(http, session):
    draft = session.primary.drafts()
    session.spends(100)
    for _ in range(2):
        assert (await send(http, {"type": "user.interrupt"})).status_code == 200
    assert (draft.over, session.interrupts) == (True, [None])


async def test_two_sessions_can_share_a_calls_id(http, service, session):
    ours, theirs = (s.primary.asks("bash", id="sevt_same") for s in (session, service.session()))
    await send(http, confirm(ours))
    assert (ours.id, ours.needs, theirs.needs) == (theirs.id, None, "answer")


async def test_sessions_are_listed_either_way_and_by_time(http, service, session):
    session.primary.works()  # the clock stands still, but its stamps move on
    newer = service.session()
    every = itself(http).removesuffix(f"/{session.id}")
    oldest, newest = await listed(http, every, order="asc", limit=1)
    assert [oldest["id"], newest["id"]] == [session.id, newer.id]
    assert await listed(http, every, **{"created_at[gt]": oldest["created_at"]}) == [newest]


async def test_a_child_can_fail_for_good_and_an_error_can_name_its_server(http, session):
    child = session.spawn("reviewer")
    child.fails("No connection", "exhausted", server="github")
    child.terminates()
    error, idle, terminated = (await listed(http, f"threads/{child.id}/events"))[-3:]
    assert error["error"]["mcp_server_name"] == "github"
    assert idle["stop_reason"] == {"type": "retries_exhausted"}
    assert terminated["type"] == "session.thread_status_terminated"


async def test_a_row_shows_a_short_turn_even_where_updated_at_does_not(http, service, session):
    service.moves_updated_at = False
    before = (await http.get(itself(http))).json()
    session.primary.says("Done")
    session.primary.rests()
    after = (await http.get(itself(http))).json()
    assert {key for key in after if after[key] != before[key]} == {"usage"}
