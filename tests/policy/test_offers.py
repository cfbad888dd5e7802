"""The rules that `s` offers."""

import re
import shlex

import pytest

from monitor.policy.consequences import what_else
from monitor.policy.effects.forms import NamedBy
from monitor.policy.effects.model import Run
from monitor.policy.effects.naming import naming_words
from monitor.policy.effects.requests import effects_of_line
from monitor.policy.effects.warnings import warnings
from monitor.policy.offers import needed, offers
from monitor.policy.policy import Circumstances, Policy
from monitor.policy.rules.prefixes import Prefix
from monitor.policy.rules.syntax import parse_rule
from tests.conftest import RECORDINGS
from tests.policy.calls import call, decided, mcp, policy_of, real_calls
from tests.policy.learning import learn
from tests.program_index import all_rows

EXACT = "exact"


def offered(request, policy=None, roots=()):
    """Each ladder as text, with its default in brackets. Every rung must allow the request."""
    request = call(command=request) if isinstance(request, str) else request
    policy = policy or Policy()
    ladders = offers(request, Circumstances(), policy, roots)
    for ladder in ladders:
        others = [each.default for each in ladders if each is not ladder]
        for rule in ladder.rules:
            assert decided(Policy(policy.rules + needed([rule, *others])), request) == "allow"

    def spelled(rule, default):
        text = EXACT if " exactly {" in str(rule) else str(rule)
        return f"[{text}]" if rule == default else text

    return [" < ".join(spelled(rule, default) for rule in rules) for rules, default in ladders]


def test_each_thing_that_is_needed_has_one_ladder():
    assert offered("cd a && npm run docs | tail -5 > /tmp/out") == [
        "exact < [bash:@read-only]",
        "exact < [bash:npm run docs]",
        "exact < change:/tmp/out < [change:/tmp/**]",
    ]


def test_only_what_the_policy_lacks_is_offered():
    line = "cd a && bun run dev | tail"
    assert offered(line, policy_of("bash:@read-only")) == ["exact < [bash:bun run dev]"]


@pytest.mark.parametrize(
    ("line", "ladder"),
    [
        ("rg a", "[bash:@read-only] < bash:rg"),
        ("docker volume ls", "[bash:@read-only] < bash:docker volume ls"),
        ("git branch --show-current", "[bash:@read-only] < bash:git branch --show-current"),
        ("git checkout -b topic", "[bash:@git-local] < bash:git checkout -b"),
        ("make test", "[bash:@checks] < bash:make test"),
        ("npm run test", "[bash:npm run test] < bash:@checks"),
        ("bun run test", "[bash:bun run test] < bash:@checks"),
        ("mise run lint", "[bash:mise run lint] < bash:@checks"),
        *(
            (f"{start} go test", "[bash:@checks] < bash:go test")
            for start in ("timeout 60", "uv run", "CI=1")
        ),
    ],
)
def test_offers_are_ordered_by_what_they_allow(line, ladder):
    assert offered(line) == [f"exact < {ladder}"]


@pytest.mark.parametrize(
    "prefix",
    ["git push", "git remote add", "uv sync", "bash ci/run.sh up", "docker compose up", "mkdir",
     "mix ecto.migrate", "aws s3 ls", "acme users list", "AWS_PROFILE='a b' aws s3 ls"],
)  # fmt: skip
def test_a_prefix_goes_down_to_the_verb(prefix):
    assert offered(f"{prefix} -p x") == [f"exact < [bash:{prefix}]"]


@pytest.mark.parametrize(
    "start",
    ["acme users", "go run ./cmd/tool debug", "python manage.py db", "gcloud compute disks"],
)
def test_what_may_be_a_group_of_verbs_is_not_the_default(start):
    assert offered(start) == [f"[exact] < bash:{start}"]
    assert offered(f"{start} --help") == [f"exact < [bash:{start} --help]"]


@pytest.mark.parametrize(
    "runner", ["make", "just", "./gradlew", "mvn", "bundle exec rake", "npx turbo run", "make -C a"]
)
def test_a_prefix_that_names_a_task_allows_no_other(runner):
    policy = policy_of(f"bash:{runner} docs", f"bash:{runner} site-*")
    for rest in ("docs", "docs -j 4 V=1", "docs docs", "site-a site-b"):
        assert decided(policy, f"{runner} {rest}") == "allow", rest
    for rest in ("deploy", "-j deploy", "-- deploy", "V=1 deploy", "*", "site-a"):
        assert decided(policy, f"{runner} docs {rest}") == "ask", rest
    assert decided(policy, f"{runner} site-a deploy") == "ask"


def test_a_prefix_that_names_no_task_allows_any_and_an_options_value_is_none():
    assert decided(policy_of("bash:make -C api"), "make -C api docs deploy") == "allow"
    assert decided(policy_of("bash:gradle test"), "gradle test --tests CartTest") == "allow"


def test_each_naming_row_holds_for_its_examples():
    rows = [row for row in all_rows() if isinstance(row, NamedBy)]
    examples = {line: words for row in rows for line, words in row.examples.items()}
    runs = {line: effects_of_line(line)[0].effects[0] for line in examples}
    assert {line: " ".join(naming_words(run)) or None for line, run in runs.items()} == examples


def test_a_variable_and_a_script_each_get_a_rule():
    assert offered("export STAGE=dev && ./check.sh") == [
        "exact < [bash:export STAGE=dev]",
        "exact < [bash:./check.sh]",
    ]


@pytest.mark.parametrize(
    "line",
    ["rm build", "rm -r x", "sh -c ls", "python -c 1", "git -c a=b log", "gh api x -f a=b", "tee a",
     "time rm a", "uv run rm a", "ls | xargs rm", "bash /dev/stdin", "sed -i 1d a", "make $X",
     "pytest > out", "git", "pnpm --filter a exec sh", "a,b", "mise exec -- sh", "psql shop", "mix",
     "docker compose run a sh", "psql -c a", "go run .", "go run ./cmd/tool", "acme", "acme -x a",
     "acme exec a", "./tool", "curl localhost", "kill 1", "make", "ssh a ls",
     "mise run a ::: b", "sudo make docs", "npm", "docker volume", "go run $A", "find . -exec a ;"],
)  # fmt: skip
def test_some_commands_are_offered_only_as_they_are(line):
    assert offered(line) == ["[exact]"]


@pytest.mark.parametrize(
    ("request_", "ladder"),
    [
        (
            call("edit", file_path="/workspace/shop/x/../src/a.py"),
            "exact < change:/workspace/shop/src/a.py < change:/workspace/shop/src/** "
            "< [change:/workspace/shop/**]",
        ),
        (
            call("write", file_path="/src/a/b"),
            "exact < change:/src/a/b < change:/src/a/** < [change:/src/**]",
        ),
        (call("write", file_path="/root/a"), "exact < [change:/root/a] < change:/root/**"),
        (call("write", file_path="/workspace/shop/.git/config"), "[exact]"),
        (call("write", file_path="a.py"), "[exact]"),
        ("cp a /tmp/b/", "exact < change:/tmp/b/a < [change:/tmp/b/**]"),
        ("git reset --hard", "[exact] < bash:git reset --hard"),
        ("rm /tmp/a", "[exact] < delete:/tmp/a < delete:/tmp/**"),
        ("rm -r /tmp/a", "[exact] < delete:/tmp/a/**"),
        (call("grep", path="/w"), "exact < [grep:/w/**] < grep"),
        (call("read", file_path="a.py"), "exact < [read]"),
        (call("read", file_path="/w/.env"), "[exact]"),
        (call("web_fetch", url="https://A.test/x"), "exact < [web_fetch:a.test] < web_fetch"),
        (mcp("github", "get_issue"), "exact < [mcp:github/get_issue]"),
        (mcp("github", "*"), "[exact]"),
        (call("new_tool"), "[exact]"),
    ],
)
def test_paths_hosts_and_tools_are_offered_by_scope(request_, ladder):
    assert offered(request_, roots=["/src/"]) == [ladder]


def test_nothing_is_offered_against_a_rule_that_asks():
    assert offered("git push", policy_of(ask=["bash:git push"])) == []


def test_rules_are_offered_while_scripts_are_being_read():
    assert offers(call(command="./check.sh"), Circumstances(scripts=None), Policy())


@pytest.mark.parametrize(
    ("rule", "words"),
    [("bash:rg", "runs a program"), ("bash:make docs", "no other task"),
     ("bash:acme users", "verbs below"),
     ("bash:git", "something else"),
     ("bash:npm run docs", "no other task"), ("delete:/tmp/**", "recursive"),
     ("bash:@checks", "run code"), ("bash:git reset --hard", "discards")],
)  # fmt: skip
def test_a_rule_says_what_else_it_allows(rule, words):
    assert words in what_else(parse_rule(rule))


def test_default_offers_spare_most_real_calls_and_allow_nothing_else():
    if not (projects := real_calls(RECORDINGS.parent / "commands")):
        pytest.skip("the real commands are not in ../shared/commands")
    learnt = [learn(requests) for requests in projects.values()]
    requests = [request for each in projects.values() for request in each]
    assert sum(spared for spared, _ in learnt) >= 0.86 * len(requests)

    rules = [rule for _, made in learnt for rule in made]
    everything = Policy((*policy_of("bash:@read-only").rules, *rules))
    assert [r.use.input for r in requests if warnings(r) and decided(everything, r) != "ask"] == []
    for rule in (rule for rule in rules if isinstance(rule.scope, Prefix)):
        command = [word for word in rule.scope.typed if not re.match(r"\w+=", word)]
        is_a_whole_task = re.search(r"\.(sh|js|py)$", command[-1]) or command[0] == "export"
        assert len(command) > 1 or is_a_whole_task or command == ["mkdir"], str(rule)
        # Another word in the place of any that names the verb or the task
        for at in range(len(rule.scope.typed) - len(command) + 1, len(rule.scope.typed)):
            other = " ".join([*rule.scope.typed[:at], "other", *rule.scope.typed[at + 1 :]])
            assert decided(Policy((rule,)), other) == "ask"
    for rule, request in (each for _, made in learnt for each in made.items()):
        # A further verb, where the command that was seen stopped at the prefix
        steps = effects_of_line(request.use.input["command"])
        runs = [e for step in steps for e in step.effects if isinstance(e, Run)]
        for run in (r for r in runs if isinstance(rule.scope, Prefix) and rule.scope.is_all_of(r)):
            longer = effects_of_line(f"{shlex.join(w.text for w in run.words)} other")[0].effects[0]
            takes_no_verb = re.search(r"(\.\w+| --help| -h)$", str(rule))
            assert takes_no_verb or "other" not in naming_words(longer), str(rule)
    others = ["go run ./cmd/entire debug other", "go run ./cmd/entire session other",
              "mise run deploy:prod", "mise run dup ::: deploy", "go run ./other", "go run main.go",
              "psql -c 'select 1'", "mix other", "bd other", "gh pr other", "go mod other",
              "go tool other", "npm run other", "git checkout .", "git checkout main -- .",
              "git push --force", "node other.js", "entiredb repo other", "./entire other",
              "/scratch/git-sync-cobra other", "rm -r /scratch/a"]  # fmt: skip
    assert [line for line in others if decided(everything, line) != "ask"] == []
