import pytest
from hypothesis import given
from hypothesis import strategies as st

from monitor.protocol.bodies import BODIES, Malformed
from monitor.protocol.events import compress, parse_event
from monitor.protocol.wire import dumps, loads, seconds
from monitor.state.order import Delivery
from monitor.state.session import Session

FIELDS = ["id", "content", "input", "name", "stop_reason", "error", "session_thread_id", "usage"]
FIELDS += ["processed_at", "tool_use_id", "evaluated_permission", "type", "text", "event_ids"]
names = st.sampled_from(FIELDS)
values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text(max_size=3),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(names, inner, max_size=3),
    max_leaves=6,
)


@given(st.sampled_from(list(BODIES)), st.dictionaries(names, values, max_size=6))
def test_any_event_is_kept_whole_and_enters_state(type_, fields):
    raw, session = fields | {"type": type_}, Session("s")
    event = parse_event(raw)
    assert event.raw == raw
    assert event.kind in (BODIES[type_], Malformed)
    assert session.add(session.primary, [event], Delivery()) == 1
    assert [call.id for call in session.approvals.waiting.requests] in ([], [event.id])


@pytest.mark.parametrize("depth", [900, 3000, 50_000])
def test_one_event_nested_near_or_past_pythons_limits_costs_nothing_else(depth):
    deep = '{"type": "x", "input": ' + "[" * depth + "]" * depth + "}"
    page = loads(f'{{"data": [{deep}, {{"type": "y", "text": "]]"}}]}}')
    assert [parse_event(raw).excess for raw in page["data"]] == ["nested more than 256 deep", None]
    assert loads(dumps(page))["data"][1] == page["data"][1]


def test_timestamps_are_read_in_every_spelling():
    spellings = ["2026-04-01T10:00:00.500Z", "2026-04-01 10:00:00.500000+00:00"]
    assert {seconds(spelling) for spelling in spellings} == {1775037600.5}


def test_compressed_events_read_as_before():
    texts = [*(f"step {number}" for number in range(40)), "\ud800", "x" * 100_000]
    raws = [
        {"id": f"e{n}", "type": "x", "text": text, "processed_at": f"2026-03-02T09:14:{n:02}Z"}
        for n, text in enumerate(texts)
    ]
    events = [*map(parse_event, raws)]
    before = [(event.raw, event.at, event.size) for event in events]
    for _ in range(2):
        compress(events)
        assert [(event.raw, event.at, event.size) for event in events] == before
    assert len({id(event.shelf) for event in events}) == 4
