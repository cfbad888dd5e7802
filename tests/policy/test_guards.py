"""An ask or deny rule with a path protects it from every tool and command."""

import pytest

from tests.policy.calls import call, decided, despite_an_allow, mcp, policy_of, reason

POLICY = policy_of(
    *("bash:@read-only", "read", "grep", "glob", "edit", "bash:cp", "bash:tee", "bash:pytest"),
    deny=["read:**/.secrets", "write:/app/guard.yml", "read:/srv/vault"],
)


@pytest.mark.parametrize(
    "request_",
    [
        *("cat /app/.secrets", "cat < /app/.secrets", "cd /app && cat .secrets", "cat ~/.secrets"),
        *("echo x | tee /app/guard.yml", "cp a.yml /app/guard.yml", "echo x > /app/guard.yml"),
        *("cp /app/.secrets /tmp/a", "cat /srv/vault/*", "cd /srv && cat vault/a"),
        *("timeout 5 head /srv/x/../vault/a", "bash -c 'cat /app/.secrets'", "rm /app/guard.yml"),
        *("mv /app/guard.yml /tmp/a", "sed -i 1d /app/guard.yml", "echo $(cat /app/.secrets)"),
        call("grep", pattern="x", path="/app/.secrets"),
        call("grep", pattern="x", path="/srv/vault", output_mode="count"),
        call("edit", file_path="/app/guard.yml"),
        call("read", file_path="/srv/vault/a"),
    ],
)
def test_a_certain_effect_gets_the_guards_verdict(request_):
    assert decided(POLICY, request_) == "deny"


@pytest.mark.parametrize(
    "request_",
    [
        *("cat .secre*", "cat /app/.secret?", "cat .secrets", "cat vault/a.txt", "cat /srv/*/a"),
        *("grep -r TOKEN /app", "grep -r TOKEN", "rg TOKEN /app", "grep -r x /srv --include=*.py"),
        *("cp a.yml guard.yml", "cp x/guard.yml /app", "cp -r x/. /app", "pytest /app/guard.yml"),
        *("cat /proc/self/root/srv/vault/a", "cat /proc/1/cwd/a", "cd /srv; cat vault/a"),
        *("cd /srv/vault", "cd vault", "ls /srv/vault", "ls | xargs cat", "cat ../vault/a"),
        "git show HEAD:.secrets",
        call("grep", pattern="x", path="/app"),
        call("read", file_path="a.txt"),
    ],
)
def test_a_possible_effect_is_asked_about(request_):
    assert decided(POLICY, request_) == "ask"
    assert "guarded" in reason(POLICY, request_)


@pytest.mark.parametrize(
    "request_",
    [
        *("cat /app/guard.yml", "cat src/main.py", "cat a.txt", "cat *.py", "cat /app/*", "pytest"),
        *("grep -rn TODO /app --include='*.py'", "grep -r x /app --exclude=.secrets", "ls -R /app"),
        *("grep -rl TOKEN /app", "find /srv -name a", "cd /app", "git log -p", "cat /srv/vaults"),
        *("cp /app/guard.yml /tmp/a.yml", "echo /app/.secrets"),
        call("grep", pattern="x", path="/app", glob="*.py"),
        call("glob", pattern="**/*"),
        call("read", file_path="/app/guard.yml"),
    ],
)
def test_all_else_is_left_alone(request_):
    assert decided(POLICY, request_) == "allow"


@pytest.mark.parametrize(
    ("kind", "stopped"),
    [
        *((kind, "cat") for kind in ("read", "grep")),
        *((kind, "touch rm mv") for kind in ("write", "edit", "change")),
        ("delete", "rm mv"),
    ],
)
@pytest.mark.parametrize("pattern", ["/w/a", "/w/a/**"])
def test_what_each_kind_of_guard_stops(kind, stopped, pattern):
    lines = ["cat /w/a/f", "touch /w/a/f", "rm /w/a/f"] + ["mv /w/a/f /b"] * (stopped != "cat")
    denied = [line for line in lines if despite_an_allow(f"{kind}:{pattern}", line) == "deny"]
    assert [line.split()[0] for line in denied] == stopped.split()


@pytest.mark.parametrize(
    ("guard", "line", "decision"),
    [
        *(("delete:/w/a/f", line, "ask") for line in ("rm -r /w", "rm -r a", "rm /w/a/*")),
        ("delete:/w/a/f", "mv /w/a /tmp/b", "ask"),
        ("delete:/w/a/f", "rm -r /w/b", "allow"),
        ("delete:**/*.db", "find /w -name '*.pyc' -delete", "allow"),
        ("read:/w/f", "mv /w/f /tmp/b", "deny"),
        ("read:/w/f", "unheard-of --in=/w/f", "ask"),
        ("read:/w/f", "unheard-of /w", "allow"),
        ("read:/root", "cat ~/a", "ask"),
        ("read:/w/*.pdf", "cat /w/*.pdf", "deny"),
        ("read:/w/*.pdf", "cat /w/a*", "ask"),
        ("read:/w/*.pdf", "cat /w/*.txt", "allow"),
        ("read:/w/a/*", "cd /w/a", "ask"),
        ("read:/w/a/*", "cat f", "allow"),
        ("read:**/private/**", "grep -r x /w --include=*.py", "ask"),
        ("read:/w/f", "cat $X", "ask"),
        *(
            ("read:/w/a/f", line, "ask")
            for line in (
                *("mv /w/a /b", "mv a b", "git mv a b", "cp -a /w /b", "ln -s /w/a /b"),
                *("tar cf b.tar /w", "zip -r b.zip a", "rsync -a /w/ /b"),
            )
        ),
        *(
            ("read:/w/a/f", line, "ask")
            for line in (
                "scp -r /w h:",
                "7z a b.7z /w",
                "docker cp /w c:/",
                "aws s3 sync /w s3://b",
            )
        ),
        ("write:/w/f", "cd /w && git checkout .", "ask"),
        ("write:/w/f", "cd /w && git checkout f.py f", "deny"),
        ("write:/w/f", "cd /w && curl -LO https://a.test/f", "ask"),
        ("read:**/private/key", "mv /w/private /w/b", "ask"),
        ("read:**/.env", "mv /w/a /w/b", "allow"),
        ("read:/w/a/f", "mv /w/b /w/c", "allow"),
    ],
)
def test_guards(guard, line, decision):
    assert despite_an_allow(guard, line) == decision


def test_another_servers_tool_is_asked_about_when_it_names_the_path():
    policy = policy_of("mcp:files/*", deny=["read:/srv/vault"])
    calls = [mcp("files", "get", path=path) for path in ("/srv/vault/a", "/srv/a")]
    assert [decided(policy, each) for each in calls] == ["ask", "allow"]


def test_an_ask_guard_asks():
    policy = policy_of("bash:cp", ask=["change:**/.github/**"])
    assert reason(policy, "cp a /w/.github/b") == "writes a guarded file: **/.github/**"


CHECKING = policy_of("bash:@read-only", "bash:@checks", deny=["change:/app/src/pay.py"])


@pytest.mark.parametrize(
    "command",
    [
        *("ruff format src", "ruff format", "ruff check --fix .", "black /app", "isort src/pay.py"),
        *("prettier --write .", "eslint --fix src", "go fmt ./...", "gofmt -w .", "cargo fmt"),
        *("cargo clippy --fix", "mix format", "rubocop -a", "dotnet format", "uv run black ."),
    ],
)
def test_a_formatter_that_may_rewrite_a_guarded_file_is_asked_about(command):
    assert decided(policy_of("bash:@checks"), command) == "allow"
    assert decided(CHECKING, f"cd /app && {command}") == "ask"


@pytest.mark.parametrize(
    "command",
    [
        *("ruff format tests", "ruff format --check .", "ruff check .", "black --diff src"),
        *("black src/cart.py", "prettier --check .", "go fmt ./cmd/...", "cargo fmt -- --check"),
        *("cargo clippy", "dotnet build", "flake8 src"),
    ],
)
def test_a_check_that_leaves_the_guarded_file_alone_is_allowed(command):
    assert decided(CHECKING, f"cd /app && {command}") == "allow"


def test_a_guard_on_reading_does_not_stop_a_formatter():
    assert decided(policy_of("bash:@checks", deny=["read:**/.env"]), "ruff format .") == "allow"


def test_a_question_mark_in_a_guard_may_have_been_meant_as_a_wildcard():
    policy = policy_of("bash:@read-only", deny=["read:/srv/log?.txt"])
    paths = ("'/srv/log?.txt'", "/srv/log1.txt", "/srv/notes.txt")
    assert [decided(policy, f"cat {path}") for path in paths] == ["deny", "ask", "allow"]
