"""What goes out on the wire."""

import pytest

from monitor.api.errors import ServiceError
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
