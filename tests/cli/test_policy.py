"""policy init, check and suggest, with no credential and no service."""

import json
import resource
import subprocess
from itertools import count
from pathlib import Path

import pytest
from platformdirs import user_state_path

from monitor.policy.starter import STARTER
from monitor.records.decisions import Decision, DecisionLog
from monitor.records.policy_file import PolicyFile, default_path
from tests.terminal import PROGRAM

V1 = Path(__file__).parents[1] / "fixtures" / "policy-v1.toml"


@pytest.fixture
def policy(monkeypatch, tmp_path):
    monkeypatch.delenv("ANTHROPIC_API_KEY")

    def run(*arguments, **options):
        command = [PROGRAM, "policy", *arguments]
        ran = subprocess.run(command, capture_output=True, text=True, cwd=tmp_path, **options)
        return ran.returncode, ran.stdout, ran.stderr

    return run


def test_init_writes_a_starter_and_never_overwrites(policy):
    code, _, said = policy("init")
    assert (code, default_path().read_text()) == (0, STARTER)
    assert str(default_path()) in said
    default_path().write_text("mine")
    code, _, said = policy("init")
    assert (code, default_path().read_text()) == (1, "mine")
    assert "already there" in said


def test_init_leaves_no_file_when_there_is_no_room(policy):
    def fill_the_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (0, 0))

    code, _, said = policy("init", preexec_fn=fill_the_disk)
    assert (code, list(default_path().parent.iterdir())) == (1, [])
    assert "File too large. No file was made." in said


def test_import_prints_a_policy_and_lists_what_it_changed(policy, tmp_path):
    (tmp_path / "settings.json").write_text('{"permissions": {"allow": ["Write", "Bash"]}}')
    code, printed, said = policy("import", "settings.json")
    assert (code, default_path().exists()) == (0, False)
    assert said.startswith("Left out allow Bash: ") and f"# {said}" in printed
    (tmp_path / "new.toml").write_text(printed)
    assert list(map(str, PolicyFile(tmp_path / "new.toml").read())) == ["write"]
    code, printed, said = policy("import", "new.toml")
    assert (code, printed) == (1, "")
    assert "Cannot import new.toml" in said


def test_check_lists_every_error(policy, tmp_path):
    (tmp_path / "p.toml").write_text('allow = [\n"raed",\n"edti",\n]')
    code, _, said = policy("check", "--policy", "p.toml", "--command", "ls")
    assert (code, [line[:11] for line in said.splitlines()]) == (1, ["p.toml:2: '", "p.toml:3: '"])


def test_check_lists_the_errors_of_every_file(policy, tmp_path):
    for name in ("a.toml", "b.toml"):
        (tmp_path / name).write_text('allow = ["raed"]')
    files = ("--policy", "a.toml", "--policy", "absent.toml", "--policy", "b.toml")
    code, _, said = policy("check", *files, "--command", "ls")
    named = [line.partition(":")[0] for line in said.splitlines()]
    assert (code, named) == (1, ["a.toml", "absent.toml", "b.toml"])


def test_check_marks_a_command_as_asked_if_a_deny_rule_only_may_match(policy):
    _, printed, _ = policy("check", "--deny", "read:**/.secrets", "--command", "cat .secrets")
    assert [line.split()[0] for line in printed.splitlines()] == ["ask:", "ask"]


def test_check_explains_a_line(policy):
    line = "cd shop && make '\u202e' | tail -5; git push"
    assert policy("check", "--policy", V1, "--command", line)[:2] == (
        0,
        "deny: bash:git push (policy-v1.toml:19): Leave pushing to me.\n"
        "  covered cd shop &&\n"
        "  new     make '‹U+202E›' |   # no rule for make\n"
        "  covered tail -5;\n"
        "  deny    git push            # the rule bash:git push denies it\n",
    )


def test_check_reads_only_the_policy_that_it_is_told_to(policy, tmp_path):
    def decision(*flags):
        return json.loads(policy("check", "--json", "--command", "pytest", *flags)[1])["decision"]

    (tmp_path / "policy.toml").write_bytes(V1.read_bytes())
    assert decision() == "ask"
    default_path().parent.mkdir(parents=True)
    default_path().write_bytes(V1.read_bytes())
    assert [decision(), decision("--no-policy")] == ["allow", "ask"]
    assert decision("--deny", "intern=bash", "--agent", "intern") == "deny"


def test_every_policy_file_counts(policy, tmp_path):
    (tmp_path / "org.toml").write_text('deny = ["bash:git push"]')
    (tmp_path / "shop.toml").write_text('allow = ["bash:git"]')
    (tmp_path / "new.toml").touch()
    flags = ("--policy", "org.toml", "--policy", "shop.toml", "--policy", "new.toml")
    _, out, said = policy("check", *flags, "--command", "git push")
    assert out.startswith("deny: bash:git push (org.toml:1)")
    assert "new.toml: it is empty" in said


def test_files_of_one_name_are_told_apart(policy, tmp_path):
    for folder, rules in (("org", 'deny = ["bash:git push"]'), ("shop", 'allow = ["bash:git"]')):
        (tmp_path / folder).mkdir()
        (tmp_path / folder / "policy.toml").write_text(rules)
    flags = ("--policy", "org/policy.toml", "--policy", "shop/policy.toml")
    assert "(org/policy.toml:1)" in policy("check", *flags, "--command", "git push")[1]


def test_check_refuses_a_broken_or_absent_file(policy, tmp_path):
    (tmp_path / "p.toml").write_text('version = 1\ndenny = ["read"]')
    for name, why in [("p.toml", "p.toml:2: 'denny'"), ("none.toml", "no such file")]:
        code, out, said = policy("check", "--policy", name, "--command", "ls")
        assert (code, out) == (1, "")
        assert why in said


def test_check_judges_every_call_of_saved_files(policy, tmp_path):
    def save(name, *calls):
        events = (
            {"id": f"c{number}", "type": "agent.tool_use", "name": tool, "input": input}
            for number, (tool, input) in enumerate(calls)
        )
        (tmp_path / name).write_text("\n".join(map(json.dumps, events)))

    save("a.jsonl", ("bash", {"command": "ls | wc"}), ("edit", {"file_path": "/w/.github/a"}))
    save("b.jsonl", ("bash", {"command": "git push"}))
    _, out, _ = policy("check", "--policy", V1, "--json", "a.jsonl", "b.jsonl")
    lines = [json.loads(line) for line in out.splitlines()]
    assert list(lines[0]) == ["call", "tool", "decision", "rules", "reason", "flags", "effects"]
    assert [effect["text"] for effect in lines[0]["effects"]] == ["runs ls", "lists .", "runs wc"]
    assert [tuple(line.values())[:5] for line in lines] == [
        ("c0", "bash", "allow", ["bash:@read-only"], None),
        ("c1", "edit", "ask", ["edit:**/.github/**"], "writes a guarded file: **/.github/**"),
        ("c0", "bash", "deny", ["bash:git push"], "Leave pushing to me."),
    ]
    _, out, said = policy("check", "--policy", V1, "a.jsonl")
    assert "bash:@read-only (policy-v1.toml:5)" in out
    assert said == "2 calls: 1 allow, 1 ask, 0 deny.\n"


def test_suggest_proposes_what_a_person_kept_allowing_and_never_denied(policy):
    log, ids = DecisionLog(user_state_path("session-monitor") / "decisions.jsonl"), count()

    def answered(times, tool="bash", result="allow", by="key", call=None, rule=None, **input):
        for _ in range(times):
            fields = dict.fromkeys(("thread", "agent", "reason", "taken", "error")) | {"rule": rule}
            fields |= {"time": "", "session": "s", "call": call or f"c{next(ids)}", "by": by}
            log.append(Decision(tool=tool, input=input, result=result, **fields))

    assert policy("suggest")[:2] == (0, "")
    answered(4, command="cd a && go test ./... | tail")
    answered(1, command="git log")
    answered(1, command="go test .", result="deny", by="rule", rule="--deny-after 60")
    answered(3, tool="mcp:github/get_issue")
    for name in "abc":
        answered(1, tool="edit", file_path=f"/w/{name}")
    answered(2, command="npm test")
    answered(9, command="cargo build", by="rule")
    answered(9, command="cargo fmt", call="sent-again")
    answered(9, command="rm -r build")
    answered(9, command="git push")
    answered(1, command="cd a && git -C . push --force", result="deny")
    assert policy("suggest")[1].splitlines() == [
        "allow = [",
        '  "bash:@checks",  # allowed 7 times',
        '  "bash:@read-only",  # allowed 5 times',
        '  "mcp:github/get_issue",  # allowed 3 times',
        '  "change:/w/**",  # allowed 3 times',
        "]",
    ]
    assert not default_path().exists()
    assert policy("suggest", "--policy", V1)[1].count("# allowed") == 2
