"""Decides a call. Deny beats ask, ask beats allow, and whatever is in doubt goes to a person."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache, partial
from posixpath import basename
from typing import NamedTuple

from monitor.policy.effects.locations import Location
from monitor.policy.effects.model import Enter, Loss, Step
from monitor.policy.effects.requests import effects_of
from monitor.policy.reasons import why_caught, why_not_allowed
from monitor.policy.rules.allowing import Allowing, RuleCoverage
from monitor.policy.rules.catching import Catch, catches, is_excepted
from monitor.policy.rules.index import Index
from monitor.policy.rules.match import Match
from monitor.policy.rules.paths import PathPattern
from monitor.policy.rules.projects import InProjects, SessionDetails
from monitor.policy.rules.rule import Rule, canonical
from monitor.policy.rules.scopes import Exact
from monitor.policy.scripts import Script, files_run, scripts_run, written_by_bash
from monitor.protocol.bodies import ToolUse
from monitor.state.calls import Call


@dataclass(frozen=True)
class Circumstances:
    """What a decision depends on besides the call and the rules."""

    agent: str | None = None  # None while the asker's name is not known
    scripts: tuple[Script, ...] | None = ()  # that the call runs. None until they have been read.
    session: SessionDetails | InProjects = field(default_factory=SessionDetails)

    def binds(self, rule: Rule) -> Match:
        """Whether the rule is for this agent and this session."""
        is_for_session = self.session.is_in(rule.project) if rule.project else Match.YES
        return min(is_for_session, rule.is_for(self.agent))


@dataclass(frozen=True)
class Allow:
    rules: tuple[Rule, ...] = ()
    reason: str | None = None


@dataclass(frozen=True)
class Ask:
    rules: tuple[Rule, ...] = ()  # the ask or deny rules that match, if any
    reason: str | None = None  # why a person is asked


@dataclass(frozen=True)
class Deny:
    rules: tuple[Rule, ...] = ()
    reason: str | None = None  # what the agent is told


Ruling = Allow | Ask | Deny


class Judgement(NamedTuple):
    """What the rules say of one step of a call."""

    step: Step
    caught: list[Catch]  # by rules that ask or deny
    coverage: RuleCoverage  # by rules that allow
    script_problem: Ask | None

    @property
    def is_allowed(self) -> bool:
        return not (self.caught or self.coverage.missing or self.script_problem)


@dataclass(frozen=True)
class Policy:
    rules: tuple[Rule, ...] = ()

    @cached_property
    def _allowing(self) -> Index:
        return Index([rule for rule in self.rules if rule.verdict == "allow"])

    @cached_property
    def _catching(self) -> Index:
        return Index([rule for rule in self.rules if rule.verdict != "allow"])

    def decide(self, call: Call, given: Circumstances) -> Ruling:
        use, judged = call.use, self.judge(call.use, given)
        caught = [Catch(rule, match) for rule, match in _exactly(self._catching, use, given)]
        if held := held_back([*caught, *(catch for each in judged for catch in each.caught)]):
            return held
        if call.unshowable:
            return Ask((), f"it is {call.unshowable}")
        exact = [r for r, match in _exactly(self._allowing, use, given) if match is Match.YES]
        if not exact and (missing := [e for each in judged for e in each.coverage.missing]):
            return Ask((), why_not_allowed(missing, use.tool))
        if problem := next((each.script_problem for each in judged if each.script_problem), None):
            return problem
        rules = exact[:1] or [rule for each in judged for rule in each.coverage.rules]
        return Allow(tuple(dict.fromkeys(rules))) if rules else Ask((), "no rule for it")

    def judge(self, use: ToolUse, given: Circumstances) -> list[Judgement]:
        tool, judged = kind_of(use), []
        entered: list[Location] = []
        steps = effects_of(use)
        if given.scripts is not None and len(steps) > 1:  # a line can write a script and run it
            own = scripts_run(use, partial(written_by_bash, [use]))
            given = replace(given, scripts=(*given.scripts, *own))
        for step in steps:
            caught = list(self._catches(use, step, given))
            applies = partial(_may_allow, use, step, given)
            coverage = Allowing(self._allowing, tool, step, applies, entered).coverage()
            judged.append(Judgement(step, caught, coverage, self._script_problem(use, step, given)))
            entered = [e.location for e in step.effects if isinstance(e, Enter)] or entered
        return judged

    def _catches(self, use: ToolUse, step: Step, given: Circumstances) -> Iterator[Catch]:
        for catch in catches(self._catching, kind_of(use), step):
            is_for = given.binds(catch.rule)
            if is_for and not any(
                _lifts(e, catch, use, step, given) for e in catch.rule.exceptions
            ):
                yield catch._replace(match=min(is_for, catch.match))

    def _script_problem(self, use: ToolUse, step: Step, given: Circumstances) -> Ask | None:
        """A script may have changed since it was read, so a problem in it asks and never denies."""
        if given.scripts == () or not (words := {word for word, _ in files_run(step.effects)}):
            return None
        if given.scripts is None:
            return Ask((), "the script that it runs is being checked")
        for script in (each for each in given.scripts if each.word in words):
            which = f"it runs {basename(script.path)}, which"
            if script.text is None:
                return Ask((), f"{which} could not be checked")
            for catch in self._catches(use, Step(None, tuple(script.effects)), given):
                if isinstance(catch.rule.scope, PathPattern):
                    return Ask((catch.rule,), f"{which} {why_caught(catch)}")
            if loss := next((e for e in script.effects if isinstance(e, Loss)), None):
                return Ask((), f"{which} has a warning: {loss}")
        return None


def kind_of(use: ToolUse) -> str:
    """The tool as rules name it."""
    return {"agent.mcp_tool_use": "mcp", "agent.custom_tool_use": "custom"}.get(use.type, use.tool)


def held_back(caught: Sequence[Catch]) -> Ask | Deny | None:
    sure = {catch.rule: catch for catch in reversed(caught) if catch.match is Match.YES}
    rules = tuple(dict.fromkeys(catch.rule for catch in caught if catch.rule in sure))
    if denying := tuple(rule for rule in rules if rule.verdict == "deny"):
        reasons = dict.fromkeys(rule.reason for rule in denying if rule.reason)
        return Deny(denying, " ".join(reasons) or f"The operator's policy denies {denying[0]}.")
    if rules:
        return Ask(rules, rules[0].reason or why_caught(sure[rules[0]]))
    return Ask((caught[0].rule,), why_caught(caught[0])) if caught else None


def _exactly(index: Index, use: ToolUse, given: Circumstances) -> list[tuple[Rule, Match]]:
    rules = index.exactly(use.tool, canonical(use)) if index.has_exact else []
    return [(rule, match) for rule in rules if (match := given.binds(rule))]


# Exceptions. In doubt, nothing is allowed. So an allow rule's exception is matched like an ask
# rule, and an ask or deny rule's exception is matched like an allow rule.


def _may_allow(use: ToolUse, step: Step, given: Circumstances, rule: Rule) -> bool:
    return given.binds(rule) is Match.YES and not any(
        _exactly(_index_of(each), use, given)
        or (given.binds(each) and any(catches(_index_of(each), kind_of(use), step)))
        for each in rule.exceptions
    )


def _lifts(exception: Rule, catch: Catch, use: ToolUse, step: Step, given: Circumstances) -> bool:
    if given.binds(exception) is not Match.YES:
        return False
    if isinstance(exception.scope, Exact):
        return bool(_exactly(_index_of(exception), use, given))
    if is_excepted(catch, kind_of(use), exception):
        return True
    rules, missing = Allowing(_index_of(exception), kind_of(use), step, bool).coverage()
    # Warnings are ignored here: they still limit the allow rules afterwards.
    return bool(rules) and all(isinstance(effect, Loss) for effect in missing)


@lru_cache(maxsize=1024)
def _index_of(rule: Rule) -> Index:
    return Index([rule])
