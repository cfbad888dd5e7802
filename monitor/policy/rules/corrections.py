"""Guesses what a mistyped rule was meant to be. `parse_rule` checks each guess."""

import posixpath
import re
from collections.abc import Callable, Iterable

from monitor.policy.effects.model import Delete, PathEffect, Read, Write
from monitor.policy.effects.requests import effects_of_line

_TOOL_FOR: dict[type[PathEffect], str] = {Delete: "delete", Write: "change", Read: "read"}
_ANY_PATH = "/path"


class Mistyped(ValueError):
    """`advice` has {} where the rules go."""

    def __init__(self, problem: str, meant: Iterable[str], advice: str = "write {}") -> None:
        super().__init__(problem)
        self.problem, self.meant, self.advice = problem, list(meant), advice

    def with_each(self, change: Callable[[str], str]) -> "Mistyped":
        return Mistyped(self.problem, map(change, self.meant), self.advice)


def listed(rules: Iterable[str]) -> str:
    return " and ".join(f"'{rule}'" for rule in rules)


def check_path(typed: str) -> None:
    """Raises ValueError unless it is a path pattern. A guess is a path, without its tool."""
    parts = [part for part in typed.split("/") if part not in ("", ".")]
    if any("**" in part and part != "**" for part in parts):
        starred = re.sub(r"(?<![^/])\*{2,}(?=[^/*])", "**/*", typed)
        meant = re.sub(r"(?<=[^/])\*{2,}|\*{3,}", "*", starred)
        raise Mistyped("** stands for whole folders, between slashes", [meant])
    if not typed.startswith("/") and parts[:1] != ["**"]:
        problem = "a path starts with / or **, since the agent's folders are not known"
        below = posixpath.normpath(f"/{re.sub('^~(?=/|$)', '', typed)}").strip("/")
        if not below.strip("*/"):  # in any folder, that would be every path
            raise ValueError(f"{problem}; give the full path, as in /workspace/shop/**")
        meant = f"**/{below}{'/' * typed.endswith('/')}"
        raise Mistyped(problem, [meant], "for any folder, write {}")
    if typed.endswith("/") and parts[-1:] != ["**"]:
        raise Mistyped("a path does not end in /", [f"{typed}**"], "for all in a folder, write {}")
    if ".." in parts:
        raise ValueError("write the path without ..")
    if choices := re.search(r"\{([^{}]*,[^{}]*)\}", typed):
        problem = "only * and ** are special in a path"
        before, _, after = typed.partition(choices[0])
        if "{" in after:
            raise ValueError(f"{problem}; write a rule for each choice")
        each = (f"{before}{choice.strip()}{after}" for choice in choices[1].split(","))
        raise Mistyped(problem, each, "write a rule for each choice: {}")


def check_for_a_path(command: str, *, allows: bool) -> None:
    """Raises Mistyped for `rm -r /data/**`, which needs a rule on the path."""
    *start, path = re.sub(r"/(?: +|:)\*$", "/**", command).split()  # `DIR/ *` means all in it
    if not re.fullmatch(r"[\w.~/*@+-]+", path) or not re.search(r"^~|\*.|/\*", path):
        return
    effects = [e for step in effects_of_line(" ".join([*start, _ANY_PATH])) for e in step.effects]
    tools = [
        tool
        for kind, tool in _TOOL_FOR.items()
        if any(isinstance(e, kind) and e.location.text == _ANY_PATH for e in effects)
    ]
    problem = "a prefix cannot match paths"
    if allows and tools in (["delete"], ["change"]):
        raise Mistyped(problem, [f"{tools[0]}:{path}"], "to allow that for any command, write {}")
    if not allows and (tools or re.match(r"[/~.]|\*\*/|\*\.", path)):
        guards = (f"{tool}:{path}" for tool in tools or ("read", "change"))
        raise Mistyped(problem, guards, "a guard protects them from every tool and command: {}")
