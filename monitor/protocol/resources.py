"""Sessions, threads and agents, as they are fetched.

No model has a field for a credential, so none can reach the screen.
"""

import hashlib
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import lru_cache
from typing import Annotated, Any, Self, TypeVar
from weakref import WeakValueDictionary

from pydantic import BeforeValidator, Field, ValidationError, ValidationInfo, WrapValidator

from monitor.protocol.wire import Model, dumps, seconds

ADVISOR = "anthropic.advisor"

T = TypeVar("T")
Many = Annotated[list[T], BeforeValidator(lambda items: items or []), Field(default=[])]
Moment = Annotated[float | None, BeforeValidator(seconds)]


class Typed(Model):
    type: str


def _total(tokens: Any) -> Any:
    """The service counts the tokens that were written to the cache by their lifetime."""
    if isinstance(tokens, dict):
        return sum(count for count in tokens.values() if isinstance(count, int))
    return tokens


# Every session has these three, and a model would take a kilobyte more than its fields.
@dataclass(frozen=True, slots=True)
class Money:
    cents: Annotated[int, Field(alias="amount")]


@dataclass(frozen=True, slots=True)
class Usage:
    input_tokens: int | None = None
    output_tokens: int | None = None
    cache_read_input_tokens: int | None = None
    cache_creation_input_tokens: int | None = None
    cache_creation: Annotated[int | None, BeforeValidator(_total)] = None
    active_seconds: float | None = None
    list_cost: Money | None = None

    @property
    def cents(self) -> int | None:
        return self.list_cost.cents if self.list_cost else None

    @property
    def cache_written(self) -> int:
        return self.cache_creation_input_tokens or self.cache_creation or 0


@dataclass(frozen=True, slots=True)
class Stats:
    active_seconds: float | None = None


class Budget(Model):
    max_list_cost: Money | None = None


class ToolConfig(Model):
    name: str | None = None
    enabled: bool | None = None
    permission_policy: Typed | None = None


class Tool(ToolConfig):
    type: str
    mcp_server_name: str | None = None
    default_config: ToolConfig | None = None
    configs: Many[ToolConfig]


class McpServer(Model):
    name: str | None = None
    url: str | None = None


class Skill(Model):
    skill_id: str | None = None
    version: str | int | None = None


class ModelConfig(Model):
    id: str


class Agent(Model):
    type: str | None = None
    id: str | None = None
    name: str | None = None
    version: int | None = None
    model: ModelConfig | str | None = None
    system: str | None = None
    tools: Many[Tool]
    mcp_servers: Many[McpServer]
    skills: Many[Skill]
    multiagent: "Multiagent | None" = None
    callable_agents: Many["Agent"]

    @property
    def model_id(self) -> str | None:
        return self.model.id if isinstance(self.model, ModelConfig) else self.model

    @property
    def may_run_workflows(self) -> bool:
        return bool(self.multiagent and self.multiagent.workflows)

    @property
    def roster(self) -> "list[Agent]":
        """The agents that this one can call on, the advisor among them."""
        if not (team := self.multiagent):
            return self.callable_agents
        groups = [group.predefined_agents for group in (team.subagents, team.workflows) if group]
        members = [*team.agents, *(agent for group in groups for agent in group)]
        if team.advisor and team.advisor.model:
            members.append(team.advisor.model_copy(update={"type": "advisor"}))
        return members


class Predefined(Model):
    predefined_agents: Many[Agent]


def _none_if_disabled(raw: Any) -> Any:
    return None if isinstance(raw, dict) and raw.get("type") == "disabled" else raw


IfEnabled = Annotated[T | None, BeforeValidator(_none_if_disabled)]


class Multiagent(Model):
    agents: Many[Agent]
    subagents: IfEnabled[Predefined] = None
    workflows: IfEnabled[Predefined] = None
    advisor: IfEnabled[Agent] = None


class Resource(Typed):
    url: str | None = None
    file_id: str | None = None
    memory_store_id: str | None = None
    mount_path: str | None = None


class Outcome(Model):
    description: str | None = None
    result: str | None = None
    explanation: str | None = None


_alike = WeakValueDictionary[tuple[str | None, bytes], Model]()


def _shared(raw: Any, validate: Callable[[Any], Model], info: ValidationInfo) -> Model:
    """Share equal values: thousands of sessions can have the same large agent definition."""
    key = info.field_name, hashlib.sha256(dumps(raw).encode()).digest()
    return _alike.get(key) or _alike.setdefault(key, validate(raw))


Shared = Annotated[T, WrapValidator(_shared)]
_shared_names: Callable[[frozenset[str]], set[str]] = lru_cache(maxsize=64)(set)


class Fetched(Model):
    id: str
    status: str | None = None
    agent: Shared[Agent] | None = None
    usage: Usage | None = None
    stats: Stats | None = None
    created_at: Moment = None
    updated_at: Moment = None
    archived_at: Moment = None

    def model_post_init(self, context: Any) -> None:
        """Nearly all records have the same fields, and the set of their names takes 700 bytes."""
        given = _shared_names(frozenset(self.model_fields_set))
        object.__setattr__(self, "__pydantic_fields_set__", given)

    @classmethod
    def read(cls, raw: Any) -> Self | None:
        """Parse a record, leaving out invalid fields. Returns None if it has no id."""
        try:
            return cls.from_valid_fields(raw, essential=("parent_thread_id",))
        except ValidationError:
            return None


class SessionInfo(Fetched):
    title: str | None = None
    budget: Shared[Budget] | None = None
    async_tools: Shared[Typed] | None = None
    environment_id: str | None = None
    metadata: dict[str, str] | None = None
    vault_ids: Many[str]
    resources: Many[Resource]
    outcome_evaluations: Many[Outcome]

    def has_metadata(self, pairs: Iterable[tuple[str, str]]) -> bool:
        return all((self.metadata or {}).get(key) == value for key, value in pairs)


class ThreadInfo(Fetched):
    parent_thread_id: str | None = None
    workflow_run_id: str | None = None
    agent_name: str | None = None

    @property
    def name(self) -> str | None:
        if self.agent and self.agent.type == "advisor":
            return ADVISOR
        return (self.agent and self.agent.name) or self.agent_name
