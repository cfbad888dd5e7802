"""How a rule narrows its tool, and how each kind of scope is held against an action.

`covers` is for allowing, and takes nothing on trust. `catches` is for asking and denying, and looks
through respellings. A scope's `keys` are words that an action must have for either to hold.
"""

import re
from collections.abc import Collection
from dataclasses import dataclass, field
from functools import cached_property

from monitor.policy.match import Match
from monitor.policy.rules.actions import Action, NamedTool, Running
from monitor.policy.rules.hosts import Address, HostPattern
from monitor.policy.rules.paths import PathPattern, Place, wildcard
from monitor.policy.shell.programs import changes_the_shell
from monitor.policy.shell.respellings import Wanted, last_name
from monitor.policy.shell.usage import only_looks
from monitor.policy.shell.words import Word, read_word


@dataclass(frozen=True)
class Prefix:
    typed: tuple[str, ...]

    def __str__(self) -> str:
        return " ".join(self.typed)

    @cached_property
    def words(self) -> list[Word]:
        return list(map(read_word, self.typed))

    @cached_property
    def _wanted(self) -> Wanted:
        return Wanted.named_by([word.text for word in self.words])

    @property
    def keys(self) -> list[str]:
        return [self._wanted.program, *map(last_name, self._wanted.operands)]

    def covers(self, running: Running) -> bool:
        command = running.command
        if changes_the_shell(command.words):  # a further word could name another variable
            return command.is_plain and command.words == self.words
        return command.words[: len(self.words)] == self.words

    def catches(self, running: Running) -> Match:
        return max(map(self._wanted.match, running.runs), default=Match.NO)


@dataclass(frozen=True)
class ReadOnly:
    keys = ()

    def __str__(self) -> str:
        return "@read-only"

    def covers(self, running: Running) -> bool:
        return only_looks(running.command.words)

    def catches(self, running: Running) -> Match:
        return Match.YES if self.covers(running) else Match.NO


@dataclass(frozen=True)
class NamePattern:
    server: str | None  # None for a custom tool
    name: str

    def __str__(self) -> str:
        return self.name if self.server is None else f"{self.server}/{self.name}"

    @property
    def keys(self) -> list[str]:
        return [part for part in str(self).split("/") if "*" not in part]

    @cached_property
    def _wildcards(self) -> tuple[re.Pattern[str], re.Pattern[str]]:
        return wildcard(self.server or ""), wildcard(self.name)

    def covers(self, tool: NamedTool) -> bool:
        if "*" not in str(self):
            return str(self) == str(NamePattern(tool.server, tool.name))
        server, name = self._wildcards
        return bool(name.match(tool.name) and server.match(tool.server or ""))

    def catches(self, tool: NamedTool) -> Match:
        return Match.YES if self.covers(tool) else Match.NO


@dataclass(frozen=True)
class Exact:
    """One input. It is held against the whole call, not against its actions."""

    input: str = field(repr=False)  # as canonical JSON


Scope = Prefix | ReadOnly | PathPattern | HostPattern | NamePattern


def keys_of(action: Action, *, to_catch: bool) -> Collection[str] | None:
    """The words by which to look up the scopes that may hold. None if any may."""
    match action.subject:
        case Running(command) if not to_catch:
            texts = [word.text for word in command.words]
            return {*map(last_name, texts), *(text.rpartition("/")[2] for text in texts[:1])}
        case Running(runs=runs):
            keys: set[str] = set()
            for program, arguments, mentions in runs:
                if program is None:
                    return None
                texts = [*mentions, *(word.text for word in arguments)]
                keys.update((program,), mentions, map(last_name, texts))
                if not all(word.is_literal for word in arguments):
                    keys.add(f"{program} *")
            return keys
        case Place(parts, is_sure, is_searched):
            return None if to_catch and (is_searched or not is_sure) else set(parts or ())
        case Address(host, is_sure):
            return None if to_catch and not is_sure else set((host or "").split("."))
        case NamedTool(server, name):
            return {*(server or "").split("/"), *name.split("/")}
