"""Rules as people type them, and as they are saved."""

import re
from itertools import product

import pytest
from hypothesis import given
from hypothesis import strategies as st

from monitor.policy.effects.warnings import warnings
from monitor.policy.rules.rule import Rule, describe_rule
from monitor.policy.rules.syntax import parse_rule
from tests.policy.calls import call, decided, mcp, policy_of


@pytest.mark.parametrize(
    ("typed", "reason"),
    [
        ("bash", "no rule allows all of bash"),
        ("bash:*", "no rule allows all of bash"),
        ("bash:git status:*", "'bash:git status' takes any further arguments"),
        ("Bash(git status:*)", "write 'bash:git status'"),
        ("bash:ls | wc", "one plain command"),
        *((f"bash:{p}", "can run any command") for p in ("sudo", "env", "/bin/sh -c", "python3")),
        *((f"bash:{p}", "can run any command") for p in ("xargs", "uv run", "timeout 5", "env sh")),
        ("bash:env A=b", "can run any command"),
        ("bash:'git status'", "leave out the inner quotes"),
        *((f"bash:{p}", "give the whole command") for p in ("export", "unset", "set", "if")),
        ("bash:rm -rf", "deletes recursively"),
        ("bash exactly {make}", "the input as JSON"),
        ("mcp:github", "write 'mcp:github/*'"),
        ("mcp:*/get_issue", "name the server in full"),
        ("read:src/", "write 'read:**/src/**'"),
        ("read:~/src/*.py", "write 'read:**/src/*.py'"),
        ("read:/src/", "write 'read:/src/**'"),
        ("read:/src/**.py", "**/*.py"),
        ("read:/src/../etc", "without .."),
        ("read:", "write 'read' alone"),
        ("read,grep", "'read' and 'grep'"),
        ("web_fetch:https://pypi.org/simple", "write 'web_fetch:pypi.org'"),
        ("web_fetch:pypi.org:443", "write 'web_fetch:pypi.org'"),
        ("web_fetch:*pypi.org", "name only the host"),
        ("web_search:cats", "write 'web_search' alone"),
        ("=read", "no agent's name"),
        ("raed:/a", "'raed' is not a tool; did you mean 'read:/a'"),
        ("pytest", "use bash:PREFIX"),
    ],
)
def test_a_bad_rule_is_refused_with_what_to_write(typed, reason):
    with pytest.raises(ValueError, match=re.escape(reason)):
        parse_rule(typed)


@pytest.mark.parametrize("verdict", ["ask", "deny"])
@pytest.mark.parametrize("typed", ["bash", "bash:sudo", "bash:rm -rf", "bash:export", "mcp:*/*"])
def test_a_rule_that_holds_back_may_be_wide(typed, verdict):
    rule = parse_rule(typed, verdict)
    assert (str(rule), rule.verdict) == (typed, verdict)


@pytest.mark.parametrize(
    ("typed", "text", "words"),
    [
        (
            " QA Bot = Bash: git  status ",
            "QA Bot=bash:git status",
            "commands that start with git status",
        ),
        ("bash: @Read-Only", "bash:@read-only", "commands that only look"),
        ("edit: /a//b/./**", "edit:/a/b/**", "edit anywhere in /a/b"),
        ("read:**/*.py", "read:**/*.py", "read on **/*.py"),
        (
            "web_fetch:*.Python.org.",
            "web_fetch:*.python.org",
            "fetching from subdomains of python.org",
        ),
        ("web_fetch:bücher.de", "web_fetch:xn--bcher-kva.de", "fetching from xn--bcher-kva.de"),
        ("mcp:github/get_*", "mcp:github/get_*", "any use of github/get_*"),
        ('bash exactly {"b":1,"a":"x=y"}', 'bash exactly {"a": "x=y", "b": 1}', "this exact input"),
        ("r=mcp:a b/c exactly {}", "r=mcp:a b/c exactly {}", "this exact input"),
    ],
)
def test_a_rule_has_one_spelling(typed, text, words):
    rule = parse_rule(typed, source="--allow")
    assert (str(rule), describe_rule(rule), parse_rule(text)) == (text, words, rule)


@given(st.text('ab =:"\\{\n'))
def test_no_agents_name_can_pass_for_another_rule(name):
    rule = Rule("read", name)
    assert parse_rule(str(rule)) == rule


@pytest.mark.parametrize(
    ("typed", "advice"),
    [
        ("bash:git status,git diff", "'bash:git status' and 'bash:git diff'"),
        ("r=bash:git status, git diff", "'r=bash:git status' and 'r=bash:git diff'"),
        ("bash:git log -5,git diff", "'bash:git log -5' and 'bash:git diff'"),
        ("bash:ls -l,bash:cat", "'bash:ls -l' and 'bash:cat'"),
        ("bash:ls,read", "'bash:ls' and 'read'"),
        ("bash:ls,", "write 'bash:ls'"),
        ("mcp:github/a,mcp:github/b", "'mcp:github/a' and 'mcp:github/b'"),
        ("mcp:github/a,b", "'mcp:github/a' and 'mcp:github/b'"),
        ("custom:a,b", "'custom:a' and 'custom:b'"),
        ("edit:/a/*,/b/*", "'edit:/a/*' and 'edit:/b/*'"),
        ("edit:/a/*.{js,ts}", "a rule for each choice"),
        ("*=read", "for every agent, write 'read'"),
        ("a,b=read", "'a=read' and 'b=read'"),
        ("bash:@readonly", "'bash:@read-only'"),
        ("reviewer #2=read", "'reviewer=read'"),
    ],
)
@pytest.mark.parametrize("verdict", ["allow", "deny"])
def test_a_likely_typo_is_refused_with_what_to_write(typed, verdict, advice):
    with pytest.raises(ValueError, match=re.escape(advice)):
        parse_rule(typed, verdict)


@pytest.mark.parametrize(
    "typed", ["bash:gh pr view --json a,b", "bash:cut -d, -f1", "bash:tag 'a,b'", "edit:/a,b/**"]
)
def test_a_comma_can_be_meant(typed):
    assert str(parse_rule(typed)) == typed


PREFIXES = [
    *("git", "git status", "git 'status'", 'grep "a b"', "./run.sh", "/usr/bin/go vet", "ls -l"),
    *("python -m pytest", "uv run pytest", "npm test", "time make", "env make", "env A=/x/b"),
    *("bash ci/run", "sh build.sh", "xargs grep", "docker ps", "find .", "rm", "cd"),
]
ARGUMENTS = ["", " a", "  -v x ", " CI=1", " 'a b' \"c*\"", " '~' \"^?\"", " 2 -- in do", " ''"]


def test_a_prefix_allows_any_further_plain_arguments():
    for prefix, rest in product(PREFIXES, ARGUMENTS):
        request = call(command=f" {prefix}{rest}", timeout_ms=5, restart=False)
        assert not warnings(request)
        assert decided(policy_of(f"bash:{prefix}"), request) == "allow", (prefix, rest)
        assert str(parse_rule(f"bash:{prefix}")) == f"bash:{prefix}"


@pytest.mark.parametrize(
    ("typed", "request_"),
    [
        *((tool, call(tool, odd=1)) for tool in ("read", "write", "edit", "glob", "grep")),
        ("WEB_FETCH", call("web_fetch", url="not a URL")),
        ("web_search", call("web_search", query="a")),
        ("reviewer=read", call("read", file_path="relative")),
        ("mcp:my server/get[1]?", mcp("my server", "get[1]?")),
        ("mcp:a/b/c", mcp("a/b", "c")),
        ("mcp:a/b/c", mcp("a", "b/c")),
        ("custom:a/b:c=d", call("a/b:c=d", "agent.custom_tool_use")),
    ],
)
def test_a_whole_tool_is_allowed_whatever_its_input_or_name(typed, request_):
    assert decided(policy_of(typed), request_) == "allow"
