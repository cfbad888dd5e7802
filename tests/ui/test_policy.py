"""The policy on screen: its marks in the queue, rules made with s, and the file."""

import re

import pytest

from monitor.simulator import Answer

SAVED = """\
# Mine.
version = 1
allow = [
  "bash:@read-only",  # it only looks
]
deny = [{ rule = "bash:git push", reason = "Leave pushing to me." }]
"""


@pytest.fixture
def policy(tmp_path):
    path = tmp_path / "policy.toml"
    path.write_text(SAVED)
    return path


async def test_each_command_has_a_row_and_the_covered_ones_a_mark(session, operator, policy):
    line = "cd /w && git diff | head -50; make -j4 <<'END'\nls\nEND"
    session.primary.asks("bash", command=line)
    await operator.attaches(session, policy=policy)
    await operator.opens_the_queue(1)
    await operator.sees("✓ cd /w &&", "✓ git diff |", "✓ head -50;", "$ make -j4 <<'END'")
    await operator.sees("│ │ ls", "│ │ END", "policy")


async def test_a_denial_by_rule_carries_its_reason(session, operator, policy):
    call = session.spawn("writer").asks("bash", command="cd x && git push")
    await operator.attaches(session, policy=policy)
    await operator.until(lambda: call.answer)
    assert session.answers == [Answer(call.id, "deny", call.thread.id, "Leave pushing to me.")]


@pytest.mark.parametrize("key", ["y", "p"])
async def test_s_offers_the_fewest_rules_for_this_run_or_for_good(session, operator, policy, key):
    call = session.spawn("writer").asks("bash", command="cd /w && pytest -q | tail; ruff check .")
    await operator.attaches(session, policy=policy)
    await operator.opens_the_queue(1)
    await operator.sees("no rule for pytest")
    await operator.presses("s", "a", "w")
    await operator.sees("allow bash:@checks", "Also all tests, linters")
    await operator.presses(key)
    await operator.until(lambda: call.answer)
    saved = policy.read_text()
    assert ('"bash:@checks"' in saved, "[projects" in saved) == (key == "p", False)
    assert "# Mine." in saved and "# it only looks" in saved
    await operator.presses("L")
    await operator.until(lambda: "1 hit" in operator.row_with("allow bash:@checks"))
    assert ("policy.toml:" if key == "p" else "this run") in operator.row_with("allow bash:@checks")


async def test_s_says_why_it_has_nothing_to_offer(session, operator, policy):
    policy.write_text('version = 1\nask = ["bash:make"]\n')
    session.primary.asks("bash", command="make")
    await operator.attaches(session, policy=policy)
    await operator.opens_the_queue(1)
    await operator.presses("s")
    await operator.sees(
        "the rule bash:make asks", "No new rule can allow this: the rule bash:make asks."
    )


async def test_with_no_policy_file_nothing_is_saved(session, operator):
    session.primary.asks("bash", command="make")
    await operator.attaches(session)
    await operator.opens_the_queue(1)
    await operator.presses("s", "p")
    await operator.sees("There is no policy file")
    assert not operator.has_answered


async def test_a_rule_that_cannot_be_saved_is_not_made(session, operator, policy):
    session.primary.asks("bash", command="make")
    await operator.attaches(session, policy=policy)
    await operator.opens_the_queue(1)
    policy.write_text(broken := SAVED + "denny = []\n")
    await operator.presses("s", "p")
    await operator.sees("Nothing was saved")
    assert (policy.read_text(), operator.has_answered) == (broken, False)


async def test_a_saved_rule_is_removed_only_by_a_key_on_its_own(session, operator, policy):
    await operator.attaches(session, policy=policy)
    await operator.presses("L", "j")
    await operator.sees("Leave pushing to me.", "x remove from the file")
    await operator.types("xk")
    assert policy.read_text() == SAVED
    await operator.presses("j", "x")
    await operator.sees("Removed: deny bash:git push")
    assert "git push" not in policy.read_text()


async def test_the_file_is_read_again_and_a_mistake_stops_its_allow_rules(
    session, operator, policy
):
    waiting = session.spawn("first").asks("bash", command="make")
    await operator.attaches(session, policy=policy)
    await operator.sees("1 approval waiting")
    policy.write_text(SAVED.replace('  "bash:@', '  "bash:make",\n  "bash:@'))
    await operator.until(lambda: waiting.answer)
    policy.write_text(SAVED.replace("deny", "denny"))
    await operator.sees("▲ policy", "allow rules are off", "policy.toml:6")
    later = session.spawn("second").asks("bash", command="make")
    await operator.sees("1 approval waiting")
    assert later.answer is None
    policy.write_text(SAVED)
    await operator.no_longer_sees("▲ policy")


async def test_a_long_command_breaks_between_its_words(session, operator):
    options = [f"--option-{number}" for number in range(30)]
    session.primary.asks("bash", command=f"git push {' '.join(options)} --force")
    await operator.attaches(session, size=(80, 24))
    await operator.opens_the_queue(1)
    rows = [row for row in operator.rows if "↪" in row or "$ git push" in row]
    assert re.findall(r"--[\w-]+", " ".join(rows)) == [*options, "--force"]


async def test_the_policys_reason_for_asking_does_not_hide_the_services(session, operator):
    session.primary.asks("bash", reason_code="indeterminate", command="make")
    await operator.attaches(session, allow=["read"])
    await operator.opens_the_queue(1)
    await operator.sees("auto: indeterminate")
    await operator.sees("no rule for make")
    assert "".join(operator.rows).count("no rule for make") == 1


async def test_a_rule_shows_all_of_each_request_that_it_would_allow_now(session, operator):
    session.spawn("a").asks("bash", command="make test")
    session.spawn("b").asks("bash", command=f"make test {'-j4 ' * 40}TO=deploy")
    await operator.attaches(session, size=(80, 24))
    await operator.opens_the_queue(2)
    await operator.presses("s", "a", "right")
    assert "deploy" in await operator.reads_on()
    assert session.answers == []


async def test_a_batch_skips_what_a_guard_holds_and_its_review_says_why(session, operator):
    session.spawn("a").asks("bash", command="grep -r TOKEN /app")
    session.spawn("b").asks("bash", command="make")
    await operator.attaches(session, deny=["read:**/.secrets"])
    await operator.opens_the_queue(2)
    await operator.presses("*")
    await operator.sees("1 marked", "Skipped 1 request with a warning or held by a rule.")
    await operator.presses("space", "y")
    await operator.sees("Review · Allow · 2 requests", "! may read a guarded file: **/.secrets")
