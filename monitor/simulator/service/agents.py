"""Agent definitions, and the roster that a coordinator picks from."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from .wire import Json

DEFAULT_MODEL = "claude-sonnet-5-6"
ADVISOR_NAME = "anthropic.advisor"


def define_agent(
    name: str,
    *,
    id: str | None = None,
    model: str = DEFAULT_MODEL,
    version: int = 1,
    description: str | None = None,
    system: str | None = None,
    tools: Sequence[Json] | None = None,
    mcp_servers: Sequence[Json] = (),
    skills: Sequence[Json] = (),
) -> Json:
    return {
        "type": "agent",
        "id": id or "agent_" + "".join(c for c in name.lower() if c.isascii() and c.isalnum()),
        "name": name,
        "version": version,
        "description": description,
        "model": {"id": model},
        "system": system,
        "tools": [toolset(bash="always_ask")] if tools is None else list(tools),
        "mcp_servers": list(mcp_servers),
        "skills": list(skills),
        "execution_identity": {"type": "service_account"},
    }


def inline(agent: Json) -> Json:
    kept = {key: value for key, value in agent.items() if key not in ("id", "version")}
    return kept | {"type": "inline"}


def permission(policy: str) -> Json:
    return {"enabled": True, "permission_policy": {"type": policy}}


def toolset(**policies: str) -> Json:
    """The built-in tools, always allowed but for those that are named."""
    configs = [{"type": tool, "name": tool, **permission(p)} for tool, p in policies.items()]
    default = permission("always_allow")
    return {"type": "agent_toolset_20260401", "default_config": default, "configs": configs}


@dataclass
class Roster:
    agents: dict[str, Json] = field(default_factory=dict)
    advisor_model: str = "claude-opus-5-6"
    workflows: bool = False

    def agent_named(self, name: str, model: str | None) -> Json:
        """The agent of this name, who joins the roster if need be."""
        if name not in self.agents:
            self.agents[name] = define_agent(name, model=model or DEFAULT_MODEL)
        return self.agents[name] | ({"model": {"id": model}} if model else {})

    @property
    def advisor(self) -> Json:
        return {"type": "advisor", "model": self.advisor_model}

    def as_json(self) -> Json:
        agents = list(self.agents.values())
        if not self.workflows:
            return {"type": "coordinator", "agents": [*agents, self.advisor]}
        enabled = {"type": "enabled", "inline_agents": {"type": "enabled"}}
        return {
            "type": "multiagent_20261001",
            "subagents": enabled | {"predefined_agents": agents},
            "workflows": enabled | {"predefined_agents": []},
            "advisor": {"type": "enabled", "model": self.advisor_model},
        }
