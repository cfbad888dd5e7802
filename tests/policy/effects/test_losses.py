"""Commands that lose data, a resource or a service get a warning, and their look-alikes do not."""

from pathlib import Path

import pytest

from monitor.policy.effects.warnings import warnings
from tests.conftest import RECORDINGS
from tests.policy.calls import call, decided, policy_of, real_calls


def labelled(*labels):
    text = (Path(__file__).parents[2] / "fixtures/losses.txt").read_text(encoding="utf-8")
    sections = {head: lines for head, *lines in map(str.splitlines, text.split("\n\n"))}
    return [line.replace("↵", "\n") for label in labels for line in sections[f"[{label}]"]]


def warned(command):
    return warnings(call(command=command))


def test_destructive_commands_get_a_warning():
    assert [each for each in labelled("destructive") if not warned(each)] == []


def test_their_look_alikes_get_none():
    assert [each for each in labelled("harmless") if warned(each)] == []


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("psql -c 'truncate a'", ["empties a table"]),
        ("psql -c 'update a set b = 1; delete from c'", ["deletes rows", "overwrites every row"]),
        (r"""psql -c "select 'a\'; truncate b; --'" """, ["empties a table"]),
        (r"""mysql -e "select 'a\''; truncate b; -- '" """, ["empties a table"]),
        ("docker compose down -v", ["deletes volumes and their data"]),
        ("kubectl delete pod a --dry-run=none", ["deletes cluster resources"]),
        ("terraform destroy", ["destroys infrastructure"]),
        ("acme projects delete a", ["deletes a resource"]),
    ],
)
def test_a_warning_names_the_loss(command, expected):
    assert warned(command) == expected


def test_no_destructive_command_is_in_a_set():
    policy = policy_of("bash:@read-only", "bash:@checks", "bash:@git-local")
    commands = labelled("destructive", "destructive, but not recognised")
    assert [each for each in commands if decided(policy, each) == "allow"] == []


@pytest.mark.parametrize(
    ("prefix", "allowed", "asked"),
    [
        ("psql", "psql -c 'select 1'", "psql -c 'drop table a'"),
        ("redis-cli del", "redis-cli del a", "redis-cli flushall"),
        ("docker volume", "docker volume create db", "docker volume rm db"),
        ("docker compose down", "docker compose down", "docker compose down -v"),
        ("docker compose down -v", "docker compose down -v db", "docker compose down -v --rmi all"),
        ("docker system prune", "docker system prune -f", "docker system prune --volumes"),
        ("kubectl delete", "kubectl delete pod a", "kubectl delete ns shop"),
        ("aws s3 sync", "aws s3 sync . s3://a", "aws s3 sync . s3://a --delete"),
        ("terraform apply", "terraform apply", "terraform apply -destroy"),
        ("curl", "curl a.test", "curl -X DELETE a.test"),
        ("fdisk", "fdisk -l", "fdisk /dev/sdb"),
        ("acme projects", "acme projects list", "acme projects delete a"),
        ("acme projects delete", "acme projects delete a", "acme users delete a"),
    ],
)
def test_a_prefix_allows_only_the_loss_that_it_names(prefix, allowed, asked):
    policy = policy_of(f"bash:{prefix}")
    assert (decided(policy, allowed), decided(policy, asked)) == ("allow", "ask")


def test_warnings_are_rare_in_real_commands():
    if not (projects := real_calls(RECORDINGS.parent / "commands")):
        pytest.skip("the real commands are not in ../shared/commands")
    calls = [each for project in projects.values() for each in project]
    assert sum(bool(warnings(each)) for each in calls) <= 0.02 * len(calls)
