"""Exports, and the decision log."""

import io
import stat
import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from markdown_it import MarkdownIt

from monitor.live.export import export
from monitor.records.decisions import DecisionLog
from monitor.records.export import FORMATS, whole_or_nothing
from monitor.records.replay import replay
from monitor.state.activity import activity, is_read
from tests.wiring import until

FIXTURE = DecisionLog(Path(__file__).parents[1] / "fixtures" / "decisions-v1.jsonl")
SESSION = "sesn_019E3779B97F4A7C15F39CC1"


async def exported(wiring, session, format, file=None):
    file = file or io.StringIO()
    await export(wiring.client(), session.id, FORMATS[format].writer(file), lambda *_: None)
    return file


@pytest.mark.parametrize("dialect", ["current", "earlier"])
async def test_a_replayed_export_is_the_live_session(service, wiring, tmp_path, dialect):
    session, service.page_size = service.session(dialect=dialect), 7
    first, second = session.spawn("reviewer"), session.spawn("reviewer")
    first.asks("bash", command="ls").answered_elsewhere("allow")
    first.emit({"type": "agent.hologram", "novel": {"lone": "\ud800", "n": 1.5}})
    second.asks("bash", command="pwd")
    session.consult("Use a lock")
    session.workflow("Audit").spawn("auditor").rests()
    live = await wiring.attach(session)
    live.children.study(live.session.threads.all)
    await until(lambda: all(is_read(live.session, t) for t in live.session.threads.all))
    with whole_or_nothing(tmp_path / "export.jsonl") as file:
        await exported(wiring, session, "jsonl", file)

    def raw(thread):
        return [entry.event.raw for entry in thread.transcript.everything.entries]

    def picture(state):
        return [
            (state.threads.label(t), t.id, t.run_id, activity(state, t), raw(t))
            for t in state.threads.all
        ]

    replayed = replay([tmp_path / "export.jsonl"]).session
    assert picture(replayed) == picture(live.session)
    assert list(map(raw, replayed.threads.all)) == [t.events for t in session.threads.values()]


async def test_markdown_tells_each_approval_and_keeps_agents_text_as_text(service, wiring):
    hostile = "```\n<script>x</script> ![a](http://x.test/a.png) `` \x1b[2J\n````\n# mine"
    session = service.session(hostile)
    child = session.spawn(hostile, hostile)
    child.says(hostile)
    child.asks(hostile, command=hostile).answered_elsewhere("deny", hostile)
    child.asks("bash", command="make").answered_elsewhere("allow")
    child.asks("bash", command="left open")
    text = (await exported(wiring, session, "markdown")).getvalue()
    html = MarkdownIt().render(text)
    assert not any(live in html for live in ("<script", "<img", "<a ", "<h1>mine", "\x1b"))
    assert all(f"**{word}**" in text for word in ("Asks", "Denied", "Allowed", "Not answered"))


async def test_markdown_tells_the_story_besides_the_calls(session, wiring):
    session.user_says("Fix it")
    session.aims_for("Green tests", "All of them pass")
    session.primary.fails("Overloaded")
    session.primary.compacts()
    session.evaluates("needs_revision", "Two fail")
    session.primary.emit({"type": "agent.hologram", "colour": "teal"})
    session.primary.rests("budget_reached")
    text = (await exported(wiring, session, "markdown")).getvalue()
    told = [
        "User",
        "Fix it",
        "Outcome defined",
        "Green tests",
        "**Error** `retrying`",
        "Overloaded",
        "compacted",
        "Outcome `needs_revision`",
        "Two fail",
        '"colour": "teal"',
        "Stopped: `budget_reached`",
    ]
    places = [text.index(words) for words in told]
    assert places == sorted(places)


@pytest.mark.parametrize("format", FORMATS)
async def test_memory_does_not_grow_with_the_session(service, wiring, tmp_path, format):
    service.page_size, peaks = 100, []
    for size in (200, 200, 3000):  # the first only warms the caches
        session = service.session()
        for _ in range(size // 2):
            session.primary.uses("bash", command="x" * 1000).returns("y" * 1000)
        with whole_or_nothing(tmp_path / "export") as file:
            tracemalloc.start()
            await exported(wiring, session, format, file)
            peaks.append(tracemalloc.get_traced_memory()[1])
            tracemalloc.stop()
    assert peaks[2] - peaks[1] < (tmp_path / "export").stat().st_size / 3


def test_two_monitors_append_to_a_log_that_only_the_user_can_read(tmp_path):
    decision = next(FIXTURE.of_session(SESSION)).model_copy(update={"reason": "x" * 20_000})
    path = tmp_path / "state" / "decisions.jsonl"
    with ThreadPoolExecutor(2) as monitors:
        list(monitors.map(lambda _: DecisionLog(path).append(decision), range(200)))
    with path.open("a") as file:
        file.write('{"version": 1, "cut')
    DecisionLog(path).append(decision)
    assert list(DecisionLog(path).of_session(SESSION)) == [decision] * 201
    assert stat.S_IMODE(path.stat().st_mode) == 0o600
