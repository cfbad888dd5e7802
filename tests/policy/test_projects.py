import pytest

from monitor.cli.policies.logged_calls import call_of
from monitor.policy.policy import Allow, Ask, Circumstances, Deny, Policy
from monitor.policy.rules.document import Mistakes, contents_of
from monitor.policy.rules.match import Match
from monitor.policy.rules.projects import (
    Project,
    SessionDetails,
    details_of,
    new_project,
    repository_name,
)
from monitor.protocol.resources import SessionInfo
from monitor.state.session import Session

SHOP = "github.com/acme/shop"
POLICY = """
allow = ["bash:make"]

[projects.shop]
repository = "https://github.com/Acme/Shop.git"
allow = ["bash:pytest"]

[projects.infra]
coordinator = "Infra Ops"
metadata = { stage = "prod" }
deny = ["bash:make deploy"]
"""


def details(*urls, name="Infra Ops", **metadata):
    session = Session("sesn_1")
    fetched = {"id": "sesn_1", "agent": {"id": "agent_1", "name": name}, "metadata": metadata}
    resources = [{"type": "github_repository", "url": url} for url in urls]
    session.update(SessionInfo.read(fetched | {"environment_id": "env_1", "resources": resources}))
    return details_of(session)


@pytest.mark.parametrize(
    "url",
    [
        *(SHOP, f"https://{SHOP}", f"http://www.{SHOP}/", f" HTTPS://{SHOP.upper()}.GIT/ "),
        *("git@github.com:acme/shop.git", "github.com:acme/shop", f"git+ssh://git@{SHOP}"),
        *("ssh://git@github.com:22/acme/shop", "https://github.com:443/acme/shop"),
        *(f"https://token@{SHOP}", f"https://me:p@ss@{SHOP}", f"https://me:a/b#c@{SHOP}"),
        *(f"https://{SHOP}?token=secret", f"https://{SHOP}#readme", f"https://{SHOP}/tree/main"),
    ],
)
def test_a_repository_has_one_name_however_it_is_spelled(url):
    assert repository_name(url) == SHOP


@pytest.mark.parametrize(
    ("selectors", "match"),
    [
        ({"coordinator": "infra ops"}, Match.YES),
        ({"coordinator": "agent_1"}, Match.YES),
        ({"coordinator": "Infra"}, Match.NO),
        ({"repository": SHOP}, Match.YES),
        ({"repository": "github.com/acme/lib"}, Match.YES),
        ({"repository": "github.com/acme/sho"}, Match.NO),
        ({"repository": SHOP, "environment": "env_1"}, Match.YES),
        ({"repository": SHOP, "environment": "env_2"}, Match.NO),
        ({"metadata": (("stage", "prod"),)}, Match.YES),
        ({"metadata": (("stage", "prod"), ("team", "a"))}, Match.NO),
    ],
)
def test_every_selector_must_match(selectors, match):
    project = Project("p", **selectors)
    assert details("github.com/acme/lib", SHOP, stage="prod").is_in(project) is match
    assert details_of(Session("unread")).is_in(project) is Match.UNSURE


@pytest.mark.parametrize(
    ("session", "command", "ruling"),
    [
        (details(SHOP), "pytest", Allow),
        (details(), "pytest", Ask),
        (details(SHOP, stage="prod"), "make deploy", Deny),
        (details(SHOP, stage="prod"), "pytest && make", Allow),
        (details(stage="test"), "make deploy", Allow),
        (SessionDetails(), "pytest", Ask),
        (SessionDetails(), "make deploy", Ask),
        (SessionDetails(), "make lint", Allow),
    ],
)
def test_a_projects_rules_bind_its_sessions_and_doubt_goes_to_a_person(session, command, ruling):
    policy, call = Policy(contents_of(POLICY, "p").rules), call_of("bash", {"command": command})
    assert isinstance(policy.decide(call, Circumstances("a child", session=session)), ruling)


def test_a_new_project_has_a_plain_name_that_is_unused():
    assert new_project(details(SHOP), {"shop"}) == Project("shop-2", repository=SHOP)
    assert new_project(details(name='Ops"] x'), ()) == Project("ops-x", 'Ops"] x')
    assert new_project(details(name="運用"), ()) == Project("project", "運用")
    assert new_project(details(name="a\x1b[2J"), ()) == Project("agent_1", "agent_1")
    assert new_project(SessionDetails(), ()) is None


@pytest.mark.parametrize(
    ("text", "line", "advice"),
    [
        ('[projects.b]\nallow = ["read"]', 4, "'b' picks no sessions; give it a repository"),
        ('[projects.b]\nrepositry = "github.com/a/b"', 5, "did you mean 'repository'"),
        ('[projects.b]\nrepository = "acme/shop"', 5, "give the host, owner and name"),
        ('[projects.b]\nrepository = "https://me:hunter2@github.com/a"', 5, "give the host"),
        ('[projects.b]\nrepository = "github.com/acme/*"', 5, "of one repository"),
        ('[projects.b]\nrepository = ["a", "b"]', 5, "write a project for each"),
        ('[projects."b c"]\ncoordinator = ""', 5, "as text in quotes"),
        ('[projects.b]\nenvironment = "prod"', 5, "id, not its name"),
        ("[projects.b]\nmetadata = { tier = 1 }", 5, "each value in quotes"),
        ("[projects.b]\nmetadata = {}", 5, "each value in quotes"),
        ('[projects.b]\ncoordinator = "b"\nallow = "read"', 6, "as a list"),
        ('[projects.b]\ncoordinator = "b"\nallow = [\n"read",\n"bsh"]', 8, "'bsh'"),
        ('[project.b]\ncoordinator = "b"', 4, "did you mean 'projects'"),
    ],
)
def test_an_error_in_a_project_has_its_line_and_advice(text, line, advice):
    with pytest.raises(Mistakes) as raised:
        contents_of(f'[projects.a]\ncoordinator = "a"\nallow = ["read"]\n{text}', "p")
    (mistake,) = raised.value.found
    assert mistake.line == line and advice in mistake.problem and "hunter2" not in mistake.problem


@pytest.mark.parametrize("text", ['[projects]\ncoordinator = "a"', "[[projects]]", "projects = 1"])
def test_a_project_needs_a_name(text):
    with pytest.raises(Mistakes) as raised:
        contents_of(text, "p")
    assert [(m.line, "[projects.shop]" in m.problem) for m in raised.value.found] == [(1, True)]
