"""Matches one step of a request against the allow rules. Every effect must be allowed."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from enum import Enum, auto
from typing import NamedTuple

from monitor.policy.effects.locations import Location, locate
from monitor.policy.effects.model import (
    CHECKS,
    DELETES_RECURSIVELY,
    FILES,
    READ_ONLY,
    TRANSPARENT,
    ChangeShell,
    Delete,
    Effect,
    LoadProject,
    Loss,
    PathEffect,
    Reach,
    Run,
    SetVariable,
    Step,
    Unknown,
    UseTool,
    Write,
)
from monitor.policy.effects.sensitive import losses_at
from monitor.policy.effects.shell.words import Word
from monitor.policy.effects.variables import is_for_checks
from monitor.policy.rules.catching import needs_a_path_rule
from monitor.policy.rules.hosts import HostPattern
from monitor.policy.rules.index import Index
from monitor.policy.rules.paths import PathPattern
from monitor.policy.rules.prefixes import Prefix
from monitor.policy.rules.project_folders import is_in_the_project
from monitor.policy.rules.rule import Rule
from monitor.policy.rules.scopes import CommandSet, NamePattern


class _Needs(Enum):
    NO_RULE = auto()


_Found = Rule | _Needs | None  # None if the effect is not allowed


class RuleCoverage(NamedTuple):
    rules: list[Rule]
    missing: list[Effect]  # the effects that no rule allows


class Allowing:
    def __init__(
        self,
        rules: Index,
        tool: str,
        step: Step,
        applies: Callable[[Rule], bool],
        entered: Sequence[Location] = (),
    ) -> None:
        """`entered` has the folders that earlier commands of the line moved to."""
        self._rules, self._tool, self._step = rules, tool, step
        self._applies, self._entered = applies, entered
        self._runs = [effect for effect in step.effects if isinstance(effect, Run)]
        self._of_run = {
            id(run): self._find(("bash",), run) if run.program else [] for run in self._runs
        }
        self._prefixes = {
            id(run): [
                (rule, rule.scope)
                for rule in self._of_run[id(run)]
                if isinstance(rule.scope, Prefix) and rule.scope.covers(run, step)
            ]
            for run in self._runs
        }

    def coverage(self) -> RuleCoverage:
        judge = self._for_command if self._tool == "bash" else self._for_tool
        found = [(effect, judge(effect)) for effect in self._step.effects]
        rules = [rule for _, rule in found if isinstance(rule, Rule)]
        return RuleCoverage(rules, [effect for effect, rule in found if rule is None])

    def _find(self, tools: Sequence[str], effect: Effect) -> list[Rule]:
        return list(filter(self._applies, self._rules.find(tools, effect)))

    def _whole(self, tool: str) -> Rule | None:
        return next(filter(self._applies, self._rules.whole(tool)), None)

    def _for_tool(self, effect: Effect) -> _Found:
        if isinstance(effect, Loss):
            return self._path_rule_that_names(effect)
        if whole := self._whole(self._tool):
            return whole
        if self._tool in ("mcp", "custom") and not isinstance(effect, UseTool):
            return _Needs.NO_RULE  # such a tool is allowed by its name alone
        if isinstance(effect, PathEffect):
            return next(self._path_rules(effect), None)
        for rule in self._find((self._tool,), effect):
            match rule.scope, effect:
                case HostPattern() as pattern, Reach() if pattern.covers(effect.address):
                    return rule
                case NamePattern() as names, UseTool() if names.covers(effect):
                    return rule
        return None

    def _for_command(self, effect: Effect) -> _Found:
        by_prefix = next((rule for rule, _ in self._prefixes_over(effect)), None)
        match effect:
            case Loss():
                named = (
                    rule for rule, prefix in self._prefixes_over(effect) if prefix.names(effect)
                )
                return next(named, None) or self._path_rule_that_names(effect)
            case Unknown():
                return None if effect.needs_exact_rule else by_prefix
            case SetVariable():
                return self._for_variable(effect, by_prefix)
            case ChangeShell():
                return self._for_shell_change(effect)
            case LoadProject():  # a rule for `pytest` also covers `uv run pytest`
                named = (rule for found in self._prefixes.values() for rule, _ in found)
                return next(named, None) or self._checks()
            case Run():
                return by_prefix or self._set_of(effect) or self._for_unnamed_run(effect)
            case PathEffect() if needs_a_path_rule(effect, self._step):
                return next(self._path_rules(effect), None) or self._whole(effect.kind)
            case Write(is_certain=False, by=Run(sets=sets)) if CHECKS in sets:
                return _Needs.NO_RULE  # what a formatter may change is for guards to judge
            case Write() | Delete():
                is_inside = is_in_the_project(effect.location, self._entered)
                by_set = self._set_of(effect.by) if effect.by and is_inside else None
                return by_prefix or by_set or next(self._path_rules(effect), None)
        return _Needs.NO_RULE  # a read is allowed with the command that makes it

    # Commands

    def _prefixes_over(self, effect: Effect) -> Iterator[tuple[Rule, Prefix]]:
        """A prefix covers a run, and all that the run does or starts."""
        for run in (effect, *effect.causes()):
            yield from self._prefixes.get(id(run), ())

    def _set_of(self, run: Run) -> Rule | None:
        rules = self._of_run.get(id(run), ())
        in_set = (r for r in rules if isinstance(r.scope, CommandSet) and r.scope.name in run.sets)
        return next(in_set, None)

    def _checks(self) -> Rule | None:
        """The rule for @checks, which lets the project's own code run."""
        rules = (rule for found in self._of_run.values() for rule in found)
        return next((rule for rule in rules if rule.scope == CommandSet(CHECKS)), None)

    def _for_unnamed_run(self, run: Run) -> _Found:
        """A wrapper is judged by what it starts, and a file command by what it changes."""
        if TRANSPARENT in run.sets and any(each.by is run for each in self._runs):
            return _Needs.NO_RULE
        if READ_ONLY in run.sets and self._variables_set_by(run):  # as in `export CI=1`
            return _Needs.NO_RULE
        if run.sets.isdisjoint((FILES, READ_ONLY)):
            return None
        changes = (each for each in self._step.effects if isinstance(each, Write | Delete))
        rules = (rule for each in changes for rule in self._path_rules(each))
        return next((rule for rule in rules if rule.tool in ("change", "delete")), None)

    def _for_variable(self, variable: SetVariable, by_prefix: Rule | None) -> _Found:
        if variable.is_harmless:
            return _Needs.NO_RULE
        if variable.outlasts_command:
            return self._prefix_with_every_word(variable)
        prefixes = (each for found in self._prefixes.values() for each in found)
        named = by_prefix or next((r for r, p in prefixes if variable.name in p.variables), None)
        return named or (self._checks() if is_for_checks(variable.name, variable.value) else None)

    def _for_shell_change(self, change: ChangeShell) -> Rule | None:
        """A shell change must be alone on its line, unless it sets variables or activates a
        venv."""
        if not ((run := change.by) and (command := self._step.command)):
            return None
        activates = any(word.text.rpartition("/")[2] == "activate" for word in run.arguments)
        if not (command.is_plain or activates or self._variables_set_by(run)):
            return None
        return self._prefix_with_every_word(change)

    def _variables_set_by(self, run: Run) -> list[SetVariable]:
        return [e for e in self._step.effects if isinstance(e, SetVariable) and e.by is run]

    def _prefix_with_every_word(self, effect: Effect) -> Rule | None:
        """The prefix must match every word, since a further word of `export` sets another
        variable."""
        for run in effect.causes():
            for rule, prefix in self._prefixes.get(id(run), ()):
                if prefix.is_all_of(run):
                    return rule
        return None

    # Paths

    def _path_rules(self, effect: PathEffect) -> Iterator[Rule]:
        if self._tool != "bash":
            tools = [self._tool]
        else:
            tools = [effect.kind] if effect.is_redirection else []
        tools += {Write: ["change"], Delete: ["delete"]}.get(type(effect), [])
        for rule in self._find(tools, effect):
            if not isinstance(pattern := rule.scope, PathPattern):
                continue
            if rule.tool == "delete":
                is_covered = pattern.contains(effect.location)
            else:
                is_placed = effect.location.base == "root" or rule.tool == "change"
                is_covered = is_placed and pattern.covers(effect)
            if is_covered:
                yield rule

    def _path_rule_that_names(self, loss: Loss) -> Rule | None:
        """The path rule that allows this warning, as `delete:` does for a recursive deletion."""
        effects = self._step.effects
        if not loss.is_certain:  # it is on another machine, where the rule's paths mean nothing
            return None
        if loss.words == DELETES_RECURSIVELY:
            deletions = (
                each for each in effects if isinstance(each, Delete) and each.by is loss.by
            )
            found = [next(self._path_rules(each), None) for each in deletions]
            return found[0] if found and all(found) else None
        if loss.needs_exact_rule:
            return None
        for effect in effects:
            if isinstance(effect, Write | Delete) and effect.location == loss.location:
                return next((r for r in self._path_rules(effect) if _names(r, effect, loss)), None)
        return None


def _names(rule: Rule, effect: PathEffect, loss: Loss) -> bool:
    """Whether the rule's pattern, taken as a path, has the same warning."""
    path = str(rule.scope).replace("**", "any").replace("*", "any")
    as_named = replace(effect, location=locate(Word(f"/{path}")), is_recursive=False)
    return any(each.words == loss.words for each in losses_at(as_named))
