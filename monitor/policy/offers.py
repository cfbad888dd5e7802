"""The rules that would spare the operator a request from now on.

Each thing that the request needs gets a ladder: rules from narrow to wide, any of which covers it.
The narrowest is always the exact input, which covers the whole request by itself.
"""

import shlex
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

from monitor.policy.effects.locations import Location
from monitor.policy.effects.model import (
    FILES,
    ChangeShell,
    Delete,
    Effect,
    Loss,
    PathEffect,
    Reach,
    Run,
    SetVariable,
    Step,
    UseTool,
    Write,
)
from monitor.policy.effects.naming import may_take_a_verb, named_by, naming_words
from monitor.policy.policy import Allow, Circumstances, Judgement, Policy, kind_of
from monitor.policy.rules.hosts import HostPattern
from monitor.policy.rules.paths import PathPattern
from monitor.policy.rules.prefixes import Prefix
from monitor.policy.rules.project_folders import is_in_the_project
from monitor.policy.rules.rule import Rule, canonical
from monitor.policy.rules.scopes import SETS, CommandSet, Exact, NamePattern
from monitor.policy.rules.syntax import parse_rule
from monitor.state.calls import Call

_MOST_LADDERS = 8  # more would not be read
_REPOSITORIES = "workspace"  # the folder in which the service mounts them, unless told otherwise


class Ladder(NamedTuple):
    rules: tuple[Rule, ...]  # from narrow to wide
    default: Rule  # the narrowest that is useful


def offers(
    call: Call, given: Circumstances, policy: Policy, roots: Sequence[str] = ()
) -> list[Ladder]:
    """Empty if no new rule would allow it. `roots` are where the session's repositories are."""
    given = replace(given, scripts=given.scripts or ())  # a rule is held to them once they are read
    exact = Rule(call.use.tool, None, Exact(canonical(call.use)))
    ruling = policy.decide(call, given)
    judged = policy.judge(call.use, given)
    is_held = ruling.rules and not isinstance(ruling, Allow)
    if is_held or call.unshowable or any(each.script_problem for each in judged):
        return []
    in_force = tuple({rule: None for each in judged for rule in each.coverage.rules})

    def with_defaults(ladders: Iterable[Ladder]) -> Policy:
        return Policy((*in_force, *(ladder.default for ladder in ladders)))

    def suffice(ladders: Iterable[Ladder]) -> bool:
        return isinstance(with_defaults(ladders).decide(call, given), Allow)

    ladders = _merged(ladder for each in judged for ladder in _for_commands(each))
    rejudged = with_defaults(ladders).judge(call.use, given)
    left = (effect for each in rejudged for effect in each.coverage.missing)
    ladders += _merged(_for_effect(effect, kind_of(call.use), roots) for effect in left)
    if not (0 < len(ladders) <= _MOST_LADDERS and suffice(ladders)):
        return [Ladder((exact,), exact)] if _can_be_saved(exact) else []
    for ladder in ladders[:-1]:  # `change:` also covers the echo in `echo a > /tmp/b`
        if suffice(others := [each for each in ladders if each is not ladder]):
            ladders = others
    is_warned = any(isinstance(e, Loss) for each in judged for e in each.step.effects)
    runs = [e for each in judged for e in each.step.effects if isinstance(e, Run)]
    return [
        Ladder((exact, *rules), exact if is_warned or _must_be_chosen(default, runs) else default)
        for rules, default in ladders
    ]


def _must_be_chosen(rule: Rule, runs: list[Run]) -> bool:
    """`delete:` allows recursive deletions, and `acme users` may allow `acme users delete`.

    A verb that was given arguments is taken to have no verbs below it.
    """
    if not isinstance(prefix := rule.scope, Prefix):
        return rule.tool == "delete"
    words = [word.text for word in prefix.words]
    return any(run.bare_words == prefix.words and may_take_a_verb(words, run) for run in runs)


def needed(rules: Iterable[Rule]) -> tuple[Rule, ...]:
    """Of one rule from each ladder, those to make. The exact input needs no other."""
    rules = tuple(dict.fromkeys(rules))
    return tuple(r for r in rules if isinstance(r.scope, Exact) and r.verdict == "allow") or rules


def _merged(ladders: Iterable[Ladder | None]) -> list[Ladder]:
    """Things with the same default share a ladder, of the rules that cover them all."""
    merged: dict[Rule, tuple[Rule, ...]] = {}
    for rules, default in filter(None, ladders):
        merged[default] = tuple(rule for rule in merged.get(default, rules) if rule in rules)
    return [Ladder(rules, default) for default, rules in merged.items()]


def _ladder(rules: Iterable[Rule], default: Rule | None = None) -> Ladder | None:
    valid = tuple(filter(_can_be_saved, dict.fromkeys(rules)))
    return Ladder(valid, default if default and default in valid else valid[0]) if valid else None


@lru_cache(maxsize=1024)
def _can_be_saved(rule: Rule) -> bool:
    """Agents choose these names, and one must not come back from the file as another rule."""
    with suppress(ValueError):
        return parse_rule(str(rule)) == rule
    return False


# Commands


def _for_commands(judged: Judgement) -> Iterator[Ladder | None]:
    step, missing = judged.step, judged.coverage.missing
    variables = [e for e in missing if isinstance(e, SetVariable) and not e.outlasts_command]
    runs = [effect for effect in step.effects if isinstance(effect, Run)]
    due = [run for run in runs if run in missing] or runs[-1:] * bool(variables)
    has_paths = all(e.location.is_exact for e in missing if isinstance(e, PathEffect))
    for run in due:
        is_left_to_paths = FILES in run.sets and has_paths
        if not (is_left_to_paths or any(cause in due for cause in run.causes())):
            yield _ladder(Rule("bash", None, scope) for scope in _scopes(run, variables, step))


def _scopes(run: Run, variables: list[SetVariable], step: Step) -> list[Prefix | CommandSet]:
    changes_the_shell = any(isinstance(e, ChangeShell) and e.by is run for e in step.effects)
    words = [word.text for word in run.words] if changes_the_shell else naming_words(run)
    typed = [*(f"{each.name}={each.value.text}" for each in variables), *words]
    prefixes = [Prefix(tuple(map(_quoted, typed)))] if words else []
    sets = [CommandSet(name) for name in SETS if name in run.sets and not variables]
    # A set takes only the options that the table lists, and a prefix takes any: `rg --pre sh`.
    # After a task's name, options go to the task, so that prefix allows less than the set.
    is_one_task = words and (row := named_by(words)) and row.then == "task"
    return [*prefixes, *sets] if is_one_task else [*sets, *prefixes]


def _quoted(word: str) -> str:
    name, equals, value = word.partition("=")
    if equals and name.isidentifier():
        return f"{name}={value and shlex.quote(value)}"
    return shlex.quote(word)


# Paths, hosts and tools


def _for_effect(effect: Effect, tool: str, roots: Sequence[str]) -> Ladder | None:
    whole = [] if tool in ("bash", "mcp", "custom") else [Rule(tool)]
    match effect:
        case Write() | Delete():
            kind = "delete" if isinstance(effect, Delete) else "change"
            return _for_path(effect, kind, roots, [])
        case PathEffect():
            return _for_path(effect, "read" if tool == "bash" else tool, roots, whole)
        case Reach(address=address) if address.host:
            return _ladder([Rule(tool, None, HostPattern(address.host)), *whole])
        case UseTool(server=server, name=name) if not whole and "*" not in f"{server}{name}":
            return _ladder([Rule(tool, None, NamePattern(server, name))])
    return None if isinstance(effect, Loss | Reach) else _ladder(whole)


def _for_path(
    effect: PathEffect, kind: str, roots: Sequence[str], whole: list[Rule]
) -> Ladder | None:
    at = effect.location
    if not at.is_exact or "*" in "".join(at.parts):
        return _ladder(whole)
    folder = at.parts if effect.is_recursive else at.parts[:-1]
    root = _repository_of(folder, roots)
    alone = [] if effect.is_recursive else [Rule(kind, None, PathPattern(at.parts))]
    folders = [Rule(kind, None, PathPattern((*each, "**"))) for each in (folder, root) if each]
    # All of /etc or of a home folder is on the ladder, but is not where it starts.
    is_a_project = root or is_in_the_project(at, [Location("", "root", folder)])
    default = folders[-1] if folders and is_a_project and kind != "delete" else None
    return _ladder([*alone, *folders, *whole], default)


def _repository_of(folder: tuple[str, ...], roots: Sequence[str]) -> tuple[str, ...]:
    known = (tuple(filter(None, root.split("/"))) for root in roots)
    usual = folder[:2] if folder[:1] == (_REPOSITORIES,) and folder[1:] else ()
    return max((root for root in known if folder[: len(root)] == root), key=len, default=usual)
