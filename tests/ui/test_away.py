"""Time passes: threads that get nowhere, absences, and many sessions at once."""

import json

import pytest

from monitor.ui import terminal
from monitor.ui.app import Options
from tests.operator import Operator
from tests.ui.test_attention import hears, rings

SMALL = (80, 24)
REPORT = "I went through all of the checkout tests and the fixtures that they share. " * 4
QUESTION = "Shall I delete the flaky one?"


async def reads(operator, *phrases):
    """Wherever their lines break."""

    def prose():
        return " ".join(" ".join(row.strip(" │") for row in operator.rows).split())

    await operator.until(lambda: all(phrase in prose() for phrase in phrases))


async def test_a_silent_thread_rings_once_for_each_silence(session, operator, calendar):
    child = session.spawn("builder")
    await operator.attaches(session, clock=calendar)
    await operator.until(lambda: child.watchers)
    for silences in (1, 2):
        child.says(f"Step {silences}")
        thread = operator.session.threads.all[1]
        await operator.until(lambda t=thread: t.transcript.newest > calendar() - 60)
        await calendar.passes(500, operator)
        assert len(rings(operator)) == silences - 1
        await calendar.passes(101, operator)
        await operator.until(lambda n=silences: len(rings(operator)) == n)
        assert "builder has been silent for 10m" in rings(operator)[-1]
        await operator.sees("silent 10m")
        for _ in range(3):
            await calendar.passes(600, operator)
        assert len(rings(operator)) == silences


async def test_a_thread_that_fails_the_same_call_again_and_again_rings_once(session, operator):
    child = session.spawn("builder")
    await operator.attaches(session)
    await operator.until(lambda: child.watchers)
    for times in range(1, 7):
        child.uses("bash", command="make").returns("No rule to make target", is_error=True)
        if times >= 3:
            await operator.sees(f"failing ×{times}")
            await hears(operator, "builder has failed the same call 3 times running")
        await operator.waits(40)
    await operator.waits(1)
    assert len(rings(operator)) == 1


def a_lot_happens(session):
    done, broken, asker = (session.spawn(name) for name in ("tester", "writer", "reviewer"))
    asker.asks("bash", command="make").answered_elsewhere("allow")
    asker.asks("bash", command="make deploy")
    done.rests()
    broken.fails("no", "exhausted")
    session.spends(42)
    session.primary.says(REPORT + QUESTION.replace("delete", "**delete**"))
    session.primary.rests()


ALL_OF_IT = (
    "1 approval waiting",
    "failed: writer",
    "finished: tester ·",
    "1 request answered elsewhere",
    "it cost $0.42",
    "Engineering Lead last said: “…",
    f"{QUESTION}”",
)


@pytest.mark.parametrize("popup", [False, True])
async def test_all_of_an_absence_is_told_on_a_small_screen(session, operator, calendar, popup):
    session.primary.says("Old words.")
    await operator.attaches(session, size=SMALL, popup=popup, allow=["read"], clock=calendar)
    await calendar.passes(1, operator)
    await session.spawn("reader").asks("read", file_path="a").decided()
    a_lot_happens(session)
    await operator.sees("$0.42")
    await calendar.passes(130, operator)
    await reads(operator, "Away 2m", "rules allowed 1 call (read)", *ALL_OF_IT)


@pytest.mark.parametrize("leaving", ["quits", "is killed"])
async def test_attaching_again_tells_what_happened_since(
    session, wiring, operator, calendar, leaving
):
    session.spawn("earlier").fails("long ago", "exhausted")
    session.spends(100)
    earlier = Operator(wiring)
    await earlier.attaches(session, clock=calendar)
    await calendar.passes(61, earlier)
    assert "Since you left" not in earlier.screen
    if leaving == "quits":
        await earlier.leaves()
    else:
        await earlier.app.fleet.tasks.stop()
    calendar.skipped += 1
    a_lot_happens(session)
    calendar.skipped += 3600
    await operator.attaches(session, size=SMALL, clock=calendar)
    await reads(operator, "Since you left, 1h00m ago", *ALL_OF_IT)
    await operator.presses("v")
    await operator.waits(20)
    assert "Since you left" not in operator.screen
    await earlier.leaves()


async def test_watching_rings_and_counts_for_every_session(service, operator, tmp_path):
    billing, release, audit = sessions = [
        service.session(t) for t in ("Billing", "Release", "Audit")
    ]
    for session in sessions:
        session.primary.works()
    told = tmp_path / "told"
    await operator.watches(options=Options(False, ["tee", "-a", str(told)]))
    await operator.sees("checked 3 of 3")
    await operator.presses("enter")
    await operator.is_on("Main")
    for count, session in enumerate((billing, release), 1):
        await operator.waits(6)
        session.spawn("reviewer").asks("bash", command="ls")
        await hears(operator, f"{session.title}: 1 approval waiting, the oldest from reviewer")
        assert any(s.startswith(f"{terminal.SET_TITLE}({count}) ") for s in operator.app.sequences)
    await operator.presses("S")
    audit.primary.fails("no", "exhausted")
    await hears(operator, "Audit: The session failed: retries exhausted: no")
    late = service.session("Changelog")
    late.primary.asks("bash", command="ls")
    await operator.until(lambda: terminal.title("(3) session-monitor") in operator.app.sequences)
    await operator.until(lambda: told.exists() and told.read_text().count("\n") == 4)
    assert {(n["session"], n["kind"]) for n in map(json.loads, told.read_text().splitlines())} == {
        (billing.id, "request"),
        (release.id, "request"),
        (audit.id, "failure"),
        (late.id, "request"),
    }


async def test_an_absence_from_the_overview_covers_every_session(service, operator, calendar):
    billing, release, audit = sessions = [
        service.session(t) for t in ("Billing", "Release", "Audit")
    ]
    for session in sessions:
        session.primary.works()
        session.spends(100)
    await operator.watches(size=SMALL, clock=calendar)
    await operator.sees("checked 3 of 3", "$3.00")
    await calendar.passes(1, operator)
    billing.primary.asks("bash", command="make").answered_elsewhere("deny")
    billing.primary.asks("bash", command="ls")
    release.spends(20)
    audit.spends(22)
    release.primary.rests()
    audit.primary.fails("no", "exhausted")
    await hears(operator, "Release: The session finished")
    await calendar.passes(130, operator)
    await reads(operator, "Away 2m", "1 approval waiting, the oldest", "failed: Audit")
    await reads(operator, "finished: Release", "it cost $0.42", "1 request answered elsewhere")


async def test_a_stall_in_a_session_that_is_not_open_rings_once(service, operator, calendar):
    session = service.session("Billing")
    session.primary.says("Starting.")
    await operator.watches(clock=calendar)
    await operator.sees("checked 1 of 1")
    await operator.until(lambda: session.primary.watchers)
    for _ in range(3):
        await calendar.passes(601, operator)
        await operator.waits(1)
        await hears(operator, "Billing: Engineering Lead has been silent for")
    assert len(rings(operator)) == 1
