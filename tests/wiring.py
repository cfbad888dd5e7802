"""The monitor's own parts, wired to a simulator and paced for tests."""

import asyncio
import socket
import time
from contextlib import contextmanager
from dataclasses import replace

from pydantic import SecretStr

from monitor.api.client import Client
from monitor.api.credentials import Credential
from monitor.api.pace import ReadBudget
from monitor.api.transport import Settings, Transport
from monitor.approvals.rulebook import Rulebook
from monitor.policy.rules.syntax import parse_rule
from monitor.records.decisions import DecisionLog
from monitor.records.policy_file import PolicyFile
from monitor.supervisor import Supervisor
from monitor.sync.fleet.fleet import Fleet
from monitor.sync.fleet.schedule import PollSchedule
from monitor.sync.fleet.scope import Scope
from monitor.sync.pacing import Pacing

PATIENCE = 30
# Nothing is checked periodically, so that what a test sees came the way that it says.
QUIET = Pacing(
    busy_check=600,
    idle_check=600,
    idle_reopening=0,
    spread=0.01,
    grace=0.05,
    breather=0.01,
    parting=5,
    policy_check=0.02,
    telling=0.01,
)
CHECKING = replace(QUIET, busy_check=0.02, idle_check=0.04)
BRISK = replace(
    QUIET,
    listing=0.05,
    sweep=0.1,
    sweep_page=0.01,
    polling=0.01,
    polled_check=0.1,
    rotation=0.05,
    lingering=0.2,
)


async def until(condition, describe=lambda: ""):
    deadline = time.monotonic() + PATIENCE
    while not (result := condition()):
        assert time.monotonic() < deadline, f"It never happened.\n{describe()}"
        await asyncio.sleep(0.005)
    return result


class Wiring:
    def __init__(self, url, key, folder):
        self.url, self.key = url, key
        self.log = DecisionLog(folder / "state" / "decisions.jsonl")
        self.told = []
        self._clients, self._supervisors = [], []

    @staticmethod
    @contextmanager
    def closed_port():
        with socket.socket() as bound:
            bound.bind(("127.0.0.1", 0))
            yield f"http://127.0.0.1:{bound.getsockname()[1]}"

    def client(self, credential=None, budget=None, **settings):
        credential = credential or Credential("ANTHROPIC_API_KEY", SecretStr(self.key))
        settings = Settings(self.url, **{"first_pause": 0.01} | settings)
        budget = budget or ReadBudget(per_minute=600_000, burst=1000)
        self._clients.append(Client(Transport(credential, settings, budget)))
        return self._clients[-1]

    def new_supervisor(
        self, allow=(), deny=(), policy=None, many=False, pacing=QUIET, clock=time.time, **client
    ):
        rules = [*map(parse_rule, allow), *(parse_rule(rule, "deny") for rule in deny)]
        rulebook = Rulebook(rules, [PolicyFile(policy)] if policy else [])
        fleet = Fleet(self.client(**client), pacing)
        fleet.clock.local = clock
        fleet.tell = self.tell
        self._supervisors.append(Supervisor(fleet, self.log, rulebook, attends_all=many))
        return self.supervisor

    def tell(self, words, *, bad=False):
        self.told.append(words)

    @property
    def supervisor(self):
        return self._supervisors[-1]

    @property
    def fleet(self):
        return self.supervisor.fleet

    @property
    def inbox(self):
        return self.supervisor.inbox

    @property
    def queue(self):
        return [request.call.id for request in self.inbox.requests]

    def start(self, session, **fleet):
        """Attach with no screen."""
        self.new_supervisor(**fleet).start()
        return self.supervisor.open(session.id)

    async def attach(self, session, **fleet):
        live = self.start(session, **fleet)
        await until(lambda: live.is_live and live.session.primary.transcript.complete)
        await until(lambda: live.session.is_ready)
        return live

    async def watch(self, *sessions, pacing=BRISK, **fleet):
        """Watch those sessions, or all, with no screen, until each has been checked."""
        self.new_supervisor(many=True, pacing=pacing, **fleet).start()
        schedule = PollSchedule(self.fleet, Scope(tuple(each.id for each in sessions)))
        schedule.start()
        await until(
            lambda: (
                (now := schedule.coverage).is_listed and now.checked + now.unreadable >= now.total
            )
        )
        return schedule

    async def close(self):
        for supervisor in self._supervisors:
            await supervisor.fleet.tasks.stop()
            supervisor.inbox.give_up()
        for client in self._clients:
            await client.aclose()
        assert not [words for words in self.told if "A bug in the monitor" in words]
