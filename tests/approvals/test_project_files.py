"""Projects in files that are saved to, combined and rewritten."""

from dataclasses import replace

import pytest

from monitor.approvals.rulebook import Rulebook
from monitor.policy.rules.projects import Project, SessionDetails
from monitor.policy.rules.syntax import parse_rule
from monitor.policy.starter import STARTER
from monitor.records.policy_file import PolicyError, PolicyFile

SHOP = Project("shop", repository="github.com/acme/shop")
TABLE = '[projects.shop]\nrepository = "github.com/acme/shop"  # ours\n'
SESSION = SessionDetails("Lead", "agent_1", (SHOP.repository,))


def rule(text, project, verdict="allow"):
    return replace(parse_rule(text, verdict), project=project)


def files(folder, *texts):
    for number, text in enumerate(texts):
        (folder / f"{number}.toml").write_text(text)
    return [PolicyFile(folder / f"{number}.toml") for number in range(len(texts))]


@pytest.mark.parametrize(
    "text",
    [
        STARTER,
        "version = 1",
        TABLE,
        f'{TABLE}allow = ["glob"]\n\n# Next\n[projects.b]\ncoordinator = "b"',
        f"{TABLE}[projects.shop.metadata]\n".replace("shop", "c") + 'a = "b"\n',
        f'{TABLE}[[projects.shop.deny]]\nrule = "grep"\n',
        f'{TABLE}[[deny]]\nrule = "grep"\n[projects.b]\ncoordinator = "b"\n',
        'projects = { b = { coordinator = "b" } }\n',
        'projects.b.coordinator = "b"\n',
    ],
)
def test_rules_are_saved_in_their_projects_and_removed_and_comments_stay(tmp_path, text):
    (file,) = files(tmp_path, text)
    before, rulebook = set(file.read()), Rulebook((), [file])
    odd = Project("a.b", 'x"y', None, "env_1", (("k.1", "v"),))
    rules = [rule("bash:make", each) for each in (SHOP, odd, None)] + [rule("edit", SHOP, "deny")]
    rulebook.save(rules)
    assert set(rulebook.from_file) == set(file.read()) == {*before, *rules}
    while rules:
        rulebook.remove(None, rules.pop(0))
        assert set(file.read()) == {*before, *rules}
    comments = [line.partition("#")[2] for line in text.splitlines()]
    assert all(comment in file.path.read_text() for comment in comments)


def test_a_project_of_an_earlier_file_is_copied_to_the_last(tmp_path):
    first, last = files(tmp_path, TABLE, "version = 1")
    rulebook = Rulebook((), [first, last])
    rulebook.save([rule("read", rulebook.project_to_save_in(SESSION))])
    assert last.contents().projects == (SHOP,) and first.path.read_text() == TABLE
    assert rulebook.projects_of(SESSION) == [SHOP]


def test_a_rule_is_never_saved_under_a_name_that_picks_other_sessions(tmp_path):
    rulebook = Rulebook((), files(tmp_path, TABLE, '[projects.shop]\ncoordinator = "Other"'))
    assert rulebook.project_to_save_in(SESSION) == replace(SHOP, name="shop-2")
    with pytest.raises(PolicyError, match="picks other sessions"):
        rulebook.save([rule("read", SHOP)])


def rewritten(rulebook, text, at):
    rulebook.file.path.write_text(text)
    rulebook.check_files(at)
    rulebook.check_files(at + 1)
    return set(rulebook.from_file)


def test_a_project_that_is_cut_off_before_a_selector_allows_nothing(tmp_path):
    start = f'{TABLE}allow = ["read"]\n'
    whole = f'{start}environment = "env_1"\ndeny = ["edit"]\n'
    rulebook, narrow = Rulebook((), files(tmp_path, whole)), replace(SHOP, environment="env_1")
    denying = rule("edit", narrow, "deny")
    assert rewritten(rulebook, start, at=100) == {denying}
    assert rewritten(rulebook, "[projects.shop]\n", at=102) == {denying} and rulebook.trouble
    assert rewritten(rulebook, whole, at=104) == {denying, rule("read", narrow)}


def test_a_new_project_denies_at_once_and_allows_once_the_file_is_left_alone(tmp_path):
    rulebook = Rulebook((), files(tmp_path, "version = 1"))
    text = f'{TABLE}allow = ["read"]\ndeny = ["edit"]'
    assert rewritten(rulebook, text, at=100) == {rule("edit", SHOP, "deny")}
    assert rulebook.is_being_rewritten(102)
    rulebook.check_files(106)
    assert rule("read", SHOP) in rulebook.from_file
