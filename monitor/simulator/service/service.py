"""The service's state: its sessions, its settings, and what a session can be created from."""

from collections.abc import Callable

from .agents import define_agent
from .platform import Platform
from .sessions import Session
from .stamps import Ids, format_time
from .wire import Json


class Service(Platform):
    def __init__(self, key: str, clock: Callable[[], float]) -> None:
        super().__init__(clock)
        self.key = key
        self.keys = {key}
        self.page_size: int | None = None
        self.keepalive = 30.0
        self.on_create: Callable[[Session], object] | None = None

        self.sessions: dict[str, Session] = {}
        # Counted apart, so that a client's traffic does not change the ids in a script.
        self.request_ids = Ids()

        self.agents: dict[str, Json] = {}
        self.environments: dict[str, Json] = {}
        self.vaults: dict[str, Json] = {}
        self.add_agent("Engineering Lead", id="agent_demo")
        self.add_environment("Sandbox", id="env_demo")

    def add_agent(self, name: str, id: str | None = None) -> Json:
        agent = define_agent(name, id=id or self.request_ids.new("agent"), model="claude-opus-5-6")
        return self._add(self.agents, agent)

    def add_environment(self, name: str, id: str | None = None) -> Json:
        fields = {"type": "environment", "name": name, "config": {"type": "self_hosted"}}
        return self._add(self.environments, fields | {"id": id or self.request_ids.new("env")})

    def add_vault(self, name: str, id: str | None = None) -> Json:
        fields = {"type": "vault", "display_name": name}
        return self._add(self.vaults, fields | {"id": id or self.request_ids.new("vlt")})

    def _add(self, to: dict[str, Json], resource: Json) -> Json:
        now = format_time(self.clock.now())
        to[resource["id"]] = resource | {"created_at": now, "updated_at": now, "metadata": {}}
        return resource

    def session(
        self,
        title: str | None = "Fix flaky checkout tests",
        agent: str | Json = "Engineering Lead",
        budget: int | None = None,
        async_tools: bool = False,
        session_type: type[Session] = Session,
    ) -> Session:
        """A new session, idle and with no events. `agent` is a name or a whole definition."""
        if isinstance(agent, str):
            known = (id for id, known in self.agents.items() if known["name"] == agent)
            agent = self.add_agent(agent, next(known, None))
        session = session_type(self, title, agent, budget, async_tools)
        self.sessions[session.id] = session
        return session
