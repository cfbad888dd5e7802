"""What each release wrote against the simulator still opens whole, and is still what is written."""

import json
import sys
from pathlib import Path

import pytest

from monitor.records.decisions import DecisionLog
from monitor.records.policy_file import PolicyFile
from monitor.records.replay import replay
from monitor.records.visits import Visits
from tests.piped import piped

FIXTURES = Path(__file__).parents[1] / "fixtures"


@pytest.fixture(params=["1.0.0", "1.1.0"])
def release(request):
    return FIXTURES / request.param


def records(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


def fields(value, within=""):
    """Each one's place and type. More may be added without a new version."""
    if isinstance(value, list):
        return {field for item in value for field in fields(item, within + "[]")}
    if isinstance(value, dict):
        return {field for key, item in value.items() for field in fields(item, f"{within}.{key}")}
    return {(within, type(value))}


def test_its_export_gives_every_event_as_it_was_and_in_order(release):
    saved, written = replay([release / "export.jsonl"]), records(release / "export.jsonl")
    read = [
        (None if thread.is_primary else thread.id, entry.event.raw)
        for thread in saved.session.threads.all
        for entry in thread.transcript.everything.entries
    ]
    assert read == [(each["thread_id"], each["event"]) for each in written if "event" in each]
    assert (len(read), saved.problems) == (written[-1]["events"], [])


def test_its_decision_log_gives_every_field(release):
    written = records(release / "decisions.jsonl")
    read = DecisionLog(release / "decisions.jsonl").of_session(written[0]["session"])
    assert [decision.model_dump(exclude_unset=True) for decision in read] == written


def test_a_policy_file_gives_the_rule_that_was_saved_in_it():
    rules = PolicyFile(FIXTURES / "1.1.0" / "policy.toml").read()
    assert [(rule.verdict, str(rule)) for rule in rules] == [("allow", "reviewer=bash:pytest")]


def test_a_visit_gives_its_time_and_cost():
    visits = Visits(FIXTURES / "1.1.0" / "visits.json")
    assert visits.last("sesn_019E3779B97F4A7C15F39CC1") == (1798609542.5269425, 42)


async def test_what_reads_its_files_finds_the_same_fields_today(
    release, session, operator, tmp_path
):
    told, export = tmp_path / "told", tmp_path / "export"
    copy = [sys.executable, "-c", "import sys; print(input(), file=open(sys.argv[1], 'w'))"]
    session.spawn("reviewer").asks("bash", command="rm -rf /srv")
    await operator.attaches(session, notify_command=[*copy, str(told)])
    await operator.until(lambda: told.exists() and told.read_text())
    assert fields(records(release / "notification.json")) <= fields(records(told))

    await operator.opens_the_queue(1)
    await operator.presses("n")
    log = operator.wiring.log.path
    await operator.until(lambda: log.exists() and log.read_text())
    denial = records(release / "decisions.jsonl")[1] | {"reason": None}  # as `n` gives none
    assert fields(denial) <= fields(records(log)[0])

    assert (await piped("export", session.id, "-o", export))[0] == 0
    then, now = (
        {(each["record"], key) for each in records(path) for key in each}
        for path in (release / "export.jsonl", export)
    )
    assert then <= now
    assert [records(path)[0]["version"] for path in (told, log, export)] == [1, 1, 1]
