import pytest

from monitor.api.pace import Priority
from tests.soak.killed import soak_killed
from tests.soak.referee import Referee
from tests.soak.runs import soak, soak_many
from tests.wiring import until


async def test_a_short_soak(service, wiring):
    referee = await soak(service, wiring, requests=200, seed=1)
    assert (referee.answered, referee.struck.total()) == (200, 40)


async def test_a_short_soak_of_many_sessions(service, wiring):
    referee = await soak_many(service, wiring, requests=200, seed=1)
    sessions = service.sessions.values()
    assert referee.struck.total() == 40
    assert len(sessions) >= 50
    assert any(each.deleted for each in sessions)
    assert any(each.archived_at for each in sessions)


async def test_a_short_soak_of_two_monitors_that_are_killed(service, wiring):
    kills = await soak_killed(service, requests=40, seed=1)
    assert len(kills) == 3


async def test_the_soak_notices_a_request_that_is_twice_in_the_queue(service, session, wiring):
    session.primary.asks("bash", command="0")
    double = wiring.new_supervisor().fleet.get_or_add(session.id)
    await double.check(Priority.VIEW)
    await wiring.attach(session)
    await until(lambda: wiring.queue)
    referee = Referee(service, wiring.supervisor, requests=1, seed=1)
    wiring.inbox.attend(double.session)
    wiring.inbox.leave(double.session)
    with pytest.raises(AssertionError, match="twice in the queue"):
        await referee.sees_through([])
