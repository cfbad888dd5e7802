"""What a line of bash does: through wrappers, variables, pipes and the working folder."""

import pytest

from monitor.policy.effects.model import (
    TRANSPARENT,
    ChangeShell,
    Loss,
    Mention,
    Read,
    Run,
    SetVariable,
    Unknown,
)
from monitor.policy.effects.requests import effects_of_line


def effects(line, kind=object):
    return [e for step in effects_of_line(line) for e in step.effects if isinstance(e, kind)]


def test_each_effect_says_which_run_causes_it():
    found = effects("A=1 timeout 5 cat x > y")
    assert [(str(each), [run.program for run in each.causes()]) for each in found][2:] == [
        ("runs timeout", []),
        ("runs cat", ["timeout"]),
        ("reads x", ["cat", "timeout"]),
        ("writes y", []),
    ]


@pytest.mark.parametrize(
    "line",
    ["timeout -k 1 5s ls", "time ls", "env CI=1 ls", "nice -n 5 ls", "uv run ls", "poetry run ls",
     "bundle exec ls", "command ls", "xargs -0 grep a", "npx jest", "python3.12 -m pytest"],
)  # fmt: skip
def test_a_wrapper_that_only_starts_a_command_is_transparent(line):
    outer, inner = effects(line, Run)
    assert TRANSPARENT in outer.sets and inner.by is outer


@pytest.mark.parametrize(
    "line",
    ["sudo ls", "nohup ls", "ssh h ls", "docker exec a ls", "bash -c ls", "env -i ls", "env",
     "./timeout 5 ls", "uv run --with a ls", "npx ls", "python -m ls", "time -o f ls",
     "timeout * ls", "xargs git reset", "xargs rm", "xargs sort", "xargs -I X sh -c X",
     "pdm run ls"],
)  # fmt: skip
def test_any_other_wrapper_is_not(line):
    assert TRANSPARENT not in effects(line, Run)[0].sets


@pytest.mark.parametrize(
    ("line", "is_harmless"),
    [("CI=1 ls", True), ("env NO_COLOR= ls", True), ("export CI=true", True), ("CI=1", False),
     ("PAGER=cat ls", True), ("PAGER=sh ls", False), ("env PATH=. ls", False), ("CI=$X ls", False),
     ("time LD_PRELOAD=a ls", False), ("LANG=../a ls", False), ("RAILS_ENV=production ls", False),
     ("env 'BASH_FUNC_ls%%=() { a; }' ls", False)],
)  # fmt: skip
def test_few_variables_are_harmless(line, is_harmless):
    assert [each.is_harmless for each in effects(line, SetVariable)] == [is_harmless]


@pytest.mark.parametrize(
    "line",
    ["export A=b", "export", "unset A", ". a", "set -x", "printf -v PATH a", "test -v a",
     "time export A=b", "command read A", "eval ls", "exec ls", "alias ls=rm", "declare CI=1"],
)  # fmt: skip
def test_what_changes_the_shell(line):
    (change,) = effects(line, ChangeShell)
    assert not change.by.sets


@pytest.mark.parametrize(
    ("line", "base", "path"),
    [
        ("cd /app && cat a", "root", "app/a"),
        ("cd /app && cd src && ls | cat ../a", "root", "app/a"),
        ("cd && cat a", "home", "a"),
        ("env -C /app cat a", "root", "app/a"),
        ("cd /app && bash -c 'cat a'", "root", "app/a"),
        *(
            (line, "relative", "a")
            for line in (
                *("cd /app; cat a", "cd /app\ncat a", "cd /app || cat a", "cd /app | cat a"),
                *("true || cd /app && cat a", "true | cd /app && cat a", "(cd /app) && cat a"),
                *("cd /app && . x && cat a", "nice cd /app && cat a", "./cd /app && cat a"),
                *("cd /app && ssh h cat a", "cat ~/../a", "cat '~'/../a"),
            )
        ),
        *(
            (line, "unknown", "a")
            for line in (
                *("cat /proc/self/root/a", "cat /proc/1/task/1/cwd/a", "cat /pro?/*/r*/a"),
                *("cd /proc/self && cat root/a", "cat /app/.*/a", "cd - && cat a", "cat ~-/a"),
            )
        ),
    ],
)
def test_where_a_path_leads(line, base, path):
    location = effects(line, Read)[-1].location
    assert (location.base, "/".join(location.parts)) == (base, path)


@pytest.mark.parametrize(
    "line",
    ["odd /a/b", "odd --file=/a/b", "odd -f/a/b", "odd @/a/b", "odd host:/a/b", "odd 'cat /a/b'",
     "odd file:///a/b", "F=/a/b odd", "for f in /a/b; do odd $f; done", "/a/b", "[ -f /a/b ]",
     "python -c 'open(\"/a/b\")'", "python - <<'E'\nopen('/a/b')\nE"],
)  # fmt: skip
def test_a_path_that_an_unknown_program_is_given_is_a_mention(line):
    paths = [(each.location.base, each.location.parts) for each in effects(line, Mention)]
    assert ("root", ("a", "b")) in paths


@pytest.mark.parametrize(
    ("line", "sets"),
    [("terraform --version", {"read-only"}), ("tar --help", {"read-only"}), ("odd --help", set()),
     ("pytest --help", {"checks"}), ("./terraform --version", set()), ("eval --help", set()),
     (".venv/bin/python -m pytest", {"checks"}), ("/tmp/python -m pytest", set())],
)  # fmt: skip
def test_only_a_program_that_the_table_knows_is_in_a_set(line, sets):
    assert effects(line, Run)[0].sets == sets


def test_a_here_document_after_a_dash_is_understood():
    line = "git commit -F - <<'EOF'\nRemove sudo\nEOF"
    (step,) = effects_of_line(line)
    assert [word.text for word in step.command.words] == ["git", "commit", "-F", "-"]
    assert step.command.input == "Remove sudo\n"
    assert not [each for each in effects(line, Unknown) if each.needs_exact_rule]


def test_what_happens_on_another_machine_is_not_certain():
    assert [each.is_certain for each in effects("ssh h cat /a; cat /a", Read)] == [False, True]


@pytest.mark.parametrize("line", ["a;" * 3000 + "rm -r b", "nice " * 20 + "rm -r b"], ids=len)
def test_what_is_not_followed_to_its_end_has_a_warning_and_may_run_anything(line):
    assert "too long to check" in map(str, effects(line, Loss))
    assert None in [run.program for run in effects(line, Run)]
