"""Claude Code's permissions as a policy, which is never looser than they are."""

import json
import re
import tomllib

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from monitor.policy.importing.policy_text import import_settings
from monitor.policy.importing.settings import NotSettings, read_settings
from monitor.policy.policy import Policy
from monitor.policy.rules.document import rules_in
from monitor.text import keep_secret, visible
from tests.policy.calls import call, decided, mcp

READING = ["read", "grep", "glob"]


def imported(**permissions):
    return import_settings(read_settings(json.dumps({"permissions": permissions}).encode()))


def policy_from(**permissions):
    return Policy(tuple(rules_in(imported(**permissions).text, "imported")))


def carried(verdict, rule):
    result = imported(**{verdict: [rule]})
    assert all(f"# {note}\n" in result.text for note in result.notes)
    return tomllib.loads(result.text)[verdict], result.notes


@pytest.mark.parametrize(
    ("verdict", "rule", "rules"),
    [
        ("allow", "Bash(npm run test *)", ["bash:npm run test"]),
        ("allow", " Bash(npm run test:*) ", ["bash:npm run test"]),
        ("allow", "Bash(git diff*)", ["bash:git diff*"]),
        ("allow", "Bash(npm run build)", ['bash exactly {"command": "npm run build"}']),
        ("allow", "Read", READING),
        ("allow", "Edit", ["edit", "write"]),
        ("allow", "Write(//tmp/**)", ["write:/tmp/**"]),
        ("allow", "Edit(//app/src/)", ["edit:/app/src/**", "write:/app/src/**"]),
        ("allow", "Read(//**/*.md)", [f"{tool}:**/*.md" for tool in READING]),
        ("allow", "WebFetch(domain:Docs.Python.org)", ["web_fetch:docs.python.org"]),
        ("allow", "WebFetch(domain:*.python.org)", ["web_fetch:*.python.org"]),
        ("allow", "WebFetch(domain:*)", ["web_fetch"]),
        ("allow", "WebSearch", ["web_search"]),
        ("allow", "mcp__github", ["mcp:github/*"]),
        ("allow", "mcp__github__*", ["mcp:github/*"]),
        ("allow", "mcp__my_db__get__row", ["mcp:my_db/get__row"]),
        ("ask", "Bash(git push:*)", ["bash:git push"]),
        ("ask", "Write(//etc/**)", ["change:/etc/**"]),
        ("deny", "Bash", ["bash"]),
        ("deny", "Bash(*)", ["bash"]),
        ("deny", "Read(//srv/vault)", ["read:/srv/vault", "change:/srv/vault", "glob:/srv/vault"]),
        ("deny", "mcp__*", ["mcp:*/*"]),
        ("deny", "mcp__*__delete*", ["mcp:*/delete*"]),
    ],
)
def test_a_rule_that_means_the_same_needs_no_note(verdict, rule, rules):
    assert carried(verdict, rule) == (rules, [])


@pytest.mark.parametrize(
    "rule",
    [
        *(
            "Bash",
            "Bash(*)",
            "Bash()",
            "Bash(:*)",
            "Bash(python:*)",
            "Bash(ls*)",
            "Bash(git * main)",
        ),
        *("Bash(@checks:*)", "Bash(a && b *)", r"Bash(echo \(a\))", "Bash(ls", "bash(ls *)"),
        *("Read(./src/**)", "Read(/src/**)", "Read(**)", "Edit(~/notes)", "Edit(*.md)", "Read()"),
        *("Read(//a/?.md)", "Read(//a/[bc])", "Edit(//a/b/../**)", "Read(!//a)", "Read(//a,/b)"),
        *("WebFetch(example.com)", "WebFetch(domain:example.*)", "WebFetch(domain:a.com:81)"),
        *("mcp__*", "mcp__git*", "mcp__a__b(c:d)", "mcp__a/b", "*", "Agent(Explore)", "a=read", ""),
    ],
)
def test_any_other_allow_is_left_out_and_listed(rule):
    rules, [note] = carried("allow", rule)
    assert rules == []
    assert note.startswith(f"Left out allow {rule}: ")


@pytest.mark.parametrize("verdict", ["ask", "deny"])
@pytest.mark.parametrize(
    ("rule", "rules"),
    [
        ("Bash(git push)", ["bash:git push"]),
        ("Bash(git push * --force)", ["bash:git push"]),
        ("Bash(git pu*main)", ["bash:git pu*"]),
        ("Bash(curl * | sh)", ["bash:curl"]),
        ("Bash(STAGE=prod make * deploy)", ["bash:make"]),
        ("Bash(* --force)", ["bash"]),
        ("Bash(@read-only *)", ["bash"]),
        ("bash(rm *)", ["bash:rm"]),
        ("Bash(rm -rf *", ["bash:rm -rf"]),
        ("Read(./.env)", ["read:**/.env", "change:**/.env"]),
        ("Edit(/docs/)", ["change:**/docs/**"]),
        ("Edit(~/.ssh/**)", ["change:**/.ssh/**"]),
        ("Edit(../a/**.{js,ts})", ["change:**/a/*.*"]),
        ("Edit(//a/[bc]?.key)", ["change:/a/*.key"]),
        ("WebFetch(domain:api-*.example.com)", ["web_fetch:*.example.com"]),
        ("WebFetch(domain:example.*)", ["web_fetch"]),
        ("mcp__db*drop", ["mcp:db*/*"]),
        ("mcp__db__query(write:true)", ["mcp:db/query"]),
        ("Web*", ["web_fetch", "web_search"]),
    ],
)
def test_any_other_ask_or_deny_is_widened_and_listed(verdict, rule, rules):
    found, [note] = carried(verdict, rule)
    assert found == rules
    assert note.startswith(f"Widened {verdict} {rule} to ")


def test_the_policy_answers_as_the_settings_would():
    policy = policy_from(
        allow=["Read", "Edit", "Bash(cat *)", "Bash(git push *)", "Bash(make)", "mcp__github"],
        ask=["mcp__github__merge"],
        deny=["Read(./.env)", "Edit(secrets/**)", "Bash(git push --force)", "Bash(rm -rf /*)"],
    )
    for request, answer in [
        ("make", "allow"),
        ("make deploy", "ask"),
        ("git push origin", "allow"),
        ("cat a && git push --force", "deny"),
        ("rm -rf /srv", "deny"),
        ("cat /app/.env", "deny"),
        (call("read", file_path="/app/a.py"), "allow"),
        (call("write", file_path="/app/.env"), "deny"),
        (call("edit", file_path="/app/x/secrets/a"), "deny"),
        (mcp("github", "get_issue"), "allow"),
        (mcp("github", "merge"), "ask"),
    ]:
        assert decided(policy, request) == answer, request


WORDS = st.sampled_from(
    ["git", "push", "make", "rm", "-f", "--force", "main", "a/b", "/srv", "x=1"]
)
FILLINGS = st.sampled_from(["", "x", " x", "x y", " -n "])


@settings(max_examples=300, derandomize=True, deadline=None)
@given(
    st.lists(
        st.tuples(WORDS, st.sampled_from([" ", " ", "*", " * ", "* "])), min_size=1, max_size=4
    ),
    FILLINGS,
)
def test_a_command_that_the_settings_deny_is_denied(pieces, filling):
    pattern = "tool " + "".join(word + after for word, after in pieces).strip()
    assert decided(policy_from(deny=[f"Bash({pattern})"]), pattern.replace("*", filling)) == "deny"


PIECES = [*"*/~.!?[]{},:=@#\\\"'() \n\r\t\0\x7f\u202e\u3164\ud800é", "**", "//", "..", "git", "a"]
SPECIFIERS = st.lists(st.sampled_from([*PIECES, "domain:", '"]\nallow = ["read"]']), max_size=6)
TOOLS = st.sampled_from(["Bash(", "Read(", "Edit(", "WebFetch(", "mcp__", "mcp__a__", ""])
RULES = st.builds(
    lambda tool, pieces: tool + "".join(pieces) + ")" * ("(" in tool), TOOLS, SPECIFIERS
)


@settings(max_examples=400, derandomize=True, deadline=None)
@given(st.sampled_from(["allow", "ask", "deny"]), RULES)
def test_any_text_gives_a_policy_that_loads_and_stays_text(verdict, rule):
    result = imported(**{verdict: [rule]}, defaultMode=rule)
    rules = rules_in(visible(result.text), "imported")
    assert rules == rules_in(result.text, "imported")
    assert {each.verdict for each in rules} <= {verdict}
    assert result.text.replace("\n", "").isprintable()
    if verdict != "allow" and re.match(r"(Bash|Read|Edit|WebFetch)\(|mcp__", rule):
        assert rules


def test_the_key_is_not_printed():
    keep_secret("made-up-secret-in-settings")
    result = imported(allow=["Bash(login made-up-secret-in-settings)"])
    assert "made-up-secret" not in result.text
    assert tomllib.loads(result.text)["allow"] == []


def test_settings_that_are_not_rules_are_listed_and_allow_nothing():
    document = {
        "permissions": {
            "defaultMode": "acceptEdits",
            "additionalDirectories": [".."],
            "denny": [1],
        },
        "hooks": {"PreToolUse": [{}]},
        "model": "any",
    }
    result = import_settings(read_settings(json.dumps(document).encode("utf-8-sig")))
    assert rules_in(result.text, "imported") == []
    assert [note.partition(":")[0].removeprefix("Left out ") for note in result.notes] == [
        *("defaultMode acceptEdits", "additionalDirectories", "denny", "hooks.PreToolUse")
    ]


@pytest.mark.parametrize(
    ("content", "why"),
    [
        (b"", "it is empty"),
        (b'{\n// mine\n"permissions": {}}', "line 2, column 1"),
        (b'{"permissions": "\xe9"}', "not UTF-8"),
        (b"[" * 200_000, "nested too deeply"),
        (b'["Read"]', 'no "permissions"'),
        (b'{"editor.fontSize": 12}', 'no "permissions"'),
        (b'{"permissions": {"deny": "Bash"}}', "permissions.deny is not a list"),
        (b'{"permissions": {"deny": ["Bash", {}]}}', "item 2 of permissions.deny"),
        (b'{"permissions": {"deny": ["Bash"], "deny": []}}', '"deny" twice'),
    ],
    ids=range(9),
)
def test_other_files_are_refused(content, why):
    with pytest.raises(NotSettings, match=why):
        read_settings(content)
