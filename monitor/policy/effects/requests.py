"""The effects of a call, whichever tool it is for."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

from monitor.policy.effects.addresses import address_of
from monitor.policy.effects.commands import (
    ShellState,
    steps_of_line,
    suspected_in_text,
    with_warnings,
)
from monitor.policy.effects.locations import ANYWHERE, Location, locate
from monitor.policy.effects.model import (
    TOO_LONG,
    Effect,
    Loss,
    Mention,
    Reach,
    Read,
    Run,
    Step,
    Unknown,
    UseTool,
    Write,
    loss,
)
from monitor.policy.effects.roles import mentions
from monitor.policy.effects.shell.lines import LONGEST
from monitor.policy.effects.shell.words import ANYTHING, Word
from monitor.protocol.bodies import ToolUse

# A call with any other key in its input may do more than its known effects.
KNOWN_KEYS = {
    "bash": {"command", "timeout_ms", "restart"},
    "read": {"file_path", "view_range"},
    "write": {"file_path", "content"},
    "edit": {"file_path", "old_string", "new_string", "replace_all"},
    "glob": {"pattern", "path"},
    "grep": {"pattern", "path", "glob", "type", "output_mode", "multiline", "head_limit", "offset"}
    | {"context", "-n", "-i", "-A", "-B", "-C"},
    "web_fetch": {"url"},
    "web_search": {"query"},
}
FILE_TOOLS = ("read", "write", "edit", "glob", "grep")
_COMMAND_KEYS = ("command", "cmd", "script", "args", "argv")  # in MCP and custom tools
_JOINS_COMMANDS = re.compile(r"[|`]|[$<]\(")


def effects_of(use: ToolUse) -> list[Step]:
    tool, given = use.tool, use.input
    if tool not in KNOWN_KEYS:
        server = str(use.mcp_server_name) if use.type == "agent.mcp_tool_use" else None
        return [Step(None, (UseTool(server, use.name), *_suspected_in(given)))]
    unusual = {key: value for key, value in given.items() if key not in KNOWN_KEYS[tool]}
    if tool == "bash":
        return _of_bash(given, unusual)
    effects: list[Effect] = [UseTool(None, tool)]
    if tool in FILE_TOOLS:
        effects = with_warnings(_of_file_tool(tool, given, is_usual=not unusual))
    elif tool == "web_fetch":
        effects = [Reach(address_of(given.get("url"), is_sure=not unusual))]
    return [Step(None, (*effects, *_suspected_in(unusual)))]


@lru_cache(maxsize=256)  # the warnings, the policy and the screen each ask about the same line
def effects_of_line(text: str) -> tuple[Step, ...]:
    return tuple(steps_of_line(text, ShellState()))


@lru_cache(maxsize=16)
def effects_of_script(text: str) -> tuple[Effect, ...]:
    """The effects of a file that a command runs, which may be in any language."""
    effects = [effect for step in steps_of_line(text, ShellState()) for effect in step.effects]
    return (*effects, *suspected_in_text(text[:LONGEST], ShellState(is_suspected=True)))


def _of_bash(given: dict[str, Any], unusual: dict[str, Any]) -> list[Step]:
    command = given.get("command")
    steps = list(effects_of_line(command)) if isinstance(command, str) else []
    if unusual or not isinstance(command, str | None):
        suspected = _suspected_in(unusual if isinstance(command, str) else given)
        why = Unknown("has input besides its command")
        return [Step(None, (why, Run((ANYTHING,), None), *suspected)), *steps]
    if given.get("restart") or not steps:
        why = Unknown("restarts the shell" if given.get("restart") else "has no command")
        return [Step(None, (why,)), *steps]
    return steps


def _of_file_tool(tool: str, given: dict[str, Any], *, is_usual: bool) -> Iterator[Effect]:
    if tool in ("glob", "grep"):
        pattern = given.get("pattern" if tool == "glob" else "glob")
        text = str(pattern or "")
        may_leave = ".." in text or any(f"{a}{b}" in f",{text}" for a in ",{" for b in "/~")
        name = text.rpartition("/")[2]
        # Braces, a list, a negation or a type can bring in files of any other name.
        is_a_filter = name and not set(text) & set("{,! \\") and "type" not in given
        names_only = tool == "glob" or given.get("output_mode") in ("files_with_matches", "count")
        include = (name,) if is_a_filter else ()
        yield Read(_location(given.get("path") or "."), True, include, names_only=names_only)
        if may_leave or not is_usual:
            yield Read(ANYWHERE, True, names_only=names_only, is_certain=False)
        return
    kind = Read if tool == "read" else Write
    yield kind(_location(given.get("file_path")))
    if not is_usual:
        yield kind(ANYWHERE, is_certain=False)


def _location(path: object) -> Location:
    if not isinstance(path, str):
        return ANYWHERE
    return locate(Word(path, "/" if path.startswith("~") else None))


def _suspected_in(given: dict[str, Any]) -> list[Effect]:
    """The suspected effects of an MCP or custom tool, which may run commands and open files."""
    found: list[Effect] = []
    shell, left = ShellState(), LONGEST
    for key, whole in _strings(given):
        text, left = whole[:left], left - len(whole)
        is_a_command = key in _COMMAND_KEYS
        steps = steps_of_line(text, shell) if is_a_command or _JOINS_COMMANDS.search(text) else []
        effects = [effect for step in steps for effect in step.effects]
        effects += suspected_in_text(text, shell)
        effects += with_warnings(mentions(map(Word, text.split()), None))
        # In prose, "please delete it" is not a program and its subcommand.
        found += (
            e for e in effects if isinstance(e, Loss) and (is_a_command or e.needs_exact_rule)
        )
        if is_a_command or " " not in text:
            found += mentions(map(Word, text.split()), None)
        if left < 0:
            found.append(loss(TOO_LONG))
            break
    return [
        Loss(e.words, e.needs_exact_rule) if isinstance(e, Loss) else e
        for e in found
        if isinstance(e, Loss | Mention)
    ]


def _strings(given: dict[str, Any]) -> Iterator[tuple[str, str]]:
    due = list(given.items())
    while due:
        key, value = due.pop()
        match value:
            case str(text):
                yield key, text
            case list(items) if items and all(isinstance(item, str) for item in items):
                yield key, " ".join(items)  # it may be a command and its arguments
            case list(items):
                due += ((key, item) for item in items)
            case dict(fields):
                due += fields.items()
