"""A rule: who it is for, what it matches, and its verdict."""

import json
import re
from dataclasses import dataclass, field
from typing import Literal

from monitor.policy.effects.requests import FILE_TOOLS, KNOWN_KEYS
from monitor.policy.rules.hosts import HostPattern
from monitor.policy.rules.match import Match
from monitor.policy.rules.paths import PathPattern
from monitor.policy.rules.prefixes import Prefix
from monitor.policy.rules.projects import Project
from monitor.policy.rules.scopes import SETS, CommandSet, Exact, Scope
from monitor.protocol.bodies import ToolUse

RuleVerdict = Literal["allow", "ask", "deny"]
VERDICTS: tuple[RuleVerdict, ...] = ("allow", "ask", "deny")
BUILT_IN = tuple(KNOWN_KEYS)
PATH_TOOLS = (*FILE_TOOLS, "change", "delete")  # the last two are kinds of rule, and not tools
NUMBERED = re.compile(r" #\d+$")  # as the screens name one of an agent's threads
USUAL_AGENT = re.compile(r'[^=:\s"{](?:[^=:{]*[^=:\s{])?')


@dataclass(frozen=True)
class Rule:
    tool: str  # a built-in tool, change, delete, mcp or custom; for an exact input, its full name
    agent: str | None = None  # None for every agent
    scope: Scope | Exact | None = None  # None for the whole tool
    verdict: RuleVerdict = "allow"
    reason: str | None = None
    source: str = field(default="", compare=False)  # the file and line, or the flag
    exceptions: tuple["Rule", ...] = ()
    project: Project | None = None  # None for every session

    def __str__(self) -> str:
        if isinstance(self.scope, Exact):
            what = f"{self.tool} exactly {self.scope.input}"
        else:
            what = f"{self.tool}:{self.scope}" if self.scope else self.tool
        if self.agent is None:
            return what
        is_usual = USUAL_AGENT.fullmatch(self.agent)
        return f"{self.agent if is_usual else json.dumps(self.agent, ensure_ascii=False)}={what}"

    @property
    def full_name(self) -> str:
        """As the decision log and the transcript name it."""
        return f"{self} (project {self.project.name})" if self.project else str(self)

    def is_for(self, agent: str | None) -> Match:
        if self.agent in (None, agent):
            return Match.YES
        if agent is None:
            return Match.UNSURE
        is_respelled = (self.agent or "").casefold() == NUMBERED.sub("", agent).casefold()
        return Match.YES if is_respelled and self.verdict != "allow" else Match.NO


def canonical(use: ToolUse) -> str:
    return canonical_input(use.input)


def canonical_input(input: object) -> str:
    return json.dumps(input, sort_keys=True, ensure_ascii=False)


def describe_rule(rule: Rule) -> str:
    exceptions = " and ".join(map(str, rule.exceptions))
    return _describe_scope(rule) + (f", except {exceptions}" if exceptions else "")


def _describe_scope(rule: Rule) -> str:
    match rule.scope:
        case Exact():
            return "this exact input"
        case Prefix():
            return (
                f"commands that {'start with' if rule.verdict == 'allow' else 'run'} {rule.scope}"
            )
        case CommandSet(name):
            return SETS[name]
        case PathPattern(parts) if parts[-1:] == ("**",) and "*" not in "".join(parts[:-1]):
            return f"{rule.tool} anywhere in {PathPattern(parts[:-1])}"
        case PathPattern():
            return f"{rule.tool} on {rule.scope}"
        case HostPattern(host, is_for_subdomains):
            return f"fetching from {'subdomains of ' * is_for_subdomains}{host}"
    return f"any use of {rule.scope or rule.tool}"
