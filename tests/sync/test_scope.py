"""A session outside --metadata is never answered."""

from dataclasses import replace

from monitor.sync.fleet.schedule import PollSchedule
from monitor.sync.fleet.scope import Scope
from tests.wiring import BRISK, until

ANA = (("owner", "ana"),)
NO_LISTS = replace(BRISK, listing=600, sweep=600)


def owned(service, owner):
    session = service.session(owner)
    session.metadata = {"owner": owner}
    session.user_says("Go.")
    return session


async def watch(wiring, *named, pacing=BRISK, **rules):
    wiring.new_supervisor(many=True, pacing=pacing, **rules).start()
    schedule = PollSchedule(wiring.fleet, Scope(tuple(s.id for s in named), metadata=ANA))
    schedule.start()
    await until(lambda: schedule.coverage.is_whole)


async def test_other_sessions_are_not_even_read(service, wiring):
    others = [owned(service, "ben"), service.session()]
    hers = owned(service, "ana")
    for session in (*others, hers):
        session.primary.asks("bash", command="ls")
    await watch(wiring, allow=["bash:ls"])
    await until(lambda: hers.answers)
    assert not [r for r in service.received for other in others if other.id in r.path]


async def test_naming_a_session_does_not_bring_it_into_scope(service, wiring):
    his, hers = owned(service, "ben"), owned(service, "ana")
    for command in ("ls", "make"):
        his.primary.asks("bash", command=command)
    await watch(wiring, his, hers, allow=["bash:ls"])
    hers.primary.asks("bash", command="ls")
    await until(lambda: hers.answers)
    assert (his.answers, wiring.queue) == ([], [])
    assert wiring.told == [f"{his.id} does not match --metadata, so its requests are left out."]


async def test_a_session_leaves_and_returns_with_its_metadata(service, wiring):
    session = owned(service, "ana")
    call = session.primary.asks("bash", command="make")
    await watch(wiring)
    await until(lambda: wiring.queue == [call.id])
    session.metadata = {"owner": "ben"}
    await until(lambda: not (wiring.fleet.sessions or wiring.queue or service.streams))
    session.metadata = {"owner": "ana"}
    await until(lambda: wiring.queue == [call.id])


async def test_a_change_that_no_list_has_shown_yet_stops_a_rule(service, wiring):
    session = owned(service, "ana")
    await watch(wiring, pacing=NO_LISTS, allow=["bash:ls"])
    await until(lambda: session.primary.watchers)
    session.metadata = {}
    session.primary.asks("bash", command="ls")
    live = wiring.fleet.sessions[session.id]
    await until(lambda: not live.is_in_scope and not wiring.inbox.in_flight)
    assert (session.answers, wiring.queue) == ([], [])


async def test_an_answer_that_is_being_retried_is_withdrawn(service, wiring):
    session = owned(service, "ana")
    session.primary.asks("bash", command="make")
    await watch(wiring, pacing=NO_LISTS, first_pause=0.2)
    await until(lambda: wiring.queue)
    service.faults.refuse(503, on="post")
    [answer] = wiring.inbox.answer(wiring.inbox.requests, "allow")
    await until(lambda: wiring.inbox.held_up)
    session.metadata = {"owner": "ben"}
    await until(lambda: not wiring.inbox.in_flight)
    assert session.answers == []
    assert "no longer matches --metadata" in answer.complaint
