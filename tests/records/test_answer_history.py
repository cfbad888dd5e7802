import pytest

from monitor.approvals.history import read_answer_history
from monitor.records.decisions import Decision


@pytest.fixture
def logs(wiring, session):
    def log(call, result="allow", by="key", **fields):
        known = {"time": "2026-01-01T00:00:00Z", "session": session.id, "call": call.id}
        usual = dict.fromkeys(("thread", "agent", "reason", "rule", "error"))
        usual |= {"tool": "bash", "input": {}, "taken": True}
        wiring.log.append(Decision(**usual | known | fields, result=result, by=by))

    return log


async def test_each_answer_is_told_once_with_who_gave_it(service, session, wiring, logs):
    child, service.page_size = session.spawn("reviewer"), 3

    def answered(result="allow", reason=None):
        call = child.asks("bash", command="make")
        call.answered_elsewhere(result, reason)
        return call

    logs(answered())
    logs(answered(), by="rule", rule="bash:make")
    logs(answered("deny", "No"), "deny", "command", reason="No")
    logs(answered("deny", "Late"), "deny", "rule", rule="--deny-after 9", reason="Late", taken=None)
    logs(answered(), taken=False)  # refused, and then a colleague gave the same
    logs(answered("deny"))  # a colleague was first, and gave the other
    logs(answered("deny", "Theirs"), "deny", reason="Mine")
    last = answered()
    child.asks("bash", command="still open")
    account = await read_answer_history(wiring.client(), session.id, wiring.log)
    assert [account.cells(answer)[1:3] for answer in account.answers()] == [
        ["allow", "key"],
        ["allow", "rule bash:make"],
        ["deny", "command"],
        ["deny", "rule --deny-after 9 (unconfirmed)"],
        ["allow", "elsewhere"],
        ["deny", "elsewhere"],
        ["deny", "elsewhere"],
        ["allow", "elsewhere"],
    ]
    theirs = account.answers()[-1]
    assert (theirs.call, theirs.thread, theirs.agent) == (last.id, child.id, "reviewer")
    assert (theirs.tool, theirs.input) == ("bash", {"command": "make"})


@pytest.mark.parametrize("dialect", ["current", "earlier"])
async def test_it_needs_neither_the_filter_nor_todays_dialect(service, wiring, dialect):
    session = service.session(dialect=dialect)
    session.spawn("reviewer").asks("read", file_path="/a").answered_elsewhere("deny", "No")
    service.faults.refuse(400, path="/events")
    account = await read_answer_history(wiring.client(), session.id, wiring.log)
    [answer] = account.answers()
    assert account.cells(answer) == ["reviewer", "deny", "elsewhere", "read /a", "No"]


async def test_a_call_that_asks_only_by_being_listed_is_accounted_for(session, wiring):
    call = session.primary.emit(
        {"type": "agent.tool_use", "name": "bash", "input": {"command": "a"}}
    )
    reason = {"type": "requires_action", "event_ids": [call["id"]]}
    session.primary.emit({"type": "session.status_idle", "stop_reason": reason})
    account = await read_answer_history(wiring.client(), session.id, wiring.log)
    assert [(each.id, waits) for each, waits in account.unanswered()] == [(call["id"], True)]


async def test_a_custom_tools_result_is_an_answer_only_if_a_monitor_sent_it(session, wiring, logs):
    calls = [session.primary.calls_custom("lookup") for _ in range(2)]
    for call in calls:
        session.primary.emit({"type": "user.custom_tool_result", "custom_tool_use_id": call.id})
    logs(calls[1], "result", reason="42")
    account = await read_answer_history(wiring.client(), session.id, wiring.log)
    assert [(answer.call, answer.reason) for answer in account.answers()] == [(calls[1].id, "42")]
