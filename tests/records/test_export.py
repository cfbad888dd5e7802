"""Exports, and the decision log."""

import asyncio
import io
import json
import stat
import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from markdown_it import MarkdownIt

from monitor.actions.export import NotExported, export, export_to
from monitor.records.decisions import DecisionLog
from monitor.records.export import FORMATS, whole_or_nothing
from monitor.records.replay import replay
from monitor.state.activity import activity, is_read
from tests.wiring import until

FIXTURE = DecisionLog(Path(__file__).parents[1] / "fixtures" / "decisions-v1.jsonl")
SESSION = "sesn_019E3779B97F4A7C15F39CC1"


async def exported(wiring, session, format, file=None):
    file = file or io.StringIO()
    await export(file, wiring.client(), session.id, format, wiring.log, lambda *_: None)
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
    hostile = (
        "| \\| <script>|```\n<script>x</script> ![a](http://x.test/a.png) `` \x1b[2J\n````\n# mine"
    )
    session = service.session(hostile)
    child = session.spawn(hostile, hostile)
    child.says(hostile)
    child.asks(hostile, command=hostile).answered_elsewhere("deny", hostile)
    child.asks("bash", command="make").answered_elsewhere("allow")
    child.asks("bash", command="left open")
    text = (await exported(wiring, session, "markdown")).getvalue()
    html = MarkdownIt().enable("table").render(text)
    assert not any(live in html for live in ("<script", "<img", "<a ", "<h1>mine", "\x1b"))
    assert all(f"**{word}**" in text for word in ("Asks", "Denied", "Allowed", "Still waits"))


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
        "`Engineering Lead` stopped: `budget_reached`",
    ]
    places = [text.index(words) for words in told]
    assert places == sorted(places)


async def markdown_of(wiring, session):
    return (await exported(wiring, session, "markdown")).getvalue()


async def test_markdown_tells_a_request_that_waits_from_one_that_was_closed(session, wiring):
    stopped, finished = session.spawn("writer"), session.spawn("tester")
    stopped.asks("bash", command="interrupted")
    stopped.interrupted()
    finished.asks("bash", command="terminated")
    finished.terminates()
    session.spawn("reviewer").asks("bash", command="open")
    rows = [line for line in (await markdown_of(wiring, session)).splitlines() if "`bash " in line]
    assert [row.split(" | ", 1)[1] for row in rows] == [
        "`writer` | Closed unanswered | `bash interrupted` |",
        "`tester` | Closed unanswered | `bash terminated` |",
        "`reviewer` | **Still waits** | `bash open` |",
    ]


async def test_markdown_calls_no_denial_a_failure_and_names_who_stopped(session, wiring):
    child = session.spawn("reviewer")
    for thread in (session.primary, child):
        thread.asks("bash", command="git push").answered_elsewhere("deny", "Not yet")
    child.rests("retries_exhausted")
    text = await markdown_of(wiring, session)
    assert "Failed" not in text
    assert text.count("`reviewer` stopped: `retries_exhausted`") == 2  # on both threads
    child.uses("bash", command="make").returns("No rule", is_error=True)
    assert "**Failed**: `No rule`" in await markdown_of(wiring, session)


async def test_markdown_opens_with_the_answers_and_is_short(session, wiring):
    child = session.spawn("reviewer")
    for number in range(47):
        call = child.asks("bash", command=f"make {number} | wc")
        call.answered_elsewhere("allow")
        call.returns("done")
    text = await markdown_of(wiring, session)
    head = MarkdownIt().enable("table").render(text.partition("\n## `")[0])
    assert head.count("<code>elsewhere</code>") == 47
    assert "<td><code>bash make 46 | wc</code></td>" in head
    assert len(text.splitlines()) < 47 * 7


async def test_a_child_that_starts_during_the_export_is_in_it(service, session, wiring):
    first = session.spawn("reviewer")
    release = service.faults.hold("read", f"{first.id}/events")
    exporting = asyncio.create_task(exported(wiring, session, "jsonl"))
    await until(lambda: service.received and first.id in service.received[-1].path)
    late = session.spawn("writer")
    release.set()
    records = [json.loads(line) for line in (await exporting).getvalue().splitlines()]
    assert [r["thread"]["id"] for r in records if "thread" in r] == list(session.threads)
    assert [r["event"] for r in records if r.get("thread_id") == late.id] == late.events


async def test_an_export_waits_out_a_rate_limit_and_repeats_nothing(service, session, wiring):
    child, service.page_size, limited = session.spawn("reviewer"), 5, set()
    for number in range(20):
        session.primary.says(str(number))
        child.says(str(number))

    def progress(done, _, events):
        if done not in limited and events > 12 + 25 * done:  # in the middle of each thread
            limited.add(done)
            service.faults.refuse(429, times=9, retry_after=0.001)

    service.faults.refuse(429, times=5, retry_after=0.001)
    await export(file := io.StringIO(), wiring.client(), session.id, "jsonl", wiring.log, progress)
    events = [json.loads(line).get("event") for line in file.getvalue().splitlines()]
    assert limited >= {0, 1}
    assert list(filter(None, events)) == session.primary.events + child.events


async def test_a_failure_says_that_no_file_was_written(service, session, wiring, tmp_path):
    job = wiring.client(), session.id, "markdown", wiring.log, lambda *_: None
    with pytest.raises(NotExported, match=r"No file was written\. Cannot write"):
        await export_to(tmp_path / "missing" / "out", *job)
    service.faults.refuse(403, path="/events")
    with pytest.raises(NotExported, match=r"No file was written\. The service answered 403"):
        await export_to(tmp_path / "out", *job)
    assert list(tmp_path.iterdir()) == []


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
