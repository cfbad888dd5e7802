"""Watching sessions that are deleted, on a service whose 404 says only "not found"."""

import pytest

from tests.wiring import until


async def paths_read_while(service, session, is_read_times):
    start = len(service.received)
    await until(lambda: sum(session.id in r.path for r in service.received[start:]) > is_read_times)
    return [request.path for request in service.received[start:]]


@pytest.mark.parametrize("page_size", [2, 100])
@pytest.mark.parametrize("are_named", [False, True])
async def test_deleted_sessions_cost_no_more_reads(service, wiring, are_named, page_size):
    service.faults.terse_errors, service.page_size = True, page_size
    stays, resting, working, asking = sessions = [service.session() for _ in range(4)]
    for session in sessions:
        session.user_says("Go.")
    stays.primary.rests()
    resting.primary.rests()
    asking.primary.asks("bash", command="make deploy")
    schedule = await wiring.watch(*sessions * are_named, allow=["bash:ls"])
    gone = [wiring.fleet.sessions[session.id].session for session in (resting, working, asking)]
    for session in (resting, working, asking):
        session.delete()
    await until(lambda: all(session.ended == "deleted" for session in gone))
    await until(lambda: schedule.coverage.total == (4 if are_named else 1))
    await paths_read_while(service, stays, is_read_times=2)  # reads under way come to an end
    paths = await paths_read_while(service, stays, is_read_times=6)
    assert not [path for path in paths if any(session.id in path for session in gone)]
    assert (wiring.queue, schedule.coverage.unreadable) == ([], 0)
    assert await stays.primary.asks("bash", command="ls").decided()
