"""Every test gets a simulator of its own, a made-up key, and empty folders for the user's files."""

import gc
import os
import signal
import time
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from tests.operator import Operator
from tests.simulator import Service, serve
from tests.wiring import Wiring

RECORDINGS = Path(__file__).parents[2] / "shared" / "recordings"

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")

# A shell starts a background job with SIGINT ignored, which the programs under test would inherit.
signal.signal(signal.SIGINT, signal.default_int_handler)


def pytest_sessionfinish():
    """pytest ends with five full collections, and xdist interrupts a worker that takes 5 s."""
    gc.freeze()


@pytest.fixture(autouse=True)
def isolated(monkeypatch, tmp_path):
    for name in list(os.environ):
        is_proxy = name.lower().endswith("_proxy")
        if is_proxy or name.startswith(("ANTHROPIC_", "NO_COLOR", "TMUX", "KITTY", "VTE")):
            monkeypatch.delenv(name)
    monkeypatch.setenv("ANTHROPIC_API_KEY", Service().key)
    for name in ("HOME", "XDG_STATE_HOME", "XDG_CONFIG_HOME"):
        monkeypatch.setenv(name, str(tmp_path / name.lower()))
    monkeypatch.setenv("TERM", "xterm-256color")
    monkeypatch.setenv("TZ", "UTC")
    time.tzset()
    # Until a test starts its simulator, the address is a port of our own that nobody listens on.
    with Wiring.closed_port() as url:
        monkeypatch.setenv("ANTHROPIC_BASE_URL", url)
        yield


class Calendar:
    """The time for both the service and the monitor."""

    skipped = 0

    def __call__(self):
        return time.time() + self.skipped

    async def passes(self, seconds, operator):
        self.skipped += seconds
        await operator.waits(seconds)


@pytest.fixture
def calendar():
    return Calendar()


@pytest.fixture
def service(calendar):
    service = Service(clock=calendar)
    yield service
    assert service.mistakes == []


@pytest.fixture
async def wiring(service, monkeypatch, tmp_path):
    async with serve(service) as url:
        monkeypatch.setenv("ANTHROPIC_BASE_URL", url)
        wiring = Wiring(url, service.key, tmp_path)
        yield wiring
        await wiring.close()


@pytest.fixture
def session(service):
    return service.session(budget=500)


@pytest.fixture
async def operator(wiring):
    operator = Operator(wiring)
    yield operator
    await operator.leaves()


@pytest.fixture
def ant(tmp_path, monkeypatch):
    def install(script):
        (tmp_path / "ant").write_text(f"#!/bin/sh\n{script}\n")
        (tmp_path / "ant").chmod(0o755)

    monkeypatch.setenv("PATH", f"{tmp_path}:{os.environ['PATH']}")
    return install


@pytest.fixture
def recordings():
    if not RECORDINGS.is_dir():
        pytest.skip("the captures of the real service are not in ../shared/recordings")
    return RECORDINGS
