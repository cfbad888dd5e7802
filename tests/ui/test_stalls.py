"""A thread that reads as running and is getting nowhere is told from one that works."""

import pytest

from monitor.state.failures import what_stopped
from monitor.state.stalls import stalls
from tests.simulator import Service
from tests.ui.test_watching import tree_row
from tests.wiring import until

MINUTE = 60


class Clock:
    def __init__(self):
        self.time = 1_800_000_000.0

    def __call__(self):
        return self.time


@pytest.fixture
def clock():
    return Clock()


@pytest.fixture
def service(clock):
    return Service(clock=clock)


@pytest.fixture
def reads(wiring, session, clock):
    """Attaches, and reads the children that are named."""

    async def reads(*children):
        live = await wiring.attach(session, clock=clock)
        threads = [live.session.threads.get(child.id) for child in children]
        live.children.look_at(threads)
        await until(lambda: all(thread.read_until > clock() for thread in threads))
        return live.session

    return reads


def said(state, clock):
    return {state.threads.name(t): stall.short for t, stall in stalls(state, clock()).items()}


def fails(thread, times, command="pytest"):
    for _ in range(times):
        thread.uses("bash", command=command).returns("1 failed", is_error=True)


async def test_the_tree_shows_silence_until_the_thread_speaks(session, operator, clock):
    child = session.spawn("reviewer")
    await operator.attaches(session, size=(80, 24), clock=clock)
    await operator.presses("]")
    await operator.sees("Do your part.")
    clock.time += 40 * MINUTE
    await operator.sees("▲ reviewer", "silent 40m")
    assert "running" in tree_row(operator, "Engineering")
    child.says("Back.")
    await operator.until(lambda: "running" in tree_row(operator, "reviewer"))


async def test_the_tree_shows_a_call_that_keeps_failing_even_in_a_folded_group(session, operator):
    child = session.workflow("Audit").spawn("tester")
    await operator.attaches(session, size=(80, 24))
    await operator.until(lambda: child.watchers)
    fails(child, 6)
    await operator.sees("▲1 0/1")
    await operator.presses("]")
    await operator.sees("▲ tester", "failing ×6")
    child.uses("bash", command="pytest").returns("passed")
    await operator.no_longer_sees("▲")


async def test_a_thread_whose_events_are_unread_is_not_called_silent(session, reads, clock):
    child = session.spawn("reviewer")
    clock.time += 40 * MINUTE
    child.says("Still at it.")
    assert said(await reads(), clock) == {}


async def test_silence_is_counted_only_while_the_link_is_up(service, session, reads, clock):
    session.primary.works()
    state = await reads()
    clock.time += 12 * MINUTE
    service.faults.offline = True
    await until(lambda: state.primary.read_until == clock())
    clock.time += 60 * MINUTE
    assert said(state, clock) == {"Engineering Lead": "silent 12m"}


@pytest.mark.parametrize("idle", [True, False])
async def test_waiting_for_a_person_is_not_silence(session, reads, clock, idle):
    child = session.spawn("reviewer")
    call = child.asks("bash", command="make", idle=idle)
    state = await reads(child)
    clock.time += 40 * MINUTE
    assert said(state, clock) == {}
    call.answered_elsewhere("allow")
    await until(lambda: state.approvals.answer(call.id))
    clock.time += 9 * MINUTE
    assert said(state, clock) == {}
    clock.time += 2 * MINUTE
    await until(lambda: said(state, clock) == {"reviewer": "silent 11m"})


async def test_a_long_message_is_not_silence(session, reads, clock):
    session.primary.works()
    state = await reads()
    session.primary.drafts().write("Chapter one")
    await until(lambda: state.primary.transcript.open_previews)
    clock.time += 40 * MINUTE
    assert said(state, clock) == {}


async def test_a_coordinator_is_silent_only_once_no_child_is_busy(session, reads, clock):
    child = session.spawn("reviewer")
    child.fails("Overloaded")
    state = await reads(child)
    clock.time += 40 * MINUTE
    assert said(state, clock) == {}
    child.rests()
    await until(lambda: state.primary.transcript.newest >= clock())
    clock.time += 90 * MINUTE
    assert said(state, clock) == {"Engineering Lead": "silent 1h30m"}


@pytest.mark.parametrize(
    ("then", "shown"),
    [
        (lambda child: child.says("Once more."), "failing ×3"),
        (lambda child: child.uses("bash", command="pytest"), "failing ×3"),
        (lambda child: child.asks("bash", command="pytest"), "failing ×3"),
        (lambda child: child.uses("bash", command="cat log"), None),
        (lambda child: fails(child, 2, "pytest -x"), None),
        (lambda child: child.asks("bash", command="pytest").answered_elsewhere("deny"), None),
        (lambda child: child.primary.tells(child, "Try again now."), None),
        (lambda child: child.rests(), None),
    ],
)
async def test_what_ends_a_run_of_failures(session, reads, clock, then, shown):
    child = session.spawn("tester")
    fails(child, 3)
    then(child)
    assert said(await reads(child), clock).get("tester") == shown


async def test_failures_that_go_on_are_one_stall(session, reads, clock):
    fails(session.primary, 150)
    state = await reads()
    before = stalls(state, clock())[state.primary]
    clock.time += 1
    fails(session.primary, 1)
    await until(lambda: state.primary.transcript.newest >= clock())
    assert stalls(state, clock())[state.primary].since == before.since


@pytest.mark.parametrize("retry", ["exhausted", "terminal"])
async def test_the_error_that_stopped_a_thread_is_its_last(session, reads, retry):
    child = session.spawn("tester")
    fails(child, 1)
    child.fails("Overloaded")
    child.fails("Out of memory", retry)
    state = await reads(child)
    stopped = what_stopped(state, state.threads.get(child.id))
    assert stopped.event.body.error.message == "Out of memory"
    assert what_stopped(state, state.primary) is None


async def test_a_refusal_is_not_blamed_on_an_earlier_error(session, reads):
    session.primary.fails("Overloaded")
    session.primary.rests("refusal")
    state = await reads()
    assert what_stopped(state, state.primary).event.stop_reason == "refusal"
