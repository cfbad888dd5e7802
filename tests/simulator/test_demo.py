"""The demo at high speed, driven by the official SDK with strict response validation."""

import asyncio
from contextlib import asynccontextmanager

import anthropic
import pytest

from monitor.policy.policy import Allow, Ask, Circumstances, Deny, Policy
from monitor.protocol.events import parse_event
from monitor.records.policy_file import PolicyFile
from monitor.simulator import Answer, ToolResult
from monitor.simulator.demo import demo
from monitor.simulator.story import parts
from monitor.state.calls import Call
from monitor.state.session import Session

BETAS = ["managed-agents-2026-04-01"]
PREVIEWS = ["agent.message", "agent.thinking"]


@pytest.fixture
def playing(monkeypatch):
    @asynccontextmanager
    async def play(speed=400, many=False):
        async with asyncio.timeout(15), demo(speed, many=many) as show:
            for name in ("ANTHROPIC_AUTH_TOKEN", "ANTHROPIC_PROFILE", "ANTHROPIC_CUSTOM_HEADERS"):
                monkeypatch.delenv(name, raising=False)
            monkeypatch.setenv("ANTHROPIC_BASE_URL", show.url)
            monkeypatch.setenv("ANTHROPIC_API_KEY", show.key)
            monkeypatch.setenv("no_proxy", "127.0.0.1")
            async with anthropic.AsyncAnthropic(
                api_key=show.key, base_url=show.url, max_retries=0, _strict_response_validation=True
            ) as client:
                yield Operator(show, client.beta)
            assert show.service.mistakes == []

    return play


class Operator:
    def __init__(self, show, beta):
        self.show = show
        self.beta, self.api = beta, beta.sessions
        self.session = show.service.sessions[show.session_id]

    async def sends(self, **event):
        await self.api.events.send(self.session.id, events=[event])

    async def answers(self, call, result, **fields):
        if call.thread.address:
            fields["session_thread_id"] = call.thread.id
        await self.sends(
            type="user.tool_confirmation", tool_use_id=call.id, result=result, **fields
        )

    async def answers_all(self, result, *, until=None, **fields):
        done = until or self.show.finished.is_set
        while not done():
            await eventually(lambda: self.session.open_requests or done())
            for call in self.session.open_requests:
                await self.answers(call, result, **fields)

    def last_words(self, thread=None):
        events = (thread or self.session.primary).events
        said = [e["content"][0]["text"] for e in events if e["type"] == "agent.message"]
        return said[-1] if said else ""


async def eventually(condition):
    while not condition():
        await asyncio.sleep(0.001)


async def collect(stream, into):
    async for event in await stream:
        into.append(event)


async def test_the_sdk_reads_everything_in_a_job_that_is_allowed(playing):
    async with playing() as operator:
        api, session, service = operator.api, operator.session, operator.show.service
        await eventually(lambda: len(session.open_requests) == 3)
        child = session.open_requests[0].thread
        on_primary, on_child = [], []
        own = api.threads.events.stream(child.id, session_id=session.id, event_deltas=PREVIEWS)
        streams = asyncio.gather(
            collect(api.events.stream(session.id, event_deltas=PREVIEWS), on_primary),
            collect(own, on_child),
        )
        await eventually(lambda: child.streams and session.primary.streams)
        await operator.answers_all("allow")
        for stream in service.streams:
            stream.cut_off("close")
        await streams

        for events in (on_primary, on_child):
            final = [event for event in events if event.type == "agent.message"][-1]
            deltas = [e for e in events if e.type == "event_delta" and e.event_id == final.id]
            assert "".join(e.delta.content.text for e in deltas) == final.content[0].text

        service.page_size = 50
        sessions = [listed async for listed in api.list()]
        assert sessions[0].id == session.id
        assert sessions[0].outcome_evaluations[0].result == "satisfied"
        assert {listed.status for listed in sessions} == {"idle", "terminated"}
        for listed in sessions:
            truth = service.sessions[listed.id]
            ids = [event.id async for event in api.events.list(listed.id)]
            assert ids == [event["id"] for event in truth.primary.events]
        threads = [thread async for thread in api.threads.list(session.id)]
        assert {thread.agent.type for thread in threads} == {"agent", "advisor", "inline"}
        for thread in threads:
            ids = [e.id async for e in api.threads.events.list(thread.id, session_id=session.id)]
            assert ids == [event["id"] for event in session.threads[thread.id].events]

        files = [file async for file in operator.beta.files.list(scope_id=session.id, betas=BETAS)]
        assert [file.filename for file in files if file.downloadable] == ["report.md", "audit.csv"]
        report = await operator.beta.files.download(files[0].id, betas=BETAS)
        assert b"200 of 200" in await report.read()
        service.add_vault("Shop")
        for names in (operator.beta.agents, operator.beta.environments, operator.beta.vaults):
            assert [listed async for listed in names.list()]

        assert len(session.answers) >= 15
        assert 350 <= session.usage.cents < 500
        assert "200 of 200" in operator.last_words()
        assert "Denied" not in operator.last_words()


async def test_a_job_that_is_denied_says_what_it_left_undone(playing):
    async with playing() as operator:
        await eventually(lambda: operator.session.open_requests)
        call = operator.session.open_requests[0]
        await operator.answers_all("deny", deny_message="Not today")
        assert operator.session.answers[0] == Answer(call.id, "deny", call.thread.id, "Not today")
        assert "> Not today" in str(call.thread.events)
        for words in ("Not applied", "rm -rf", "Not today"):
            assert words in operator.last_words()


async def test_stopped_threads_stay_stopped_and_the_job_finishes(playing):
    async with playing() as operator:
        session = operator.session
        await eventually(lambda: len(session.open_requests) == 3)
        stopped = [call.thread for call in session.open_requests]
        archived = await operator.api.threads.archive(stopped[0].id, session_id=session.id)
        assert archived.archived_at
        await operator.sends(type="user.interrupt")
        lengths = [len(thread.events) for thread in stopped]
        await operator.answers_all("allow")
        assert [len(thread.events) for thread in stopped] == lengths
        assert "Stopped before finishing" in operator.last_words()

        await operator.sends(type="user.message", content=[{"type": "text", "text": "Thanks"}])
        await eventually(lambda: session.status == "idle")
        assert "> Thanks" in operator.last_words()


async def test_an_interrupted_coordinator_drops_its_message(playing):
    async with playing() as operator:
        lead = operator.session.primary
        while not lead.open_drafts:
            await asyncio.sleep(0)
        draft = lead.open_drafts[0]
        lead.interrupted()
        await operator.answers_all("allow")
        assert draft.id not in {event["id"] for event in lead.events}
        assert "Summary" in operator.last_words()


async def test_work_waits_at_the_budget_for_a_new_cap(playing):
    async with playing() as operator:
        session = operator.session

        async def caps(cents):
            limit = {"type": "limit", "max_list_cost": {"amount": str(cents), "currency": "USD"}}
            await operator.api.update(session.id, budget=limit)

        def paused():
            return session.at_budget and session.status == "idle" and not session.waiting

        await eventually(lambda: len(session.open_requests) == 3)
        await caps(session.usage.cents + 1)
        await operator.answers_all("allow", until=paused)
        assert not operator.show.finished.is_set()
        await caps(900)
        await operator.answers_all("allow")
        assert "200 of 200" in operator.last_words()


async def test_the_operator_can_answer_for_the_users_program(playing, monkeypatch):
    async def wait_for_ci(writer, fixed):
        return (await writer.call_program("run_ci", "Too late", seconds=1e6)).text

    monkeypatch.setattr(parts, "run_ci", wait_for_ci)
    async with playing() as operator:
        waiting = operator.session.waiting.values()
        await operator.answers_all("allow", until=lambda: any(call.custom for call in waiting))
        [call] = [call for call in waiting if call.custom]
        await operator.sends(
            type="user.custom_tool_result",
            custom_tool_use_id=call.id,
            session_thread_id=call.thread.id,
            content=[{"type": "text", "text": "All green"}],
        )
        await operator.answers_all("allow")
        assert operator.session.results == [ToolResult(call.id, "All green", False, call.thread.id)]
        assert "All green" in operator.last_words()


async def test_a_session_that_is_started_in_the_demo_replies(playing):
    async with playing() as operator:
        with pytest.raises(anthropic.NotFoundError):
            await operator.api.create(agent="agent_unknown", environment_id="env_demo")
        created = await operator.api.create(agent="agent_demo", environment_id="env_demo")
        operator.session = operator.show.service.sessions[created.id]
        await operator.sends(type="user.message", content=[{"type": "text", "text": "Hello"}])
        await eventually(lambda: operator.session.status == "idle")
        assert "> Hello" in operator.last_words()


async def test_among_many_one_is_new_one_fails_and_the_others_finish(playing):
    async with playing(speed=100, many=True) as operator:
        sessions = operator.show.service.sessions
        at_first = set(sessions)
        others = [s for s in sessions.values() if s.status == "running" and s != operator.session]
        await eventually(lambda: set(sessions) - at_first)
        others += [sessions[id] for id in set(sessions) - at_first]
        for operator.session in others:
            lead = operator.session.primary
            await operator.answers_all(
                "allow", until=lambda lead=lead: lead.stop_reason not in (None, "requires_action")
            )
            assert operator.session.answers
        endings = sorted(session.primary.stop_reason for session in others)
        assert endings == ["end_turn"] * 4 + ["retries_exhausted"]


async def test_a_script_that_fails_is_shown_and_raised(playing, monkeypatch):
    async def broken(actor):
        raise KeyError("no such line")

    monkeypatch.setattr(parts, "research", broken)
    with pytest.raises(ExceptionGroup, match="TaskGroup"):
        async with playing() as operator:
            await operator.show.finished.wait()
    assert "no such line" in str(operator.session.primary.events)


async def test_the_demos_policy_allows_denies_and_asks(playing, tmp_path):
    async with playing() as operator:
        await operator.answers_all("allow")
    (tmp_path / "policy.toml").write_text(operator.show.policy)
    policy = Policy(PolicyFile(tmp_path / "policy.toml").read())
    decisions = {}
    for call in operator.session.calls.values():
        if command := call.event["input"].get("command"):
            request = Call(parse_event(call.event), Session("sesn_1").primary)
            decisions[command] = type(policy.decide(request, Circumstances(call.thread.name)))
    assert decisions["cd /workspace/shop && git log --oneline -3 | head"] is Allow
    assert decisions["git push origin fix/flaky-checkout"] is Deny
    assert decisions["bash run.sh"] is next(iter(decisions.values())) is Ask
