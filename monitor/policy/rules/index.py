"""Finds the few rules that can bear on an action, however many there are."""

from collections import Counter, defaultdict
from collections.abc import Collection, Sequence

from monitor.policy.rules.rule import Rule
from monitor.policy.rules.scopes import Exact, Prefix


class Index:
    """Files each rule under the rarest of its scope's keys."""

    def __init__(self, rules: Sequence[Rule]) -> None:
        self._rules = rules
        self._exact: dict[tuple[str, str], list[Rule]] = defaultdict(list)
        self._of_tool: dict[str, list[Rule]] = defaultdict(list)
        self._filed: dict[tuple[str, str | None], list[int]] = defaultdict(list)
        keys = [_keys(rule) for rule in rules]
        counts = Counter(key for each in keys for key in each)
        for at, rule in enumerate(rules):
            if isinstance(rule.scope, Exact):
                self._exact[rule.tool, rule.scope.input].append(rule)
                continue
            self._of_tool[rule.tool].append(rule)
            self._filed[rule.tool, min(keys[at], key=counts.__getitem__, default=None)].append(at)
            if isinstance(rule.scope, Prefix):  # an argument that bash expands may be any key
                self._filed[rule.tool, f"{keys[at][0]} *"].append(at)

    @property
    def has_exact(self) -> bool:
        return bool(self._exact)

    def has(self, tool: str) -> bool:
        return tool in self._of_tool

    def exactly(self, tool: str, input: str) -> list[Rule]:
        return self._exact.get((tool, input), [])

    def find(self, tool: str, keys: Collection[str] | None) -> list[Rule]:
        """In the order in which they were written."""
        if keys is None:
            return self._of_tool.get(tool, [])
        found = {at for key in (None, *keys) for at in self._filed.get((tool, key), ())}
        return [self._rules[at] for at in sorted(found)]


def _keys(rule: Rule) -> Sequence[str]:
    return () if rule.scope is None or isinstance(rule.scope, Exact) else rule.scope.keys
