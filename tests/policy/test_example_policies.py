"""The three policies that docs/policy.md opens with do what it says."""

import re
from pathlib import Path

import pytest

from monitor.policy.policy import Circumstances, Policy
from monitor.policy.rules.document import rules_in
from monitor.policy.rules.projects import SessionDetails
from tests.policy.calls import call

PAGE = (Path(__file__).parents[2] / "docs" / "policy.md").read_text(encoding="utf-8")
REQUESTS = [
    *(call(command=line) for line in ("git diff | head", "pytest", "git commit -m a", "git push")),
    call("edit", file_path="/workspace/shop/a.py"),
    call("write", file_path="/mnt/session/outputs/report.md"),
]


@pytest.mark.parametrize(
    ("title", "rulings"),
    [
        ("A reviewer", "Allow Ask Ask Ask Deny Ask"),
        ("A coding project", "Allow Allow Allow Deny Allow Ask"),
        ("A CI job", "Allow Allow Ask Deny Ask Allow"),
    ],
)
def test_an_example_policy(title, rulings):
    text = re.search(rf"\*\*{title}\*\*.*?```toml\n(.*?)```", PAGE, re.DOTALL)[1]
    policy = Policy(tuple(rules_in(text, "policy.md")))
    given = Circumstances("coder", (), SessionDetails(repositories=("github.com/acme/shop",)))
    assert [type(policy.decide(each, given)).__name__ for each in REQUESTS] == rulings.split()
