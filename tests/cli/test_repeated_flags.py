"""No flag silently drops a value, and no rule with a likely typo is taken."""

import pytest

from monitor.cli.arguments import parse


@pytest.mark.parametrize(
    ("line", "complaint"),
    [
        ("sesn_1 --profile a --profile b", "--profile: it takes one value"),
        ("--workspace=a pending --workspace=b", "--workspace: it takes one value"),
        ("export sesn_1 -o a --output b", "--output: it takes one value"),
        ("watch --headless --deny-after 1 --deny-after 2", "--deny-after: it takes one value"),
        ("policy check --command ls --command rm", "--command: it takes one value"),
        ("policy init --policy a --policy b", "--policy: it takes one value"),
        ("watch --metadata a=1 --metadata a=2", "cannot be both '1' and '2'"),
        ("list --metadata owner=", "is not KEY=VALUE"),
        ("--log-file a policy init --log-file b", "--log-file: it takes one value"),
        ("sesn_1 --deny bash:rm,mv", "write 'bash:rm' and 'bash:mv'"),
        ("sesn_1 --allow *=read", "for every agent, write 'read'"),
    ],
)
def test_it_is_a_usage_error(line, complaint, capsys):
    with pytest.raises(SystemExit, match="2"):
        parse(line.split())
    assert complaint in capsys.readouterr().err


def test_the_same_value_twice_is_no_mistake():
    assert parse(["sesn_1", "--profile", "a", "--profile", "a"]).profile == "a"


@pytest.mark.parametrize("command", ["sesn_1", "watch", "policy suggest"])
def test_policy_can_be_repeated(command):
    arguments = parse([*command.split(), "--policy", "a", "--policy", "b"])
    assert list(map(str, arguments.policies)) == ["a", "b"]
