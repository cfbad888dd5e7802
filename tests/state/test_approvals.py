"""What opens and closes a request, case by case, read in both directions."""

import pytest

from monitor.protocol.events import parse_event
from monitor.protocol.resources import SessionInfo, ThreadInfo
from monitor.state.order import Delivery
from monitor.state.session import Session


def call(permission="ask", type="agent.tool_use"):
    fields = {"id": "call", "name": "bash", "input": {}, "session_thread_id": "child"}
    return fields | {"type": type, "evaluated_permission": permission}


def idle(reason, *listed, thread="child"):
    stop = {"stop_reason": {"type": reason, "event_ids": list(listed)}}
    if thread is None:
        return stop | {"type": "session.status_idle"}
    return stop | {"type": "session.thread_status_idle", "session_thread_id": thread}


def turns(status):
    return {"type": f"session.thread_status_{status}", "session_thread_id": "child"}


ANSWER = {"type": "user.tool_confirmation", "tool_use_id": "call", "result": "allow"}
RESULT = {"type": "agent.tool_result", "tool_use_id": "call"}
LISTED = idle("requires_action", "call")
CUSTOM = "agent.custom_tool_use"

CASES = {
    "a call asks before any idle": ([call()], "request"),
    "an unknown permission asks": ([call("escalate")], "request"),
    "a call with no permission does not ask": ([call(None)], None),
    "until an idle lists it": ([call(None), LISTED], "request"),
    "an allowed call that is listed waits for a worker": ([call("allow"), LISTED], None),
    "a denied call needs nothing": ([call("deny")], None),
    "an answer closes it": ([call(), ANSWER], None),
    "a stale listing does not reopen it": ([call(), ANSWER, LISTED], None),
    "a result closes it": ([call(), RESULT], None),
    "running does not mean answered": ([call(), LISTED, turns("running")], "request"),
    "its thread's turn ends": ([call(), idle("end_turn")], None),
    "its thread refuses": ([call(), idle("refusal")], None),
    "its thread waits for other calls": ([call(), idle("requires_action")], None),
    "the budget does not close it": ([call(), idle("budget_reached")], "request"),
    "an earlier end of turn does not": ([idle("end_turn"), call()], "request"),
    "the coordinator's idle does not": ([call(), idle("end_turn", thread="lead")], "request"),
    "the session's turn ends": ([call(), idle("end_turn", thread=None)], None),
    "the session's list is only a hint": (
        [call(), idle("requires_action", thread=None)],
        "request",
    ),
    "its thread terminates": ([call(), turns("terminated")], None),
    "a revived thread can ask": ([turns("terminated"), call()], "request"),
    "the session terminates": ([call(), {"type": "session.status_terminated"}], None),
    "a later listing reopens it": ([call(), idle("end_turn"), LISTED], "request"),
    "also after the session's turn": ([call(), idle("end_turn", thread=None), LISTED], "request"),
    "it counts as earlier than its listing": ([LISTED, idle("end_turn"), call()], None),
    "a listing alone blocks the thread": ([LISTED], "unread"),
    "an allowed custom call": ([call("allow", CUSTOM)], "result"),
    "a custom call that is listed": ([call(None, CUSTOM), LISTED], "result"),
    "a custom call that asks": ([call("ask", CUSTOM), LISTED], "request"),
    "and is allowed": ([call("ask", CUSTOM), ANSWER], "result"),
    "or denied": ([call("ask", CUSTOM), ANSWER | {"result": "deny"}], None),
}


@pytest.mark.parametrize("backwards", [False, True])
@pytest.mark.parametrize("case", CASES)
def test_what_waits(case, backwards):
    story, expected = CASES[case]
    # Every timestamp is the same, so only the place can say what is later.
    stamp = {"processed_at": "2026-09-01T10:00:00Z"}
    events = [parse_event({"id": f"z{-n}"} | stamp | raw) for n, raw in enumerate(story)]
    session, delivery = Session("s"), Delivery(backwards)
    session.threads.update(ThreadInfo(id="lead"))
    for event in events[::-1] if backwards else events:
        session.add(session.primary, [event], delivery)
    waiting = session.approvals.waiting
    found = {"request": waiting.requests, "result": waiting.results, "unread": waiting.unread}
    assert [kind for kind, calls in found.items() if calls] == ([expected] if expected else [])


def session_of(story, **child):
    session = Session("s")
    session.threads.update(ThreadInfo(id="lead"))
    session.threads.update(ThreadInfo(id="child", parent_thread_id="lead", **child))
    events = [parse_event({"id": f"e{n}"} | raw) for n, raw in enumerate(story)]
    session.add(session.primary, events, Delivery())
    return session


def test_the_sessions_turn_does_not_close_a_request_of_a_workflow_runs_thread():
    session = session_of([call(), idle("end_turn", thread=None)], workflow_run_id="run")
    assert [call.id for call in session.approvals.waiting.requests] == ["call"]


@pytest.mark.parametrize("since", [0, 500])
@pytest.mark.parametrize("case", CASES)
@pytest.mark.parametrize("recent", [0, 100])
def test_trimming_forgets_the_bulk_and_changes_nothing_that_waits(case, since, recent):
    def picture():
        waiting = session.approvals.waiting
        return [
            [c.id for c in waiting.requests],
            [c.id for c in waiting.results],
            [*waiting.unread],
        ]

    filler = [{"type": "agent.thinking"}]
    session = session_of(filler * 500 + CASES[case][0] + filler * since)
    before = picture()
    session.trim(recent)
    assert picture() == before
    assert len(session.primary.transcript.by_id) < recent + 10


def test_a_fetch_that_lands_after_the_deletion_does_not_bring_the_session_back():
    session = session_of([call(), {"type": "session.deleted"}])
    session.update(SessionInfo(id="s", status="running"))
    assert (session.ended, session.approvals.waiting.requests) == ("deleted", [])
