"""A warning in a script is given wherever the request that names the script is."""

import json

import pytest

from monitor.approvals.warnings import has_unread_scripts, request_warnings
from monitor.notify.unattended import Unattended
from monitor.policy.rules.syntax import parse_rule
from tests.piped import records
from tests.wiring import until

FLAGS = ["deletes recursively"]


@pytest.fixture(params=["primary", "child", "bash"])
def call(request, session):
    """The write is further back than a check for open requests reads."""
    author = session.primary if request.param == "primary" else session.spawn("author")
    if request.param == "bash":
        author.uses("bash", command="cat > run.sh <<'EOF'\nrm -rf data\nEOF").returns("")
    else:
        author.uses("write", file_path="/workspace/run.sh", content="rm -rf data\n").returns("ok")
    for _ in range(150):
        session.primary.says("Working.")
    return session.spawn("runner").asks("bash", command="bash run.sh")


async def test_pending_flags_it(session, call, wiring):
    [line] = await records("pending", session.id)
    assert line["flags"] == FLAGS


@pytest.mark.parametrize("how", ["watch", "attach"])
async def test_the_notification_flags_it(session, call, wiring, tmp_path, how):
    (told := tmp_path / "told").touch()
    await getattr(wiring, how)(session)
    wiring.fleet.tasks.start(Unattended(wiring.fleet, wiring.inbox, ("tee", str(told))).run())
    [request] = json.loads(await until(told.read_text))["requests"]
    assert request["flags"] == FLAGS


async def test_it_is_in_the_overviews_queue(session, call, operator):
    await operator.watches(session, size=(80, 24))
    await operator.opens_the_queue(1)
    await operator.sees("▲ In run.sh: deletes recursively")
    assert any("▲" in row and "bash run.sh" in row for row in operator.rows)


async def test_it_outlasts_leaving_the_session(session, wiring):
    session.primary.uses("write", file_path="/run.sh", content="rm -rf data\n").returns("ok")
    live = await wiring.attach(session, many=True)
    session.primary.asks("bash", command="sh /run.sh")
    [request] = await until(lambda: wiring.inbox.requests)
    await until(lambda: not has_unread_scripts(request))
    live.session.trim(recent=0)
    assert request_warnings(request) == FLAGS


async def test_a_script_that_cannot_be_read_is_a_warning(service, session, wiring):
    runner = session.spawn("runner")
    runner.asks("bash", command="bash run.sh")
    service.faults.refuse(400, on="read", path=runner.id, times=99)
    await wiring.watch(session)
    [request] = await until(lambda: wiring.inbox.requests)
    assert await until(lambda: request_warnings(request)) == ["could not be checked"]


@pytest.mark.parametrize("how", ["watch", "attach"])
async def test_a_rule_allows_a_script_only_once_it_has_been_checked(session, call, wiring, how):
    session.primary.uses("write", file_path="/workspace/ok.sh", content="make\n").returns("ok")
    harmless = session.spawn("other").asks("bash", command="bash ok.sh")
    await getattr(wiring, how)(session)
    [request, *_] = await until(lambda: wiring.inbox.requests)
    wiring.inbox.rulebook.add(session.id, [parse_rule(f"bash:bash {n}.sh") for n in ("run", "ok")])
    await until(lambda: wiring.inbox.tally["rule", "allow", "bash"])
    answered = wiring.inbox.answers_in(request.session)
    assert [answer.request.call.id for answer in answered] == [harmless.id]
    assert [each.call.id for each in wiring.inbox.requests] == [call.id]
