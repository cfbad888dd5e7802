"""Translates a rule of Claude Code, which is `Tool` or `Tool(specifier)`."""

import re
from fnmatch import fnmatchcase

from monitor.policy.importing.commands import translate_command
from monitor.policy.importing.paths import translate_path
from monitor.policy.importing.translation import Rules, Translation

_TOOLS: dict[str, Rules] = {
    "Bash": ["bash"],
    "Read": ["read", "grep", "glob"],
    "Grep": ["grep"],
    "Glob": ["glob"],
    "LS": ["glob"],
    "Edit": ["edit", "write"],
    "MultiEdit": ["edit"],
    "Write": ["write"],
    "WebFetch": ["web_fetch"],
    "WebSearch": ["web_search"],
}
_MCP = "mcp__"
_ALL_MCP = ["mcp:*/*"]
_MISSPELLED = "Claude Code writes a rule as Tool or Tool(specifier)"


def translate(rule: str, *, allows: bool) -> Translation:
    name, bracket, rest = rule.partition("(")
    specifier = rest.removesuffix(")").strip() if bracket else None
    if name.startswith(_MCP):
        return _mcp(name.removeprefix(_MCP), specifier)
    if "*" in name and " " not in name and ":" not in name:
        return _several(name)
    first_word = re.split(r"[\s:]", name)[0]
    known = next((each for each in _TOOLS if each.lower() == first_word.lower()), None)
    if known is None:
        return Translation((), "a managed agent has no such tool")
    if specifier is None:
        found = Translation(_TOOLS[known])
    else:
        found = _with_specifier(known, specifier, allows)
    wider = [*found.wider, _TOOLS[known]]
    if known != name or (bracket and not rest.endswith(")")):
        return Translation((), _MISSPELLED, [found.same, *wider])
    return Translation(found.same, found.why_not, wider)


def _with_specifier(tool: str, specifier: str, allows: bool) -> Translation:
    if not specifier or tool == "WebSearch":
        return Translation((), "its brackets hold nothing that a rule can match")
    if tool == "Bash":
        return translate_command(specifier, allows=allows)
    if tool == "WebFetch":
        return _fetch(specifier)
    return translate_path(specifier, _TOOLS[tool], allows=allows)


def _fetch(specifier: str) -> Translation:
    if not specifier.startswith("domain:"):
        return Translation((), "it does not start with domain:")
    host = specifier.removeprefix("domain:").strip()
    if host == "*":
        return Translation(["web_fetch"])
    if "*" not in host.removeprefix("*."):
        without_port = re.sub(r":\d+$", "", host)
        return Translation([f"web_fetch:{host}"], wider=[[f"web_fetch:{without_port}"]])
    parent = host.rpartition("*")[2].partition(".")[2]
    return Translation((), "a * can only start a host", [[f"web_fetch:*.{parent}"]])


def _mcp(name: str, specifier: str | None) -> Translation:
    server, separator, tool = name.partition("__")
    rules = [f"mcp:{server}/{tool if separator else '*'}"]
    if not re.fullmatch(r"[\w.*-]+", name):
        return Translation((), _MISSPELLED, [_ALL_MCP])
    if not separator and "*" in server[:-1]:
        wider = [f"mcp:{server.partition('*')[0]}*/*"]
        return Translation((), "its * may stand for part of a server or of a tool", [wider])
    if specifier not in (None, "*"):
        return Translation((), "a rule cannot match part of a tool's input", [rules, _ALL_MCP])
    return Translation(rules, wider=[_ALL_MCP])


def _several(pattern: str) -> Translation:
    """A pattern for the names of tools, which Claude Code takes only to ask or deny."""
    rules = [rule for name in _TOOLS if fnmatchcase(name, pattern) for rule in _TOOLS[name]]
    if _MCP.startswith(pattern.partition("*")[0]):
        rules += [*_ALL_MCP, "custom:*"]
    return Translation((), "a rule names one tool", [rules])
