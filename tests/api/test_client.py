"""What goes out on the wire."""

import pytest

from monitor.api.credentials import find_credential
from monitor.api.errors import ServiceError
from monitor.api.pace import Priority, ReadBudget
from monitor.simulator import Service, serve


async def test_each_kind_of_credential_is_sent_its_own_way(service, session, wiring, ant):
    key = service.key
    ant(f'[ "$*" = "auth print-credentials --profile work --access-token" ] && echo {key}')
    for credential in (
        find_credential({"ANTHROPIC_API_KEY": f' "{key}"\n', "ANTHROPIC_AUTH_TOKEN": "no"}, None),
        find_credential({"ANTHROPIC_API_KEY": "", "ANTHROPIC_AUTH_TOKEN": key}, None),
        find_credential({"ANTHROPIC_API_KEY": "no"}, "work"),
    ):
        await wiring.client(credential, workspace="wrkspc_1").session(session.id)
    by_key, by_token, by_login = (request.headers for request in service.received)
    assert (by_key["x-api-key"], by_key["anthropic-workspace-id"]) == (key, "wrkspc_1")
    assert by_token["authorization"] == by_login["authorization"] == f"Bearer {key}"
    assert ["oauth" in h["anthropic-beta"] for h in (by_token, by_login)] == [False, True]


def test_apache_ant_is_not_taken_for_a_login(ant):
    ant("echo 'Buildfile: build.xml does not exist!'; exit 1")
    with pytest.raises(ServiceError, match=r"Apache Ant.*set ANTHROPIC_API_KEY"):
        find_credential({}, None)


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
    assert (taken(Priority.BACKGROUND), taken(Priority.APPROVALS)) == (0, 10)
