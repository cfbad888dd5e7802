"""Matches one step of a request against the ask and deny rules.

A rule with a path is a guard: it protects the path from every tool and command. The match is YES if
the effect is certain, and UNSURE if the effect is only possible.
"""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from monitor.policy.effects.model import (
    READ_ONLY,
    Delete,
    Effect,
    Enter,
    Mention,
    PathEffect,
    Reach,
    Read,
    Run,
    SetVariable,
    Step,
    UseTool,
    Write,
)
from monitor.policy.effects.requests import FILE_TOOLS
from monitor.policy.rules.hosts import HostPattern
from monitor.policy.rules.index import Index
from monitor.policy.rules.match import Match
from monitor.policy.rules.paths import PathPattern
from monitor.policy.rules.prefixes import Prefix
from monitor.policy.rules.rule import PATH_TOOLS, Rule
from monitor.policy.rules.scopes import CommandSet, NamePattern

_WRITING = ("write", "edit", "change")
_GUARDED_BY: dict[type[Effect], tuple[str, ...]] = {
    Read: ("read", "grep"),
    Write: _WRITING,
    Delete: (*_WRITING, "delete"),
    Enter: PATH_TOOLS,
    Mention: PATH_TOOLS,
}


class Catch(NamedTuple):
    rule: Rule
    match: Match
    effect: Effect | None = None  # None if the rule is for the whole call


def catches(rules: Index, tool: str, step: Step) -> Iterator[Catch]:
    """`tool` is the call's: a built-in tool, mcp or custom. Exceptions are left to the caller."""
    yield from (Catch(rule, Match.YES) for rule in rules.whole(tool))
    for effect in step.effects:
        if isinstance(effect, Write | Read) and needs_a_path_rule(effect, step):
            yield from (Catch(rule, Match.YES, effect) for rule in rules.whole(effect.kind))
        for rule in rules.find(tools_for(effect, tool), effect):
            if match := _match(rule, effect, tool, step):
                yield Catch(rule, match if effect.is_certain else Match.UNSURE, effect)


def needs_a_path_rule(effect: PathEffect, step: Step) -> bool:
    """`> a` counts as a use of `write`, and `psql < a` of `read`. `wc < a` is only `wc a`."""
    runs = (each for each in step.effects if isinstance(each, Run))
    return effect.is_redirection and not (
        isinstance(effect, Read) and any(READ_ONLY in run.sets for run in runs)
    )


def tools_for(effect: Effect, tool: str) -> tuple[str, ...]:
    """The tools whose rules can catch the effect."""
    match effect:
        case Read(names_only=True):
            return (*_GUARDED_BY[Read], "glob")
        case PathEffect():
            return _GUARDED_BY[type(effect)]
        case Run() | SetVariable():
            return ("bash",) if tool == "bash" else ()
    return (tool,) if tool != "bash" else ()


def _match(rule: Rule, effect: Effect, tool: str, step: Step) -> Match:
    match rule.scope, effect:
        case PathPattern() as pattern, PathEffect():
            return _guard(pattern, effect, rule.tool, tool)
        case Prefix() as prefix, _:
            return prefix.catches(effect, step)
        case CommandSet(name), Run():
            return Match.YES if name in effect.sets else Match.NO
        case HostPattern() as pattern, Reach():
            return pattern.catches(effect.address)
        case NamePattern() as pattern, UseTool():
            return Match.YES if pattern.covers(effect) else Match.NO
    return Match.NO


def _guard(pattern: PathPattern, effect: PathEffect, guarded_tool: str, tool: str) -> Match:
    location = effect.location
    if isinstance(effect, Mention) and location.base == "unknown":
        return Match.UNSURE if "/" in location.text else Match.NO
    # A file tool's working folder is unknown, as no `cd` sets it. A redirection counts as `write`.
    only_lists = (
        isinstance(effect, Read) and effect.names_only and guarded_tool not in (tool, "glob")
    )
    is_by_a_tool = tool in FILE_TOOLS and not (only_lists or effect.is_recursive)
    is_redirected_to = effect.is_redirection and isinstance(effect, Write)
    if (is_by_a_tool or is_redirected_to or guarded_tool == tool) and location.base != "root":
        return max(Match.UNSURE, pattern.guards(effect))
    if only_lists:
        match = pattern.guards(replace(effect, is_recursive=False))
        return match if tool == "grep" else min(Match.UNSURE, match)
    match = pattern.guards(effect)
    return min(Match.UNSURE, match) if isinstance(effect, Enter | Mention) else match


def is_excepted(catch: Catch, tool: str, exception: Rule) -> bool:
    """Whether the exception is certain to cover the path that was caught."""
    effect = catch.effect
    if effect is None or exception.tool not in tools_for(effect, tool):
        return False
    match exception.scope, effect:
        case PathPattern() as pattern, PathEffect():
            return pattern.encloses(effect.location)
        case None, _:
            return exception.tool == tool
    return False
