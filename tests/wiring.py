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
from monitor.live.attachment import Attachment, Service
from monitor.live.context import Pacing
from monitor.live.link import Live
from monitor.policy.rules import parse_rule
from monitor.records.decisions import DecisionLog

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
)
CHECKING = replace(QUIET, busy_check=0.02, idle_check=0.04)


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
        self._clients, self._attachments = [], []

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

    def service(self, allow=(), pacing=QUIET, clock=time.time, **client):
        rules = tuple(map(parse_rule, allow))
        return Service(self.client(**client), self.log, rules, pacing, clock)

    def start(self, session, **service):
        """An attachment with no screen."""
        live = Attachment(self.service(**service), session.id, self)
        self._attachments.append(live)
        live.start()
        return live

    async def attach(self, session, **service):
        live = self.start(session, **service)
        await until(lambda: live.link == Live() and live.session.primary.transcript.complete)
        return live

    def changed(self):
        pass

    def tell(self, words, *, bad=False):
        self.told.append(words)

    async def close(self):
        for live in self._attachments:
            await live.context.stop()
        for client in self._clients:
            await client.aclose()
        assert not [words for words in self.told if "A bug in the monitor" in words]


def queue_of(live):
    return [call.id for call in live.outbox.requests]
