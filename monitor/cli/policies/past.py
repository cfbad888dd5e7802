"""`policy check --past`: what the policy would do with each call in the decision log."""

from argparse import Namespace
from collections import Counter, OrderedDict
from collections.abc import Iterator
from contextlib import closing
from functools import lru_cache
from pathlib import Path
from shutil import copyfileobj
from tempfile import TemporaryFile
from typing import NamedTuple

from rich.cells import set_cell_size

from monitor.cli.output import CommandError, say, show, standard_output
from monitor.cli.policies.assumptions import Assumptions
from monitor.cli.policies.logged_calls import (
    asker_key,
    call_key,
    call_of,
    is_by_a_person,
    logged_answers,
)
from monitor.cli.policies.rulings import ruling_fields, subject, tally, verdict, why
from monitor.cli.wiring import decision_log
from monitor.policy.policy import Circumstances, Policy
from monitor.protocol.wire import dumps
from monitor.records.decisions import Decision
from monitor.text import counted, json_without_secrets, one_line

_REMEMBERED = 50_000  # distinct calls
_HEADINGS = f"{'DATE':<12}{'WAS':<7}{'BY':<8}{'NOW':<7}{'INPUT':<50}WHY"


class _Outcome(NamedTuple):
    was: str
    by_a_person: bool
    now: str


_DENIED_NOW_ALLOWED = _Outcome("deny", True, "allow")


class _Judge:
    """Judges each distinct call once, and keeps the part of its output line that follows."""

    def __init__(self, policy: Policy, assumed: Assumptions, *, as_json: bool) -> None:
        self._policy, self._assumed, self._as_json = policy, assumed, as_json
        self._known = OrderedDict[tuple[bytes, int], tuple[str, str]]()
        self._askers: dict[object, tuple[Circumstances, int]] = {}
        self._numbers: dict[Circumstances, int] = {}  # which are quicker to compare

    def judge(self, logged: Decision) -> tuple[_Outcome, str]:
        """The line is safe to print as it is."""
        given, number = self._circumstances(logged)
        self._assumed.count(given)
        if known := self._known.get(key := (call_key(logged), number)):
            self._known.move_to_end(key)
        else:
            known = self._known[key] = self._decide(logged, given)
            if len(self._known) > _REMEMBERED:
                self._known.popitem(last=False)
        (now, words), was, by_a_person = known, logged.result, is_by_a_person(logged)
        if self._as_json:
            line = json_without_secrets(f'{{"call":{dumps(logged.call)},{words},"was":"{was}"}}')
        else:
            line = _answer_columns(logged.time[:10], was, by_a_person) + words
        return _Outcome(was, by_a_person, now), f"{line}\n"

    def _circumstances(self, logged: Decision) -> tuple[Circumstances, int]:
        if (key := asker_key(logged)) not in self._askers:
            logged_as = Circumstances(logged.agent, (), logged.session_details)
            given = self._assumed.applied_to(logged_as)
            self._askers[key] = given, self._numbers.setdefault(given, len(self._numbers))
        return self._askers[key]

    def _decide(self, logged: Decision, given: Circumstances) -> tuple[str, str]:
        ruling = self._policy.decide(call := call_of(logged.tool, logged.input), given)
        if self._as_json:
            return verdict(ruling), dumps(ruling_fields(call, ruling), separators=(",", ":"))[1:-1]
        columns = f"{verdict(ruling):<7}{set_cell_size(subject(call), 48)}  {one_line(why(ruling))}"
        return verdict(ruling), columns


@lru_cache(maxsize=64)
def _answer_columns(day: str, was: str, by_a_person: bool) -> str:
    return f"{one_line(day):<12}{was:<7}{'person' if by_a_person else 'rule':<8}"


def check_past(policy: Policy, assumed: Assumptions, arguments: Namespace) -> None:
    path, counts = decision_log(arguments).path, Counter[_Outcome]()
    judge = _Judge(policy, assumed, as_json=arguments.json)
    # Lines wait on disk, so that the order of the output costs no memory.
    try:
        with TemporaryFile() as first, TemporaryFile() as rest:
            with closing(logged_answers(path)) as answers:
                for outcome, line in map(judge.judge, answers):
                    counts[outcome] += 1
                    (first if outcome == _DENIED_NOW_ALLOWED else rest).write(line.encode())
            if counts and not arguments.json:
                show(_HEADINGS)
            for file in (first, rest):
                file.seek(0)
                with standard_output() as output:
                    copyfileobj(file, output.buffer)
    except BrokenPipeError:
        raise
    except OSError as error:
        words = f"Cannot write a temporary file: {error.strerror}. Set TMPDIR to another folder."
        raise CommandError(words) from None
    say("\n".join(_summary(counts, path)))


def _summary(counts: Counter[_Outcome], path: Path) -> Iterator[str]:
    if not counts:
        yield f"Nothing to judge: {path} holds no answers."
        return

    def answered(was: str, *, by_a_person: bool) -> Counter[str]:
        return Counter({o.now: n for o, n in counts.items() if o[:2] == (was, by_a_person)})

    yield tally(sum((Counter({o.now: n}) for o, n in counts.items()), Counter[str]()))
    if total := (allowed := answered("allow", by_a_person=True)).total():
        denied = f", and {allowed['deny']:,} would be denied" * bool(allowed["deny"])
        yield (
            f"Of {counted(total, 'call')} that a person allowed, {allowed['allow']:,} "
            f"({100 * allowed['allow'] // total}%) would now be allowed with nobody asked{denied}."
        )
    if total := (by_rule := answered("allow", by_a_person=False)).total():
        yield (
            f"Of {counted(total, 'call')} that a rule allowed, {by_rule['ask']:,} would now ask "
            f"and {by_rule['deny']:,} would be denied."
        )
    if total := answered("deny", by_a_person=True).total():
        count = counts[_DENIED_NOW_ALLOWED]
        rest = f"{count:,} would now be ALLOWED, listed first" if count else "none would be allowed"
        yield f"Of {counted(total, 'call')} that a person denied, {rest}."
