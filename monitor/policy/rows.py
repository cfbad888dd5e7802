"""Cuts a line of bash into rows for the screen, with no character lost, and explains each."""

import re
from dataclasses import dataclass
from typing import Literal

from monitor.policy.effects.model import Loss
from monitor.policy.effects.shell.lines import LONGEST, Command, read_line
from monitor.policy.policy import Circumstances, Deny, Judgement, Policy, held_back
from monitor.policy.reasons import what_it_does, why_caught, why_not_allowed
from monitor.policy.rules.rule import Rule
from monitor.state.calls import Call

_TEXT_LINE = re.compile(r"[^\n]*\n|[^\n]+")

HeldAs = Literal["ask", "deny"] | None


@dataclass(frozen=True)
class CommandRow:
    text: str  # with the operator or the line break that ends it
    starts_command: bool  # false for a continued line, a comment or a here-document's line
    is_covered: bool = False  # whether rules allow the command that it belongs to
    held_as: HeldAs = None  # if an ask or deny rule catches that command
    note: str = ""  # why that command is asked, and what it does


def plain_rows(call: Call) -> list[CommandRow]:
    """A bash call's command in slices that join up to exactly it. Empty for any other call."""
    return [CommandRow(piece, starts) for piece, starts, _ in _pieces_of(call)]


def rows_of(call: Call, policy: Policy, given: Circumstances) -> list[CommandRow]:
    """The same slices, each with what the rules say of its command."""
    if not (pieces := _pieces_of(call)):
        return []
    judged = policy.judge(call.use, given)
    by_start = {each.step.command.start: each for each in judged if each.step.command}
    # A warning for the line as a whole, as for `curl | sh`, applies to every command.
    of_the_line = (e for each in judged if not each.step.command for e in each.coverage.missing)
    is_warned = any(isinstance(effect, Loss) for effect in of_the_line)
    rows = []
    for piece, starts, command in pieces:
        if not (command and (judgement := by_start.get(command.start))):
            rows.append(CommandRow(piece, starts))
            continue
        held = held_back(judgement.caught) or judgement.script_problem
        caught_by = held.rules[0] if held and held.rules else None
        note = _note(judgement, caught_by, has_rules=bool(policy.rules)) if starts else ""
        is_covered = judgement.is_allowed and not is_warned
        held_as: HeldAs = "deny" if isinstance(held, Deny) else "ask" if caught_by else None
        rows.append(CommandRow(piece, starts, is_covered, held_as, note))
    return rows


def _note(judgement: Judgement, caught_by: Rule | None, *, has_rules: bool) -> str:
    missing = judgement.coverage.missing
    if caught := [catch for catch in judgement.caught if catch.rule == caught_by]:
        why = [why_caught(max(caught, key=lambda catch: catch.match))]
    elif losses := [str(effect) for effect in missing if isinstance(effect, Loss)]:
        why = losses
    elif missing:
        why = [why_not_allowed(missing, "bash")] if has_rules else []
    else:
        why = [judgement.script_problem.reason or ""] if judgement.script_problem else []
    said = [*(each.removeprefix("it ") for each in why), *what_it_does(judgement.step)]
    return " · ".join(dict.fromkeys(said))


def _pieces_of(call: Call) -> list[tuple[str, bool, Command | None]]:
    """Each row's text, whether it starts a command, and the command that it belongs to."""
    if call.event.excess or (text := call.use.command) is None:
        return []
    if len(text) > LONGEST:
        return [(text, True, None)]
    line = read_line(text)
    cuts: dict[int, tuple[bool, Command | None]] = {0: (not line.is_sound, None)}
    for command in line.commands if line.is_sound else ():
        start = command.start
        while start and text[start - 1] in " \t":
            start -= 1
        is_indented = not start or text[start - 1] == "\n"
        cuts[start if is_indented else command.start] = True, command
        if command.document is not None:
            cuts[command.document] = False, command
    starts = sorted(cuts)
    return [
        (piece, cuts[start][0] and not number, cuts[start][1])
        for start, end in zip(starts, [*starts[1:], len(text)], strict=True)
        for number, piece in enumerate(_TEXT_LINE.findall(text, start, end))
    ]
