"""However a session's pages and connections are split, repeated and shuffled, state is the same."""

from itertools import count

from hypothesis import given, settings
from hypothesis import strategies as st

from monitor.protocol.events import parse_event
from monitor.protocol.resources import ThreadInfo
from monitor.state.activity import status
from monitor.state.order import Delivery
from monitor.state.session import Session
from tests.simulator import Service


def on_first_call(need, act):
    def step(session, thread):
        for call in [call for call in thread.waiting.values() if call.needs == need][:1]:
            act(call)

    return step


STEPS = {
    "says": lambda _, thread: thread.says("words"),
    "uses": lambda _, thread: thread.uses("read", file_path="a").returns("text"),
    "asks": lambda _, thread: thread.asks("bash", command="ls"),
    "asks and goes on": lambda _, thread: thread.asks("bash", command="ls", idle=False),
    "asks for a custom tool": lambda _, thread: thread.asks("deploy", custom=True),
    "calls a custom tool": lambda _, thread: thread.calls_custom("lookup"),
    "is allowed": on_first_call("answer", lambda call: call.answered_elsewhere("allow")),
    "is denied": on_first_call("answer", lambda call: call.answered_elsewhere("deny")),
    "gets a result": on_first_call("result", lambda call: call.returns("text")),
    "rests": lambda _, thread: thread.rests(),
    "is interrupted": lambda _, thread: thread.interrupted(),
    "terminates": lambda _, thread: thread.address and thread.terminates(),
    "ties": lambda session, _: session.service.faults.skew(0),
    "runs backwards": lambda session, _: session.service.faults.skew(-0.03),
}
scripts = st.lists(
    st.tuples(st.integers(0, 3), st.sampled_from(list(STEPS))), min_size=5, max_size=40
)


def played(script, dialect, async_tools):
    ticks = count()
    service = Service(clock=lambda: 1_800_000_000 + next(ticks) / 1000)
    session = service.session(dialect=dialect, async_tools=async_tools)
    threads = [session.primary, *(session.spawn(name) for name in ("a", "b", "b"))]
    for who, step in script:
        STEPS[step](session, threads[who])
    return session


def pages_of(thread, start, end, draw):
    """One connection, or one walk through pages in either direction."""
    events = [parse_event(raw) for raw in thread.events[start:end]]
    delivery, size = Delivery(backwards=draw(st.booleans())), draw(st.integers(1, 12))
    ordered = events[::-1] if delivery.backwards else events
    return [(thread, ordered[at : at + size], delivery) for at in range(0, len(ordered), size)]


def deliveries_over(thread, draw):
    """They overlap by an event at least, as the monitor's readings do. Some are repeats."""
    places = st.integers(0, len(thread.events) - 1)
    cuts = sorted(draw(st.lists(places, max_size=3)))
    spans = list(zip([0, *cuts], [*cuts, len(thread.events)], strict=True))
    spans += [sorted(pair) for pair in draw(st.lists(st.tuples(places, places), max_size=2))]
    return [pages_of(thread, start, end + 1, draw) for start, end in spans]


@settings(max_examples=150)
@given(scripts, st.sampled_from(["current", "earlier"]), st.booleans(), st.data())
def test_any_reading_gives_the_simulators_truth(script, dialect, async_tools, data):
    truth = played(script, dialect, async_tools)
    deliveries = [
        delivery
        for thread in truth.threads.values()
        for delivery in deliveries_over(thread, data.draw)
    ]
    turns = [iter(delivery) for delivery in deliveries]
    order = [index for index, delivery in enumerate(deliveries) for _ in delivery]
    data.draw(st.randoms(use_true_random=True)).shuffle(order)

    session = Session(truth.id)
    session.threads.update(ThreadInfo(id=truth.primary.id))
    for index in order:
        thread, page, delivery = next(turns[index])
        session.add(session.threads.get_or_add(thread.id), page, delivery)
        queue = session.approvals.waiting.requests  # at every step, so that a stale cache shows
        assert len({call.id for call in queue}) == len(queue)

    assert [thread.id for thread in session.threads.all] == list(truth.threads)
    for true in truth.threads.values():
        thread = session.threads.get(true.id)
        read = [entry.event.id for entry in thread.transcript.everything.entries]
        assert read == [event["id"] for event in true.events]
        assert (status(session, thread), thread.agent_name or true.name) == (true.status, true.name)
    waiting, thread_of = session.approvals.waiting, session.approvals.thread_of
    for calls, need in ((waiting.requests, "answer"), (waiting.results, "result")):
        expected = [(c.id, c.thread.id) for c in truth.waiting.values() if c.needs == need]
        assert [(call.id, thread_of(call).id) for call in calls] == expected
    assert waiting.unread == {}
