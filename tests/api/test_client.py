"""What goes out on the wire."""

import pytest

from monitor.api.errors import ServiceError
from monitor.api.pace import Priority, ReadBudget
from tests.simulator import Service, serve


async def test_read_only_is_enforced_below_the_screens(service, session, wiring):
    with pytest.raises(ServiceError, match="--read-only"):
        await wiring.client(read_only=True).send(session.id, {"type": "user.interrupt"})
    assert service.received == []


async def test_the_key_does_not_follow_a_redirect(service, session, wiring):
    elsewhere = Service()
    async with serve(elsewhere) as url:
        service.faults.refuse(307, headers={"location": f"{url}/v1/sessions"})
        with pytest.raises(ServiceError, match="redirect"):
            await wiring.client().session(session.id)
    assert elsewhere.received == []


@pytest.mark.parametrize("strange", ["..", "a/threads", "a?limit=1#b"])
async def test_an_id_stays_one_part_of_the_path(service, session, wiring, strange):
    service.sessions[strange] = session
    assert (await wiring.client().session(strange))["id"] == session.id


async def test_the_service_can_forbid_a_retry(service, session, wiring):
    service.faults.refuse(503, headers={"x-should-retry": "false"})
    with pytest.raises(ServiceError, match="503"):
        await wiring.client().session(session.id)
    assert len(service.received) == 1


def test_reads_share_one_budget_with_approvals_first():
    now = [0.0]
    budget = ReadBudget(clock=lambda: now[0])

    def taken(priority):
        return sum(budget.try_to_take(priority) == 0 for _ in range(100))

    assert [taken(p) for p in (Priority.BACKGROUND, Priority.VIEW, Priority.APPROVALS)] == [
        44,
        8,
        8,
    ]
    now[0] += 1
    assert (taken(Priority.BACKGROUND), taken(Priority.APPROVALS)) == (0, 9)
    rest_of_the_minute = 0
    for _ in range(59):
        now[0] += 1
        rest_of_the_minute += taken(Priority.APPROVALS)
    assert 60 + 9 + rest_of_the_minute == 600
