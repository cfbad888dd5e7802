"""A project's rules in a running session."""

import json

import pytest

from monitor.approvals.answers import Withdrawn
from monitor.cli.arguments import parse
from tests.policy.test_projects import POLICY
from tests.records.test_export import exported
from tests.wiring import CHECKING, until


@pytest.fixture
def policy(tmp_path):
    other = '[projects.other]\ncoordinator = "Other"\nallow = ["glob"]'
    (path := tmp_path / "p.toml").write_text(POLICY + other)
    return path


@pytest.fixture
def infra(service):
    session = service.session("Roll out", "Infra Ops")
    session.metadata = {"stage": "prod", "note": "private"}
    url = "https://me:hunter2@github.com/Acme/Shop.git"
    session.resources = [{"type": "github_repository", "url": url}]
    return session


def sets_metadata(session, **metadata):
    session.metadata = metadata
    session.feed.post("session.updated", **{"metadata": metadata} if metadata else {})


async def test_a_childs_deploy_is_denied_by_its_project(infra, operator, wiring, policy):
    await operator.attaches(infra, policy=policy)
    await operator.sees("projects shop, infra")
    child = infra.spawn("deployer")
    deploy = child.asks("bash", command="make deploy")
    await operator.until(lambda: deploy.answer and not operator.inbox.in_flight)
    assert [(a.result, a.thread) for a in infra.answers] == [("deny", child.id)]
    await operator.presses("L")
    await operator.sees("For project infra · coordinator Infra Ops", "For project shop", "1 hit")
    assert "1 hit" in operator.row_with("deny  bash:make deploy")
    assert "project other" not in operator.screen and "hunter2" not in operator.screen
    line = json.loads(wiring.log.path.read_text())
    assert line["rule"] == "bash:make deploy (project infra)"
    assert (line["repositories"], line["metadata"]) == (["github.com/acme/shop"], {"stage": "prod"})


async def test_a_waiting_request_is_judged_again_when_the_metadata_changes(infra, wiring, policy):
    policy.write_text(POLICY.replace('allow = ["bash:make"]', ""))
    infra.metadata = {"stage": "test"}
    call = infra.primary.asks("bash", command="make deploy")
    await wiring.attach(infra, policy=policy)
    await until(lambda: wiring.queue == [call.id])
    sets_metadata(infra, stage="prod")
    await until(lambda: call.answer)
    assert [answer.result for answer in infra.answers] == ["deny"]


async def test_a_changed_list_row_is_judged_again(infra, wiring, policy):
    resources, infra.resources = infra.resources, []
    call = infra.primary.asks("bash", command="pytest")
    await wiring.watch(policy=policy)
    await until(lambda: wiring.queue == [call.id])
    infra.resources = resources
    await until(lambda: call.answer)
    assert [answer.result for answer in infra.answers] == ["allow"]


@pytest.mark.parametrize("metadata", [{"stage": "prod"}, {}], ids=["changed", "cleared"])
async def test_an_unsent_answer_is_withdrawn_when_the_session_leaves_its_project(
    service, infra, wiring, policy, metadata
):
    policy.write_text('[projects.p]\nmetadata = { stage = "test" }\nallow = ["bash:make"]')
    infra.metadata = {"stage": "test"}
    service.faults.refuse(503, on="post", retry_after=600)
    call = infra.primary.asks("bash", command="make deploy")
    await wiring.attach(infra, policy=policy, pacing=CHECKING)
    await until(lambda: wiring.inbox.held_up)
    [answer] = wiring.inbox.in_flight
    sets_metadata(infra, **metadata)
    await until(lambda: wiring.queue == [call.id])
    assert isinstance(answer.state, Withdrawn) and not infra.answers


async def test_an_export_is_checked_in_its_own_projects(infra, wiring, policy, tmp_path, capsys):
    infra.spawn("deployer").asks("bash", command="make deploy")
    (saved := tmp_path / "s.jsonl").write_text((await exported(wiring, infra, "jsonl")).getvalue())
    arguments = parse(["policy", "check", "--policy", str(policy), str(saved)])
    arguments.run(arguments)
    out, err = capsys.readouterr()
    assert "(project infra, p.toml:" in out and err == "1 call: 0 allow, 0 ask, 1 deny.\n"
