"""Any rule can have exceptions. Doubt about one never leads to allowing."""

import pytest

from monitor.policy.policy import Policy
from monitor.policy.rules.document import Mistakes, rules_in
from monitor.policy.rules.rule import describe_rule
from monitor.policy.rules.syntax import parse_rule
from monitor.records.policy_file import PolicyFile
from tests.policy.calls import call, decided, mcp, policy_of

WIDE = policy_of("bash:@read-only", "bash:git push", "read", "web_fetch", "delete:/tmp/**")


@pytest.mark.parametrize(
    ("rule", "exception", "request_", "decision"),
    [
        *(
            ("read:**/.env*", "read:**/.env.example", request, decision)
            for request, decision in [
                ("cat .env.example", "allow"),
                (call("read", file_path="/w/.env.example"), "allow"),
                ("cat /w/.env.example /w/.env", "deny"),
                ("cat /w/.env.e*", "deny"),
                ("grep -r a /w", "ask"),
            ]
        ),
        ("bash:git push", "bash:git push origin topic", "git push origin topic", "allow"),
        ("bash:git push", "bash:git push origin topic", "git push origin $X", "deny"),
        ("bash:git push", "bash:git push origin topic", "git push origin topic; git push", "deny"),
        ("bash:git push", "reviewer=bash:git push", "git push", "allow"),
        ("bash:git push", "lead=bash:git push", "git push", "deny"),
        ("bash", "bash:@read-only", "ls | wc", "allow"),
        ("bash", "bash:@read-only", "ls | make", "deny"),
        ("bash:rm", "delete:/tmp/**", "rm -r /tmp/a", "allow"),
        ("bash:rm", "delete:/tmp/**", "rm -r /tmp/a /b", "deny"),
        ("read", "read:/w/**", call("read", file_path="/w/a"), "allow"),
        ("read", "read:/w/**", call("read", file_path="/a"), "deny"),
        ("web_fetch", "web_fetch:a.test", call("web_fetch", url="https://a.test"), "allow"),
        ("web_fetch", "web_fetch:a.test", call("web_fetch", url="https://u@a.test"), "deny"),
    ],
)
def test_an_exception_to_a_denial(rule, exception, request_, decision):
    denying = parse_rule(rule, "deny", exceptions=[exception])
    assert decided(Policy((*WIDE.rules, denying)), request_) == decision


@pytest.mark.parametrize(
    ("rule", "exception", "allowed", "asked"),
    [
        ("bash:git", "bash:git push", "git log", "git -C a push"),
        ("bash:@checks", "bash:make", "pytest", "timeout 5 make test"),
        ("bash:@read-only", "read:/srv", "cat /a", "cat /s*/a"),
        ("change:/w/**", "edit:/w/ci", "touch /w/a", "touch /w/ci/a"),
        ("mcp:a/*", "mcp:a/delete_*", mcp("a", "get"), mcp("a", "delete_all")),
    ],
)
def test_an_exception_to_an_allow_rule(rule, exception, allowed, asked):
    policy = Policy((parse_rule(rule, exceptions=[exception]),))
    assert [decided(policy, allowed), decided(policy, asked)] == ["allow", "ask"]


def test_exceptions_are_saved_read_and_removed(tmp_path):
    file = PolicyFile(tmp_path / "policy.toml")
    plain = parse_rule("read:/a/**", "deny")
    excepted = parse_rule("read:/a/**", "deny", exceptions=["read:/a/b", "lead=read"])
    file.add([plain, excepted])
    assert file.read() == (plain, excepted)
    assert describe_rule(file.read()[1]) == "read anywhere in /a, except read:/a/b and lead=read"
    file.remove(excepted)
    assert file.read() == (plain,)


@pytest.mark.parametrize(
    ("exceptions", "problem"),
    [
        ('"read:/a"', "write except as a list"),
        ("[1]", "write except as a list"),
        ('["raed:/a"]', "in the exception 'raed:/a', 'raed' is not a tool"),
        ('["web_fetch"]', "would never apply"),
    ],
)
def test_a_bad_exception_is_an_error_on_its_line(exceptions, problem):
    with pytest.raises(Mistakes) as raised:
        rules_in(f'deny = [\n{{ rule = "read", except = {exceptions} }}]', "policy.toml")
    [mistake] = raised.value.found
    assert mistake.line == 2
    assert problem in mistake.problem
