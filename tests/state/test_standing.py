"""How a session stands, where its own status says something else."""

import pytest

from monitor.protocol.events import parse_event
from monitor.protocol.resources import Agent, SessionInfo, ThreadInfo
from monitor.state.activity import Activity, activity
from monitor.state.order import Delivery
from monitor.state.session import Session
from monitor.state.standing import Cause, SessionState, standing, standing_at
from monitor.state.steering import why_no_interrupt
from tests.state.test_approvals import ANSWER, LISTED, RESULT, call, idle, session_of, turns

WRAPPED_CALL = {"seq": 6, "type": "agent.tool_use", "data": call()}
BARE_IDLE = {"type": "session.status_idle"}
END = idle("end_turn", thread=None)


def read(session, backwards=False):
    """The state that the primary's history gives."""
    state, delivery = Session(session.id), Delivery(backwards)
    state.threads.update(ThreadInfo(id=session.primary.id))
    events = session.primary.events
    for raw in events[::-1] if backwards else events:
        state.add(state.primary, [parse_event(raw)], delivery)
    return state


UNREADABLE = {
    "a wrapped call": [WRAPPED_CALL],
    "a wrapped call after the turn": [END, WRAPPED_CALL],
    "an event with no type": [{"seq": 6, "event": WRAPPED_CALL}],
    "an idle with no reason": [BARE_IDLE],
    "a reason that is a string": [BARE_IDLE | {"stop_reason": "requires_action"}],
    "a reason that is new": [idle("paused", thread=None)],
    "no list of calls": [BARE_IDLE | {"stop_reason": {"type": "requires_action"}}],
    "a child's idle with no reason": [turns("idle")],
    "an idle of no thread": [{"type": "session.thread_status_idle", "data": LISTED}],
}


@pytest.mark.parametrize("case", UNREADABLE)
def test_an_unreadable_event_counts_until_the_turn_ends(case):
    session = session_of(UNREADABLE[case] + [{"type": "agent.thinking"}] * 5)
    assert standing(session).state is SessionState.UNREADABLE
    session.trim(0)
    assert "cannot be read" in session.unreadable
    assert standing(session_of([*UNREADABLE[case], END])).state is SessionState.FINISHED


@pytest.mark.parametrize(
    "story",
    [
        [turns("idle"), turns("running")],
        [{"type": "session.thread_idle", "session_thread_id": "child"}],
        [WRAPPED_CALL | {"id": "call"}, RESULT],
        [WRAPPED_CALL | {"evaluated_permission": "allow"}],
        [END | {"stop_details": 7}],
    ],
)
def test_what_can_hide_no_request_is_not_unreadable(story):
    assert session_of(story).unreadable is None


@pytest.mark.parametrize(
    "closing", [RESULT | {"content": "ok"}, RESULT | {"content": 7}, ANSWER | {"deny_message": 7}]
)
def test_a_malformed_event_still_closes_its_request(closing):
    assert session_of([call(), closing]).approvals.waiting.requests == []


def test_a_faulty_list_keeps_its_ids_and_closes_nothing():
    listed = session_of([call(None), idle("requires_action", 7, "call")])
    unlisted = session_of([call(), idle("requires_action", 7)])
    assert len(listed.approvals.waiting.requests) == len(unlisted.approvals.waiting.requests) == 1


@pytest.mark.parametrize("backwards", [False, True])
@pytest.mark.parametrize("async_tools", [False, True])
@pytest.mark.parametrize(
    ("retry", "cause"), [("exhausted", Cause.RETRIES_EXHAUSTED), ("terminal", Cause.TERMINAL_ERROR)]
)
def test_a_failure_has_its_cause_and_text(service, retry, cause, async_tools, backwards):
    session = service.session(async_tools=async_tools)
    session.user_says("Go.")
    session.queue_message("And then this.")
    session.primary.fails("No credit.", retry)
    state = read(session, backwards)
    found = standing(state)
    assert (found.state, found.cause, found.error) == (SessionState.FAILED, cause, "No credit.")
    assert activity(state, state.primary) is Activity.FAILED


@pytest.mark.parametrize("then", [{"type": "agent.message"}, {"type": "session.status_running"}])
def test_an_exhausted_error_with_no_status_is_a_failure_until_work_goes_on(session, then):
    error = {"message": "Busy.", "retry_status": {"type": "exhausted"}}
    session.user_says("Go.")
    session.primary.emit({"type": "session.error", "error": error})
    state = read(session)
    assert standing(state).words == "retries exhausted: Busy."
    if "status" in then["type"]:
        then = turns("running") | {"session_thread_id": session.primary.id}
    state.add(state.primary, [parse_event(session.primary.emit(then))], Delivery())
    assert standing(state).state is SessionState.WORKING


def test_a_message_after_a_failure_starts_a_turn(session):
    session.user_says("Go.")
    session.primary.fails("Busy.", "exhausted")
    session.queue_message("Try again.")
    assert standing(read(session)).state is SessionState.WORKING


def test_a_wait_for_a_worker_is_shown_can_be_interrupted_and_stalls(session, calendar):
    call = session.primary.calls_worker("bash", command="ls")
    state = read(session)
    assert activity(state, state.primary) is Activity.AWAITS_WORKER
    assert why_no_interrupt(state, state.primary) is None
    assert standing_at(state, calendar() + 500).words == "waits for a self-hosted worker"
    assert standing_at(state, calendar() + 700).state is SessionState.STALLED
    call.returns("a")
    assert standing_at(read(session), calendar()).words == "working"


def test_a_custom_tool_needs_the_operator_a_minute_after_it_may_run(session, calendar):
    call = session.primary.asks("deploy", custom=True)
    calendar.skipped = 3600
    call.answered_elsewhere("allow")
    state = read(session)
    assert standing_at(state, calendar() + 50).state is SessionState.WORKING
    assert standing_at(state, calendar() + 70).state is SessionState.NEEDS_RESULT


def test_disabled_parts_of_the_roster_are_not_there():
    off = {"type": "disabled"}
    agent = Agent.model_validate({"multiagent": {"workflows": off, "advisor": off}})
    assert (agent.may_run_workflows, agent.roster) == (False, [])
    assert Agent.model_validate(
        {"multiagent": {"workflows": {"type": "enabled"}}}
    ).may_run_workflows


def test_an_update_can_bring_a_new_agent():
    update = {"type": "session.updated"}
    session = session_of([update | {"agent": {"version": 2}}, update | {"title": "New"}])
    session.update(SessionInfo.read({"id": "s", "agent": {"version": 1}}))
    assert (session.agent.version, session.title) == (2, "New")


@pytest.mark.parametrize(
    ("spent", "story", "expected"),
    [(500, [], False), (501, [], True), (500, [idle("budget_reached")], True)],
)
def test_a_cost_equal_to_the_cap_is_at_budget_only_once_a_thread_pauses(spent, story, expected):
    session = session_of([*story, idle("requires_action", "other", thread=None)])
    usage, budget = {"list_cost": {"amount": spent}}, {"max_list_cost": {"amount": 500}}
    session.update(SessionInfo.read({"id": "s", "usage": usage, "budget": budget}))
    assert session.is_at_budget is expected
