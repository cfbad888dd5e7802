"""The list of sessions."""

import gc
import weakref
from collections import Counter

from monitor.protocol.events import Event


def checks(service):
    return Counter(request.path for request in service.received if request.path.endswith("/events"))


async def test_it_lists_filters_attaches_and_comes_back(service, operator):
    old = service.session("Upgrade Django")
    old.spawn("reviewer").asks("bash", command="ls")
    service.session("Write notes").spends(42)
    await operator.opens(None, size=(130, 30))
    await operator.sees("1 waiting", "$0.42", "Engineering Lead")
    assert operator.screen.index("Write notes") < operator.screen.index("Upgrade Django")
    assert "reviewer: bash  ls" in operator.row_with("Upgrade Django")
    await operator.types("djan\n")
    await operator.sees("1 approval waiting")
    assert operator.session.id == old.id
    await operator.presses("S")
    await operator.sees("Write notes")
    await operator.until(lambda: not service.streams)


async def test_only_rows_in_sight_are_checked_and_each_once(service, operator):
    for number in range(250):
        service.session(f"job {number:03}")
    await operator.opens(None, size=(80, 24))
    rows = operator.app.screen.choices
    await operator.until(lambda: len(checks(service)) == rows.size.height > 0)
    await operator.presses("down", "up")
    await operator.sees("100 sessions so far")
    assert list(checks(service).values()) == [1] * rows.size.height
    await operator.pastes("job 003")
    await operator.until(lambda: operator.screen.count("job 003") == 2)


async def test_picking_sends_nothing_and_opens_no_stream(service, operator):
    session = service.session("Deploy")
    session.spawn("reviewer").asks("bash", command="ls")
    await operator.opens(None, allow=["bash:ls"])
    await operator.sees("1 waiting")
    service.session("Newer")
    await operator.presses("ctrl+r")
    await operator.sees("Newer", "2 sessions")
    await operator.until(lambda: sum(checks(service).values()) >= 3)
    assert {request.traffic for request in service.received} == {"read"}


async def test_a_list_that_fails_later_says_how_to_try_again(service, operator):
    service.session("Deploy")
    await operator.opens(None)
    await operator.sees("not started")
    service.faults.refuse(403)
    await operator.presses("ctrl+r")
    await operator.sees("The list could not be read.", "Ctrl+R tries again.")
    await operator.presses("ctrl+r")
    await operator.sees("Deploy")
    await operator.no_longer_sees("Ctrl+R tries again.")


async def test_an_empty_list_points_the_way(operator):
    await operator.opens(None)
    await operator.sees("session-monitor start", "session-monitor demo")


async def test_a_refusal_at_first_ends_the_program_with_its_words(service, operator):
    service.keys = set()
    await operator.opens(None)
    await operator.until(lambda: operator.has_left)
    assert "set ANTHROPIC_API_KEY to a valid credential" in operator.app.return_value


async def test_a_session_that_has_gone_since_it_was_listed_says_so(service, operator):
    session = service.session("Gone")
    await operator.opens(None)
    await operator.sees("Gone")
    session.delete()
    await operator.presses("enter")
    await operator.sees("The session was deleted.")
    await operator.presses("S")
    await operator.sees("pick a session")


async def test_rules_and_the_draft_stay_with_their_own_session(service, operator):
    first, other = service.session("First"), service.session("Other")
    other.primary.asks("read", file_path="a")
    await operator.attaches(first, allow=["write", "read"])
    await operator.presses("L", "x", "escape", "m")
    await operator.types("hello")
    await operator.presses("escape")
    for title in ("Other", "First"):
        await operator.presses("S")
        await operator.sees(title, "2 sessions")
        await operator.types(title)
        await operator.presses("enter")
        await operator.sees("● live")
        rules = list(map(str, operator.inbox.rulebook.rules(operator.session.id)))
        assert rules == (["read"] if title == "First" else [])
    await operator.presses("m")
    await operator.sees("hello")
    assert other.answers == []


async def test_escape_clears_the_filter_and_then_quits(service, operator):
    service.session("Write notes")
    await operator.opens(None)
    await operator.sees("Write notes")
    await operator.types("django")
    await operator.no_longer_sees("Write notes")
    await operator.presses("escape")
    await operator.sees("Write notes")
    await operator.presses("escape")
    await operator.until(lambda: operator.has_left)


async def test_stray_typing_attaches_to_nothing_that_a_rule_would_answer(service, operator):
    session = service.session("Deploy")
    session.primary.asks("bash", command="git push")
    await operator.opens(None, allow=["bash:git push"])
    await operator.sees("1 waiting")
    await operator.types("y\n")
    await operator.waits(2)
    assert (operator.view, session.answers) == ("Overview", [])
    await operator.presses("enter")
    await operator.until(lambda: session.answers)


async def test_a_session_that_is_left_is_freed(session, operator):
    await operator.attaches(session, allow=["bash:ls"])
    for _ in range(4):
        assert await session.primary.asks("bash", command="ls").decided()
    for number in range(300):
        session.primary.says(f"step {number}")
    await operator.sees("step 299")
    held = [weakref.ref(each) for each in (operator.app.home, operator.session.primary.transcript)]
    answers = operator.inbox.answers_in(operator.session)
    held += [weakref.ref(answer.request.call.event.shelf.file) for answer in answers]
    oldest = [e["id"] for e in session.primary.events[:-20] if e["type"] == "agent.message"]
    await operator.presses("S")
    await operator.sees("pick a session")

    def is_freed():
        gc.collect()
        events = {each.id for each in gc.get_objects() if type(each) is Event and each.at}
        return not any(ref() for ref in held) and events.isdisjoint(oldest)

    await operator.until(is_freed)


async def test_the_lists_count_is_the_queues(service, operator):
    session = service.session("Long")
    session.spawn("buried").asks("bash", command="ls")
    (stopped := session.spawn("stopped")).asks("bash", command="ls")
    stopped.interrupted()
    for number in range(300):
        session.primary.says(f"step {number}")
    await operator.opens(None)
    await operator.sees("buried: bash", "1 waiting")
    await operator.presses("enter")
    await operator.sees("1 approval waiting", "step 299")
    assert len(operator.inbox.requests) == len(session.open_requests) == 1
