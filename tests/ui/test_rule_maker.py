"""Making a rule with s."""

import tomllib

import pytest

from monitor.policy.rules.syntax import parse_rule
from monitor.simulator import Answer

SHOP = {"type": "github_repository", "url": "https://github.com/acme/shop", "mount_path": "/src"}


@pytest.fixture
def policy(tmp_path):
    path = tmp_path / "policy.toml"
    path.write_text('version = 1\nallow = ["bash:@read-only"]\n')
    return path


@pytest.fixture
def makes_a_rule(session, operator, policy):
    async def open_it(*commands):
        calls = [session.spawn("writer").asks("bash", command=each) for each in commands]
        await operator.attaches(session, size=(80, 24), policy=policy)
        await operator.opens_the_queue(len(calls))
        await operator.presses("s")
        return calls

    return open_it


async def retypes(operator, text):
    await operator.presses("e", "ctrl+u")
    await operator.pastes(text)


async def test_s_then_p_saves_in_a_new_project_for_the_repository(session, operator, policy):
    session.resources = [SHOP]
    call = session.spawn("writer").asks("write", file_path="/src/a/b.py", content="")
    await operator.attaches(session, size=(80, 24), policy=policy)
    await operator.opens_the_queue(1)
    await operator.presses("s")
    await operator.sees("allow change:/src/**", "● writer", "● new project shop")
    await operator.presses("p")
    await operator.until(lambda: call.answer)
    assert tomllib.loads(policy.read_text())["projects"] == {
        "shop": {"repository": "github.com/acme/shop", "allow": ["writer=change:/src/**"]}
    }


async def test_the_exact_input_replaces_the_other_rows(makes_a_rule, operator, session):
    await makes_a_rule("make docs && make site")
    await operator.presses("down", "left")
    await operator.sees("allow exactly this input", "Not needed")
    await operator.presses("y")
    assert [str(rule) for rule in operator.inbox.rulebook.by_session[session.id]] == [
        'writer=bash exactly {"command": "make docs && make site"}'
    ]


async def test_edited_text_is_checked_and_shows_all_that_it_allows(makes_a_rule, operator, session):
    calls = await makes_a_rule("acme a", f"acme b {'-x ' * 400}finis")
    await retypes(operator, "bash:sudo")
    await operator.sees("✗", "can run any command")
    await operator.presses("enter")
    assert operator.view == "RuleText"
    await operator.presses("escape")
    await retypes(operator, "bash:acme")
    await operator.presses("enter")
    await operator.sees("It allows 2 waiting requests", "y read on")
    assert "finis" in await operator.reads_on()
    assert session.answers == []
    await operator.presses("y")
    await operator.until(lambda: all(call.answer for call in calls))


async def test_a_rule_that_misses_the_request_says_so(makes_a_rule, operator):
    await makes_a_rule("make docs")
    await retypes(operator, "bash:make site")
    await operator.presses("enter")
    await operator.sees("It allows 0 waiting requests", "would still wait")


async def test_one_row_becomes_a_denial_for_all_agents(makes_a_rule, operator, session):
    first, other = await makes_a_rule("make docs && make ship", "make docs")
    await operator.presses("down", "d")
    await operator.pastes("Ask me first.")
    await operator.presses("enter")
    await operator.sees("deny  bash:make ship", "● all agents", "It denies 1 waiting request")
    await operator.presses("y")
    await operator.until(lambda: first.answer)
    assert session.answers == [Answer(first.id, "deny", first.thread.id, "Ask me first.")]
    assert operator.inbox.requests[0].call.id == other.id


async def test_a_rule_typed_to_ask_does_not_become_one_that_allows(makes_a_rule, operator):
    await makes_a_rule("make docs")
    await operator.presses("d", "tab", "enter")
    await retypes(operator, "bash")
    await operator.presses("enter")
    await operator.sees("ask   bash ", "answers nothing")
    await operator.presses("d", "tab", "enter")
    await operator.sees("allow bash:make docs")


async def test_rules_that_do_not_fit_are_paged_through_whole(makes_a_rule, operator):
    await makes_a_rule(" && ".join(f"acme {letter * 70} go -x" for letter in "abcdefgh"))
    assert f"{'h' * 70}" in (pages := await operator.reads_on())
    assert pages.count("+ writer=bash:acme") >= 8


async def test_stray_text_makes_no_rule(makes_a_rule, operator, session):
    await makes_a_rule("make docs")
    await operator.types("payday")
    assert (session.answers, operator.inbox.rulebook.by_session) == ([], {})


# The count


async def test_y_counts_one_session_and_p_its_project_or_all(service, operator, policy):
    for agent in ("Shop", "Shop", "Infra"):
        service.session(agent, agent).spawn("writer").asks("bash", command="make docs")
    await operator.watches(policy=policy)
    await operator.opens_the_queue(3)
    await operator.presses("s")
    await operator.sees("y allows 1 waiting request · p allows 2", "in other sessions")
    await operator.presses("w")
    await operator.sees("p allows 3")
    await operator.presses("w", "p")
    await operator.until(lambda: len(operator.inbox.requests) == 1)
    assert operator.inbox.requests[0].session.title == "Infra"


async def test_the_count_and_the_list_follow_requests_and_agents(makes_a_rule, operator, session):
    await makes_a_rule("make docs")
    session.spawn("writer").asks("bash", command="make docs --late")
    session.spawn("reader").asks("bash", command="make docs --theirs")
    await operator.until(lambda: len(operator.inbox.requests) == 3)
    await operator.sees("It allows 2 waiting requests", "make docs --late")
    await operator.presses("a")
    await operator.sees("It allows 3 waiting requests", "make docs --theirs")


async def test_the_count_follows_rules_that_change_meanwhile(makes_a_rule, operator, session):
    await makes_a_rule("make docs", "make docs && make site", "make docs --held")
    await operator.sees("It allows 2 waiting requests")
    operator.inbox.rulebook.add(session.id, [parse_rule("bash:make docs --held", "ask")])
    await operator.sees("It allows 1 waiting request ")
    operator.inbox.rulebook.add(session.id, [parse_rule("bash:make site")])
    await operator.sees("It allows 2 waiting requests", "make docs && make site")


async def test_a_request_that_a_person_tried_to_deny_is_not_counted(
    makes_a_rule, operator, service
):
    await makes_a_rule("make docs", "make docs again")
    service.faults.refuse(400, on="post")
    denied = operator.inbox.requests[1]
    (answer,) = operator.inbox.answer([denied], "deny")
    await operator.until(lambda: not answer.stands and operator.inbox.has(denied))
    await operator.sees("It allows 1 waiting request ")
