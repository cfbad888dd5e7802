"""pending, allow, deny, wait and watch --headless, as a script runs them."""

import asyncio
import os
import signal
from collections import Counter
from contextlib import contextmanager
from math import inf

import pytest

from monitor.simulator import Answer
from tests.piped import logged, piped, records, running, shared_log
from tests.wiring import until

HOSTILE = "red\x1b[31m\x9b\u202e\nsecond"


@contextmanager
def closed_pipe():
    reading, writing = os.pipe()
    os.close(reading)
    with open(writing, "w") as pipe:
        yield pipe


# pending


async def test_pending_lists_what_waits_everywhere_oldest_first(service, wiring):
    first, second, archived = (service.session(title) for title in ("First", "Second", "Old"))
    child = second.spawn("reviewer")
    buried = child.asks("bash", command="sudo make deploy")
    for number in range(150):
        second.primary.says(f"step {number}")
    first.primary.asks("read", file_path="old").answered_elsewhere("allow")
    newer = first.primary.asks("read", file_path="a")
    archived.primary.asks("bash", command="ls")
    archived.archive()
    lines = await records("pending")
    assert lines[0] == {
        "session": second.id,
        "title": "Second",
        "thread": child.id,
        "call": buried.id,
        "agent": "reviewer",
        "tool": "bash",
        "input": {"command": "sudo make deploy"},
        "flags": ["uses sudo"],
        "since": buried.event["processed_at"],
    }
    assert [line["call"] for line in lines] == [buried.id, newer.id]
    assert [line["call"] for line in await records("pending", first.id)] == [newer.id]
    assert {request.method for request in service.received} == {"GET"}


async def test_pending_exits_0_with_nothing_waiting(session, wiring):
    assert await piped("pending") == (0, "", "Nothing waits.\n")


async def test_pending_gives_no_all_clear_while_a_listed_call_is_missing(session, wiring):
    stop = {"type": "requires_action", "event_ids": ["sevt_missing"]}
    session.primary.emit({"type": "session.status_idle", "stop_reason": stop})
    status, out, err = await piped("pending", session.id)
    assert (status, out, "Nothing waits" in err) == (1, "", False)
    assert session.id in err
    assert "cannot be read" in err


async def test_pending_exits_1_if_one_cannot_be_checked_and_lists_the_rest(service, wiring):
    good, bad = service.session(), service.session()
    call = good.primary.asks("bash", command="ls")
    service.faults.refuse(403, path=bad.id, times=inf)
    status, out, err = await piped("pending", good.id, bad.id, "sesn_nope")
    assert (status, call.id in out) == (1, True)
    assert f"Could not check {bad.id}" in err
    assert "No session sesn_nope" in err
    with closed_pipe() as pipe:
        assert (await piped("pending", stdout=pipe))[0] == 1


# allow and deny


async def test_allow_goes_to_the_thread_and_repeating_it_sends_nothing(service, session, wiring):
    child = session.spawn("reviewer")
    call, other = child.asks("bash", command="ls"), session.primary.asks("bash", command="ls")
    both = await asyncio.gather(*(piped("allow", session.id, call.id) for _ in range(2)))
    assert sorted(both) == [
        (0, "", f"Allowed reviewer's bash ({call.id}).\n"),
        (0, "", f"reviewer's bash ({call.id}) was allowed already.\n"),
    ]
    assert (session.answers, session.repeats) == ([Answer(call.id, "allow", child.id)], [])
    assert session.open_requests == [other]
    assert [each["by"] for each in await records("decisions", session.id)] == ["command"]


async def test_deny_gives_its_reason_though_the_reply_is_lost(service, session, wiring):
    call = session.primary.asks("bash", command="ls")
    service.faults.lose_reply()
    assert (await piped("deny", session.id, call.id, "--reason", "Not now."))[0] == 0
    assert (session.answers, session.repeats) == ([Answer(call.id, "deny", None, "Not now.")], [])
    assert [(each["by"], each["taken"]) for each in logged()] == [("command", True)]


async def test_what_cannot_be_allowed_exits_1_with_the_reason(service, session, wiring):
    denied = session.primary.asks("bash", command="ls")
    denied.answered_elsewhere("deny", "No.")
    ran = session.primary.uses("read", file_path="a")
    dropped = (child := session.spawn("reviewer")).asks("bash", command="ls")
    child.interrupted()
    for number in range(150):
        session.primary.says(f"step {number}")
    reasons = {
        (session.id, denied.id): "denied (No.)",
        (session.id, ran.id): "does not ask for approval",
        (session.id, dropped.id): "interrupted",
        (session.id, "sevt_nope"): "has no request sevt_nope",
        ("sesn_nope", denied.id): "No session sesn_nope",
    }
    for ids, reason in reasons.items():
        status, out, err = await piped("allow", *ids)
        assert (status, out, reason in err) == (1, "", True), err
    assert {request.method for request in service.received} == {"GET"}


async def test_an_answer_that_is_refused_exits_1(service, session, wiring):
    call = session.primary.asks("bash", command="ls")
    service.faults.refuse(403, on="post")
    status, _, err = await piped("allow", session.id, call.id)
    assert (status, err.count("was not sent"), session.open_requests) == (1, 1, [call])


@pytest.mark.parametrize(
    "line",
    [
        ["allow", "sesn_1"],
        ["deny", "sesn_1", "sevt_1", "--reason", "x" * 10_001],
        ["wait", "sesn_1", "--timeout", "soon"],
        ["watch", "--headless", "--read-only", "--deny-after", "5"],
        ["watch", "--headless", "sesn_1", "--agent", "Lead"],
    ],
)
async def test_a_wrong_line_exits_2(service, wiring, line):
    status, out, err = await piped(*line)
    assert (status, out, err.count("\n"), service.received) == (2, "", 1, [])


# wait

ENDINGS = {
    "finished": (0, lambda session: session.primary.rests()),
    "retries exhausted: Busy.": (3, lambda session: session.primary.fails("Busy.", "exhausted")),
    "the model refused: The model declined to go on.": (
        3,
        lambda session: session.primary.rests("refusal"),
    ),
    "fatal error: It broke.": (3, lambda session: session.primary.fails("It broke.", "terminal")),
    "archived": (3, lambda session: session.archive()),
    "at its budget": (4, lambda session: session.spends(500)),
}


@pytest.mark.parametrize("words", ENDINGS)
async def test_wait_tells_how_it_ended(session, wiring, words):
    code, ends = ENDINGS[words]
    session.user_says("Go.")
    session.primary.says("Two lines\nof report.")
    ends(session)
    status, out, err = await piped("wait", session.id)
    assert (status, out) == (code, "Two lines\nof report.\n")
    assert err.splitlines()[-2] == f"{session.id}: {words}"


async def test_wait_keeps_its_code_when_its_reader_has_left(session, wiring):
    session.primary.says("I could not.")
    session.terminate()
    with closed_pipe() as pipe:
        assert (await piped("wait", session.id, stdout=pipe))[0] == 3


async def test_wait_exits_3_if_the_session_is_deleted_and_1_if_there_is_none(session, wiring):
    session.user_says("Go.")
    async with running("wait", session.id) as wait:
        await until(lambda: session.primary.watchers)
        session.delete()
        assert await wait.ends() == 3
    status, _, err = await piped("wait", session.id)
    assert (status, err.count("No session")) == (1, 1)


async def test_wait_applies_the_rules_and_outlasts_a_request_for_a_person(session, wiring):
    child = session.spawn("reviewer")
    session.primary.rests()
    async with running("wait", session.id, "--allow", "bash:ls") as wait:
        assert await child.asks("bash", command="ls").decided()
        left = child.asks("bash", command="make deploy")
        await wait.says("1 approval waiting")
        left.answered_elsewhere("allow")
        child.rests()
        session.primary.says("All done.")
        session.primary.rests()
        assert (await wait.ends(), wait.out) == (0, "All done.\n")
    assert len(session.answers) == 1


async def test_what_only_looks_finished_times_out(service, wiring):
    untouched, delegated, in_a_run, blocked, told = (service.session() for _ in range(5))
    delegated.spawn("reviewer")
    delegated.primary.rests()
    in_a_run.workflow("Audit").spawn("auditor")
    in_a_run.ends_turn()
    blocked.primary.asks("bash", command="ls")
    told.user_says("Go.")
    told.primary.rests()
    told.primary.emit({"type": "user.message", "content": [], "processed_at": None})
    sessions = (untouched, delegated, in_a_run, blocked, told)
    ends = await asyncio.gather(*(piped("wait", s.id, "--timeout", "3") for s in sessions))
    assert [(status, out) for status, out, _ in ends] == [(124, "")] * 5
    assert blocked.answers == []


async def test_deny_after_moves_a_run_on_and_is_named_in_the_account(session, wiring):
    call = session.primary.asks("bash", command="make deploy")
    async with running("wait", session.id, "--deny-after", "0.2") as wait:
        assert not await call.decided()
        session.terminate()
        await wait.ends()
    assert "Nobody approved this within 0.2 seconds" in call.answer.reason
    [line] = await records("decisions", session.id)
    assert (line["by"], line["rule"], line["result"]) == ("rule", "--deny-after 0.2", "deny")


# watch --headless


@pytest.mark.parametrize("stop", [signal.SIGTERM, signal.SIGHUP, signal.SIGINT])
async def test_a_signal_ends_it_with_the_answer_in_flight_logged(service, session, wiring, stop):
    reply = service.faults.delay_reply()
    session.primary.asks("bash", command="ls")
    async with running("watch", "--headless", "--allow", "bash:ls") as watch:
        await until(lambda: session.answers)
        watch.process.send_signal(stop)
        asyncio.get_running_loop().call_later(0.2, reply.set)
        assert (await watch.ends(), watch.out) == (128 + stop, "")
    assert "Traceback" not in watch.err
    assert [(line["rule"], line["taken"]) for line in logged()] == [("bash:ls", True)]


async def test_with_no_terminal_watch_names_the_flag_that_it_needs(service, wiring):
    status, _, err = await piped("watch", "--allow", "bash:ls")
    assert (status, err.endswith("add --headless.\n"), service.received) == (1, True, [])


async def test_it_keeps_to_an_agents_sessions(service, wiring):
    ours, theirs = service.session(agent="Auditor"), service.session()
    for session in (theirs, ours):
        session.primary.asks("bash", command="ls")
    async with running("watch", "--headless", "--agent", "auditor", "--allow", "bash:ls") as watch:
        await watch.says("Watching 1 session.", "allowed Auditor's bash")
    assert (len(ours.answers), theirs.answers) == (1, [])


async def test_it_names_a_session_that_it_cannot_read_and_goes_on(session, wiring):
    async with running("watch", "--headless", "sesn_nope", session.id, "--deny", "bash") as watch:
        await watch.says("No session sesn_nope")
        assert not await session.primary.asks("bash", command="ls").decided()


async def test_it_exits_1_if_the_key_is_refused(service, wiring):
    service.keys = set()
    status, _, err = await piped("watch", "--headless")
    assert (status, err.count("ANTHROPIC_API_KEY")) == (1, 1)


@pytest.mark.parametrize("same_machine", [True, False])
async def test_two_watchers_and_a_person_answer_each_request_once(
    session, operator, tmp_path, same_machine
):
    line = ("watch", "--headless", session.id, "--allow", "bash:ls")
    elsewhere = os.environ | ({} if same_machine else {"XDG_STATE_HOME": str(tmp_path / "other")})
    operator.wiring.log = shared_log()
    await operator.attaches(session, allow=["bash:ls"])
    async with running(*line) as one, running(*line, env=elsewhere) as other:
        await until(lambda: session.primary.watchers == 3)
        calls = [session.spawn(f"agent{n}").asks("bash", command="ls") for n in range(15)]
        calls.append(session.primary.asks("bash", command="make deploy"))
        await until(lambda: len(session.answers) == 15)
        await operator.opens_the_queue(1)
        await operator.presses("n")
        await until(lambda: not session.open_requests)
        for watch in (one, other):
            watch.process.terminate()
            assert await watch.ends() == 143
    assert Counter(answer.call for answer in session.answers) == Counter(c.id for c in calls)
    if same_machine:  # elsewhere, only the service can turn the slower one away
        assert session.repeats == []
        assert Counter(e["call"] for e in logged() if e["taken"]) == Counter(c.id for c in calls)


async def test_none_imports_textual_or_lets_an_agent_control_the_terminal(service, wiring):
    session = service.session(HOSTILE)
    child = session.spawn(HOSTILE)
    calls = [child.asks(HOSTILE, command=HOSTILE) for _ in range(3)]
    session.primary.says(HOSTILE)
    env = os.environ | {"PYTHONPROFILEIMPORTTIME": "1"}
    lines = [["pending"], ["allow", session.id, calls[0].id], ["deny", session.id, calls[1].id]]
    printed = ["".join((await piped(*line, env=env))[1:]) for line in lines]
    async with running("watch", "--headless", "--deny-after", "0", env=env) as watch:
        await watch.says("denied")
    session.terminate()
    printed += [watch.err, "".join((await piped("wait", session.id, env=env))[1:])]
    for text in printed:
        imported = {line.rpartition("|")[2].strip() for line in text.splitlines()}
        assert ("httpx" in imported, imported & {"textual", "rich"}) == (True, set())
        assert "red‹ESC›[31m" in text
        assert text.replace("\n", "").isprintable()


async def test_pending_finds_a_call_with_a_burst_of_others_just_after_it(
    service, session, wiring, calendar
):
    service.page_size = 10
    call = session.spawn("reviewer").asks("bash", command="make deploy")
    calendar.skipped += 0.01
    for _ in range(150):
        session.primary.uses("read", file_path="a").returns("x")
    assert [line["call"] for line in await records("pending", session.id)] == [call.id]
