"""What a call would do, in parts. It is allowed when every part is."""

from dataclasses import dataclass
from functools import cached_property

from monitor.policy.rules.hosts import Address, address_of
from monitor.policy.rules.paths import Place, place_of
from monitor.policy.shell.lines import Command, Line, read_line
from monitor.policy.shell.respellings import Invocation, runs_of
from monitor.policy.shell.usage import only_looks
from monitor.policy.shell.words import ANYTHING
from monitor.protocol.bodies import ToolUse

# With any other key, a call may not do what these say.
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


@dataclass(frozen=True)
class Running:
    command: Command

    @cached_property
    def runs(self) -> list[Invocation]:
        return runs_of(self.command)


@dataclass(frozen=True)
class NamedTool:
    """A tool that is known only by its name."""

    server: str | None
    name: str


@dataclass(frozen=True)
class Action:
    tool: str  # a built-in tool, mcp or custom
    subject: Running | Place | Address | NamedTool
    obstacle: str | None = None  # why only a rule for the call's exact input can allow it


def line_of(use: ToolUse) -> Line | None:
    command = use.input.get("command")
    return read_line(command) if use.tool == "bash" and isinstance(command, str) else None


def actions_of(use: ToolUse) -> list[Action]:
    tool, given = use.tool, use.input
    is_usual = given.keys() <= KNOWN_KEYS.get(tool, set())
    if tool == "bash":
        line = line_of(use) or Line([])
        actions = [action for command in line.commands for action in actions_of_command(command)]
        if not line.is_sound:
            return [_any_command("cannot be read with certainty"), *actions]
        if not is_usual:
            return [_any_command("has input besides its command"), *actions]
        if given.get("restart") or not actions:
            why = "restarts the shell" if given.get("restart") else "has no command"
            return [Action(tool, Running(Command()), why), *actions]
        return actions
    if tool in ("glob", "grep"):
        pattern = str(given.get("pattern" if tool == "glob" else "glob"))
        may_leave = ".." in pattern or any(f"{a}{b}" in f",{pattern}" for a in ",{" for b in "/~")
        place = place_of(given.get("path"), is_sure=is_usual and not may_leave, is_searched=True)
        return [Action(tool, place)]
    if tool in FILE_TOOLS:
        return [Action(tool, place_of(given.get("file_path"), is_sure=is_usual))]
    if tool == "web_fetch":
        return [Action(tool, address_of(given.get("url"), is_sure=is_usual))]
    if use.type == "agent.mcp_tool_use":
        return [Action("mcp", NamedTool(str(use.mcp_server_name), use.name))]
    return [
        Action("custom" if use.type == "agent.custom_tool_use" else tool, NamedTool(None, use.name))
    ]


def actions_of_command(command: Command) -> list[Action]:
    return [
        Action("bash", Running(command), command.obstacle),
        *(
            Action(tool, place_of(path.text if path.is_literal else None))
            for each in (command, *command.inner)
            for tool, path in each.redirections
            if tool == "write" or not only_looks(each.words)  # `wc < a` is no more than `wc a`
        ),
    ]


def _any_command(obstacle: str) -> Action:
    return Action("bash", Running(Command(words=[ANYTHING])), obstacle)
