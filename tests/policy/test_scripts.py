"""A script that was seen written is checked against guards and warnings when it is run."""

import json

import pytest

from monitor.policy.policy import Allow, Circumstances
from monitor.policy.scripts import scripts_run, written_by_bash
from tests.policy.calls import call, policy_of, reason

POLICY = policy_of(
    *("bash:./a", "bash:bash a", "bash:python a", "bash:@read-only"),
    'bash exactly {"command": "sh a"}',
    deny=["read:/srv/vault"],
)


def ruling(line, **files):
    request = call(command=line)

    def written(path):
        name = path.removeprefix("./")
        return [(f"/w/{name}", files[name])] if name in files else []

    return POLICY.decide(request, Circumstances("qa", scripts_run(request.use, written)))


@pytest.mark.parametrize("line", ["./a", "bash a", "cd w && timeout 5 ./a", "sh a"])
@pytest.mark.parametrize(
    ("text", "why"),
    [
        ("set -e\nif true; then rm -rf data; fi\n", "has a warning: deletes recursively"),
        ("cat /srv/vault/a\n", "reads a guarded file: /srv/vault"),
        (None, "could not be checked"),
    ],
)
def test_a_script_is_asked_about(line, text, why):
    assert ruling(line, a=text).reason == f"it runs a, which {why}"


@pytest.mark.parametrize("line", ["python a", "./a"])
def test_a_script_in_another_language_is_checked_for_the_paths_that_it_names(line):
    text = "#!/usr/bin/env python3\nprint(open('/srv/vault/a').read())\n"
    assert ruling(line, a=text).reason == "it runs a, which may touch a guarded file: /srv/vault"


def test_a_script_that_a_script_runs_is_checked_too():
    assert ruling("./a", a="./a\n./b\n", b="git reset --hard\n").reason.startswith("it runs b")


@pytest.mark.parametrize(
    ("line", "text"), [("./a", 'make "$1"\ncat "$2"\n'), ("cat a", "rm -rf /\n")]
)
def test_a_harmless_script_and_one_that_is_only_read_are_allowed(line, text):
    assert isinstance(ruling(line, a=text), Allow)


def test_only_a_command_that_runs_a_file_waits_for_the_writes_to_be_read():
    unread = Circumstances("qa", scripts=None)
    assert not isinstance(POLICY.decide(call(command="./a"), unread), Allow)
    assert isinstance(POLICY.decide(call(command="cat a"), unread), Allow)


@pytest.mark.parametrize(
    "line",
    [
        "cat > a <<'EOF'\ncat /srv/vault/b\nEOF\nbash a",
        "echo 'cat /srv/vault/b' >> ./a && ./a",
        "cd /w && printf 'ls\\ncat /srv/vault/b' | tee a; ./a",
    ],
)
def test_a_script_that_the_same_line_writes_is_checked(line):
    exactly = f"bash exactly {json.dumps({'command': line})}"
    why = reason(policy_of(exactly, deny=["read:/srv/vault"]), line)
    assert why == "it runs a, which reads a guarded file: /srv/vault"


def test_all_that_commands_wrote_to_a_file_is_known():
    lines = ["echo one > /w/a", "echo other > /w/ab", "echo two >> /w/a", "ls > /w/a"]
    assert written_by_bash([call(command=each).use for each in lines], "./a") == [
        ("/w/a", "one\ntwo")
    ]
