"""Which projects `policy check` judges a call in."""

import json

import pytest
from platformdirs import user_state_path

from monitor.cli.arguments import parse
from monitor.cli.output import CommandError
from monitor.records.decisions import DecisionLog
from tests.decisions import decision
from tests.policy.test_projects import POLICY, SHOP


@pytest.fixture
def check(capsys, tmp_path):
    (path := tmp_path / "p.toml").write_text(POLICY)

    def run(*flags):
        arguments = parse(["policy", "check", "--policy", str(path), "--json", *flags])
        arguments.run(arguments)
        out, err = capsys.readouterr()
        return [json.loads(line)["decision"] for line in out.splitlines()], err

    return run


def test_a_line_is_judged_in_the_projects_that_are_named(check):
    verdicts, notes = check("--command", "make deploy")
    assert verdicts == ["allow"] and "add --project: shop, infra" in notes
    both = ("--project", "shop", "--project", "infra")
    assert check("--command", "make deploy", *both) == (["deny"], "")
    assert check("--command", "pytest", *both) == (["allow"], "")
    with pytest.raises(CommandError, match=r"no project 'shp'\. It has: shop, infra"):
        check("--command", "ls", "--project", "shp")


def test_a_rule_for_one_agent_comes_with_a_pointer_to_projects(check):
    flags = ("--deny", "Infra Ops=bash:make deploy", "--agent", "child")
    verdicts, notes = check("--command", "make deploy", *flags)
    assert verdicts == ["allow"]
    assert "not its children" in notes and '[projects.NAME] with coordinator = "Infra Ops"' in notes


def test_a_logged_call_is_judged_in_its_sessions_projects(check):
    log = DecisionLog(user_state_path("session-monitor") / "decisions.jsonl")
    known = {"coordinator": "Infra Ops", "coordinator_id": "agent_1", "repositories": (SHOP,)}
    for number, details in enumerate(
        [known | {"metadata": {"stage": "prod"}}, known | {"metadata": {"stage": None}}, known, {}]
    ):
        log.append(decision("make deploy", call=f"call{number}").model_copy(update=details))
    verdicts, notes = check("--past")
    assert verdicts == ["deny", "allow", "ask", "ask"] and "For 2 calls, too little" in notes
    verdicts, notes = check("--past", "--project", "infra")
    assert verdicts == ["deny"] * 4 and "too little" not in notes
    assert "not its children" in check("--past", "--deny", "Infra Ops=bash:rm")[1]
    assert "not its children" not in check("--past", "--deny", "intern=bash:rm")[1]
