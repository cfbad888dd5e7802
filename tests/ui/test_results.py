"""What came of a session: changed files, outputs and the ending, live and in a replay."""

import asyncio
import json
import sys

import pytest

from monitor.simulator import Answer
from monitor.simulator.demo import demo
from tests.operator import Operator
from tests.records.test_export import exported
from tests.terminal import Terminal
from tests.ui.test_untrusted import HOSTILE, assert_harmless
from tests.wiring import Wiring

SMALL, LARGE = (80, 24), (200, 50)


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    (folder := tmp_path / "here").mkdir()
    monkeypatch.chdir(folder)
    return folder


@pytest.fixture(params=["live", "replay"])
def opens(request, session, wiring, operator, tmp_path):
    async def open_(size=SMALL):
        if request.param == "live":
            return await operator.attaches(session, size=size)
        (path := tmp_path / "saved").write_text(
            (await exported(wiring, session, "jsonl")).getvalue()
        )
        await operator.replays(path, size=size)
        return await operator.sees("Nothing was waiting")

    return open_


def writes(thread, path, content="text\n"):
    thread.uses("write", file_path=path, content=content).returns("Written.")


def edits(thread, path, old, new, **result):
    thread.uses("edit", file_path=path, old_string=old, new_string=new).returns("Done.", **result)


def delivers(session, name, content):
    writes(session.primary, f"/mnt/session/outputs/{name}", content)
    session.delivers(name, content.encode())


def saved(folder):
    return {path.name: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


async def test_a_file_has_who_changed_it_when_and_how(session, operator, opens):
    ann, bob = session.spawn("ann"), session.spawn("bob")
    writes(ann, "/w/cart.py", "total = 1\n")
    edits(bob, "/w/cart.py", "total = 1", "total = 2")
    writes(bob, "/w/notes.md")
    edits(ann, "/w/failed.py", "a", "b", is_error=True)
    ann.asks("write", file_path="/w/denied.py", content="").answered_elsewhere("deny")
    bob.uses("write", file_path="/w/under-way.py", content="")
    bob.uses("read", file_path="/w/read.py").returns("text")
    await opens((100, 30))
    await operator.presses("F")
    await operator.sees("Changed · 2", "Changed by 2 threads: ann, bob", "bash cannot be seen")
    await operator.sees("± /w/notes.md", "+ total = 2")
    assert operator.row_with("⇄ /w/cart.py").split()[3:7] == ["bob,", "ann", "2", "changes"]
    places = [operator.screen.index(s) for s in ("ann wrote", "bob edited", "+ total = 2")]
    assert places == sorted(places)
    assert bob.events[-1]["processed_at"][11:14] in operator.row_with("bob edited")
    await operator.presses("v")
    await operator.sees("as last seen", "│ total = 2")
    await operator.presses("enter")
    await operator.is_on("Main")
    await operator.sees("bob ·", "+ total = 2")


async def test_progress_is_shown_while_children_are_read(service, session, operator):
    for name in ("ann", "bob"):
        writes(child := session.spawn(name), f"/w/{name}.py")
        child.rests()
    release = service.faults.hold("any", f"{child.id}/events")
    await operator.attaches(session, size=SMALL)
    await operator.presses("F")
    await operator.sees("reading threads… 2 of 3", "ann.py")
    await operator.presses("down")
    release.set()
    await operator.sees("bob.py")
    await operator.no_longer_sees("reading threads")
    writes(session.primary, "/w/a-later-one.py")
    await operator.sees("Changed · 3", "/w/ann.py · changes")


async def test_an_output_is_previewed_and_saved(session, operator, opens, here):
    delivers(session, "report.md", "All \x1b[31mgreen\n")
    session.is_given("upload.log")
    await opens()
    await operator.presses("F")
    await operator.sees("Outputs · 1")
    await operator.presses("s")
    await operator.sees("Choose an output")
    await operator.presses("tab")
    await operator.sees("report.md · preview", "All ‹ESC›[31mgreen")
    assert saved(here) == {}
    await operator.presses("s")
    await operator.sees(f"Saved {session.id}-outputs/report.md")
    assert "saved" in operator.row_with("↓ report.md")
    assert saved(here / f"{session.id}-outputs") == {"report.md": b"All \x1b[31mgreen\n"}


async def test_saving_all_keeps_namesakes_and_tells_of_a_broken_one(
    service, session, operator, here
):
    session.delivers("chart.png", b"\x89PNG\xff" * 9999)
    session.delivers("../a.txt", b"one")
    session.delivers("a.txt", b"two")
    await operator.attaches(session, size=SMALL)
    await operator.presses("F")
    await operator.sees("Changed · none", "It is not text")
    service.faults.break_download()
    await operator.presses("A")
    await operator.sees("chart.png was not saved")
    assert saved(here) == saved(here / f"{session.id}-outputs")
    assert saved(here) == {"a.txt": b"one", "a-2.txt": b"two"}


async def test_outputs_that_cannot_be_listed_are_not_called_none(
    service, session, operator, calendar
):
    session.delivers("late.txt", b"Here now")
    session.primary.works()
    session.primary.rests()
    service.faults.refuse(403, path="/files", times=99, message="No files for this key.")
    await operator.attaches(session, size=SMALL, clock=calendar)
    await operator.sees("outputs not known")
    await operator.presses("F")
    await operator.sees("Outputs · not known", "No files for this key")
    service.faults.clear()
    await calendar.passes(6, operator)
    await operator.sees("Outputs · 1", "Here now")


async def test_the_ending_sums_up(session, operator, opens, calendar):
    session.user_says("Fix it.")
    session.aims_for("Green tests", "All pass")
    writes(child := session.spawn("ann"), "/w/cart.py")
    child.asks("bash", command="make").answered_elsewhere("allow")
    child.asks("bash", command="git push").answered_elsewhere("deny")
    child.rests()
    delivers(session, "report.md", "Done")
    session.spends(142)
    calendar.skipped += 600
    session.evaluates("satisfied", "Every test passes.")
    session.primary.says("The **race** is fixed.")
    session.primary.rests()
    await opens()
    await operator.sees("✓ Finished · $1.42 · 10m", "│ ◆ The race is fixed.")
    await operator.sees("Outcome satisfied  Every test passes.")
    await operator.sees("2 files changed · 1 output · 2 answers (1 denied)")
    await operator.presses("E")
    await operator.no_longer_sees("Finished")


async def test_the_ending_comes_when_all_have_stopped_and_goes_with_a_reply(
    session, operator, calendar
):
    child = session.spawn("ann")
    session.primary.says("I looked into it. " * 400 + "\n\nShall I delete the test?")
    session.primary.rests()
    await operator.attaches(session, size=SMALL, clock=calendar)
    await operator.presses("]", "E")
    await operator.sees("The session has not finished.")
    child.rests()
    await operator.sees(
        "✓ Finished", "◆ I looked into it.", "Shall I delete the test?", "0 outputs"
    )
    session.delivers("listed-late.txt", b"")
    await calendar.passes(6, operator)
    await operator.sees("1 output")
    session.user_says("No.")
    await operator.no_longer_sees("Finished")


async def test_a_bad_ending_says_so(session, operator, opens):
    session.primary.fails("Overloaded", "exhausted")
    await opens()
    await operator.sees("✗ Retries exhausted", "The coordinator said nothing.")


async def test_a_log_without_the_childrens_events_says_what_it_lacks(session, operator, tmp_path):
    writes(child := session.spawn("ann"), "/w/theirs.py")
    child.rests()
    writes(session.primary, "/w/mine.py")
    session.primary.rests()
    (path := tmp_path / "events.json").write_text(json.dumps(session.primary.events))
    await operator.replays(path, size=SMALL)
    await operator.sees("✓ Finished", "at least 1 file changed")
    await operator.presses("w")
    await operator.sees("This is a replay")
    await operator.presses("F")
    await operator.sees("mine.py", "the log lacks events of 1 thread")


async def test_the_demos_story_shows_all_of_it(tmp_path, monkeypatch):
    async with demo(speed=40) as show:
        monkeypatch.setenv("ANTHROPIC_BASE_URL", show.url)
        wiring = Wiring(show.url, show.key, tmp_path)
        operator, session = Operator(wiring), show.service.sessions[show.session_id]
        await operator.attaches(session, size=LARGE)
        await operator.presses("w")
        await operator.sees("3 waiting", "Reviewer #1", "Reviewer #2", "Researcher")
        while not show.finished.is_set():
            for call in list(session.open_requests):
                call.take_answer(Answer(call.id, "allow"))
            await asyncio.sleep(0.01)
        await operator.sees("✓ Finished", "Outcome satisfied", "5 files changed · 2 outputs")
        await operator.presses("F")
        await operator.sees("Changed by 2 threads: Engineering Lead, Test Writer")
        await operator.presses("tab")
        await operator.sees("package,races")
        await operator.leaves()
        await wiring.close()


async def test_the_demo_says_when_it_is_over_and_what_to_try(here):
    hurried = (
        "import sys, functools, importlib, monitor.cli\n"
        "demo = importlib.import_module('monitor.simulator.demo')\n"
        "demo.demo = functools.partial(demo.demo, 40)\n"
        "sys.exit(monitor.cli.main())"
    )
    denials = [f"--deny={tool}" for tool in ("bash", "edit", "mcp:github/*")]
    with Terminal(sys.executable, "-c", hurried, "demo", *denials, cwd=here) as terminal:
        await terminal.shows("The demo is over. Try F")
        await terminal.shows("Outcome failed")


async def test_hostile_text_is_harmless_at_any_size(service, session, operator):
    await operator.attaches(session, size=LARGE)
    await operator.presses("w")
    session.aims_for(HOSTILE, HOSTILE)
    for thread in (session.spawn(HOSTILE, HOSTILE), session.primary):
        writes(thread, f"/{HOSTILE}", HOSTILE)
        edits(thread, f"/{HOSTILE}", HOSTILE, "日本語" * 99)
        thread.says(f"{HOSTILE} {'日本語' * 300} {service.key}")
    session.delivers(HOSTILE, HOSTILE.encode(errors="replace")[:-1])
    session.evaluates(HOSTILE, HOSTILE)
    await operator.until(lambda: operator.screen.count("‹a secret›") == 2)
    for thread in list(session.primary.family.values()):
        thread.rests()
    await operator.sees("1 file changed · 1 output")
    for keys in ("", "F", "v", "tab s"):
        await operator.presses(*keys.split())
        for size in ((1, 1), (7, 4), (7, 30), (20, 8), (200, 3), LARGE, SMALL):
            await operator.resizes(*size)
        assert_harmless(operator)
        assert service.key[-8:] not in operator.screen
