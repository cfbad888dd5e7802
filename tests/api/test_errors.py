"""An error is classified by its status, its path and other requests, never by its wording."""

from contextlib import aclosing
from math import inf

import pytest

from monitor.api.client import NoSuchSession
from monitor.api.errors import ServiceError
from monitor.api.pace import Priority
from tests.api.servers import listening, replying
from tests.wiring import Wiring, until


@pytest.fixture(autouse=True)
def terse(service):
    service.faults.terse_errors = True


async def test_a_wrong_id_is_named(wiring):
    with pytest.raises(NoSuchSession, match=r"No session sesn_typo in this workspace \(request"):
        await wiring.client().session("sesn_typo")


async def test_a_wrong_id_is_named_to_a_credential_that_cannot_list(service, wiring):
    service.faults.refuse(404)
    service.faults.refuse(403)
    with pytest.raises(NoSuchSession):
        await wiring.client().session("sesn_typo")


@pytest.mark.parametrize("html", [False, True])
@pytest.mark.parametrize("for_it_alone", [False, True])
async def test_a_404_for_a_session_that_exists_is_no_deletion(
    service, session, wiring, html, for_it_alone
):
    path = session.id if for_it_alone else ""
    service.faults.refuse(404, path=path, times=inf, html=html, message="Session not found")
    with pytest.raises(ServiceError, match="404") as refused:
        await wiring.client().session(session.id)
    assert not isinstance(refused.value, NoSuchSession)


async def test_one_stray_404_is_no_deletion_of_an_older_session(service, session, wiring):
    for _ in range(100):
        service.session()
    service.faults.refuse(404, html=True)
    assert (await wiring.client().session(session.id))["id"] == session.id


async def test_a_missing_workspace_is_not_an_empty_list_of_threads(service, session, wiring):
    service.workspaces = {"wrkspc_1"}
    with pytest.raises(ServiceError, match=r"404.*--workspace"):
        await anext(wiring.client(workspace="wrkspc_2").threads(session.id, Priority.VIEW))


async def test_a_plain_text_404_is_not_blamed_on_a_proxy(service, tmp_path):
    async with (
        listening(replying("404 Not Found", lambda: [b"404 page not found"])) as address,
        aclosing(Wiring(f"http://{address}", service.key, tmp_path).client()) as client,
    ):
        with pytest.raises(ServiceError, match=r"404: Not Found.*BASE_URL") as refused:
            await client.session("sesn_1")
    assert "proxy" not in str(refused.value)


@pytest.mark.parametrize("how", ["deleted", "archived"])
@pytest.mark.parametrize(
    ("action", "argument"), [("message", "Hello"), ("interrupt", None), ("set_budget", 900)]
)
async def test_an_action_on_a_session_that_ended_unnoticed_says_so(
    service, session, wiring, how, action, argument
):
    live = await wiring.attach(session)
    if how == "deleted":
        session.deleted = True
    else:
        session.archived_at = session.created_at
    getattr(wiring.supervisor.visited[live], action)(argument)
    await until(lambda: wiring.told)
    assert wiring.told[0].endswith(f"was refused: the session was {how}.")
    assert live.session.ended == how


async def test_an_answer_to_a_session_deleted_unnoticed_finds_that_out(session, wiring):
    session.primary.asks("bash", command="ls")
    live = await wiring.attach(session)
    await until(lambda: wiring.queue)
    session.deleted = True
    wiring.inbox.answer(wiring.inbox.requests, "allow")
    await until(lambda: live.session.ended == "deleted" and not wiring.queue)
