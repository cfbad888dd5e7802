"""Decides a call. Deny beats ask, ask beats allow, and whatever is in doubt goes to a person."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from monitor.policy.match import Match
from monitor.policy.rows import Row, pieces_of
from monitor.policy.rules.actions import Action, Running, actions_of, actions_of_command, line_of
from monitor.policy.rules.index import Index
from monitor.policy.rules.paths import Place
from monitor.policy.rules.rule import Rule, canonical
from monitor.policy.rules.scopes import keys_of
from monitor.policy.shell.programs import changes_the_shell
from monitor.policy.warnings import warnings, warnings_in_script
from monitor.protocol.bodies import ToolUse
from monitor.state.calls import Call


@dataclass(frozen=True)
class Allow:
    rules: tuple[Rule, ...] = ()
    reason: str | None = None


@dataclass(frozen=True)
class Ask:
    rules: tuple[Rule, ...] = ()  # the ask or deny rules that hold it back, if any do
    reason: str | None = None  # why a person is asked


@dataclass(frozen=True)
class Deny:
    rules: tuple[Rule, ...] = ()
    reason: str | None = None  # what the agent is told


Ruling = Allow | Ask | Deny


@dataclass(frozen=True)
class Policy:
    rules: tuple[Rule, ...] = ()
    _allowing: Index = field(init=False, repr=False, compare=False)
    _catching: Index = field(init=False, repr=False, compare=False)

    def __post_init__(self) -> None:
        object.__setattr__(
            self, "_allowing", Index([r for r in self.rules if r.verdict == "allow"])
        )
        object.__setattr__(
            self, "_catching", Index([r for r in self.rules if r.verdict != "allow"])
        )

    def decide(self, call: Call, agent: str | None) -> Ruling:
        actions = actions_of(call.use)
        caught = [*_exactly(self._catching, call.use, agent), *self._catches(actions, agent)]
        if held := _held_back(caught):
            return held
        if call.unshowable:
            return Ask((), f"it is {call.unshowable}")
        for rule, match in _exactly(self._allowing, call.use, agent):
            if match is Match.YES:
                return Allow((rule,))
        if found := warnings(call):
            return Ask((), f"it has a warning: {found[0]}")
        rules = []
        for action in actions:
            if not (covering := self.covering(action, agent)):
                return Ask((), _why_uncovered(action))
            rules.append(covering)
        return Allow(tuple(dict.fromkeys(rules)))

    def covering(self, action: Action, agent: str | None) -> Rule | None:
        """The first rule that allows this part of a call."""
        if action.obstacle or not self._allowing.has(action.tool):
            return None
        found = self._allowing.find(action.tool, keys_of(action, to_catch=False))
        return next((r for r in found if r.is_for(agent) is Match.YES and r.covers(action)), None)

    def rows(self, call: Call, agent: str | None) -> list[Row]:
        """A bash call's command in slices that join up to exactly it. Empty for any other call."""
        if not (line := line_of(call.use)):
            return []
        pieces = pieces_of(call.use.input["command"], line)
        texts = dict.fromkeys((command for _, _, command in pieces), "")
        for text, _, command in pieces:
            texts[command] += text
        warned = set(texts) if warnings(call) else set()
        # A warning that no command earns by itself, as for `curl | sh`, is on all of them.
        warned = {each for each in warned if warnings_in_script(texts[each])} or warned
        marks: dict[object, tuple[bool, Rule | None]] = {None: (False, None)}
        for command in filter(None, texts):
            actions = actions_of_command(command)
            held = _held_back(self._catches(actions, agent))
            is_covered = not held and all(self.covering(action, agent) for action in actions)
            marks[command] = is_covered and command not in warned, held.rules[0] if held else None
        return [Row(text, starts, *marks[command]) for text, starts, command in pieces]

    def _catches(self, actions: list[Action], agent: str | None) -> Iterator[tuple[Rule, Match]]:
        for action in actions:
            if self._catching.has(action.tool):
                for rule in self._catching.find(action.tool, keys_of(action, to_catch=True)):
                    if is_for := rule.is_for(agent):
                        yield rule, min(is_for, rule.catches(action))


def _exactly(index: Index, use: ToolUse, agent: str | None) -> list[tuple[Rule, Match]]:
    rules = index.exactly(use.tool, canonical(use)) if index.has_exact else []
    return [(rule, rule.is_for(agent)) for rule in rules]


def _held_back(matches: Iterable[tuple[Rule, Match]]) -> Ask | Deny | None:
    caught = [(rule, match) for rule, match in matches if match]
    sure = dict.fromkeys(rule for rule, match in caught if match is Match.YES)
    if denying := tuple(rule for rule in sure if rule.verdict == "deny"):
        reasons = dict.fromkeys(rule.reason for rule in denying if rule.reason)
        return Deny(denying, " ".join(reasons) or f"The operator's policy denies {denying[0]}.")
    if asking := tuple(sure):
        return Ask(asking, asking[0].reason or f"the rule {asking[0]} asks")
    if caught:
        rule = caught[0][0]
        return Ask((rule,), f"cannot tell whether the {rule.verdict} rule {rule} applies")
    return None


def _why_uncovered(action: Action) -> str:
    match action.subject:
        case _ if action.obstacle:
            return f"it {action.obstacle}"
        case Running(command) if changes_the_shell(command.words):
            return "it changes the shell"
        case Running(command) if command.words:
            return f"no rule covers {' '.join(word.text[:40] for word in command.words[:2])}"
        case Place(None):
            return f"no rule covers {action.tool} on a path that is not absolute"
        case Place(tuple(parts)):
            return f"no rule covers {action.tool} on /{'/'.join(parts)}"
    return "no rule covers it"
