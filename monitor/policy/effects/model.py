"""The effects that a request can have.

A step's effects are a flat list, and each effect's `by` is the run that causes it. For `A=b timeout
5 cat x > y` they are: SetVariable(A), Run(timeout), Run(cat) by timeout, Read(x) by cat, and
Write(y). An effect with no `by` is caused by the shell or the tool itself.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar

from monitor.policy.effects.addresses import Address
from monitor.policy.effects.locations import Location
from monitor.policy.effects.shell.lines import Command
from monitor.policy.effects.shell.words import Word

# The sets that rules can name
READ_ONLY = "read-only"
CHECKS = "checks"
GIT_LOCAL = "git-local"
# Internal sets, which rules cannot name
FILES = "files"  # its reads, writes and deletions are all that it does: cp, mkdir, rm
TRANSPARENT = "transparent"  # it only starts another command, which is judged instead: timeout


@dataclass(frozen=True, kw_only=True)
class Effect:
    kind: ClassVar[str]
    by: Run | None = field(default=None, compare=False, repr=False)
    is_certain: bool = True  # false if it only may happen, or happens on another machine

    def causes(self) -> Iterator[Run]:
        """The run that causes it, then the one that started that run, and so on."""
        run = self.by
        while run:
            yield run
            run = run.by

    def as_json(self) -> dict[str, Any]:
        return {"kind": self.kind, "text": str(self), "certain": self.is_certain}


@dataclass(frozen=True)
class PathEffect(Effect):
    verb: ClassVar[str]
    location: Location
    is_recursive: bool = False  # whether it also reaches everything below the path
    include: tuple[str, ...] = ()  # if any, it reaches only files whose names match one of these
    exclude: tuple[str, ...] = ()  # and none whose names match one of these
    is_redirection: bool = False
    is_renamed: bool = False  # whether what is below is only moved or linked to, and not opened

    def __str__(self) -> str:
        return f"{self.verb} {'all in ' * self.is_recursive}{self.location}"

    def as_json(self) -> dict[str, Any]:
        return super().as_json() | {"path": str(self.location), "recursive": self.is_recursive}


@dataclass(frozen=True)
class Read(PathEffect):
    kind, verb = "read", "reads"
    names_only: bool = False  # as ls, find and grep -l do

    def __str__(self) -> str:
        return f"lists {self.location}" if self.names_only else super().__str__()


@dataclass(frozen=True)
class Write(PathEffect):
    kind, verb = "write", "writes"
    text: str | None = None  # what is written, if the command spells it out


class Delete(PathEffect):
    kind, verb = "delete", "deletes"


class Enter(PathEffect):
    kind, verb = "enter", "enters"


class Mention(PathEffect):
    """An argument that may be a path, with which the program may do anything."""

    kind, verb = "mention", "names"


@dataclass(frozen=True)
class Run(Effect):
    kind = "run"
    words: tuple[Word, ...]
    program: str | None  # without its folder. None if it could be any.
    sets: frozenset[str] = frozenset()  # empty unless the table lists all of its words
    name: tuple[str, ...] = ()  # the program and subcommands by which the table knows it
    bare_words: tuple[Word, ...] = ()  # without listed global options: `git -C x log` is `git log`
    unlisted_option: str | None = None  # the first that keeps it out of a set
    mentions: frozenset[str] = frozenset()  # names among its arguments, any of which it may run
    runs_anything: bool = False  # whether it runs whatever it is given: bash, psql, go run

    @property
    def arguments(self) -> Sequence[Word]:
        return self.words[1:]

    def __str__(self) -> str:
        return f"runs {' '.join(self.name) or self.program or 'a program that is not known'}"

    def as_json(self) -> dict[str, Any]:
        return super().as_json() | {"words": [word.text for word in self.words]}


@dataclass(frozen=True)
class Reach(Effect):
    kind = "reach"
    address: Address

    def __str__(self) -> str:
        return f"reaches {self.address.host or 'a host that is not known'}"

    def as_json(self) -> dict[str, Any]:
        return super().as_json() | {"host": self.address.host}


@dataclass(frozen=True)
class UseTool(Effect):
    """A tool that is known only by its name."""

    kind = "tool"
    server: str | None
    name: str

    def __str__(self) -> str:
        return f"uses {self.name}" if self.server is None else f"uses {self.server}/{self.name}"


@dataclass(frozen=True)
class SetVariable(Effect):
    kind = "variable"
    name: str
    value: Word
    outlasts_command: bool = False  # true for `export A=b`, and for `A=b` alone
    is_harmless: bool = False  # such as CI=1, which needs no rule

    def __str__(self) -> str:
        return f"sets {self.name}"


@dataclass(frozen=True)
class ChangeShell(Effect):
    """The run can change what later commands mean, so a prefix must match all of its words."""

    kind = "shell"

    def __str__(self) -> str:
        return "changes the shell"


@dataclass(frozen=True)
class LoadProject(Effect):
    """Before `uv run ls` starts ls, it may build and install the project, which runs its code."""

    kind = "project"

    def __str__(self) -> str:
        return "may run the project's code"


@dataclass(frozen=True)
class Unknown(Effect):
    kind = "unknown"
    why: str  # follows "it", as in "it runs in the background"
    # True for words or syntax that cannot be read. False for an option that the table does not
    # list, which a prefix may still allow.
    needs_exact_rule: bool = True

    def __str__(self) -> str:
        return self.why


@dataclass(frozen=True)
class Loss(Effect):
    """A warning. A prefix rule allows it only if the prefix alone has the same warning."""

    kind = "warning"
    words: str
    needs_exact_rule: bool = False
    location: Location | None = None  # the path that causes the warning, if any

    def __str__(self) -> str:
        return self.words


# The warnings that no prefix can allow
DELETES_RECURSIVELY = "deletes recursively"
FORCE_PUSHES = "force-pushes"
USES_SUDO = "uses sudo"
PIPES_A_DOWNLOAD = "pipes a download into a shell"
TOUCHES_CREDENTIALS = "touches a credentials file"
TOO_LONG = "too long to check"
_NEED_AN_EXACT_RULE = {DELETES_RECURSIVELY, FORCE_PUSHES, USES_SUDO, PIPES_A_DOWNLOAD}
_NEED_AN_EXACT_RULE |= {TOUCHES_CREDENTIALS, TOO_LONG}


def loss(words: str, location: Location | None = None) -> Loss:
    return Loss(words, words in _NEED_AN_EXACT_RULE, location)


@dataclass(frozen=True)
class Step:
    """One command of a line. With no command, it is about the call as a whole."""

    command: Command | None
    effects: tuple[Effect, ...]
