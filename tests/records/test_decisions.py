"""An answer is not lost while the decision log cannot be written."""

import json
import os

import pytest

from monitor.approvals.history import read_answer_history
from monitor.records.decisions import DecisionLog
from tests.approvals.test_inbox import answered
from tests.wiring import until


@pytest.fixture
def call(session):
    return session.primary.asks("bash", command="ls")


def lines(log):
    logged = map(json.loads, log.path.read_text().splitlines() if log.path.is_file() else ())
    return [(line["result"], line["taken"]) for line in logged]


async def test_a_later_run_logs_each_answer_once(service, session, call, wiring):
    wiring.log.path.mkdir(parents=True)
    await wiring.attach(session)
    service.faults.refuse(400, on="post")
    await answered(wiring, "deny")
    await answered(wiring, "allow")
    await wiring.supervisor.stop()
    later = DecisionLog(wiring.log.path)
    later.recover()
    [answer] = (await read_answer_history(wiring.client(), session.id, later)).answers()
    assert (answer.by, answer.taken) == ("key", True)
    later.path.rmdir()
    later.recover()
    later.recover()
    assert lines(later) == [("deny", False), ("allow", True)]


@pytest.mark.parametrize("folder_is_writable", [True, False])
async def test_it_is_logged_as_soon_as_it_can_be(session, call, wiring, folder_is_writable):
    log = wiring.log
    log.path.mkdir(parents=True)
    if not folder_is_writable:
        log.path.with_suffix(".sending").touch()
    await wiring.attach(session)
    await answered(wiring)
    log.path.rmdir()
    assert await until(lambda: lines(log)) == [("allow", True)]


def test_only_a_claim_that_is_over_thirty_days_old_is_pruned(tmp_path):
    log = DecisionLog(tmp_path / "decisions.jsonl")
    log.claim("session", "old")
    [old] = tmp_path.glob("*/*.claim")
    os.utime(old, (0, old.stat().st_mtime - 31 * 86400))
    log.claim("session", "new")
    log.recover()
    assert [log.is_claimed("session", call, 0) for call in ("old", "new")] == [False, True]
