"""The rules that `s` offers."""

import pytest

from monitor.policy.offers import offers
from monitor.policy.policy import Circumstances, Policy
from monitor.policy.rules.rule import describe
from tests.conftest import RECORDINGS
from tests.policy.calls import call, decided, mcp, policy_of, real_calls


def offered(request, policy=None, agent=None):
    request = call(command=request) if isinstance(request, str) else request
    policy = policy or Policy()
    alternatives = offers(request, Circumstances(agent), policy)
    for rules in alternatives:
        assert decided(Policy(policy.rules + rules), request, agent) == "allow"
    return [" + ".join(str(rule).partition(" {")[0] for rule in rules) for rules in alternatives]


def test_offers_run_from_narrow_to_wide():
    assert offered("cd a && go test ./... | tail -5", agent="qa") == [
        "qa=bash exactly",
        "bash exactly",
        "qa=bash:cd + qa=bash:go test + qa=bash:tail",
        "bash:cd + bash:go test + bash:tail",
        "qa=bash:@read-only + qa=bash:go test",
        "bash:@read-only + bash:go test",
    ]


def test_only_what_the_policy_lacks_is_offered():
    line = "cd a && mix -q > /tmp/out; mix test | tail; mkdir b"
    assert offered(line, policy_of("bash:@read-only"))[1:] == [
        "bash:mix + write:/tmp/out + bash:mkdir"
    ]


@pytest.mark.parametrize(
    "prefix",
    ["git commit", "git remote add", "python -m alembic", "uv sync", "npm test", "bash ci/run.sh",
     "./run.sh", "docker compose up", "ruff --version", "git checkout -b"],
)  # fmt: skip
def test_a_prefix_names_what_will_run(prefix):
    assert offered(f"{prefix} -q x")[1:] == [f"bash:{prefix}"]


@pytest.mark.parametrize(
    "line",
    ["rm build", "rm -r x", "sh -c ls", "python -c 1", "git -c a=b log", "gh api x -f a=b", "tee a",
     "time rm a", "uv run rm a", "ls | xargs rm", "bash /dev/stdin", "export A=b", "sed -i 1d a",
     "make $X", "pytest > out", "git config a.b c", "git", "pnpm --filter a exec sh", "a,b",
     "mise exec -- sh", "docker compose run a sh", "psql -c a", "go run ."],
)  # fmt: skip
def test_some_commands_are_offered_only_as_they_are(line):
    assert offered(line) == ["bash exactly"]


@pytest.mark.parametrize(
    ("request_", "wider"),
    [
        (call("edit", file_path="/w/x/../a.py"), ["edit:/w/a.py", "edit:/w/**", "edit"]),
        (call("grep", path="/w"), ["grep:/w/**", "grep"]),
        (call("read", file_path="a.py"), ["read"]),
        (call("read", file_path="/w/**/a"), ["read"]),
        (call("read", file_path="/w/.env"), []),
        (call("web_fetch", url="https://A.test/x"), ["web_fetch:a.test", "web_fetch"]),
        (mcp("github", "get_issue"), ["mcp:github/get_issue"]),
        (mcp("github", "*"), []),
        (call("new_tool"), []),
    ],
)
def test_other_tools_are_offered_by_scope(request_, wider):
    assert offered(request_) == [f"{request_.use.tool} exactly", *wider]


@pytest.mark.parametrize(
    "line", ["timeout 60 go test", "uv run go test", "go -C /w test", "CI=1 go test"]
)
def test_what_rules_see_through_is_left_out_of_a_prefix(line):
    assert offered(line)[1:] == ["bash:go test"]


def test_the_offer_for_a_new_branch_does_not_allow_discarding_changes():
    for rules in offers(call(command="git checkout -b topic"), Circumstances(), Policy()):
        lines = ["git checkout .", "git checkout a.py", "git checkout -- a"]
        assert {decided(Policy(rules), line) for line in lines} == {"ask"}


def test_nothing_is_offered_against_a_rule_that_asks():
    assert offered("git push", policy_of(ask=["bash:git push"])) == []


def test_real_calls_are_allowed_by_whatever_is_offered_for_them():
    if not (projects := real_calls(RECORDINGS.parent / "commands")):
        pytest.skip("the real commands are not in ../shared/commands")
    for requests in projects.values():
        for request in requests[::10]:
            assert describe(offers(request, Circumstances(), Policy())[0][0]) == "this exact input"
            assert offered(request)
