"""The main screen and the modal, with the clock, zone and size fixed.

After a change, look at snapshot_report.html before accepting it with `pytest --snapshot-update`.
"""

import socket

import pytest

from monitor.ui.app import MonitorApp, Options
from tests.operator import Operator
from tests.simulator import Service, serve
from tests.wiring import Wiring

NOON = 1_798_200_000.0


class Scene(MonitorApp):
    """The snapshot plugin owns the event loop, so the simulator starts with the app."""

    def __init__(self, folder, monkeypatch, policy=None):
        self.moment, self.monkeypatch = NOON, monkeypatch
        self.simulator = Service(clock=lambda: self.moment)
        self.operator, self.session_id = Operator(None, self), self.play()
        with socket.create_server(("127.0.0.1", 0)) as free:
            self.port = free.getsockname()[1]
        self.wiring = Wiring(f"http://127.0.0.1:{self.port}", self.simulator.key, folder)
        supervisor = self.wiring.new_supervisor(policy=policy, clock=lambda: self.moment)
        super().__init__(supervisor, None, Options(popup=False), self.operator.clock)

    def play(self):
        session = self.simulator.session(budget=500)
        session.user_says("The checkout tests are flaky. Find out why.")
        first, self.asker = (
            session.spawn("reviewer"),
            session.spawn("reviewer", "Review the retries"),
        )
        writer = session.spawn("test-writer", "Write a test that shows the race")
        session.consult("Look for **shared state** first.")
        first.rests()
        read = self.asker.uses("read", file_path="src/checkout.py")
        self.moment += 0.2
        read.returns("line\n" * 212)
        self.asker.says("The loop swallows `TimeoutError`, so I will run the failing test alone.")
        self.moment += 60
        self.asker.asks("bash", command="rm -rf .cache && pytest tests/test_checkout.py")
        writer.asks("edit", file_path="tests/test_retry.py", old_string="a = 1", new_string="a = 2")
        session.spends(142, first)
        self.moment += 8
        return session.id

    async def run_async(self, **arguments):
        async with serve(self.simulator, self.port) as url:
            self.monkeypatch.setenv("ANTHROPIC_BASE_URL", url)
            self.supervisor.open(self.session_id)
            picture = await super().run_async(**arguments)
            await self.wiring.close()
        return picture


@pytest.mark.parametrize("size", [(80, 24), (140, 36)], ids=["80x24", "140x36"])
@pytest.mark.parametrize("screen", ["main", "queue"])
def test_snapshot(snap_compare, tmp_path, monkeypatch, screen, size):
    scene = Scene(tmp_path, monkeypatch)

    async def go_there(_):
        await scene.operator.sees("2 approvals waiting", "● live")
        await scene.operator.presses("]", "]")
        await scene.operator.sees("The loop swallows")
        if screen == "queue":
            await scene.operator.opens_the_queue(2)

    assert snap_compare(scene, terminal_size=size, run_before=go_there)


def test_the_rule_maker(snap_compare, tmp_path, monkeypatch):
    scene = Scene(tmp_path, monkeypatch, policy=tmp_path / "policy.toml")
    command = "cd /workspace/shop && npm run docs | tail -5 > /tmp/docs.log"
    for name in ("docs-writer", "docs-writer"):
        scene.simulator.sessions[scene.session_id].spawn(name).asks("bash", command=command)

    async def go_there(_):
        await scene.operator.sees("● live")
        await scene.operator.opens_the_queue(4)
        await scene.operator.presses("j", "j", "s", "down")
        await scene.operator.sees("It allows 2 waiting requests")

    assert snap_compare(scene, terminal_size=(80, 24), run_before=go_there)
