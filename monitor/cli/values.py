"""Argument types. Each accepts a value as people paste it, or says what is wrong with it."""

import os
import re
import shlex
import shutil
from argparse import ArgumentTypeError
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import unquote

from monitor.protocol.money import parse_cents

if TYPE_CHECKING:
    from monitor.policy.rules.rule import Rule, RuleVerdict

_WRAPPING = " \t\r\n\xa0\u200b\ufeff'\"`‘’“”<>"


def session_id(typed: str) -> str:
    value = unwrapped(typed)
    if value.startswith(("sevt_", "sthr_")):
        raise ArgumentTypeError(f"'{typed}' is not a session id: those start with sesn_")
    if "/" not in value:
        return an_id(value)
    if named := re.search(r"\bsesn_\w+", value) or re.search(r"(?<=/sessions/)[^/?#]+", value):
        return an_id(unquote(named[0]))
    raise ArgumentTypeError(f"'{typed}' holds no session id: copy the id, which starts with sesn_")


def an_id(typed: str) -> str:
    if not re.fullmatch(r"[!-~]+", value := unwrapped(typed)):
        raise ArgumentTypeError(f"'{typed}' is not an id: it has a space or an invalid character")
    return value


def unwrapped(typed: str) -> str:
    if not (value := typed.strip(_WRAPPING)):
        raise ArgumentTypeError("it is empty")
    return value


def pair(typed: str) -> tuple[str, str]:
    """KEY=VALUE. An empty value is most often a variable that was not set, so it is refused."""
    key, _, value = (part.strip(_WRAPPING) for part in typed.partition("="))
    if not (key and value):
        raise ArgumentTypeError(f"'{typed}' is not KEY=VALUE, such as owner=ana")
    return key, value


def _path(typed: str) -> Path:
    if not typed.strip():
        raise ArgumentTypeError("it is empty")
    return Path(os.path.expanduser(typed))


def file(typed: str) -> Path:
    if typed.endswith("/"):
        raise ArgumentTypeError(f"'{typed}' names a folder: name a file")
    return _path(typed)


def folder(typed: str) -> Path:
    if os.path.isfile(path := _path(typed)):
        raise ArgumentTypeError(f"'{typed}' names a file: name a folder")
    return path


def seconds(typed: str) -> float:
    if not re.fullmatch(r"\d{1,9}(\.\d+)?s?", typed.strip(), re.ASCII):
        raise ArgumentTypeError(f"'{typed}' is not a number of seconds, such as 90 or 0.5")
    return float(typed.strip().removesuffix("s"))


def cents(typed: str) -> int:
    try:
        if amount := parse_cents(typed):
            return amount
    except ValueError as error:
        raise ArgumentTypeError(f"cannot use '{typed}'. {error}") from None
    raise ArgumentTypeError("a session cannot run on a budget of zero: give at least 0.01")


def rule(verdict: "RuleVerdict", typed: str) -> "Rule":
    from monitor.policy.rules.syntax import parse_rule  # with pydantic, which --help can do without

    try:
        return parse_rule(typed, verdict, source=f"--{verdict}")
    except ValueError as error:
        raise ArgumentTypeError(f"'{typed}' is not a rule: {error}") from None


def program(typed: str) -> list[str]:
    """Split as a shell would, since no shell will run it. A path with spaces needs no quotes."""
    try:
        words = [typed] if shutil.which(typed) else shlex.split(typed)
    except ValueError as error:
        raise ArgumentTypeError(f"cannot read '{typed}': {str(error).lower()}") from None
    if not (words and (found := shutil.which(os.path.expanduser(words[0])))):
        raise ArgumentTypeError(f"'{typed}' does not start with a program that can be run")
    if operator := next((word for word in words if word in ("|", ">", ">>", "&&", ";")), None):
        raise ArgumentTypeError(f"no shell is used, so '{operator}' would not work: use a script")
    return [found, *words[1:]]
