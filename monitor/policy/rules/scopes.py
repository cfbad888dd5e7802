"""The ways in which a rule narrows its tool. `keys` are words that a matching effect must have."""

from dataclasses import dataclass, field
from typing import ClassVar

from monitor.policy.effects.model import CHECKS, GIT_LOCAL, READ_ONLY, UseTool
from monitor.policy.rules.globs import wildcard
from monitor.policy.rules.hosts import HostPattern
from monitor.policy.rules.paths import PathPattern
from monitor.policy.rules.prefixes import Prefix

SETS = {
    READ_ONLY: "commands that only look",
    CHECKS: "tests, linters, type checkers, formatters and builds",
    GIT_LOCAL: "git commands that lose no work and publish nothing",
}


@dataclass(frozen=True)
class CommandSet:
    name: str
    keys: ClassVar[tuple[str, ...]] = ()

    def __str__(self) -> str:
        return f"@{self.name}"


@dataclass(frozen=True)
class NamePattern:
    server: str | None  # None for a custom tool
    name: str

    def __str__(self) -> str:
        return self.name if self.server is None else f"{self.server}/{self.name}"

    @property
    def keys(self) -> list[str]:
        return [part for part in str(self).split("/") if "*" not in part]

    def covers(self, tool: UseTool) -> bool:
        if "*" not in str(self):
            return str(self) == str(NamePattern(tool.server, tool.name))
        is_its_server = wildcard(self.server or "").match(tool.server or "")
        return bool(is_its_server and wildcard(self.name).match(tool.name))


@dataclass(frozen=True)
class Exact:
    """One exact input. It is compared with the whole call, not with the call's effects."""

    input: str = field(repr=False)  # as canonical JSON
    keys: ClassVar[tuple[str, ...]] = ()


Scope = Prefix | CommandSet | PathPattern | HostPattern | NamePattern
