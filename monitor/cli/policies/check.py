"""`policy check`: what the policy would do with a line of bash, saved files or the past."""

from argparse import Namespace
from collections import Counter

from rich.cells import cell_len

from monitor.cli.output import json_line, say, show, table
from monitor.cli.policies.assumptions import Assumptions
from monitor.cli.policies.loading import load_rulebook
from monitor.cli.policies.logged_calls import call_of
from monitor.cli.policies.past import check_past
from monitor.cli.policies.rulings import ruling_fields, subject, tally, verdict, why
from monitor.cli.policies.saved_calls import saved_calls
from monitor.policy.policy import Circumstances, Policy
from monitor.policy.rows import rows_of
from monitor.text import one_line

_ALIGNED = 40  # columns: the note of a longer command follows it directly


def check(arguments: Namespace) -> None:
    how = check_past if arguments.past else _check_files if arguments.files else _check_line
    rulebook = load_rulebook(arguments)
    assumed = Assumptions(rulebook, arguments)
    how(rulebook.policy(None), assumed, arguments)
    assumed.report()


def _check_files(policy: Policy, assumed: Assumptions, arguments: Namespace) -> None:
    rows = []
    for call, saved in saved_calls(arguments.files):
        assumed.count(given := assumed.applied_to(saved))
        ruling = policy.decide(call, given)
        if arguments.json:
            json_line({"call": call.id} | ruling_fields(call, ruling))
        else:
            rows.append((call.id, verdict(ruling), subject(call), why(ruling)))
    if not arguments.json:
        table(("call", "decision", "input", "why"), rows)
        say(tally(Counter(row[1] for row in rows)))


def _check_line(policy: Policy, assumed: Assumptions, arguments: Namespace) -> None:
    call, given = call_of("bash", {"command": arguments.line}), assumed.applied_to(Circumstances())
    ruling = policy.decide(call, given)
    if arguments.json:
        json_line({"call": None} | ruling_fields(call, ruling))
        return
    show(f"{verdict(ruling)}: {why(ruling)}")
    rows = rows_of(call, policy, given)
    if len(rows) == 1 and rows[0].note in why(ruling):
        return
    texts = [one_line(row.text.rstrip(), len(row.text), exact=True) for row in rows]
    width = max((cell_len(text) for text in texts if cell_len(text) <= _ALIGNED), default=0)
    for row, text in zip(rows, texts, strict=True):
        mark = row.held_as or ("covered" if row.is_covered else "new")
        note = f"{' ' * (width - cell_len(text))}   # {one_line(row.note, 300)}" if row.note else ""
        show(f"  {mark if row.starts_command else '':8}{text}{note}")
