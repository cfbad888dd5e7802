"""status tells apart the sessions that list shows as idle."""

import json
from math import inf

import pytest

from tests.piped import piped, records


@pytest.fixture
def sessions(service, calendar):
    """By the state that each is in."""
    calendar.skipped = -120
    names = "not_started interrupted finished working stalled failed at_budget needs_result waiting"
    made = {name: service.session(name.title(), budget=500) for name in names.split()}
    for session in list(made.values())[1:]:
        session.user_says("Go.")
    made["waiting"].spawn("reviewer").asks("bash", command="make")
    made["needs_result"].primary.calls_custom("import_csv")
    made["at_budget"].spends(500)
    made["failed"].primary.fails("It broke.", "terminal")
    made["interrupted"].primary.emit({"type": "user.interrupt"})
    made["interrupted"].primary.interrupted()
    done = made["finished"]
    done.spawn("worker").fails("Busy.", "exhausted")
    done.primary.asks("bash", command="git log").answered_elsewhere("deny")
    done.primary.says("Should 4.1\nbe \x1b[2Jlisted?")
    done.primary.rests()
    calendar.skipped = 0
    for _ in range(3):
        made["stalled"].primary.asks("bash", command="git push").answered_elsewhere("deny")
    return made


async def test_each_state_has_its_name_and_those_that_need_you_come_first(
    service, sessions, wiring
):
    lines = await records("status")
    assert [(line["state"], line["session"]) for line in lines] == [
        (state, session.id) for state, session in reversed(sessions.items())
    ]
    by_state = {line["state"]: line for line in lines}
    assert by_state["finished"] == {
        "session": sessions["finished"].id,
        "title": "Finished",
        "state": "finished",
        "waiting": 0,
        "denied": 1,
        "failed_threads": 1,
        "error": None,
        "message": "Should 4.1\nbe \x1b[2Jlisted?",
        "cost_cents": 0,
        "budget_cents": 500,
    }
    facts = [("waiting", "waiting"), ("failed", "error"), ("stalled", "denied")]
    assert [by_state[state][field] for state, field in facts] == [1, "It broke.", 3]
    assert {request.method for request in service.received} == {"GET"}


async def test_the_table_says_what_came_of_each_and_list_points_to_it(sessions, wiring):
    status, out, err = await piped("status")
    assert (status, err, len(out.splitlines())) == (0, "", 1 + len(sessions))
    for detail in (
        "1 request waiting",
        "fatal error: It broke.",
        "$5.00/$5.00",
        "1 denied · 1 thread failed · Should 4.1 be ‹ESC›[2Jlisted?",
    ):
        assert detail in out
    assert "session-monitor status" in (await piped("list"))[2]


async def test_it_keeps_to_ids_an_agent_or_metadata(service, wiring):
    audit, tagged, old = service.session(agent="Auditor"), service.session(), service.session()
    tagged.metadata = {"team": "web"}
    old.archive()
    for arguments, expected in [
        ((old.id, audit.id), [old, audit]),
        (("--agent", "auditor"), [audit]),
        (("--metadata", "team=web"), [tagged]),
    ]:
        lines = await records("status", *arguments)
        assert [line["session"] for line in lines] == [each.id for each in expected]
    assert await piped("status", "--metadata", "team=none") == (0, "", "No sessions.\n")


async def test_one_that_cannot_be_read_has_a_row_and_exit_code_1(service, wiring):
    good, bad, ended = service.session(), service.session(), service.session()
    ended.terminate()
    for each in (bad, ended):
        service.faults.refuse(403, path=f"{each.id}/events", times=inf)
    status, out, err = await piped("status", good.id, bad.id, ended.id, "sesn_nope", "--json")
    lines = [json.loads(line) for line in out.splitlines()]
    assert [(line["state"], line["denied"]) for line in lines] == [
        ("not_started", 0),
        *[("unreadable", None)] * 3,
    ]
    assert (status, err.count("Could not check")) == (1, 3)
