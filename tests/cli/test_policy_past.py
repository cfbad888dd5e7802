"""policy check on the decision log and on many sessions, and stopping it."""

import json
import signal
import subprocess

import pytest
from platformdirs import user_state_path

from monitor.cli.arguments import parse
from monitor.cli.policies import past, suggest
from monitor.cli.policies.saved_calls import saved_calls
from monitor.policy.policy import Policy
from monitor.policy.rules.document import rules_in
from monitor.records.decisions import DecisionLog
from tests.decisions import decision
from tests.terminal import PROGRAM

RULES = ("--allow", "bash:make", "--deny", "intern=bash:git push")


@pytest.fixture
def log():
    return DecisionLog(user_state_path("session-monitor") / "decisions.jsonl")


@pytest.fixture
def policy(capsys):
    def run(*flags):
        arguments = parse(["policy", *flags])
        arguments.run(arguments)
        return capsys.readouterr()

    return run


@pytest.fixture
def history(log):
    for each in (
        decision("make test", call="retried", taken=False),
        decision("make test", call="retried"),
        decision("git push", call="pushed", agent="intern"),
        decision("git push", call="asked", agent="lead"),
        decision("ls", call="by-rule", rule="bash:ls"),
        decision("make all", call="withdrawn", rule="bash:make", taken=False),
        decision("make late", call="timed-out", result="deny", rule="--deny-after 60"),
        decision(tool="custom:lookup", call="result", result="result"),
        decision("make deploy", call="denied", result="deny", by="command", taken=False),
    ):
        log.append(each)


def test_what_a_person_denied_and_the_policy_allows_comes_first(policy, history):
    out = policy("check", "--past", "--json", *RULES).out
    lines = [json.loads(line) for line in out.splitlines()]
    assert [(line["call"], line["was"], line["decision"]) for line in lines] == [
        ("denied", "deny", "allow"),
        ("retried", "allow", "allow"),
        ("pushed", "allow", "deny"),
        ("asked", "allow", "ask"),
        ("by-rule", "allow", "ask"),
        ("timed-out", "deny", "allow"),
    ]
    alone = json.loads(policy("check", "--command", "make deploy", "--json", *RULES).out)
    assert lines[0] == alone | {"call": "denied", "was": "deny"}


def test_the_summary_says_what_would_change(policy, history):
    out, said = policy("check", "--past", *RULES)
    assert out.splitlines()[1].startswith("2026-01-02  deny   person  allow  bash make deploy")
    assert said.splitlines() == [
        "6 calls: 3 allow, 2 ask, 1 deny.",
        "Of 3 calls that a person allowed, 1 (33%) would now be allowed with nobody asked, "
        "and 1 would be denied.",
        "Of 1 call that a rule allowed, 1 would now ask and 0 would be denied.",
        "Of 1 call that a person denied, 1 would now be ALLOWED, listed first.",
    ]


def test_no_log_and_a_damaged_one_are_told_apart(policy, log):
    assert "holds no answers" in policy("check", "--past", *RULES).err
    log.append(decision())
    log.path.write_text("{\n" * 25 + log.path.read_text())
    said = policy("check", "--past", *RULES).err
    assert all(words in said for words in ("line 1 is damaged", "5 more lines", "1 call: "))


def test_each_distinct_call_is_judged_once(policy, log, monkeypatch):
    judged, decide = [], Policy.decide
    monkeypatch.setattr(Policy, "decide", lambda *given: judged.append(1) or decide(*given))
    monkeypatch.setattr(past, "_REMEMBERED", 2)
    for command in ("make a", "make b", "make a", "make c", "make a", "make b"):
        log.append(decision(command))
    assert "6 allow" in policy("check", "--past", *RULES).err
    assert len(judged) == 4  # b had been forgotten


def test_suggest_forgets_old_allows_but_never_a_denial(policy, log, monkeypatch):
    monkeypatch.setattr(suggest, "_MOST_ALLOWED", 2)
    log.append(decision("go get ./old", result="deny"))
    for command in ("make old", *["go get ./..."] * 5, *["cargo build"] * 7):
        log.append(decision(command))
    out, said = policy("suggest")
    assert ("latest 2 different" in said, "allowed 7 times" in out) == (True, True)
    assert '"bash:go get"' not in out


def test_suggest_proposes_by_project_in_toml_that_loads(policy, log, tmp_path):
    (file := tmp_path / "policy.toml").write_text('[projects."in fra"]\nmetadata = { "a b" = "c" }')
    sessions = {
        "shop": {"repositories": ("github.com/acme/shop",), "metadata": {"a b": None}},
        "shop-2": {"repositories": ("github.com/other/shop",), "metadata": {"a b": None}},
        "in fra": {"repositories": (), "metadata": {"a b": "c"}},
    }
    for session in sessions.values():
        for command in ["make docs"] * 3 + ["make twice"] * 2:
            log.append(decision(command, **session))
    log.append(decision("make docs", result="deny", **sessions["shop-2"]))
    for _ in range(3):
        log.append(decision("make site", **sessions["shop-2"]))
        log.append(decision("make older"))
    rules = rules_in(policy("suggest", "--policy", str(file)).out, "out")
    assert [(rule.project and rule.project.name, str(rule)) for rule in rules] == [
        (None, "bash:make older"),
        ("in fra", "bash:make docs"),
        ("shop", "bash:make docs"),
        ("shop-2", "bash:make site"),
    ]


def test_files_of_many_sessions_keep_their_own_agents(tmp_path):
    paths = []
    for name in ("shop", "infra"):
        (folder := tmp_path / name).mkdir()
        session = {"type": "session", "id": f"sesn_{name}", "agent": {"name": name}}
        call = {"id": "c1", "type": "agent.tool_use", "name": "bash", "input": {"command": "ls"}}
        for file, content in (("session.json", session), ("events.json", call)):
            (folder / file).write_text(json.dumps(content))
            paths.append(folder / file)
    assert [(call.id, given.agent) for call, given in saved_calls(paths)] == [
        ("c1", "shop"),
        ("c1", "infra"),
    ]


@pytest.mark.parametrize(
    ("action", "number"), [(["suggest"], signal.SIGINT), (["check", "--past"], signal.SIGTERM)]
)
def test_a_signal_stops_it_in_the_middle(log, action, number):
    log.path.parent.mkdir(parents=True)
    with log.path.open("w") as file:
        file.write("{\n")
        file.writelines(f"{json.dumps(dict(decision(f'make {n}')))}\n" for n in range(20_000))
    with subprocess.Popen(
        [PROGRAM, "policy", *action, "--policy", "/dev/null"],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        assert any(b"line 1 is damaged" in line for line in process.stderr)
        process.send_signal(number)
        assert (process.communicate(), process.returncode) == ((b"", b""), 128 + number)


@pytest.mark.parametrize("flags", [[], ["--json"]])
def test_text_from_the_log_cannot_control_the_terminal(policy, log, flags):
    hostile = "\x1b[2J\n\u202e\ud800"
    log.append(decision(f"x{hostile}", time=hostile, call=hostile))
    log.append(decision(tool=hostile))
    lines = policy("check", "--past", *flags, *RULES).out.splitlines()
    assert len(lines) == (2 if flags else 3)
    assert all(line.isprintable() for line in lines)
