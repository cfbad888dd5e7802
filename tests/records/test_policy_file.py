"""Reading the policy file, and changing it."""

import os
import re
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from monitor.policy.policy import Policy
from monitor.policy.rules.syntax import parse_rule
from monitor.policy.starter import STARTER
from monitor.records.policy_file import LARGEST, InvalidPolicy, PolicyError, PolicyFile
from monitor.text import keep_secret
from tests.policy.calls import call, decided

V1 = (Path(__file__).parents[1] / "fixtures" / "policy-v1.toml").read_text(encoding="utf-8")
MAKE = parse_rule("bash:make")


@pytest.fixture
def saved(tmp_path):
    def save(content):
        path = tmp_path / "policy.toml"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return PolicyFile(path)

    return save


@pytest.mark.parametrize(
    "text", [V1, "\ufeff" + V1.replace("\n", "\r\n")], ids=["plain", "windows"]
)
def test_version_1_opens_whole(saved, text):
    assert [(r.source, r.verdict, str(r), r.reason) for r in saved(text).read()] == [
        ("policy.toml:5", "allow", "bash:@read-only", None),
        ("policy.toml:6", "allow", "bash:pytest", None),
        ("policy.toml:7", "allow", "read", None),
        ("policy.toml:9", "allow", "edit:/workspace/shop/**", None),
        ("policy.toml:10", "allow", "web_fetch:docs.python.org", None),
        ("policy.toml:11", "allow", "mcp:github/get_*", None),
        ("policy.toml:12", "allow", "custom:lint", None),
        ("policy.toml:13", "allow", "reviewer=bash:ruff check", None),
        ("policy.toml:14", "allow", 'bash exactly {"command": "rm -r build"}', None),
        ("policy.toml:16", "ask", "edit:**/.github/**", None),
        ("policy.toml:18", "deny", "web_search", None),
        ("policy.toml:19", "deny", "bash:git push", "Leave pushing to me."),
    ]


def test_a_rule_has_its_own_line_however_it_is_spelled(saved):
    text = """deny = [
      { reason = "read it first, allow = no", rule = "edit" },
      # "read",
      'read',
      "read",
      "bash exactly {\\"command\\": \\"a\\"}",
      "bash exactly {\\"command\\": \\"b\\"}",
      "caf\\u00e9=grep",
      "bash:tag 'a'",
    ]
    "allow" = ["read"]
    [[ask]]
    rule = "read"
    """
    lines = [int(rule.source.partition(":")[2]) for rule in saved(text).read()]
    assert lines == [2, 4, 5, 6, 7, 8, 9, 11, 13]


def test_the_starter_allows_routine_work_and_its_examples_are_valid(saved):
    policy = Policy(saved(STARTER).read())
    for line in ("git diff | head", "pytest -q", "git add -A && git commit -m fix"):
        assert decided(policy, line) == "allow", line
    for request in ("git push", "rm a", "cat .env", call("edit", file_path="/a")):
        assert decided(policy, request) == "ask", request
    assert len(saved(re.sub(r'(?m)^  # (?=["{])', "", STARTER)).read()) == 12


def test_every_mistake_is_reported_with_its_own_line(saved):
    text = """version = "1"
    allow = [
      "raed",
      "read",
      { rule = "bash:python", reasn = "a" },
      17,
      "bash:python",
    ]
    ask = "edit"
    denny = ["bash:rm /data/**"]
    """
    with pytest.raises(InvalidPolicy, match=r":1: first of 9 errors.*version = 1$") as raised:
        saved(text).read()
    assert [error.line for error in raised.value.errors] == [1, 3, 5, 5, 6, 7, 9, 10, 10]
    assert "'delete:/data/**'" in raised.value.errors[-1].problem


@pytest.mark.parametrize(
    ("was", "now", "line", "advice"),
    [
        ("deny =", "denny =", 17, "did you mean 'deny'"),
        ("reason =", "reasn =", 19, "did you mean 'reason'"),
        ("ask =", "[reviewer]\nask =", 16, "use version, allow, ask, deny"),
        ("version = 1", "version = 2\nnew = 1", 2, "needs a newer session-monitor"),
        ("version = 1", 'version = "1"', 2, "write version = 1"),
        ("version = 1", "version = true", 2, "write version = 1"),
        ('"read",', '"raed",', 7, "did you mean 'read'"),
        ('"read",', '"read"', 9, "a comma after the rule before"),
        ('"read",', "read,", 7, "put quotes round each rule"),
        ('"read",', "“read”,", 7, "retype the left double quotation mark"),
        ("version = 1", "version =\xa01", 2, "retype the no-break space"),
        ('"read",', "17,", 7, 'as "RULE"'),
        ('"read",', '"*=read",', 7, "for every agent, write 'read'"),
        ('"web_search"', '"bash:git push,git tag"', 18, "'bash:git push' and 'bash:git tag'"),
        ('["edit:**/.github/**"]', '"edit"', 16, "write ask as a list"),
        ("ask =", "allow =", 16, "each key only once"),
        ("},\n]", "},\n", 19, "not valid TOML"),
    ],
)
def test_a_mistake_is_refused_with_its_line_and_a_suggestion(saved, was, now, line, advice):
    file = saved(V1.replace(was, now))
    with pytest.raises(PolicyError, match=rf"policy.toml:{line}: .*{re.escape(advice)}"):
        file.read()
    with pytest.raises(PolicyError):
        file.add([MAKE])
    assert file.path.read_text(encoding="utf-8") == V1.replace(was, now)


def test_a_key_of_very_many_parts_is_refused_before_it_is_parsed(saved):
    with pytest.raises(PolicyError, match=":2: a key here has no dots"):
        saved(f"# {'.' * 200}\n{'a.' * 2000}a = 1").read()


def test_what_cannot_be_a_policy_is_refused(saved, tmp_path):
    for content, why in [(V1.encode("utf-16"), "not UTF-8"), (b"#" * (LARGEST + 1), "over 1 MiB")]:
        with pytest.raises(PolicyError, match=why):
            saved(content).read()
    with pytest.raises(PolicyError, match="not valid TOML"):  # and not one long comment
        saved(V1.replace("\n", "\r")).read()
    for path, why in [(tmp_path / "none", "policy init"), (tmp_path, "Is a directory")]:
        with pytest.raises(PolicyError, match=why):
            PolicyFile(path).read()


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_adding_and_removing_leave_the_rest_as_it_was(saved, ending):
    text = V1.replace("\n", ending)
    file = saved(text)
    before = file.stamp()
    file.add([MAKE, MAKE, parse_rule("read")])
    added = text.replace(f"}}',{ending}", f'}}\',{ending}  "bash:make",{ending}')
    assert (file.path.read_bytes().decode(), file.stamp() != before) == (added, True)
    file.remove(MAKE)
    assert file.path.read_bytes().decode() == text


def test_removing_any_rule_takes_only_the_comment_on_its_own_line(saved):
    rules = saved(V1).read()
    for rule in rules:
        (file := saved(V1)).remove(rule)
        assert file.read() == tuple(each for each in rules if each != rule)
        comments = re.findall("# .*", file.path.read_text(encoding="utf-8"))
        kept = V1.replace("# the tests are ours", "") if str(rule) == "bash:pytest" else V1
        assert comments == re.findall("# .*", kept)


@pytest.mark.parametrize(
    "text",
    [
        *("allow = []", 'allow = ["read"] # x', '[[deny]]\nrule = "edit"\n', STARTER),
        'allow = [\n  "read", "glob"  # looking\n]\n',
        'allow = [\n  "read"\n  # "glob",\n]\n',
    ],
)
def test_any_rule_can_be_added_to_any_layout(saved, text):
    file = saved(text)
    before = file.read()
    rules = [
        parse_rule('bash exactly {"command": "echo \'é\\n\\u001b\u202e\x7f\' \\\\"}'),
        parse_rule("a\x1bb=write"),
        parse_rule("bash:git push", "deny", reason='Not "now".\nLater.'),
        parse_rule("grep", "deny"),
    ]
    file.add(rules)
    assert set(file.read()) == {*before, *rules}
    assert file.path.read_text(encoding="utf-8").replace("\n", "").isprintable()
    for rule in rules:
        file.remove(rule)
    assert file.read() == before


def test_removing_a_table_keeps_the_comment_above_the_next(saved):
    rest = '\n# Never.\n[[deny]]\nrule = "write"\n'
    (file := saved(f'[[deny]]\nrule = "edit"\n{rest}')).remove(parse_rule("edit", "deny"))
    assert file.path.read_text(encoding="utf-8") == rest


def test_the_first_rule_creates_a_file_with_no_other_rule(tmp_path):
    file = PolicyFile(tmp_path / "new" / "policy.toml")
    file.remove(MAKE)
    assert file.stamp() is None
    file.add([MAKE])
    assert file.read() == (MAKE,)
    assert list(file.path.parent.iterdir()) == [file.path]


def test_saving_goes_through_a_link_and_keeps_the_mode(saved, tmp_path):
    real = saved(V1)
    real.path.chmod(0o640)
    (link := tmp_path / "link.toml").symlink_to(real.path)
    PolicyFile(link).add([MAKE])
    assert link.is_symlink() and MAKE in real.read()
    assert real.path.stat().st_mode & 0o777 == 0o640


def test_nothing_is_saved_to_a_pipe(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    with pytest.raises(PolicyError, match="not a regular file"):
        PolicyFile(pipe).add([MAKE])


def test_monitors_that_save_at_once_lose_no_rule(saved):
    file, rules = saved(V1), [parse_rule(f"bash:job{number}") for number in range(12)]
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda rule: file.add([rule]), rules))
    assert set(rules) <= set(file.read())


def test_the_key_is_not_saved(saved):
    keep_secret("made-up-secret-of-a-policy")
    with pytest.raises(PolicyError, match="not saved"):
        (file := saved(V1)).add([parse_rule("bash:login made-up-secret-of-a-policy")])
    assert file.path.read_text(encoding="utf-8") == V1
