"""What a policy decides."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from monitor.policy.policy import Allow, Ask, Circumstances, Deny, Policy
from monitor.policy.rules.syntax import parse_rule
from monitor.protocol.events import parse_event
from monitor.state.calls import Call
from monitor.state.threads import Thread
from tests.policy.calls import call, decided, mcp, policy_of


@given(
    st.permutations([("bash:git", "allow"), ("bash:git push", "ask"), ("bash:git push x", "deny")])
)
def test_deny_beats_ask_and_ask_beats_allow_in_any_order(rules):
    policy = Policy(tuple(parse_rule(*rule) for rule in rules))
    lines = ["git log", "git push y", "git push x", "git push y; git push x", "make"]
    assert [decided(policy, line) for line in lines] == ["allow", "ask", "deny", "deny", "ask"]


def test_a_decision_names_its_rules_and_its_reason():
    cd, make = parse_rule("bash:cd"), parse_rule("bash:make")
    push = parse_rule("bash:git push", "deny", reason="Leave pushing to me.")
    search = parse_rule("web_search", "deny")
    decide = Policy((make, cd, push, search)).decide
    assert decide(call(command="cd a && make; make"), Circumstances()) == Allow((cd, make))
    assert decide(call(command="cd a; go vet ."), Circumstances()) == Ask((), "no rule for go vet")
    assert decide(call(command="git push"), Circumstances()) == Deny(
        (push,), "Leave pushing to me."
    )
    assert decide(call(command="git $X"), Circumstances()).rules == (push,)
    assert (
        decide(call("web_search"), Circumstances()).reason
        == "The operator's policy denies web_search."
    )


def test_an_agent_that_is_not_known_yet_cannot_be_told():
    policy = policy_of("read", "lead=write", deny=["intern=read"])
    read, write, agents = call("read"), call("write"), ["lead", "intern", None]
    assert [decided(policy, read, agent) for agent in agents] == ["allow", "deny", "ask"]
    assert [decided(policy, write, agent) for agent in agents] == ["allow", "ask", "ask"]


def test_a_deny_rule_takes_an_agents_name_as_people_type_it():
    denying = ["reviewer=read", "writer=read"]
    decisions = [decided(policy_of("read", deny=[r]), call("read"), "Reviewer") for r in denying]
    assert decisions == ["deny", "allow"]
    assert decided(policy_of("reviewer=read"), call("read"), "Reviewer") == "ask"


def test_only_its_exact_input_allows_a_request_with_a_warning():
    exact = 'bash exactly {"command": "rm -r x"}'
    assert decided(policy_of("bash:rm"), "rm -r x") == "ask"
    assert decided(policy_of(exact), "rm -r x") == "allow"
    assert decided(policy_of(exact), "rm -r x ") == "ask"
    assert decided(policy_of(exact, deny=["bash:rm"]), "rm -r x") == "deny"
    assert decided(policy_of("bash:rm x", deny=[exact]), "rm -r x") == "deny"


def test_a_request_that_cannot_be_shown_is_never_allowed():
    nameless = Call(
        parse_event({"type": "agent.tool_use", "name": "read", "input": {}}), Thread("t")
    )
    assert decided(policy_of("read", "read exactly {}"), nameless) == "ask"
    assert decided(policy_of(deny=["read"]), nameless) == "deny"


@pytest.mark.parametrize("input", [{"shell": "zsh"}, {"restart": True}, {"command": ["ls"]}])
def test_other_input_to_bash_goes_to_the_person(input):
    request = call(**{"command": "ls"} | input)
    assert decided(policy_of("bash:ls"), request) == "ask"
    assert decided(policy_of(deny=["bash"]), request) == "deny"


def test_a_tool_cannot_pass_for_another():
    policy = policy_of("read", "bash:ls", "mcp:github/get_*", "custom:lint_*")
    assert decided(policy, mcp("github", "get_issue")) == "allow"
    assert decided(policy, call("lint_js", "agent.custom_tool_use")) == "allow"
    for request in (
        mcp("github", "forget_issue"),
        mcp("gitlab", "get_issue"),
        mcp("github/get_", "delete"),
        mcp("github", "read"),
        mcp("github", "bash", command="ls"),
        call("read", "agent.custom_tool_use"),
        call("mcp"),
        call("custom"),
    ):
        assert decided(policy, request) == "ask"


@pytest.mark.parametrize(
    ("pattern", "path", "matches"),
    [
        ("/w/shop/**", "/w/shop/a/b.py", True),
        ("/w/shop/**", "//w/./x/../shop/a", True),
        ("/w/shop/**", "/w/shop/../etc/passwd", False),
        ("/w/shop/**", "/w/shopping/a", False),
        ("/w/shop/**", "/x/w/shop/a", False),
        ("/w/*.py", "/w/.a.py", True),
        ("/w/*.py", "/w/a/b.py", False),
        ("/w/*.py", "/w/a.py\n", False),
        ("/w/**/**/t/*", "/w/t/a", True),
        ("**/.github/**", "/../w/.github/ci.yml", True),
        ("/w/[id]?*", "/w/[id]?.tsx", True),
        ("/w/[id]?*", "/w/ix.tsx", False),
        *(("/w/**", path, None) for path in ("w/a", "./a", "~/a", " /w/a", "/w/\0", "", None, 1)),
    ],
)
def test_paths(pattern, path, matches):
    request, rule = call("edit", file_path=path), f"edit:{pattern}"
    assert decided(policy_of(rule), request) == ("allow" if matches else "ask")
    held = {True: "deny", False: "allow", None: "ask"}[matches]
    assert decided(policy_of("edit", deny=[rule]), request) == held


@pytest.mark.parametrize(
    ("request_", "decision"),
    [
        (call("grep", pattern="../x", path="/w/src"), "allow"),
        (call("glob", pattern="**/*.py", path="/w/src"), "allow"),
        (call("grep", pattern="x", path="/w/src", glob="../private/*"), "ask"),
        (call("grep", pattern="x"), "ask"),
        (call("grep", pattern="x", path="/w"), "ask"),  # it would search /w/private too
        (call("grep", pattern="x", path="/w/private"), "deny"),
        (call("grep", pattern="x", path="/w/src", also="/etc"), "ask"),
        *(
            (call("glob", pattern=p, path="/w/src"), "ask")
            for p in ("/etc/*", "../*", "{a,/etc/*}")
        ),
    ],
)
def test_a_search_reaches_all_below_its_path(request_, decision):
    policy = policy_of("grep:/w/**", "glob:/w/**", deny=["grep:/w/private/**"])
    assert decided(policy, request_) == decision


@pytest.mark.parametrize(("path", "decision"), [("/w/src", "allow"), ("/w/private", "deny")])
def test_greps_options_do_not_stop_a_rule_from_matching(path, decision):
    request = call("grep", pattern="x", path=path, glob="*.{py,pyi}", output_mode="content")
    numbers = dict.fromkeys(("-A", "-B", "-C", "context", "head_limit", "offset"), 1)
    request.use.input.update(numbers | {"type": "py", "multiline": True, "-n": True, "-i": True})
    assert len(request.use.input) == 14
    assert decided(policy_of("grep:/w/**", deny=["grep:/w/private/**"]), request) == decision


@pytest.mark.parametrize(
    ("host", "url", "matches"),
    [
        ("docs.python.org", "HTTPS://Docs.Python.org.:443/3?a=b", True),
        ("docs.python.org", "https://docs.python.org.evil.test/", False),
        ("docs.python.org", "https://evil.test/docs.python.org", False),
        ("docs.python.org", "https://evil.test#@docs.python.org", False),
        ("*.python.org", "https://a.b.python.org", True),
        ("*.python.org", "https://python.org", False),
        ("*.python.org", "https://notpython.org", False),
        ("[::1]", "http://[0:0::1]:80/", True),
        ("10.0.0.1", "http://[::ffff:a00:1]/", True),
        *(("10.0.0.1", f"http://{host}/", None) for host in ("167772161", "0xa.1", "010.0.0.1")),
        ("docs.python.org", "https://docs.python.org@evil.test", None),
        ("docs.python.org", "https://docs.python.org\\@evil.test", None),
        ("docs.python.org", "https://docs%2epython.org", None),
        *(("docs.python.org", url, None) for url in ("docs.python.org", "https://[", "", None)),
    ],
)
def test_hosts(host, url, matches):
    request, rule = call("web_fetch", url=url), f"web_fetch:{host}"
    assert decided(policy_of(rule), request) == ("allow" if matches else "ask")
    held = {True: "deny", False: "allow", None: "ask"}[matches]
    assert decided(policy_of("web_fetch", deny=[rule]), request) == held


@pytest.mark.parametrize(
    "url", ["https://evil.test\\@a.test", "https://u@a.test", "file://a.test/x", "https://ａ.test"]
)
def test_an_odd_url_can_be_denied_but_not_allowed(url):
    request = call("web_fetch", url=url)
    assert decided(policy_of("web_fetch:a.test"), request) == "ask"
    assert decided(policy_of(deny=["web_fetch:a.test"]), request) == "deny"
