"""The exit codes and JSON fields that the manual of 1.1.0 gives. Fields may be added.

The codes for signals are in test_unattended.py, and those of the screens in test_program.py.
"""

import json
import shlex

import pytest

from monitor.cli.arguments import parse
from tests.piped import piped, running

START = "start --detach --agent 'Engineering Lead' --environment"
FIELDS = {
    "list": "session title status agent agent_id cost_cents budget_cents created",
    "pending": "session thread call title agent tool input flags since",
    "decisions {done}": "version time session thread call agent tool input result reason by rule "
    "taken error",
    "tail {failed}": "record thread_id event",
    "outputs {done} -o saved": "id filename mime_type size_bytes created_at path",
    "policy check --command ls": "call tool decision rules reason",
}
CODES = {
    f"{START} Sandbox --budget 5 Go": 0,
    f"{START} Nowhere": 1,
    "export {done} --format jsonl": 0,
    "export sesn_nope": 1,
    "allow {asking} {call}": 0,
    "allow {done} {denied}": 1,
    "deny {done} {denied}": 0,
    "deny {asking} sevt_nope": 1,
    "pending sesn_nope": 1,
    "wait {done}": 0,  # although a call was denied
    "wait {failed}": 3,
    "wait {capped}": 4,
    "wait {asking} --timeout 1": 124,
    "watch --headless sesn_nope": 1,
    "policy init": 0,
    "policy suggest": 0,
    "completions bash": 0,
    "list --status busy": 2,
}


@pytest.fixture
def ids(service, wiring, calendar, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    calendar.skipped = -600
    made = {name: service.session(budget=100) for name in ("done", "failed", "capped", "asking")}
    for session in made.values():
        session.user_says("Go.")
    made["denied"] = made["done"].primary.asks("bash", command="make")
    made["denied"].answered_elsewhere("deny")
    made["done"].delivers("fix.patch", b"+ fixed")
    made["done"].primary.rests()
    made["failed"].primary.fails("It broke.", "terminal")
    made["capped"].spends(100)
    made["call"] = made["asking"].primary.asks("bash", command="make")
    calendar.skipped = 0
    return {name: each.id for name, each in made.items()}


@pytest.mark.parametrize("line", FIELDS)
async def test_fields(ids, line):
    status, out, err = await piped(*shlex.split(line.format(**ids)), "--json")
    assert status == 0, err
    assert json.loads(out.splitlines()[-1]).keys() >= set(FIELDS[line].split())


@pytest.mark.parametrize("line", CODES)
async def test_exit_codes(ids, line):
    async with running(*shlex.split(line.format(**ids))) as command:
        assert await command.ends() == CODES[line], command.err


@pytest.mark.parametrize(
    "line",
    [
        "attach sesn_1 --read-only --no-popup --profile work --workspace wrkspc_1 --log-file log",
        "demo --many --allow read --ask write --deny bash --no-policy",
        "replay saved.jsonl",
        "watch --agent Lead --policy team.toml --notify-command true",
    ],
)
def test_the_screens_take_the_same_lines(line):
    arguments = parse(line.split())
    assert (arguments.command, arguments.screen) == (line.split()[0], True)
