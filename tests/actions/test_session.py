"""Actions on a session that is not open, as a script or the overview runs them."""

import pytest

from monitor.actions.session import NotDone, SessionActions
from monitor.api.client import NoSuchSession
from monitor.api.errors import ServiceError


@pytest.fixture
def actions(wiring, session):
    return SessionActions(wiring.new_supervisor().fleet.get_or_add(session.id))


def finish(session, text="Go on."):
    session.user_says(text)
    session.primary.rests()


@pytest.mark.parametrize("fault", ["lose_reply", "lose_request"])
async def test_a_message_like_an_earlier_one_is_sent_exactly_once(service, session, actions, fault):
    finish(session, "again")
    getattr(service.faults, fault)()
    if fault == "lose_request":
        with pytest.raises(ServiceError, match="may not have arrived") as raised:
            await actions.message("again")
        assert raised.value.may_have_acted
    await actions.message("again")
    assert session.messages == ["again"]


@pytest.mark.parametrize(
    ("state", "action", "cause"),
    [
        (lambda s: s.primary.asks("bash", command="ls"), ("message", "hi"), "is answered"),
        (lambda s: s.spends(500), ("message", "hi"), "at its budget"),
        (lambda s: s.spends(300), ("set_budget", 300), r"at least \$3.01"),
        (lambda s: s.set_budget(None), ("set_budget", 900), "cannot give it one"),
        (lambda s: s.set_budget(None), ("remove_budget",), "no budget to remove"),
        (lambda s: None, ("archive",), "Interrupt it first"),
        (lambda s: None, ("message", " \n"), "empty"),
        (lambda s: s.archive(), ("message", "hi"), "was archived"),
        (lambda s: s.archive(), ("interrupt",), "was archived"),
        (lambda s: s.archive(), ("set_budget", 500), "was archived"),
    ],
)
async def test_a_refusal_names_its_cause(session, actions, state, action, cause):
    session.user_says("Work.")
    state(session)
    with pytest.raises(NotDone, match=cause):
        await getattr(actions, action[0])(*action[1:])
    assert session.messages == session.interrupts == []


async def test_a_session_that_does_not_exist_is_named(session, actions):
    session.delete()
    with pytest.raises(NoSuchSession, match=session.id):
        await actions.archive()


@pytest.mark.parametrize("reply_is_lost", [False, True])
async def test_the_budget_is_set_and_removed_and_the_session_archived(
    service, session, actions, reply_is_lost
):
    finish(session)
    for action, budget in [(lambda: actions.set_budget(900), 900), (actions.remove_budget, None)]:
        if reply_is_lost:
            service.faults.lose_reply()
        await action()
        assert session.budget == actions.session.budget == budget
    if reply_is_lost:
        service.faults.lose_reply()
    await actions.archive()
    assert session.archived_at
    assert actions.session.ended == "archived"
    await actions.archive()  # which changes nothing


async def test_an_interrupted_session_is_archived_though_its_status_lags(service, session, actions):
    session.spawn("writer")
    await actions.interrupt()
    service.faults.refuse(400, on="post", message="Still running")
    await actions.archive()
    assert (session.interrupts, session.status) == ([None], "terminated")


async def test_read_only_sends_nothing(service, wiring, session):
    actions = SessionActions(wiring.new_supervisor(read_only=True).fleet.get_or_add(session.id))
    for action in (actions.message("hi"), actions.interrupt(), actions.set_budget(900)):
        with pytest.raises(NotDone, match="--read-only"):
            await action
    assert service.received == []
