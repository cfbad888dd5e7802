"""Reads a rule as it is typed. Every error says what to write instead."""

import json
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from difflib import get_close_matches

from monitor.policy.rules.hosts import HostPattern
from monitor.policy.rules.paths import PathPattern
from monitor.policy.rules.prefix_syntax import parse_prefix
from monitor.policy.rules.prefixes import Prefix
from monitor.policy.rules.rule import (
    BUILT_IN,
    NUMBERED,
    PATH_TOOLS,
    USUAL_AGENT,
    Rule,
    RuleVerdict,
    canonical_input,
)
from monitor.policy.rules.scopes import SETS, CommandSet, Exact, NamePattern, Scope

_TOOLS = (*BUILT_IN, "change", "delete", "mcp", "custom")
_QUOTED_AGENT = re.compile(r'("(?:[^"\\]|\\.)*+")\s*=(.*)', re.DOTALL)
_EXACT = re.compile(r"((?:mcp:[^{]*?|custom:)?[^\s:{]+) exactly (\{.*)", re.DOTALL)
_NEXT_RULE = (
    r",\s*(?=(?:[^=:,]+=)?"
    rf"(?:(?:{'|'.join((*BUILT_IN, 'mcp', 'custom'))})(?::|,|$)|(?:change|delete):[/*]))"
)


def parse_rule(
    typed: str,
    verdict: RuleVerdict = "allow",
    *,
    reason: str | None = None,
    source: str = "",
    exceptions: Sequence[str] = (),
) -> Rule:
    """Read a rule as it is typed or saved. Raises ValueError, which says what to write."""
    agent, what = _split_agent(typed.strip())
    tool, scope = _parse_exact(what) or _parse_scope(what, verdict)
    rule = Rule(tool, agent, scope, verdict, reason, source)
    if advice := _typo_in_agent(rule) or _typo_in_scope(rule):
        raise ValueError(advice)
    return replace(rule, exceptions=tuple(_parse_exception(each, rule) for each in exceptions))


def _parse_exception(typed: str, rule: Rule) -> Rule:
    """An exception may be as wide as a rule that asks, since it allows nothing by itself."""
    try:
        exception = parse_rule(typed, "ask")
    except ValueError as error:
        raise ValueError(f"in the exception '{typed}', {error}") from None
    tools = {each.tool.partition(":")[0] for each in (rule, exception)}
    if len(tools) > 1 and not tools <= {"bash", *PATH_TOOLS}:
        raise ValueError(f"the exception '{typed}' is for another tool, so it would never apply")
    if isinstance(rule.scope, Exact):
        raise ValueError("a rule for one exact input has nothing to except; leave except out")
    return replace(exception, verdict="ask" if rule.verdict == "allow" else "allow")


def _split_agent(typed: str) -> tuple[str | None, str]:
    with suppress(ValueError):
        if found := _QUOTED_AGENT.fullmatch(typed):
            agent = json.loads(found[1])
            if not USUAL_AGENT.fullmatch(agent):
                return agent, found[2].strip()
    agent, equals, what = typed.partition("=")
    if not equals or ":" in agent or " exactly {" in agent:
        return None, typed
    if not agent.strip():
        raise ValueError("there is no agent's name before the =")
    return agent.strip(), what.strip()


def _parse_exact(typed: str) -> tuple[str, Exact] | None:
    if not (found := _EXACT.fullmatch(typed)):
        return None
    try:
        return found[1], Exact(canonical_input(json.loads(found[2])))
    except (ValueError, RecursionError):
        raise ValueError(
            'after "exactly" comes the input as JSON, as in bash exactly {"command": "make"}'
        ) from None


def _parse_scope(typed: str, verdict: RuleVerdict) -> tuple[str, Scope | None]:
    kind, colon, rest = (part.strip() for part in typed.partition(":"))
    match tool := kind.lower():
        case "bash" if rest.startswith("@") and rest[1:].lower() in SETS:
            return tool, CommandSet(rest[1:].lower())
        case "bash" if colon or verdict == "allow":
            return tool, parse_prefix(rest, verdict)
        case "mcp" if found := re.fullmatch(r"([^/]+)/(\S+)", rest):
            if verdict == "allow" and "*" in found[1]:
                raise ValueError("name the server in full, as in mcp:github/get_*")
            return tool, NamePattern(found[1], found[2])
        case "mcp":
            raise ValueError("name one server and one tool, as in mcp:github/get_issue or /get_*")
        case "custom" if re.fullmatch(r"\S+", rest):
            return tool, NamePattern(None, rest)
        case "custom":
            raise ValueError("name one custom tool, as in custom:deploy")
        case _ if tool in BUILT_IN and not colon:
            return tool, None
        case _ if tool in PATH_TOOLS and rest:
            return tool, PathPattern.parse(rest)
        case "change" | "delete":
            raise ValueError(f"give the paths, as in {tool}:/workspace/shop/**")
        case "web_fetch" if rest:
            return tool, HostPattern.parse(rest)
        case _ if tool in BUILT_IN:
            raise ValueError(f"write '{tool}' alone, which is the whole tool")
    raise ValueError(f"'{kind}' is not a tool; {_tool_meant(typed, tool)}")


def _tool_meant(typed: str, tool: str) -> str:
    if len(several := re.split(_NEXT_RULE, typed)) > 1:
        return f"write a rule for each: {_listed(several)}"
    if found := re.fullmatch(r"bash\((.+?)[: ]?\*?\)", typed, re.IGNORECASE):
        return f"write 'bash:{found[1]}'"
    if close := get_close_matches(tool, _TOOLS, 1, 0.7):
        return f"did you mean '{close[0]}{typed[len(tool) :]}'?"
    kinds = "bash:PREFIX, change:PATH, delete:PATH, mcp:SERVER/TOOL, custom:NAME"
    return f"use {kinds} or one of {', '.join(BUILT_IN[1:])}"


def _typo_in_agent(rule: Rule) -> str | None:
    what = Rule(rule.tool, None, rule.scope)
    if rule.agent and "*" in rule.agent:
        return f"an agent's name takes no wildcard; for every agent, write '{what}'"
    if rule.agent and NUMBERED.search(rule.agent):
        return f"a rule names an agent, not one thread: '{NUMBERED.sub('', rule.agent)}={what}'"
    if rule.agent and re.search(r",\S", rule.agent):
        each = [f"{agent.strip()}={what}" for agent in rule.agent.split(",")]
        return f"write a rule for each agent: {_listed(each)}"
    return None


def _typo_in_scope(rule: Rule) -> str | None:
    scope = rule.scope
    if scope is None or isinstance(scope, Exact):
        return None
    several = re.split(_NEXT_RULE, f"{rule.tool}:{scope}")
    if len(several) == 1 and _is_a_list(scope):
        server = f"{scope.server}/" if isinstance(scope, NamePattern) and scope.server else ""
        items = filter(None, (item.strip() for item in str(scope).split(",")))
        several = [f"{rule.tool}:{'' if '/' in item else server}{item}" for item in items]
    if several != [f"{rule.tool}:{scope}"]:
        agent = f"{rule.agent}=" if rule.agent else ""
        return f"a comma does not separate rules; write {_listed([agent + s for s in several])}"
    if isinstance(scope, PathPattern) and re.search(r"\{[^{}]*,[^{}]*\}", str(scope)):
        return "only * and ** are special in a path; write a rule for each choice"
    if isinstance(scope, Prefix) and scope.typed[0].startswith("@"):
        return f"the sets of commands are {_listed([f'bash:@{name}' for name in SETS])}"
    return None


def _is_a_list(scope: Scope) -> bool:
    match scope:
        case NamePattern():
            return "," in str(scope)
        case PathPattern():
            return bool(re.search(r",\s*(?:/|\*\*)", str(scope)))
        case Prefix(typed):
            # After an option a comma is usual, as in `--json title,body`, and so it is in `1,40p`.
            unquoted = re.sub(r"'[^']*'|\"[^\"]*\"", "_", str(scope))
            starts_again = re.search(rf", ?{re.escape(typed[0])}(?: |$)", unquoted)
            return bool(starts_again or re.search(r",(?!\d)", unquoted.partition(" -")[0]))
    return False


def _listed(rules: list[str]) -> str:
    return " and ".join(f"'{rule}'" for rule in rules)
