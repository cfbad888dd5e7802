"""The rules in force while policy files are edited or generated again."""

import os
import time
from dataclasses import replace
from pathlib import Path

import pytest

from monitor.approvals.deny_after import deny_overdue
from monitor.approvals.rulebook import Rulebook
from monitor.policy.rules.syntax import parse_rule
from monitor.records.policy_file import PolicyFile
from tests.wiring import QUIET, until

HALF = 'version = 1\nallow = ["read"]\n'
WHOLE = HALF + 'ask = ["edit"]\ndeny = ["bash:git push"]\n'
ASK_AND_DENY = {"ask edit", "deny bash:git push"}
ALL = {"allow read", *ASK_AND_DENY}


@pytest.fixture
def path(tmp_path):
    (path := tmp_path / "policy.toml").write_text(WHOLE)
    return path


@pytest.fixture
def rulebook(path):
    return Rulebook(files=[PolicyFile(path)])


@pytest.fixture
def rewrite(path, rulebook):
    """Write the file or, for None, delete it, and let the rulebook read it."""

    def rewrite(text, at):
        path.unlink() if text is None else path.write_text(text)
        rulebook.check_files(at - 0.5)
        rulebook.check_files(at)

    return rewrite


def in_force(rulebook, at):
    rulebook.check_files(at)
    return {f"{rule.verdict} {rule}" for rule in rulebook.policy(None).rules}


@pytest.mark.parametrize(
    ("text", "why"),
    [
        ('denny = ["bash:git push"]', "policy.toml:1: 'denny'"),
        ('allow = ["read", "gr', "not valid TOML"),
        ("", "it is empty"),
        ("\n# Generated.\n", "it is empty"),
        (None, "no such file"),
    ],
)
def test_an_unusable_file_stops_allowing_and_still_asks_and_denies(rulebook, rewrite, text, why):
    rewrite(text, at=10)
    assert in_force(rulebook, at=10) == in_force(rulebook, at=9999) == ASK_AND_DENY
    assert why in rulebook.trouble
    rewrite(WHOLE, at=10_000)
    assert (in_force(rulebook, at=10_000), rulebook.trouble) == (ALL, None)


def test_an_allow_rule_goes_at_once_and_the_others_after_five_seconds(rulebook, rewrite):
    rewrite("version = 1", at=10)
    assert in_force(rulebook, at=10) == in_force(rulebook, at=14) == ASK_AND_DENY
    assert (in_force(rulebook, at=15), rulebook.trouble) == (set(), None)


def test_the_five_seconds_start_again_with_every_change(rulebook, rewrite):
    for at, text in [(10, ""), (100, HALF), (104, HALF + "\n"), (108, HALF)]:
        rewrite(text, at)
        assert in_force(rulebook, at + 3) >= ASK_AND_DENY


def test_a_half_written_file_is_not_read_until_it_is_left_alone(rulebook, path):
    path.write_text(first := 'allow = ["bash:make"]\n')
    assert in_force(rulebook, at=10) == in_force(rulebook, at=10.05) == ALL
    path.write_text(first + 'deny = ["bash:make deploy"]\n')
    assert in_force(rulebook, at=10.12) == ALL
    assert in_force(rulebook, at=10.3) >= {"allow bash:make", "deny bash:make deploy"}


def test_a_new_reason_replaces_the_old_at_once(rulebook, rewrite):
    rewrite('deny = [{ rule = "bash:git push", reason = "No." }]', at=10)
    assert [rule.reason for rule in rulebook.from_file if rule.verdict == "deny"] == ["No."]


@pytest.mark.parametrize("text", ["", "allow = [", "version = 1", None])
def test_a_file_counts_as_being_rewritten_only_for_a_moment(rulebook, rewrite, text):
    assert not rulebook.is_being_rewritten(1)
    rewrite(text, at=10)
    assert rulebook.is_being_rewritten(12)
    rewrite(WHOLE, at=13)
    assert not rulebook.is_being_rewritten(13)
    rewrite(text, at=20)
    assert (rulebook.is_being_rewritten(22), rulebook.is_being_rewritten(31)) == (True, False)


def test_saving_into_an_emptied_file_keeps_what_it_asked_and_denied(rulebook, rewrite, path):
    rewrite("", at=10)
    rulebook.save([parse_rule("grep")])
    assert set(map(str, PolicyFile(path).read())) == {"edit", "bash:git push", "grep"}


def test_several_files_are_saved_to_the_last_and_removed_from_all(path, tmp_path):
    (shop := tmp_path / "shop.toml").write_text('ask = ["edit"]\n')
    rulebook = Rulebook(files=[PolicyFile(path), PolicyFile(shop)])
    rulebook.save([parse_rule("grep")])
    assert (path.read_text(), "grep" in shop.read_text()) == (WHOLE, True)
    rulebook.remove(None, parse_rule("edit", "ask"))
    assert "edit" not in path.read_text() + shop.read_text()
    path.write_text("")
    rulebook.check_files(now := time.monotonic())
    assert in_force(rulebook, at=now + 1) == {"allow grep", "deny bash:git push"}


def test_a_pipe_is_read_once():
    reading, writing = os.pipe()
    with open(reading), open(writing, "w") as pipe:
        pipe.write(WHOLE)
        pipe.close()
        rulebook = Rulebook(files=[PolicyFile(Path(f"/dev/fd/{reading}"))])
        assert in_force(rulebook, at=10) == in_force(rulebook, at=99) == ALL


async def test_no_push_is_allowed_while_a_generator_rewrites_the_file(session, wiring, path):
    """`generator > policy.toml` empties the file, and then writes it a piece at a time."""
    await wiring.attach(session, policy=path, allow=["bash:git"])
    with path.open("w") as file:
        for piece in ("", HALF, 'deny = ["bash:git', ' push"]\n'):
            print(piece, end="", file=file, flush=True)
            for _ in range(2):  # one asks before the monitor has read the piece, and one after
                push = session.primary.asks("bash", command="git push")
                await until(lambda push=push: push.answer)
    assert [answer.result for answer in session.answers] == ["deny"] * 8


async def test_an_allow_is_not_sent_until_a_changed_file_has_been_read(session, wiring, path):
    pacing = replace(QUIET, policy_check=600)
    await wiring.attach(session, policy=path, allow=["bash:make"], pacing=pacing)
    path.write_text('deny = ["bash:make deploy"]')
    call = session.primary.asks("bash", command="make deploy")
    assert not await call.decided()


async def test_deny_after_waits_for_an_emptied_file_to_come_back(session, wiring, path):
    await wiring.attach(session, policy=path)
    path.write_text("")
    await until(lambda: wiring.inbox.rulebook.trouble)
    read = session.spawn("reader").asks("read", file_path="/a")
    make = session.spawn("builder").asks("bash", command="make")
    await until(lambda: len(wiring.queue) == 2)
    wiring.fleet.tasks.start(deny_overdue(wiring.inbox, 0, wiring.fleet.pacing))
    path.write_text(WHOLE)
    await until(lambda: len(session.answers) == 2)
    assert {a.call: a.result for a in session.answers} == {read.id: "allow", make.id: "deny"}
