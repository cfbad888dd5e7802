"""The facts that the details screen lists. A URL is cut to its host: the rest may hold a secret."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from monitor.protocol.money import dollars
from monitor.protocol.resources import Agent, Fetched, Resource, Tool, ToolConfig, Usage
from monitor.state.activity import activity
from monitor.state.session import Session
from monitor.state.threads import Thread
from monitor.text import duration

_MOST_COSTS = 25
_URL = re.compile(r"(\w+://)(?:[^/?#]*@)?([^/?#]*)([^?#]*)")


@dataclass(frozen=True)
class Detail:
    label: str  # without one, the value is text that takes the whole width
    value: str
    is_id: bool = False


def sections(session: Session, thread: Thread, problems: Sequence[str]) -> dict[str, list[Detail]]:
    """By title. Empty ones are left out."""
    listed = thread.info.agent if thread.info else None
    agent = (session.agent or listed) if thread.is_primary else listed
    found: dict[str, Iterable[Detail]] = {
        "Skipped in the files": (Detail("", problem) for problem in problems[:500]),
        f"Thread · {session.threads.name(thread)}": _thread(session, thread, agent),
        "Session": _session(session),
        "Cost by thread, which does not add up to the session's": _costs(session),
        "System prompt": [Detail("", agent.system if agent and agent.system else "")],
    }
    filled = {title: [fact for fact in facts if fact.value] for title, facts in found.items()}
    return {title: facts for title, facts in filled.items() if facts}


def _thread(session: Session, thread: Thread, agent: Agent | None) -> Iterator[Detail]:
    yield Detail("Id", thread.id, is_id=True)
    yield Detail("State", activity(session, thread))
    if agent:
        yield Detail("Agent", _agent(agent))
        yield Detail("Agent id", agent.id or "", is_id=True)
        yield from _listed("Tools", map(_tool, agent.tools))
        yield from _listed("MCP servers", (f"{s.name} · {_host(s.url)}" for s in agent.mcp_servers))
        skills = (f"{skill.skill_id} · {skill.version or 'latest'}" for skill in agent.skills)
        yield from _listed("Skills", skills)
    yield Detail("Workflow run", thread.run_id or "", is_id=True)
    if info := thread.info or (session.info if thread.is_primary else None):
        yield from _usage(info.usage, info)


def _session(session: Session) -> Iterator[Detail]:
    info = session.info
    yield Detail("Id", session.id if info else "", is_id=True)
    yield Detail("Title", session.title or "")
    yield Detail("Budget", "" if session.budget is None else dollars(session.budget))
    yield from _usage(session.usage, info)
    if not info:
        return
    roster = session.agent.roster if session.agent else []
    yield from _listed("Roster", (_agent(agent) for agent in roster if agent.type != "advisor"))
    yield from _listed("Advisor", (a.model_id or "" for a in roster if a.type == "advisor"))
    yield Detail("Environment", info.environment_id or "", is_id=True)
    yield from (Detail("Vault", vault, is_id=True) for vault in info.vault_ids)
    yield from _listed("Resources", map(_resource, info.resources))
    for outcome in info.outcome_evaluations:
        yield Detail("Outcome", _facts(outcome.result, outcome.description, outcome.explanation))


def _costs(session: Session) -> Iterator[Detail]:
    paid = sorted(session.threads.all, key=lambda thread: -(thread.cents or 0))
    for thread in paid[:_MOST_COSTS]:
        if thread.cents:
            yield Detail(dollars(thread.cents), session.threads.name(thread))
    if rest := sum(thread.cents or 0 for thread in paid[_MOST_COSTS:]):
        yield Detail(dollars(rest), f"{len(paid) - _MOST_COSTS:,} others")


def _usage(usage: Usage | None, info: Fetched | None) -> Iterator[Detail]:
    if usage:
        yield Detail("Tokens", f"{usage.input_tokens or 0:,} in · {usage.output_tokens or 0:,} out")
        read = usage.cache_read_input_tokens or 0
        yield Detail("Cache", f"{read:,} read · {usage.cache_written:,} written")
        yield Detail("Cost", "" if usage.cents is None else dollars(usage.cents))
    active = (usage and usage.active_seconds) or (info and info.stats and info.stats.active_seconds)
    yield Detail("Active", duration(active) if active else "")


def _agent(agent: Agent) -> str:
    version = f"version {agent.version}" if agent.version else None
    return _facts(agent.name or agent.id or agent.type, version, agent.model_id)


def _tool(tool: Tool) -> str:
    if tool.type == "custom":
        return _facts(f"custom {tool.name}", _policy(tool))
    name = f"MCP {tool.mcp_server_name}" if tool.mcp_server_name else "built-in"
    exceptions = (f"\n  {config.name}: {_policy(config) or 'the same'}" for config in tool.configs)
    default = _policy(tool.default_config) if tool.default_config else None
    return f"{name}: {default or 'default policy'}{''.join(exceptions)}"


def _policy(config: ToolConfig) -> str | None:
    if config.enabled is False:
        return "disabled"
    return config.permission_policy.type if config.permission_policy else None


def _resource(resource: Resource) -> str:
    found = _URL.match(resource.url or "")
    where = "".join(found.groups()) if found else resource.file_id or resource.memory_store_id
    return _facts(resource.type.replace("_", " "), where, resource.mount_path)


def _host(url: str | None) -> str:
    return found[2] if (found := _URL.match(url or "")) else "no address"


def _listed(label: str, values: Iterable[str]) -> Iterator[Detail]:
    for index, value in enumerate(values):
        yield Detail(" " if index else label, value)


def _facts(*facts: str | None) -> str:
    return " · ".join(filter(None, facts))
