"""Where checks of sessions are cached between runs. The demo does not use the cache."""

from platformdirs import user_state_path

from monitor import __version__
from monitor.api.client import Client
from monitor.cli.output import PROGRAM, say
from monitor.records.checks import CheckStore
from monitor.sync.fleet.memory import CheckMemory


def memory_for(client: Client) -> CheckMemory:
    """The cache is keyed by version, because another release may check for different things."""
    path = user_state_path(PROGRAM) / "checks.sqlite"
    return CheckMemory(CheckStore(path, f"{__version__} {client.account}"), say)
