"""Says in a few words what a command does, and why it is asked."""

from collections.abc import Sequence

from monitor.policy.effects.model import (
    ChangeShell,
    Delete,
    Effect,
    Enter,
    LoadProject,
    Loss,
    Mention,
    PathEffect,
    Read,
    Run,
    SetVariable,
    Step,
    Unknown,
    Write,
)
from monitor.policy.effects.naming import naming_words
from monitor.policy.rules.catching import Catch
from monitor.policy.rules.match import Match
from monitor.policy.rules.paths import PathPattern

_MOST_PATHS = 2  # that are named for each kind of effect
_GUARDED: dict[type[Effect], tuple[str, str]] = {  # (certain, possible)
    Read: ("reads a guarded file", "may read a guarded file"),
    Write: ("writes a guarded file", "may write a guarded file"),
    Delete: ("deletes a guarded file", "may delete a guarded file"),
    Enter: ("enters a guarded folder", "may enter a guarded folder"),
    Mention: ("names a guarded file", "may touch a guarded file"),
}


def what_it_does(step: Step) -> list[str]:
    """The step's changes to files and to the shell or, if it makes none, what it reads."""
    changes = [*_paths(step, Delete), *_paths(step, Write)]
    changes += [str(e) for e in step.effects if isinstance(e, SetVariable | ChangeShell)]
    return list(dict.fromkeys(changes)) or _paths(step, Read)


def _paths(step: Step, kind: type[PathEffect]) -> list[str]:
    texts = list(
        dict.fromkeys(str(e) for e in step.effects if isinstance(e, kind) and e.is_certain)
    )
    if len(texts) > _MOST_PATHS:
        return [f"{texts[0]} and {len(texts) - 1:,} more"]
    return texts


def why_caught(catch: Catch) -> str:
    rule, is_sure = catch.rule, catch.match is Match.YES
    if isinstance(rule.scope, PathPattern) and isinstance(catch.effect, PathEffect):
        return f"{_GUARDED[type(catch.effect)][not is_sure]}: {rule.scope}"
    if is_sure:
        return f"the rule {rule.full_name} {'denies it' if rule.verdict == 'deny' else 'asks'}"
    return f"cannot tell whether the {rule.verdict} rule {rule.full_name} applies"


def why_not_allowed(missing: Sequence[Effect], tool: str) -> str:
    """Explain one effect that no rule allows: the one that a new rule is least likely to fix."""
    effect = min(missing, key=_rank)
    match effect:
        case Loss():
            return f"it has a warning: {effect}"
        case Unknown() | ChangeShell() | LoadProject():
            return f"it {effect}"
        case Run():
            innermost = [each for each in missing if isinstance(each, Run)]
            started = [each for each in innermost if each.by is effect and each.sets == frozenset()]
            run = started[0] if effect.sets and started else effect
            option = f" with {run.unlisted_option[:40]}" if run.unlisted_option else ""
            return f"no rule for {_command_name(run)}{option}"
        case SetVariable():
            return f"no rule for setting {effect.name}"
        case PathEffect(location=location):
            action = tool if tool != "bash" else effect.kind
            doubt = "" if location.base == "root" else ", which is not an absolute path"
            return f"no rule to {action} {location}{doubt}"
    return f"no rule for {tool}"


def _rank(effect: Effect) -> int:
    match effect:
        case Loss():
            return 0
        case Unknown(needs_exact_rule=True):
            return 1
        case Run():
            return 2
        case Unknown() | LoadProject():
            return 4
    return 3


def _command_name(run: Run) -> str:
    """The program with its subcommand or task: `npm run deploy`."""
    words = naming_words(run) or run.name or [word.text for word in run.words[:1]]
    return " ".join(word[:40] for word in words[:4])
