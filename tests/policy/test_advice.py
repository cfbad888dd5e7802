"""Following an error's advice gives valid rules that do what was meant."""

import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from monitor.policy.rules.syntax import parse_rule
from tests.policy.calls import call, decided, mcp, policy_of


def advised(typed, verdict):
    with pytest.raises(ValueError) as raised:
        parse_rule(typed, verdict)
    return re.findall(r"'([^']+)'", str(raised.value).rpartition("; ")[2])


def reading(path):
    return call("read", file_path=path)


def editing(path):
    return call("edit", file_path=path)


@pytest.mark.parametrize(
    ("verdict", "typed", "meant", "not_meant"),
    [
        ("deny", "bash:rm /data/**", ["rm /data/a", "rm -r /data/b/c", "mv /data/a /b"], "rm /a"),
        ("deny", "bash:rm -rf build/**", ["rm -rf /app/build/a"], "rm -rf /app/dist"),
        ("deny", "bash:rm /data/:*", ["rm /data/a"], "rm /a"),
        ("deny", "bash:*.pem", ["cat /app/a.pem"], "cat /a.txt"),
        ("deny", "mcp:db", [mcp("db", "drop")], mcp("github", "drop")),
        ("deny", "bash:cat *.pem", ["head /app/a.pem", reading("/a.pem")], "cat /a.txt"),
        ("deny", "bash:cat ~/.ssh/*", ["cat /root/.ssh/config"], "cat /root/a"),
        ("deny", "bash:tee /etc/**", ["echo > /etc/a", editing("/etc/a")], "cat /etc/hosts"),
        ("deny", "bash:**/.env", ["cat /app/.env", editing("/app/.env")], "cat /app/a"),
        ("deny", "bash:vault-tool /srv/**", ["cat /srv/a", "rm /srv/a"], "cat /a"),
        ("allow", "bash:rm /tmp/**", ["rm /tmp/a"], "rm /tmp/ /app/a"),
        ("allow", "bash:git log *", ["git log -5"], "git push"),
        ("deny", "bash:git push:*", ["git push origin"], "git pull"),
        ("deny", "Bash(git push *)", ["git push origin"], "git pull"),
        ("deny", "bash:*", ["ls"], reading("/a")),
        ("allow", "bash:git status,git diff *", ["git status", "git diff a"], "git push"),
        ("allow", "raed:src/", [reading("/app/src/a/b")], reading("/app/a")),
        ("deny", "read:.env", [reading("/app/.env")], reading("/app/a")),
        (
            "allow",
            "edit:/app/**.py",
            [editing("/app/a/b.py"), editing("/app/b.py")],
            editing("/b.py"),
        ),
        ("allow", "edit:/a/*.{js,ts}", [editing("/a/b.js"), editing("/a/b.ts")], editing("/a/b")),
        ("allow", "*=mcp:db/get,list", [mcp("db", "get"), mcp("db", "list")], mcp("db", "drop")),
        ("deny", "web_fetch:https://a.com/b", [call("web_fetch", url="https://a.com")], "ls"),
    ],
)
def test_the_advice_does_what_was_meant(verdict, typed, meant, not_meant):
    rules = advised(typed, verdict)
    policy = policy_of(*rules) if verdict == "allow" else policy_of(deny=rules)
    assert [decided(policy, request) for request in meant] == [verdict] * len(meant)
    assert decided(policy, not_meant) == "ask"


@pytest.mark.parametrize(
    ("typed", "rules"),
    [
        ("qa=raed", ["qa=read"]),
        ("qa=bash:make *", ["qa=bash:make"]),
        ("qa=edit:/app/", ["qa=edit:/app/**"]),
        ("qa=web_fetch:a.com/b", ["qa=web_fetch:a.com"]),
        ("qa=bash:ls,ops=read", ["qa=bash:ls", "ops=read"]),
        ("qa,ops=Bash(make:*)", ["qa=bash:make", "ops=bash:make"]),
    ],
)
def test_the_advice_is_for_the_same_agent(typed, rules):
    assert advised(typed, "allow") == rules


@pytest.mark.parametrize("typed", ["bash:python *", "Bash(sudo:*)", "bash:ls,sh", "bash:*"])
def test_a_rule_that_would_be_refused_is_not_advised(typed):
    with pytest.raises(ValueError, match=r"can run any command|no rule allows all") as raised:
        parse_rule(typed)
    assert "write '" not in str(raised.value)


@pytest.mark.parametrize("typed", ["Read(/src/**)", "Bash(make)", "mcp__github__get_issue"])
def test_a_rule_of_claude_code_points_to_import(typed):
    with pytest.raises(ValueError, match="policy import"):
        parse_rule(typed)


STARTS = st.sampled_from(["bash:", "bash:rm ", "edit:", "raed:", "a,b=read:", "web_fetch:", "*="])
PIECES = st.sampled_from([*"/*~.,: ", "**", "..", "a", "git", "sh", "read", "{a,b}"])


@settings(max_examples=500, derandomize=True, deadline=None)
@given(STARTS, st.lists(PIECES, max_size=5), st.sampled_from(["allow", "deny"]))
def test_every_advised_rule_is_valid(start, pieces, verdict):
    try:
        parse_rule(start + "".join(pieces), verdict)
    except ValueError as error:
        for rule in re.findall(r"(?:write|mean|and|:) '([^']+)'", str(error)):
            parse_rule(rule, verdict)
