"""What is loaded before a waiting request is on screen. The benchmark times it."""

import sys

from tests.program_index import FAMILIES
from tests.terminal import Terminal

# A module that waits for its first use has a class of its own.
LISTS_ITS_MODULES = """
import sys, types
from pathlib import Path
from monitor.cli import main

listing = Path(sys.argv.pop(1))
main()
loaded = (name for name, module in sys.modules.items() if type(module) is types.ModuleType)
listing.write_text(" ".join(loaded))
"""
NOT_NEEDED = {
    "aiohttp",
    "httpx._main",
    "monitor.simulator",
    "monitor.sync.fleet.schedule",
    "rich.markdown",
    "shtab",
    "textual.widgets._text_area",
    "tomlkit",
}


async def test_a_launch_loads_only_what_shows_the_request(session, wiring, tmp_path):
    session.spawn("reviewer").asks("bash", command="git reset --hard")
    listing = tmp_path / "modules"
    with Terminal(sys.executable, "-c", LISTS_ITS_MODULES, listing, session.id) as terminal:
        await terminal.shows("Approvals")
        await terminal.shows("discards uncommitted work")
        terminal.type("\x03")
        await terminal.ends()
    loaded = set(listing.read_text().split())

    def inside(package):
        return {name.removeprefix(package) for name in loaded if name.startswith(package)}

    assert not loaded & NOT_NEEDED
    assert inside("monitor.cli.commands.") == {"attach"}
    assert inside("monitor.ui.screens.approvals.") == {"keys", "queue", "shown"}
    assert inside("monitor.ui.screens.session.") == {
        *("ending", "folds", "front", "keys", "main", "pane", "search_bar", "tree")
    }
    assert not inside("monitor.ui.screens.sessions.") | inside("monitor.ui.screens.rules.")
    families = inside("monitor.policy.effects.programs.")
    assert "git_losses" in families
    assert len(families) < len(FAMILIES) / 2
