"""Hits, counted from the decision log."""

from monitor.approvals.logged import LogSummary
from monitor.policy.rules.syntax import parse_rule
from monitor.records.decisions import DecisionLog
from tests.decisions import decision

EXACT = 'bash exactly {"command": "echo a, read, b", "timeout": 5}'


async def test_a_hit_is_an_answer_of_that_rule_which_the_service_took(tmp_path):
    log = DecisionLog(tmp_path / "decisions.jsonl")
    for each in (
        decision(rule="bash:ls, bash:git status"),
        decision(rule="bash:git status", session="sesn_new"),
        decision(rule="bash:ls", taken=False),
        decision(rule="bash:ls", taken=None),
        decision(rule="bash:ls", result="deny"),
        decision(rule=EXACT),
        decision(rule="read:/w/a, b/**"),
    ):
        log.append(each)
    rules = ["bash:ls", "bash:git status", "bash:git", EXACT, "read", "read:/w/a, b/**"]

    async def hits(summary):
        await summary.read_on()
        return [summary.hits(parse_rule(rule)).total for rule in rules]

    assert await hits(everything := LogSummary(log.path, None)) == [1, 2, 0, 1, 0, 1]
    assert await hits(LogSummary(log.path, "sesn_new")) == [0, 1, 0, 0, 0, 0]
    log.path.unlink()
    assert await hits(everything) == [0] * 6


async def test_a_log_that_cannot_be_read_does_not_make_rules_look_unused(tmp_path):
    await (summary := LogSummary(tmp_path, None)).read_on()
    assert (summary.is_read, summary.trouble) == (False, f"Cannot read {tmp_path}: Is a directory.")
