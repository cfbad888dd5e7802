"""`policy check`: what the policy would do with a line of bash, saved files or the past."""

from argparse import Namespace
from collections import Counter

from monitor.cli.output import json_line, say, show, table
from monitor.cli.policies.loading import policy_for
from monitor.cli.policies.logged_calls import call_of
from monitor.cli.policies.past import check_past
from monitor.cli.policies.rulings import as_json, subject, tally, verdict, why
from monitor.cli.policies.saved_calls import saved_calls
from monitor.policy.policy import Policy
from monitor.text import one_line


def check(arguments: Namespace) -> None:
    how = check_past if arguments.past else _check_files if arguments.files else _check_line
    how(policy_for(arguments), arguments)


def _check_files(policy: Policy, arguments: Namespace) -> None:
    rows = []
    for call, agent in saved_calls(arguments.files):
        ruling = policy.decide(call, arguments.agent or agent)
        if arguments.json:
            json_line({"call": call.id} | as_json(call, ruling))
        else:
            rows.append((call.id, verdict(ruling), subject(call), why(ruling)))
    if not arguments.json:
        table(("call", "decision", "input", "why"), rows)
        say(tally(Counter(row[1] for row in rows)))


def _check_line(policy: Policy, arguments: Namespace) -> None:
    call, agent = call_of("bash", {"command": arguments.line}), arguments.agent
    ruling = policy.decide(call, agent)
    if arguments.json:
        json_line({"call": None} | as_json(call, ruling))
        return
    show(f"{verdict(ruling)}: {why(ruling)}")
    if len(rows := policy.rows(call, agent)) > 1:
        for row in rows:
            mark = (
                row.caught_by.verdict if row.caught_by else "covered" if row.is_covered else "new"
            )
            text = one_line(row.text.rstrip(), len(row.text), exact=True)
            show(f"  {mark if row.starts_command else '':8}{text}")
