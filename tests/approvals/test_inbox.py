"""Each answer reaches the service once, or the operator is told."""

import json
from dataclasses import replace
from math import inf

import pytest
from pydantic import SecretStr

from monitor import simulator
from monitor.api.credentials import Credential
from monitor.approvals.answers import Recorded, Withdrawn
from monitor.policy.rules.syntax import parse_rule
from tests.wiring import QUIET, until


async def answered(wiring, verdict="allow"):
    [answer] = wiring.inbox.answer((await until(lambda: wiring.inbox.requests))[:1], verdict)
    await until(lambda: not wiring.inbox.in_flight)
    return answer


def posts(service):
    return [request.body["events"] for request in service.received if request.method == "POST"]


@pytest.fixture
def call(session):
    return session.spawn("reviewer").asks("bash", command="ls")


@pytest.mark.parametrize(("fault", "sendings"), [("lose_reply", 1), ("lose_request", 2)])
async def test_after_a_lost_post_it_looks_before_sending_again(
    service, session, call, wiring, fault, sendings
):
    await wiring.attach(session)
    service.faults.cut_streams("silence")
    getattr(service.faults, fault)()
    assert isinstance((await answered(wiring)).state, Recorded)
    assert session.answers == [simulator.Answer(call.id, "allow", call.thread.id)]
    assert len(posts(service)) == sendings


@pytest.mark.parametrize("stale_answers_pass", [False, True])
async def test_a_race_that_is_lost_says_how(service, session, call, wiring, stale_answers_pass):
    session.stale_answers_pass = stale_answers_pass
    live = await wiring.attach(session)
    release = service.faults.hold("post")
    wiring.inbox.answer([wiring.inbox.requests[0]], "allow")
    await until(lambda: posts(service))
    call.answered_elsewhere("deny", "no way")
    await until(lambda: live.session.approvals.answer(call.id))
    release.set()
    await until(lambda: wiring.told)
    assert wiring.told == [
        "Your answer to reviewer's bash came too late: denied elsewhere (no way)."
    ]


async def test_a_400_that_names_the_thread_field_drops_it_from_answers_only(
    service, session, call, wiring
):
    other = session.spawn("writer")
    other.asks("bash", command="pwd")
    service.faults.reject_thread_id = True
    live = await wiring.attach(session)
    await answered(wiring)
    await answered(wiring)
    wiring.supervisor.visited[live].interrupt(live.session.threads.get(other.id))
    await until(lambda: session.interrupts)
    assert ["session_thread_id" in event for [event] in posts(service)] == [
        True,
        False,
        False,
        True,
    ]


async def test_a_429_is_waited_out(service, session, call, wiring):
    await wiring.attach(session)
    service.faults.refuse(429, on="post", times=2, retry_after=0.05)
    await answered(wiring)
    first, second, _ = (request.at for request in service.received if request.method == "POST")
    assert call.answer
    assert second - first >= 0.05


async def test_detaching_waits_for_an_answer_in_flight(session, call, wiring):
    await wiring.attach(session)
    wiring.inbox.answer([wiring.inbox.requests[0]], "allow")
    assert await wiring.supervisor.stop() == []
    assert call.answer


async def test_detaching_says_what_was_not_sent(service, session, call, wiring):
    await wiring.attach(session, pacing=replace(QUIET, parting=0.05))
    service.faults.hold("post")
    wiring.inbox.answer([wiring.inbox.requests[0]], "allow")
    [complaint] = await wiring.supervisor.stop()
    assert "reviewer's bash may not have been sent" in complaint
    assert json.loads(wiring.log.path.read_text())["taken"] is None


async def test_a_rule_for_one_agent_allows_only_that_agent(session, wiring):
    mine = session.spawn("reviewer").asks("read", file_path="a.py")
    secret = session.spawn("reviewer").asks("read", file_path=".env")
    theirs = session.spawn("writer").asks("read", file_path="a.py")
    await wiring.attach(session, allow=["reviewer=read"])
    await until(lambda: mine.answer and wiring.log.path.exists())
    assert wiring.queue == [secret.id, theirs.id]
    line = json.loads(wiring.log.path.read_text())
    assert line | {"time": ""} == {
        "version": 1,
        "time": "",
        "session": session.id,
        "thread": mine.thread.id,
        "agent": "reviewer",
        "call": mine.id,
        "tool": "read",
        "input": {"file_path": "a.py"},
        "result": "allow",
        "reason": None,
        "by": "rule",
        "rule": "reviewer=read",
        "taken": True,
        "error": None,
        "coordinator": "Engineering Lead",
        "coordinator_id": session.primary.agent["id"],
        "repositories": [],
        "environment": "env_demo",
        "metadata": {},
    }


async def test_a_rules_answer_that_is_refused_goes_to_the_person(service, session, call, wiring):
    service.faults.refuse(400, on="post")
    await wiring.attach(session, allow=["bash:ls"])
    await until(lambda: wiring.told)
    assert (wiring.queue, len(posts(service))) == ([call.id], 1)
    assert not wiring.inbox.tally.total()


async def test_a_log_that_cannot_be_written_stops_nothing(session, call, wiring):
    wiring.log.path.parent.write_text("a file, where the folder should be")
    await wiring.attach(session)
    await answered(wiring)
    assert call.answer
    assert "The decision log was not written" in wiring.told[0]


@pytest.mark.parametrize("fault", ["no link", "503"])
async def test_a_batch_that_cannot_be_sent_returns_together(service, session, wiring, fault):
    calls = [session.primary.asks("bash", command=f"make {n}") for n in range(200)]
    await wiring.attach(session)
    service.faults.offline = fault == "no link"
    service.faults.refuse(503, on="post", times=inf)
    wiring.inbox.answer(wiring.inbox.requests, "allow")
    await until(lambda: wiring.queue)
    assert (wiring.queue, wiring.inbox.count) == ([call.id for call in calls], 200)
    assert "The same goes for 199 more." in wiring.told[-1]


async def test_an_interrupt_goes_first_and_takes_back_an_allow_that_is_held_up(
    service, session, call, wiring
):
    live = await wiring.attach(session)
    service.faults.refuse(429, on="post", retry_after=600)
    [answer] = wiring.inbox.answer(wiring.inbox.requests, "allow")
    assert "Sending 1 answer is held up" in await until(lambda: wiring.inbox.held_up)
    wiring.supervisor.visited[live].interrupt(live.session.threads.get(call.thread.id))
    await until(lambda: session.interrupts and not wiring.inbox.in_flight)
    assert (type(answer.state), session.answers, wiring.inbox.held_up) == (Withdrawn, [], None)
    assert json.loads(wiring.log.path.read_text())["taken"] is False


@pytest.mark.parametrize("how", ["removed", "taken out of the file"])
async def test_a_rules_unsent_allows_go_with_it(service, session, wiring, tmp_path, how):
    calls = [session.primary.asks("read", file_path=f"/{n}") for n in range(17)]
    (policy := tmp_path / "policy.toml").write_text('version = 1\nallow = ["read"]')
    release = service.faults.hold("post")
    await wiring.attach(session, policy=policy, pacing=replace(QUIET, policy_check=600))
    await until(lambda: posts(service))
    if how == "removed":
        wiring.inbox.rulebook.remove(session.id, *wiring.inbox.rulebook.from_file)
    else:
        policy.write_text("version = 1")
    release.set()
    await until(lambda: not wiring.inbox.in_flight)
    assert [answer.call for answer in session.answers] == [calls[0].id]  # its POST had left
    assert wiring.queue == [call.id for call in calls[1:]]


async def test_a_post_that_hangs_holds_up_no_other_session(service, wiring):
    stuck, free = (service.session().primary.asks("bash", command="ls") for _ in range(2))
    await wiring.watch()
    await until(lambda: len(wiring.queue) == 2)
    service.faults.hold("post", wiring.inbox.requests[0].session.id)
    wiring.inbox.answer(wiring.inbox.requests, "allow")
    await until(lambda: free.answer)
    assert stuck.answer is None


async def test_a_rule_does_not_try_again_while_an_interrupt_is_held_up(
    service, session, call, wiring
):
    service.faults.refuse(429, on="post", times=4)
    live = await wiring.attach(session, allow=["bash:ls"])
    await until(lambda: wiring.queue)
    release = service.faults.hold("post")
    wiring.supervisor.visited[live].interrupt(live.session.threads.get(call.thread.id))
    wiring.inbox.rulebook.add(session.id, [parse_rule("read")])  # so all are judged again
    assert not wiring.inbox.in_flight
    release.set()
    await until(lambda: session.interrupts)
    assert session.answers == []


async def test_an_allow_that_is_withdrawn_while_the_login_is_renewed_is_not_sent(
    service, session, call, wiring, ant, tmp_path
):
    waiting = f"touch {tmp_path}/asked; until [ -e {tmp_path}/go ]; do sleep 0.01; done"
    ant(f"{waiting}; echo ANTHROPIC_AUTH_TOKEN=made-up-second-token")
    await wiring.attach(session, credential=Credential("login", SecretStr(service.key)))
    service.faults.refuse(401, on="post")
    service.keys = {service.key, "made-up-second-token"}
    wiring.inbox.rulebook.add(session.id, [rule := parse_rule("bash:ls")])
    await until((tmp_path / "asked").exists)
    wiring.inbox.rulebook.remove(session.id, rule)
    (tmp_path / "go").touch()
    await until(lambda: wiring.queue)
    assert session.answers == []


async def test_a_new_deny_rule_answers_a_request_whose_allow_was_held_up(
    service, session, call, wiring
):
    service.faults.refuse(429, on="post", retry_after=1)
    await wiring.attach(session, allow=["bash:ls"])
    await until(lambda: wiring.inbox.held_up)
    wiring.inbox.rulebook.add(session.id, [parse_rule("bash:ls", "deny")])
    await until(lambda: session.answers)
    assert [answer.result for answer in session.answers] == ["deny"]


async def test_saving_after_the_file_has_gone_keeps_what_it_denied(session, wiring, tmp_path):
    (policy := tmp_path / "policy.toml").write_text('deny = ["bash:git push", "edit"]')
    await wiring.attach(session, policy=policy, allow=["bash:git"])
    policy.unlink()
    await until(lambda: wiring.inbox.rulebook.trouble)
    wiring.inbox.rulebook.remove(session.id, parse_rule("edit", "deny"))
    wiring.inbox.rulebook.save([parse_rule("read")])
    assert {*map(str, wiring.inbox.rulebook.from_file)} == {"bash:git push", "read"}
