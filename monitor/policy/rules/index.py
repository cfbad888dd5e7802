"""Finds the few rules that could match an effect, however many rules there are."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence

from monitor.policy.effects.model import Effect, PathEffect, Reach, Run, UseTool
from monitor.policy.rules.prefixes import Prefix
from monitor.policy.rules.rule import Rule
from monitor.policy.rules.scopes import Exact
from monitor.policy.rules.wanted import last_name


class Index:
    """Files each rule under the rarest of its scope's keys."""

    def __init__(self, rules: Sequence[Rule]) -> None:
        self._rules = rules
        self._exact: dict[tuple[str, str], list[Rule]] = defaultdict(list)
        self._whole: dict[str, list[Rule]] = defaultdict(list)
        self._of_tool: dict[str, list[int]] = defaultdict(list)
        self._filed: dict[tuple[str, str | None], list[int]] = defaultdict(list)
        keys = [list(rule.scope.keys) if rule.scope else [] for rule in rules]
        counts = Counter(key for each in keys for key in each)
        for at, rule in enumerate(rules):
            if isinstance(rule.scope, Exact):
                self._exact[rule.tool, rule.scope.input].append(rule)
            elif not rule.scope:
                self._whole[rule.tool].append(rule)
            else:
                self._of_tool[rule.tool].append(at)
                rarest = min(keys[at], key=counts.__getitem__, default=None)
                self._filed[rule.tool, rarest].append(at)
                if isinstance(rule.scope, Prefix) and rarest:  # a glob may expand to any key
                    self._filed[rule.tool, f"{keys[at][0]} *"].append(at)

    @property
    def has_exact(self) -> bool:
        return bool(self._exact)

    def exactly(self, tool: str, input: str) -> list[Rule]:
        return self._exact.get((tool, input), [])

    def whole(self, tool: str) -> list[Rule]:
        """The rules for any use of a tool."""
        return self._whole.get(tool, [])

    def find(self, tools: Iterable[str], effect: Effect) -> list[Rule]:
        """The rules with a scope that may match, in the order in which they were written."""
        if not (tools := [tool for tool in tools if tool in self._of_tool]):
            return []
        if (keys := _keys_of(effect)) is None:
            lists = [self._of_tool[tool] for tool in tools]
        else:
            lists = [self._filed.get((tool, key), []) for tool in tools for key in (None, *keys)]
        return [self._rules[at] for at in sorted({at for each in lists for at in each})]


def _keys_of(effect: Effect) -> Collection[str] | None:
    """None if a rule with any key may match."""
    match effect:
        case Run(program=None):
            return None
        case Run(program=str(program), mentions=mentions):
            texts = [*mentions, *(word.text for word in effect.arguments)]
            has_glob = not all(word.is_literal for word in effect.arguments)
            return {program, *mentions, *map(last_name, texts), *[f"{program} *"] * has_glob}
        case PathEffect(location=location):
            is_plain = location.is_exact and not effect.is_recursive
            return location.parts if is_plain and effect.kind != "enter" else None
        case Reach(address=address):
            return (address.host or "").split(".") if address.is_sure else None
        case UseTool(server=server, name=name):
            return {*(server or "").split("/"), *name.split("/")}
    return ()
