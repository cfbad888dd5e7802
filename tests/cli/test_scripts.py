"""The commands that only read, as a script runs them."""

import asyncio
import json
import os
import signal
import sys

import pytest

from monitor.records.replay import replay
from tests.piped import piped, records, spawn
from tests.terminal import PROGRAM, Terminal
from tests.wiring import until

HOSTILE = "red\x1b[31m\x9b\u202e\nsecond"
READERS = ["list", "tail", "decisions", "outputs", "export"]


@pytest.fixture
def finished(service):
    """A session with a hostile text wherever an agent can put one."""
    session = service.session(HOSTILE + service.key)
    session.primary.says(HOSTILE + service.key)
    session.spawn(HOSTILE).asks("bash", command=HOSTILE).answered_elsewhere("deny", HOSTILE)
    session.delivers(HOSTILE, b"x")
    session.terminate()
    return session


def line_for(command, session):
    return [command] if command == "list" else [command, session.id]


@pytest.mark.parametrize("flags", [[], ["--json"]])
@pytest.mark.parametrize("command", READERS[:-1])
async def test_it_is_light_and_harmless_and_only_reads(service, finished, wiring, command, flags):
    environment = os.environ | {"PYTHONPROFILEIMPORTTIME": "1", "LC_ALL": "C", "PYTHONUTF8": "0"}
    status, out, err = await piped(*line_for(command, finished), *flags, env=environment)
    imported = {line.rpartition("|")[2].strip() for line in err.splitlines()}
    assert (status, "httpx" in imported, imported & {"textual", "rich"}) == (0, True, set())
    assert ("red\\u001b[31m" if flags else "red‹ESC›[31m") in out
    assert out.replace("\n", "").isprintable()
    assert "\nsecond" not in out
    assert service.key not in out
    assert {request.method for request in service.received} == {"GET"}


@pytest.mark.parametrize("command", READERS)
async def test_a_closed_pipe_ends_it_quietly(finished, wiring, command):
    reading, writing = os.pipe()
    os.close(reading)
    assert await piped(*line_for(command, finished), stdout=writing) == (0, "", "")
    os.close(writing)


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="there is no /dev/full")
async def test_a_full_disk_is_a_sentence(finished, wiring):
    with open("/dev/full", "w") as full:
        status, _, err = await piped("list", stdout=full)
    assert (status, err) == (1, "Cannot write the output: No space left on device.\n")


@pytest.mark.parametrize("command", READERS[1:])
async def test_an_unknown_session_is_an_error(wiring, command):
    status, out, err = await piped(command, "sesn_unknown")
    assert (status, out) == (1, "")
    assert err.startswith("No session sesn_unknown")


async def test_list_filters_by_status_and_by_an_agents_name(service, wiring):
    service.page_size = 1
    idle = service.session("Quiet", agent="Writer")
    busy = service.session("修复 tests", budget=500)
    busy.primary.works()
    busy.spends(142)
    assert [row["session"] for row in await records("list")] == [busy.id, idle.id]
    [row] = await records("list", "--status", "RUNNING", "--status", "terminated")
    assert (row["title"], row["cost_cents"], row["budget_cents"]) == ("修复 tests", 142, 500)
    assert [row["agent"] for row in await records("list", "--agent", "writer")] == ["Writer"]
    assert "$1.42/$5.00  Engineering Lead  修复 tests\n" in (await piped("list"))[1]
    assert await piped("list", "--status", "terminated") == (0, "", "No sessions.\n")


async def test_list_merges_several_agents_newest_first(service, wiring):
    service.page_size = 1
    ids = [service.session(agent=name).id for name in "BCAAAB"]
    listed = await records("list", "--agent", "A", "--agent", "B", "--agent", "a")
    assert [row["session"] for row in listed] == [ids[n] for n in (5, 4, 3, 2, 0)]


@pytest.mark.parametrize("ending", [signal.SIGTERM, signal.SIGHUP, signal.SIGINT])
async def test_tail_prints_at_once_and_stops_on_a_signal(session, wiring, ending):
    process = await spawn("tail", session.id, "--json")
    await until(lambda: session.primary.watchers)
    session.primary.says("hello")
    while b"hello" not in (line := await process.stdout.readline()):
        assert line
    process.send_signal(ending)
    _, err = await process.communicate()
    assert (process.returncode, err) == (128 + ending, b"")


@pytest.mark.skipif(sys.platform != "linux", reason="elsewhere it ends at its next line")
async def test_tail_ends_with_its_reader_though_nothing_more_happens(session, wiring):
    session.primary.says("hello")
    reading, writing = os.pipe()
    process = await spawn("tail", session.id, stdout=writing)
    os.close(writing)
    assert b"hello" in await asyncio.to_thread(os.read, reading, 1000)
    os.close(reading)
    await until(lambda: process.returncode is not None)
    assert (process.returncode, await process.stderr.read()) == (0, b"")


async def test_tail_of_a_thread_can_be_replayed(session, wiring, tmp_path):
    session.spawn("reviewer")
    second = session.spawn("reviewer")
    second.asks("bash", command="make")
    session.archive()
    status, out, err = await piped("tail", session.id, "--thread", "reviewer")
    assert (status, out) == (1, "")
    assert f"{second.id}  reviewer #2" in err
    lines = await records("tail", session.id, "--thread", "reviewer #2")
    assert lines == [{"record": "event", "thread_id": second.id, "event": e} for e in second.events]
    (tmp_path / "saved").write_text("\n".join(map(json.dumps, lines)))
    [call] = replay([tmp_path / "saved"]).session.approvals.asked.values()
    assert call.use.input == {"command": "make"}


async def test_tail_shows_both_ends_of_a_long_result(session, wiring):
    session.primary.uses("bash", command="make").returns("\n".join(map(str, range(100))), True)
    session.terminate()
    _, out, err = await piped("tail", session.id)
    assert "    3\n    ‹92 more lines›\n    96\n" in out
    assert err == f"Session {session.id} was terminated.\n"


async def test_outputs_saves_the_rest_when_one_download_breaks(service, session, wiring, tmp_path):
    session.delivers("broken.txt", b"x" * 100_000)
    session.delivers("report.md", b"# Done")
    session.is_given("upload.csv")
    assert [row["filename"] for row in await records("outputs", session.id)] == [
        "broken.txt",
        "report.md",
    ]
    service.faults.break_download()
    status, out, err = await piped("outputs", session.id, "-o", f"{tmp_path}/new/")
    assert (status, out) == (1, f"{tmp_path}/new/report.md\n")
    assert err.startswith("broken.txt was not saved.")
    assert os.listdir(tmp_path / "new") == ["report.md"]


async def test_outputs_saves_everything_though_nobody_reads_the_names(session, wiring, tmp_path):
    for name in "abc":
        session.delivers(name, b"x")
    reading, writing = os.pipe()
    os.close(reading)
    status, _, _ = await piped("outputs", session.id, "-o", tmp_path / "new", stdout=writing)
    os.close(writing)
    assert (status, sorted(os.listdir(tmp_path / "new"))) == (0, ["a", "b", "c"])


async def test_outputs_shows_its_progress_on_a_terminal(session, wiring, tmp_path):
    session.delivers("large.bin", b"x" * 3_000_000)
    with Terminal(PROGRAM, "outputs", session.id, "-o", str(tmp_path / "new")) as terminal:
        status, _ = await terminal.ends()
    assert (status, b"large.bin: 3.0 MB of 3.0 MB" in terminal.output) == (0, True)
