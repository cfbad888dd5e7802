"""One budget for the monitors of a machine. Here each has its own `ReadBudget` on one file."""

import asyncio
import fcntl
import time
from contextlib import aclosing

import pytest

from monitor.api.connect import connect
from monitor.api.errors import ServiceError
from monitor.api.pace import Priority, ReadBudget


@pytest.fixture
def path(tmp_path):
    return tmp_path / "state" / "reads" / "account"


def monitor(path):
    """With a burst of 60, and then one read a minute."""
    return ReadBudget(61, 60, path)


async def at_once(budget, most=100):
    """How many reads it gets without waiting."""
    for count in range(most):
        taking = asyncio.create_task(budget.take(Priority.APPROVALS))
        await asyncio.sleep(0)
        if taking.cancel():
            await asyncio.wait([taking])
            return count
    return most


async def test_monitors_share_one_burst_in_a_file_that_only_its_owner_reads(path):
    assert await at_once(monitor(path), 25) == 25
    assert await at_once(monitor(path)) == 35
    assert await at_once(monitor(path.with_name("another"))) == 60
    assert {each.stat().st_mode & 0o77 for each in (path, *path.parents[:2])} == {0}


async def test_a_429_pauses_the_other_monitors_too(path, service, session, wiring):
    service.faults.refuse(429, headers={"retry-after": "30", "x-should-retry": "false"})
    with pytest.raises(ServiceError, match="429"):
        await wiring.client(budget=monitor(path)).session(session.id, Priority.VIEW)
    assert await at_once(monitor(path)) == 0


async def test_a_monitor_with_many_reads_waiting_gets_no_more_than_one_with_few(path):
    order = []

    async def read(budget):
        await budget.take(Priority.BACKGROUND)
        order.append(budget)

    busy, modest = ReadBudget(1217, 17, path), ReadBudget(1217, 17, path)
    sweep = [asyncio.create_task(read(busy)) for _ in range(200)]
    for _ in range(5):
        await read(modest)
    for task in sweep:
        task.cancel()
    assert order.count(busy) <= 15


async def test_a_monitor_suspended_with_the_lock_blocks_nobody(path):
    assert await at_once(monitor(path), 20) == 20
    with path.open("r+b") as suspended:
        fcntl.flock(suspended, fcntl.LOCK_EX)
        await asyncio.wait_for(monitor(path).take(Priority.APPROVALS), 30)
        assert await at_once(monitor(path)) == 39


@pytest.mark.parametrize(
    "damage",
    [
        lambda _: b"",
        lambda _: b"\xff\x00" * 100_000,
        lambda stored: stored[:40],
        lambda stored: stored.replace(b'"share": 1', b'"share": 0'),
    ],
)
async def test_a_damaged_file_gives_a_running_monitor_no_new_burst_and_is_rewritten(path, damage):
    assert await at_once(running := monitor(path), 20) == 20
    path.write_bytes(damage(path.read_bytes()))
    assert await at_once(running, 10) == 10
    assert await at_once(monitor(path)) == 30


async def test_a_pause_from_before_a_reboot_is_forgotten(path, monkeypatch):
    with monkeypatch.context() as before:
        uptime = time.monotonic() + 10**6
        before.setattr(time, "monotonic", lambda: uptime)
        await monitor(path).refused(60)
    assert await at_once(monitor(path)) == 60


async def test_with_an_unusable_folder_each_monitor_has_a_budget_of_its_own(path):
    path.parents[1].write_text("A file is in the way.")
    assert [await at_once(monitor(path)) for _ in range(2)] == [60, 60]


async def test_a_budget_goes_with_the_host_and_the_credential_and_stores_neither(
    service, session, wiring, tmp_path, ant
):
    async def budgets_after(environment, **options):
        environment = {"ANTHROPIC_BASE_URL": wiring.url} | environment
        async with aclosing(connect(environment, state=tmp_path / "kept", **options)) as client:
            await client.session(session.id)
        return len([*(tmp_path / "kept" / "reads").iterdir()])

    secrets = [service.key, "another-key", "first-token", "renewed-token"]
    service.keys = {*secrets}
    assert await budgets_after({"ANTHROPIC_API_KEY": service.key}) == 1
    assert await budgets_after({"ANTHROPIC_API_KEY": service.key}, workspace="wrkspc_1") == 1
    assert await budgets_after({"ANTHROPIC_API_KEY": "another-key"}) == 2
    for token in secrets[2:]:
        ant(f'[ "$1" = auth ] && echo ANTHROPIC_AUTH_TOKEN={token}; exit 0')
        assert await budgets_after({}) == 3
    stored = "".join(f"{each}{each.read_text()}" for each in tmp_path.glob("kept/reads/*"))
    assert not any(secret in stored for secret in [*secrets, "127.0.0.1"])
