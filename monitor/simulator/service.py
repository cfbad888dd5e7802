"""The service's state: its sessions, its settings, and a record of what clients sent."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from multidict import CIMultiDictProxy, MultiMapping

from .agents import define_agent
from .dialects import Dialect
from .faults import Faults, Traffic
from .sessions import Session
from .stamps import Clock, Ids
from .streams import Stream
from .wire import Json


@dataclass
class Received:
    method: str
    path: str
    query: MultiMapping[str]
    headers: CIMultiDictProxy[str]
    body: Any
    at: float
    status: int | None = None  # None until there is a reply, and for good if it is lost

    @property
    def traffic(self) -> Traffic:
        if self.method == "POST":
            return "post"
        return "stream" if self.path.endswith("/stream") else "read"


@dataclass(frozen=True)
class Cursor:
    listing: str
    position: int | None


class Service:
    def __init__(
        self, key: str = "sk-made-up-key-for-tests", clock: Callable[[], float] = time.time
    ) -> None:
        self.key = key
        self.keys = {key}
        self.agents = {"agent_demo"}
        self.environments = {"env_demo"}
        self.page_size: int | None = None
        self.keepalive = 30.0
        self.on_create: Callable[[Session], object] | None = None

        self.sessions: dict[str, Session] = {}
        self.received: list[Received] = []
        self.mistakes: list[str] = []
        self.faults = Faults(self)

        self.clock = Clock(clock)
        self.ids = Ids()
        # Counted apart, so that a client's traffic does not change the ids in a script.
        self.request_ids = Ids()
        self.streams: set[Stream] = set()
        self.cursors: dict[str, Cursor] = {}
        self.has_rejected_thread_id = False

    def session(
        self,
        title: str | None = "Fix flaky checkout tests",
        agent: str | Json = "Engineering Lead",
        budget: int | None = None,
        async_tools: bool = False,
        dialect: Dialect = "current",
    ) -> Session:
        """A new session, idle and with no events. `agent` is a name or a whole definition."""
        if isinstance(agent, str):
            agent = define_agent(agent, id="agent_demo", model="claude-opus-5-6")
        session = Session(self, title, agent, budget, async_tools, dialect)
        self.sessions[session.id] = session
        return session
