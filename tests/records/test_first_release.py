"""What 1.0.0 wrote against the simulator still opens whole, and is still what is written."""

import json
import sys
from pathlib import Path

from monitor.records.decisions import DecisionLog
from monitor.records.replay import replay
from tests.piped import piped

WRITTEN = Path(__file__).parents[1] / "fixtures" / "1.0.0"


def records(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


def fields(value, within=""):
    """Each one's place and type. More may be added without a new version."""
    if isinstance(value, list):
        return {field for item in value for field in fields(item, within + "[]")}
    if isinstance(value, dict):
        return {field for key, item in value.items() for field in fields(item, f"{within}.{key}")}
    return {(within, type(value))}


def test_its_export_gives_every_event_as_it_was_and_in_order():
    saved, written = replay([WRITTEN / "export.jsonl"]), records(WRITTEN / "export.jsonl")
    read = [
        (None if thread.is_primary else thread.id, entry.event.raw)
        for thread in saved.session.threads.all
        for entry in thread.transcript.everything.entries
    ]
    assert read == [(each["thread_id"], each["event"]) for each in written if "event" in each]
    assert (len(read), saved.problems) == (written[-1]["events"], [])


def test_its_decision_log_gives_every_field():
    written = records(WRITTEN / "decisions.jsonl")
    read = DecisionLog(WRITTEN / "decisions.jsonl").of_session(written[0]["session"])
    assert [decision.model_dump(exclude_unset=True) for decision in read] == written


async def test_what_reads_its_files_finds_the_same_fields_today(session, operator, tmp_path):
    told, export = tmp_path / "told", tmp_path / "export"
    copy = [sys.executable, "-c", "import sys; print(input(), file=open(sys.argv[1], 'w'))"]
    session.spawn("reviewer").asks("bash", command="rm -rf /srv")
    await operator.attaches(session, notify_command=[*copy, str(told)])
    await operator.until(lambda: told.exists() and told.read_text())
    assert fields(records(WRITTEN / "notification.json")) <= fields(records(told))

    await operator.opens_the_queue(1)
    await operator.presses("n")
    log = operator.wiring.log.path
    await operator.until(lambda: log.exists() and log.read_text())
    assert fields(records(WRITTEN / "decisions.jsonl")[1]) <= fields(records(log)[0])

    assert (await piped("export", session.id, "-o", export))[0] == 0
    then, now = (
        {(each["record"], key) for each in records(path) for key in each}
        for path in (WRITTEN / "export.jsonl", export)
    )
    assert then <= now
    assert [records(path)[0]["version"] for path in (told, log, export)] == [1, 1, 1]
