"""Where a command's checks are remembered. The demo's are not."""

from platformdirs import user_state_path

from monitor import __version__
from monitor.api.client import Client
from monitor.cli.output import PROGRAM, say
from monitor.records.checks import CheckStore
from monitor.sync.fleet.memory import CheckMemory


def memory_for(client: Client) -> CheckMemory:
    """Each release has checks of its own, since another may have looked for less."""
    path = user_state_path(PROGRAM) / "checks.sqlite"
    return CheckMemory(CheckStore(path, f"{__version__} {client.account}"), say)
