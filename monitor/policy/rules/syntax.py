"""Reads a rule as it is typed. Every error says what to write instead."""

import json
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from difflib import get_close_matches

from monitor.policy.rules.corrections import Mistyped, listed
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
_COMMA = "a comma does not separate rules"
_MOST_CORRECTIONS = 5  # made one after another to one rule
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
    try:
        rule = _parse(typed, verdict)
    except Mistyped as error:
        raise ValueError(f"{error.problem}; {_advice(error, verdict)}") from None
    excepted = tuple(_parse_exception(each, rule) for each in exceptions)
    return replace(rule, reason=reason, source=source, exceptions=excepted)


def _parse(typed: str, verdict: RuleVerdict) -> Rule:
    agent, what = _split_agent(typed.strip())
    try:
        tool, scope = _parse_exact(what) or _parse_scope(what, verdict)
        _check_scope(tool, scope)
    except Mistyped as error:
        raise error.with_each(lambda meant: _for_agent(agent, meant)) from None
    rule = Rule(tool, agent, scope, verdict)
    _check_agent(rule)
    return rule


def _advice(error: Mistyped, verdict: RuleVerdict) -> str:
    """Advice that names only valid rules. If a guess cannot be made valid, it says why."""

    def corrected(typed: str, corrections: int) -> list[str]:
        try:
            return [str(_parse(typed, verdict))]
        except Mistyped as further:
            if corrections == _MOST_CORRECTIONS:
                raise
            return [rule for each in further.meant for rule in corrected(each, corrections + 1)]

    try:
        rules = dict.fromkeys(rule for each in error.meant for rule in corrected(each, 1))
    except ValueError as refusal:
        return f"also, {refusal}"
    return error.advice.format(listed(rules))


def _for_agent(agent: str | None, typed: str) -> str:
    return typed if _split_agent(typed)[0] else str(Rule(typed, agent))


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
    if len(several := re.split(_NEXT_RULE, typed)) > 1:
        raise Mistyped(_COMMA, filter(None, several))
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
        case "mcp" if re.fullmatch(r"[^/\s]+", rest):
            raise Mistyped(
                "it names no tool", [f"mcp:{rest}/*"], "for all the tools of a server, write {}"
            )
        case "mcp":
            raise ValueError("name one server and one tool, as in mcp:github/get_issue")
        case "custom" if re.fullmatch(r"\S+", rest):
            return tool, NamePattern(None, rest)
        case "custom":
            raise ValueError("name one custom tool, as in custom:deploy")
        case _ if tool in BUILT_IN and not colon:
            return tool, None
        case _ if tool in PATH_TOOLS and rest:
            return tool, _parse_pattern(PathPattern, tool, rest)
        case "change" | "delete":
            raise ValueError(f"give the paths, as in {tool}:/workspace/shop/**")
        case "web_fetch" if rest:
            return tool, _parse_pattern(HostPattern, tool, rest)
        case _ if tool in BUILT_IN:
            raise Mistyped(
                "nothing valid follows the colon", [tool], "for the whole tool, write {} alone"
            )
    raise _not_a_tool(typed, kind)


def _parse_pattern(kind: type[PathPattern | HostPattern], tool: str, typed: str) -> Scope:
    try:
        return kind.parse(typed)
    except Mistyped as error:
        raise error.with_each(lambda meant: f"{tool}:{meant}") from None


def _not_a_tool(typed: str, kind: str) -> ValueError:
    problem = f"'{kind}' is not a tool"
    if re.fullmatch(r"\w+\(.*\)|mcp__.*", typed):
        problem = "that is how Claude Code writes a rule"
        if found := re.fullmatch(r"bash\((.+)[: ]\*\)", typed, re.IGNORECASE):
            return Mistyped(problem, [f"bash:{found[1]}"])
        return ValueError(f"{problem}; `session-monitor policy import` converts its settings.json")
    if close := get_close_matches(kind.lower(), _TOOLS, 1, 0.7):
        return Mistyped(problem, [close[0] + typed[len(kind) :]], "did you mean {}?")
    kinds = "bash:PREFIX, change:PATH, delete:PATH, mcp:SERVER/TOOL, custom:NAME"
    return ValueError(f"{problem}; use {kinds} or one of {', '.join(BUILT_IN[1:])}")


def _check_agent(rule: Rule) -> None:
    agent, what = rule.agent or "", str(Rule(rule.tool, None, rule.scope))
    if "*" in agent:
        raise Mistyped("an agent's name takes no wildcard", [what], "for every agent, write {}")
    if NUMBERED.search(agent):
        meant = _for_agent(NUMBERED.sub("", agent), what)
        raise Mistyped("a rule names an agent, not one thread", [meant])
    if re.search(r",\S", agent):
        each = (_for_agent(name.strip(), what) for name in agent.split(",") if name.strip())
        raise Mistyped("a rule is for one agent", each)


def _check_scope(tool: str, scope: Scope | Exact | None) -> None:
    if scope and not isinstance(scope, Exact) and _is_a_list(scope):
        server = f"{scope.server}/" if isinstance(scope, NamePattern) and scope.server else ""
        items = list(filter(None, (item.strip() for item in str(scope).split(",")))) or [""]
        raise Mistyped(_COMMA, (f"{tool}:{'' if '/' in each else server}{each}" for each in items))
    if isinstance(scope, Prefix) and scope.typed[0].startswith("@"):
        raise ValueError(f"the sets of commands are {listed(f'bash:@{name}' for name in SETS)}")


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
