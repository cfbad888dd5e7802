"""Commands that lose data, a resource or a service get a warning, and their look-alikes do not."""

from pathlib import Path

import pytest

from monitor.policy.effects.warnings import warnings
from tests.policy.calls import call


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
