"""Setting a variable. Most can change what a program runs, so only a few need no rule."""

import re
from collections.abc import Iterator

from monitor.policy.effects.locations import Location
from monitor.policy.effects.model import Effect, SetVariable
from monitor.policy.effects.roles import mentions
from monitor.policy.effects.shell.words import Word

_HARMLESS = re.compile(
    r"(?:CI|NO_COLOR|FORCE_COLOR|CLICOLOR|CARGO_TERM_COLOR|TERM|COLUMNS|LINES|LANG|LC_ALL|LC_CTYPE"
    r"|LC_COLLATE|RUST_BACKTRACE|PYTHONUNBUFFERED|PYTHONDONTWRITEBYTECODE|PYTHONHASHSEED"
    r"|CGO_ENABLED|GOOS|GOARCH|GOMAXPROCS|GIT_TERMINAL_PROMPT)=[\w.,=-]*"
    r"|RUST_LOG=[\w.,=:-]*|RUST(?:DOC)?FLAGS=-[ADW] ?warnings"
    r"|NODE_OPTIONS=--max[-_]old[-_]space[-_]size=\d+"
    r"|TZ=[\w+-]*(?:/\w+)?"
    r"|(?:NODE|RAILS|RACK|MIX)_ENV=test"
    r"|(?:GIT_|GH_)?PAGER=(?:cat)?",
    re.ASCII,
)
_FOLDER = r"(?:\.|(?:\./)?\w[\w-]*+(?:/\w[\w-]*+)*+/?)"  # below the working one
_FOR_CHECKS = re.compile(rf"(?:PYTHONPATH|MYPYPATH|RUBYLIB)={_FOLDER}(?::{_FOLDER})*", re.ASCII)


def is_for_checks(name: str, value: Word) -> bool:
    """Whether it only makes a program load the project's own code, as a check does anyway."""
    return value.is_literal and bool(_FOR_CHECKS.fullmatch(f"{name}={value.text}"))


def is_harmless(name: str, value: Word) -> bool:
    return value.is_literal and bool(_HARMLESS.fullmatch(f"{name}={value.text}"))


def assignment(
    name: str, value: Word, folder: Location | None, *, outlasts_command: bool = False
) -> Iterator[Effect]:
    needs_no_rule = is_harmless(name, value) and not outlasts_command
    yield SetVariable(name, value, outlasts_command, needs_no_rule)
    if not needs_no_rule:
        yield from mentions([value], folder)
