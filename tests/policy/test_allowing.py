"""What each kind of rule allows, and what it does not."""

import pytest

from tests.policy.calls import call, decided, despite_an_allow, policy_of, reason

SETS = ["bash:@read-only", "bash:@checks", "bash:@git-local"]


def edit(path):
    return call("edit", file_path=path)


# The rules, what they allow, and what they leave to a person
CASES = [
    (["change:/w/**"],
     [edit("/w/a"), call("write", file_path="/w/a"), "cp /etc/hosts /w/a", "mkdir -p /w/a/b",
      "sed -i 1d /w/a", "echo x > /w/a", "tee /w/a", "timeout 5 touch /w/a"],
     [edit("/x"), call("read", file_path="/w/a"), "cat /w/a", "cp /w/a /x", "touch /w/a /x",
      "touch a", "rm /w/a", "mv /w/a /w/b", "make > /w/a", "cp --odd a /w/a", "cp .env /w/a",
      "touch /w/.git/hooks/pre-commit", "./cp a /w/a", "touch /w/../x", "A=b touch /w/a"]),
    (["delete:/tmp/**"],
     ["rm /tmp/a", "rm -rf /tmp/a /tmp/b*", "find /tmp/a -name x -delete"],
     ["rm -rf /tmp/a /b", "rm -rf a", "rm -rf /tmp/../a", "rm -rf /tmp/$X", "sudo rm /tmp/a",
      "touch /tmp/a", "mv /tmp/a /b", "rm -rf /tmp/.*/a", "ssh h rm /tmp/a", "rm"]),
    (["change:/w/**", "delete:/w/**", "bash:cd"], ["mv /w/a /w/b", "cd /w && rm -r a"],
     ["cd /w; rm -r a", "cd /w || rm -r a", "cd /w && rm -r ../a"]),
    (["write:/w/**", "bash:echo"], ["echo > /w/a"], ["cp a /w/a", "ls > /w/a", edit("/w/a")]),
    (["edit:/w/**"], [edit("/w/a"), edit("/w/.gitignore")],
     [edit("/w/.git/config"), edit("/w/.git/hooks/pre-push"), "sed -i 1d /w/a"]),
    (["edit"], [edit("a")], [edit("/root/.bashrc"), edit("/usr/local/bin/git")]),
    (["edit:/w/**", "edit:**/.git/hooks/**", "change:/w/.git/config"],
     [edit("/w/.git/hooks/pre-push"), edit("/w/.git/config")], [edit("/w/a/.git/config")]),
    (["bash:git reset", "bash:git checkout"], ["git reset a.py", "git checkout -b topic"],
     ["git reset --hard", "git checkout .", "echo --hard | xargs git reset"]),
    (["bash:git reset --hard"], ["git reset --hard HEAD~1"], ["git reset"]),
    (["bash:git push", "bash:rm"], ["git push", "rm a"], ["git push -f", "rm -r a"]),
    (["bash:pytest", "bash:git status"],
     ["timeout 60 pytest", "time pytest", "env CI=1 pytest", "uv run pytest", "NO_COLOR=1 pytest",
      "git -C /w status", "export CI=1 && pytest"],
     ["sudo pytest", "PATH=. pytest", "env LD_PRELOAD=a pytest", "./timeout 5 pytest",
      "git -c core.fsmonitor=x status", "timeout 5 make", "time -o /a pytest", "ssh h pytest",
      "export CI=1"]),
    (["bash:AWS_PROFILE=staging aws s3 ls"],
     ["AWS_PROFILE=staging aws s3 ls b", "CI=1 env AWS_PROFILE=staging aws s3 ls"],
     ["aws s3 ls", "AWS_PROFILE=prod aws s3 ls", "AWS_PROFILE=staging A=b aws s3 ls",
      "AWS_PROFILE=staging make", "AWS_PROFILE=prod env AWS_PROFILE=staging aws s3 ls",
      "AWS_PROFILE=staging env -u AWS_PROFILE aws s3 ls", "AWS_PROFILE=staging env -i aws s3 ls"]),
    (["bash:export STAGE=dev", "bash:./check.sh"],
     ["export STAGE=dev", "export STAGE=dev && ./check.sh"],
     ["export STAGE=prod", "export STAGE=dev PATH=.", "export PATH=. && ./check.sh"]),
    (["bash:source .venv/bin/activate", "bash:pytest"], ["source .venv/bin/activate && pytest"],
     ["source a/activate && pytest", "source .venv/bin/activate x"]),
    (["bash:npm run test:*"], ["npm run test:unit", "npm run test:e2e -- -u"],
     ["npm run test", "npm run deploy", "npm run test:*", "npm run"]),
    (SETS,
     ["go build -o bin/a", "go build -o /tmp/a", "cd /app && go build -o bin/a", "git add -A",
      "npm run test", "git commit -F - <<'EOF'\nrm -rf\nEOF", "find . | xargs grep a"],
     ["go build -o /usr/local/bin/git", "go build -o /srv/a", "go build -o ../a", "cat .en?",
      "cd /etc && go build -o a", "go build -o ~/a", "pytest > /a", "git add .env", "pytest .env",
      "npm run deploy", "git reset --hard", "A=b pytest", "cp a b"]),
    ([*SETS, "change:/srv/**"], ["pytest > /srv/log"], ["pytest > /a"]),
]  # fmt: skip


@pytest.mark.parametrize(
    ("rules", "request_", "decision"),
    [
        (rules, request, decision)
        for rules, allowed, asked in CASES
        for decision, requests in (("allow", allowed), ("ask", asked))
        for request in requests
    ],
)
def test_what_rules_allow(rules, request_, decision):
    assert decided(policy_of(*rules), request_) == decision


@pytest.mark.parametrize(
    ("rule", "line", "decision"),
    [
        ("git checkout --", "git checkout -- a.py", "deny"),
        ("git checkout --", "git checkout HEAD -- .", "deny"),
        ("git checkout --", "git checkout main", "allow"),
        ("npm run deploy:*", "timeout 5 npm run deploy:prod", "deny"),
        ("npm run deploy:*", "npm run deploy", "ask"),
        ("npm run deploy:*", "npm run $TASK", "ask"),
        ("npm run deploy:*", "npm run test", "allow"),
        ("mkfs*", "/sbin/mkfs.ext4 a", "deny"),
        ("mkfs*", "echo mkfs", "allow"),
        ("P=prod aws", "env P=prod aws s3 ls", "deny"),
        ("P=prod aws", "P=$X aws s3 ls", "ask"),
        ("P=prod aws", "export P=prod", "ask"),
        ("P=prod aws", "P=dev aws s3 ls", "allow"),
        ("P=prod", "P=prod make", "deny"),
        ("@git-local", "git add a", "deny"),
    ],
)
def test_the_same_syntax_denies(rule, line, decision):
    assert despite_an_allow(f"bash:{rule}", line) == decision


@pytest.mark.parametrize(
    ("line", "why"),
    [
        ("cd a && make deploy | tail", "no rule for make deploy"),
        ("timeout 5 uv run alembic upgrade head", "no rule for alembic upgrade head"),
        ("pytest --count 20", "no rule for pytest with --count"),
        ("git -C a push -u origin", "no rule for git push"),
        ("ls > /app/a.yml", "no rule to write /app/a.yml"),
        ("make && git reset --hard", "it has a warning: discards uncommitted work"),
        ("A=b ls", "no rule for setting A"),
    ],
)
def test_the_reason_names_the_part_that_is_not_allowed(line, why):
    assert reason(policy_of("bash:@read-only"), line) == why


@pytest.mark.parametrize("line", ["uv run ls", "bundle exec cat a", "PYTHONPATH=src:. pip list"])
def test_what_loads_the_projects_code_is_not_read_only(line):
    assert decided(policy_of("bash:@read-only"), line) == "ask"
    assert decided(policy_of("bash:@read-only", "bash:@checks"), line) == "allow"


def test_a_setting_that_holds_a_denied_command_is_asked_about():
    policy = policy_of("bash:git config", deny=["bash:git push"])
    assert [decided(policy, f"git config a.b 'git {x}'") for x in ("push", "log")] == [
        "ask",
        "allow",
    ]
