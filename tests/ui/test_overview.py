"""Many sessions on one screen, with one queue."""

import time
from dataclasses import replace
from math import inf

import pytest

from monitor.ui.app import Options
from tests.simulator import Answer, Service
from tests.wiring import BRISK


class Clock:
    ahead = 0

    def __call__(self):
        return time.time() + self.ahead


@pytest.fixture
def clock():
    return Clock()


@pytest.fixture
def service(clock):
    service = Service(clock=clock)
    yield service
    assert service.mistakes == []


def working(service, title, **rest):
    session = service.session(title, **rest)
    session.user_says(f"The task of {title}.")
    return session


def order(operator, *titles):
    return sorted(titles, key=operator.screen.index)


async def test_those_that_need_a_person_come_first_and_each_says_how_it_stands(service, operator):
    blocked = working(service, "Checkout", budget=500)
    blocked.spends(142)
    blocked.spawn("reviewer").asks("bash", command="pytest tests/")
    working(service, "Audit").primary.fails("Busy.", "exhausted")
    working(service, "Alerts", budget=100).spends(100)
    working(service, "Billing").primary.uses("bash", command="make migrate")
    working(service, "Changelog").primary.rests()
    await operator.watches()
    await operator.sees("checked 5 of 5", "2 need you", "1 failed", "1 working", "$2.42")
    rows = {
        "Checkout": ("!", "reviewer: bash  pytest tests/", "1 waiting", "$1.42/$5"),
        "Alerts": ("at its budget",),
        "Audit": ("✗", "retries exhausted"),
        "Billing": ("●", "bash  make migrate"),
        "Changelog": ("✓", "finished"),
    }
    await operator.sees(*(part for parts in rows.values() for part in parts))
    assert blocked.status == "running"
    assert order(operator, *rows) == [*rows]
    assert all(part in operator.row_with(title) for title in rows for part in rows[title])


async def test_rows_hold_still_at_the_keys_and_the_chosen_one_always(service, operator):
    third, second, _ = (working(service, title) for title in ("Third", "Second", "First"))
    await operator.watches()
    await operator.sees("checked 3 of 3")
    await operator.presses("j")
    chosen = operator.rows.index(operator.row_with("▌"))
    operator.app.guard.point(operator.clock() + 1000)  # a hand stays on the mouse
    third.primary.asks("bash", command="ls")
    working(service, "Newest")
    await operator.sees("1 needs you", "Newest", "checked 4 of 4")
    titles = ("First", "Second", "Third", "Newest")
    assert order(operator, *titles) == [*titles]
    await operator.waits(1010)
    assert order(operator, *titles) == ["Third", "Second", "Newest", "First"]
    assert "Second" in operator.rows[chosen]
    await operator.presses("enter")
    assert operator.session.id == second.id


async def test_a_session_that_was_answered_does_not_stay_on_top(service, operator):
    asking, _ = working(service, "Asking"), working(service, "Busy")
    asking.primary.asks("bash", command="ls")
    await operator.watches(options=Options(popup=True))
    await operator.sees("Approvals · 1 of 1")
    await operator.presses("y")
    await operator.until(lambda: asking.answers)
    asking.primary.rests()
    await operator.sees("finished")
    await operator.waits(5)
    assert order(operator, "Asking", "Busy") == ["Busy", "Asking"]


async def test_one_queue_names_each_session_and_answers_to_it(service, operator):
    one, other = working(service, "Release"), working(service, "Checkout")
    one.primary.says("I will tag it.")
    one.primary.asks("bash", command="git tag v4", id="sevt_same")
    child = other.spawn("reviewer", "Review the fix.")
    child.says("Tests first.")
    child.asks("bash", command="pytest", id="sevt_same")
    await operator.watches()
    await operator.sees("2 approvals waiting in 2 sessions")
    await operator.opens_the_queue(2)
    await operator.sees("─ Release ─", "The task of Release.", "I will tag it.")
    await operator.presses("n")
    await operator.sees("─ Checkout ─", "Review the fix.", "Tests first.")
    await operator.presses("y")
    await operator.until(lambda: one.answers and other.answers)
    assert one.answers == [Answer("sevt_same", "deny")]
    assert other.answers == [Answer("sevt_same", "allow", child.id)]


async def test_a_batch_spans_sessions_and_stray_typing_sends_nothing(service, operator):
    sessions = [working(service, title) for title in ("Release", "Checkout")]
    for session in sessions:
        session.primary.asks("bash", command="ls", id="sevt_same")
    await operator.watches()
    await operator.sees("2 approvals waiting")
    await operator.types("any day you say\n")
    assert not operator.inbox.tally
    assert {request.method for request in service.received} == {"GET"}
    if operator.view != "Queue":
        await operator.opens_the_queue(2)
    await operator.presses("*", "y")
    await operator.sees("Release", "Checkout", "allow all")
    await operator.presses("y")
    await operator.until(lambda: all(session.answers for session in sessions))


async def test_a_rule_made_in_the_queue_stays_with_its_session(service, operator):
    ruled, other = working(service, "Ruled"), working(service, "Other")
    ruled.primary.asks("bash", command="make")
    await operator.watches()
    await operator.opens_the_queue(1)
    await operator.presses("s", "y")
    await operator.until(lambda: ruled.answers)
    for session in (other, ruled):
        session.primary.asks("bash", command="make")
    await operator.until(lambda: len(ruled.answers) == 2 and operator.inbox.requests)
    assert other.answers == []


async def test_a_session_opens_in_full_and_nothing_is_forgotten_on_the_way_back(service, operator):
    for title in ("Unrelated", "Job other", "Job long", "Job newest"):
        working(service, title)
    _, other, long, _ = service.sessions.values()
    long.primary.says("Exordium")
    for number in range(150):
        long.primary.says(f"step {number}")
    await operator.watches()
    await operator.sees("checked 4 of 4")
    await operator.presses("/")
    await operator.types("job")
    await operator.presses("down", "enter")
    other.primary.asks("bash", command="ls")
    await operator.sees("step 149", "1 elsewhere", "Nothing waits for you here.")
    await operator.presses("g")
    await operator.sees("Exordium")
    await operator.presses("m")
    await operator.types("half a thought")
    await operator.presses("escape", "S")
    await operator.sees("3 match", "checked 4 of 4", "1 approval waiting")
    assert "Job long" in operator.row_with("▌")
    call = long.primary.asks("bash", command="make")
    await operator.sees("2 approvals waiting")
    await operator.presses("o")
    await operator.sees("1 elsewhere", "1 approval waiting")
    await operator.presses("g")
    await operator.sees("Exordium")
    await operator.presses("m")
    await operator.sees("half a thought")
    assert long.open_requests == [call]


async def test_the_queue_opens_the_asking_thread_of_another_session(service, operator):
    session = working(service, "Checkout")
    child = session.spawn("reviewer")
    child.says("Only in its own thread.")
    child.asks("bash", command="ls")
    await operator.watches()
    for key in ("o", "enter"):
        await operator.opens_the_queue(1)
        await operator.presses(key)
        await operator.is_on("Main")
        await operator.sees("Only in its own thread.")
        await operator.presses("S")
        await operator.is_on("Overview")


async def test_it_does_not_claim_that_nothing_waits_until_it_knows(service, operator):
    slow, broken, _ = (service.session(title) for title in ("Slow", "Broken", "Fine"))
    service.faults.hold("read", slow.id)
    service.faults.refuse(403, path=broken.id, times=inf)
    await operator.watches()
    await operator.sees("checked 1 of 3", "1 unreadable", "The queue may be incomplete.")
    assert "not checked yet" in operator.row_with("Slow")
    assert "cannot be read" in operator.row_with("Broken")
    service.faults.clear()
    await operator.sees("checked 3 of 3", "Nothing waits for you.")


async def test_it_says_how_old_the_oldest_check_is(service, operator, clock):
    session = service.session()
    await operator.watches(clock=clock)
    await operator.sees("checked 1 of 1")
    service.faults.hold("read", session.id)
    await operator.until(lambda: any(request.status is None for request in service.received[:-3]))
    clock.ahead = 3 * 3600
    await operator.sees("oldest 3h")


async def test_a_named_session_that_does_not_exist_ends_it_with_the_reason(service, operator):
    (gone := service.session()).delete()
    await operator.watches(gone)
    await operator.until(lambda: operator.has_left)
    assert f"No session {gone.id}" in operator.app.return_value


async def test_a_session_that_gets_nowhere_stands_above_those_that_work(service, operator, clock):
    looping, silent = working(service, "Looping"), working(service, "Silent")
    silent.spawn("reviewer")
    pacing = replace(BRISK, streamed_check=0.1)
    await operator.watches(size=(80, 24), pacing=pacing, clock=clock)
    await operator.sees("2 working")
    clock.ahead = 40 * 60 + 5
    for _ in range(6):
        looping.primary.uses("bash", command="make").returns("No rule.", is_error=True)
    working(service, "Busy")
    await operator.sees("2 stalled", "1 working", "failing ×6", "reviewer silent 40m")
    assert order(operator, "Busy", "Looping", "Silent") == ["Silent", "Looping", "Busy"]


async def test_one_that_can_no_longer_be_read_rises_and_gives_the_whole_reason(service, operator):
    broken, _ = service.session("Broken"), working(service, "Busy")
    await operator.watches(size=(80, 24))
    await operator.sees("checked 2 of 2")
    service.faults.refuse(403, path=broken.id, times=inf, message="Ask the owner of the workspace.")
    await operator.sees("1 unreadable", "Ask the owner")
    assert order(operator, "Broken", "Busy") == ["Broken", "Busy"]
    await operator.presses("?", "pagedown")
    await operator.sees("? unreadable".replace(" ", "\xa0"))


async def test_the_filter_finds_those_that_failed(service, operator):
    working(service, "Audit").primary.fails("Busy.", "exhausted")
    working(service, "Changelog").primary.rests()
    await operator.watches()
    await operator.sees("checked 2 of 2")
    await operator.presses("/")
    await operator.types("failed")
    await operator.sees("1 match", "Audit")


async def test_an_interrupted_session_does_not_read_as_finished(service, operator):
    lead = working(service, "Stopped").primary
    lead.emit({"type": "user.interrupt"})
    lead.rests()
    await operator.watches()
    await operator.sees("checked 1 of 1", "interrupted")
