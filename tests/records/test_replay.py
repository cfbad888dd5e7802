"""Files as people really have them."""

import json
from pathlib import Path

import pytest

from monitor.protocol.wire import MAX_BYTES
from monitor.records.decisions import DecisionLog
from monitor.records.replay import Unreadable, replay

FIXTURES = Path(__file__).parents[1] / "fixtures"


def lines(events):
    return "".join(json.dumps(event) + "\n" for event in events)


LAYOUTS = {
    "lines": lines,
    "array": json.dumps,
    "indented array": lambda events: json.dumps(events, indent=2),
    "page": lambda events: json.dumps({"data": events, "next_page": None}, indent=1),
    "page, newest first": lambda events: json.dumps({"data": events[::-1]}),
    "stream": lambda events: (
        ": connected\n\n"
        + "".join(f"event: message\ndata: {json.dumps(event)}\n\n" for event in events)
    ),
}
SAVINGS = {
    "clean": str.encode,
    "byte-order mark": lambda text: text.encode("utf-8-sig"),
    "PowerShell": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "CRLF": lambda text: text.replace("\n", "\r\n").encode(),
    "blank lines": lambda text: ("\n" + text.replace("\n", "\n\n")).encode(),
    "no last newline": lambda text: text.rstrip().encode(),
}


@pytest.fixture(params=["current", "earlier"])
def events(service, request):
    session = service.session(dialect=request.param)
    reviewer = session.spawn("reviewer", "レビュー\u2028please")
    reviewer.reports("Found it")
    reviewer.asks("bash", command="ls")
    return session.primary.events


@pytest.fixture
def opened(tmp_path):
    def open_(content):
        path = tmp_path / "saved"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return replay([path])

    return open_


def read(saved):
    return [entry.event.raw for entry in saved.session.primary.transcript.everything.entries]


@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_layout_gives_the_same_session_however_it_was_saved(opened, events, layout):
    for saving, save in SAVINGS.items():
        saved = opened(save(LAYOUTS[layout](events)))
        threads, approvals = saved.session.threads, saved.session.approvals
        assert (read(saved), saved.problems) == (events, []), saving
        assert list(map(threads.label, threads.all)) == ["Engineering Lead", "reviewer"]
        assert [approvals.thread_of(call) for call in approvals.waiting.requests] == threads.all[1:]


def test_a_broken_line_is_reported_by_number_and_the_rest_opens(opened, events):
    saved = opened(lines(events[:2]) + '{"id": oops}\n' + lines(events[2:]) + '{"id": "sevt_cut')
    assert read(saved) == events
    problems = [problem.partition(": ")[2] for problem in saved.problems]
    assert problems == ["line 3 is not valid JSON", f"line {len(events) + 2} is cut off"]


@pytest.mark.parametrize("content", ["", "[]", "hello\n", '{"type": "module"}', b"\x89PNG\0\xff"])
def test_a_file_with_no_events_says_so(opened, content):
    with pytest.raises(Unreadable, match="holds no events"):
        opened(content)


def test_a_newer_export_says_to_upgrade(opened):
    with pytest.raises(Unreadable, match=r"version 2 export.*upgrade"):
        opened((FIXTURES / "export-v1.jsonl").read_text().replace('"version":1', '"version":2', 1))


def test_an_export_that_was_cut_between_lines_says_so(opened):
    kept = (FIXTURES / "export-v1.jsonl").read_text().splitlines(keepends=True)[:-3]
    assert "stops before its end" in opened("".join(kept)).problems[0]


def test_a_version_1_export_and_decision_log_open_whole():
    saved = replay([FIXTURES / "export-v1.jsonl"])
    session = saved.session
    assert (session.title, saved.problems) == ("Fix flaky checkout tests", [])
    sizes = {session.threads.label(t): len(t.transcript.by_id) for t in session.threads.all}
    assert sizes == {"Engineering Lead": 22, "reviewer": 17}
    decisions = DecisionLog(FIXTURES / "decisions-v1.jsonl").of_session(session.id)
    assert [
        (d.tool, d.result, d.by, session.approvals.answer(d.call).answer) for d in decisions
    ] == [
        ("read", "allow", "rule", "allow"),
        ("bash", "deny", "key", "deny"),
    ]


def test_one_fault_in_an_array_on_one_line_costs_one_event(opened, events):
    saved = opened(json.dumps(events).replace(f'"id": "{events[3]["id"]}"', '"id" oops', 1))
    assert read(saved) == events[:3] + events[4:]
    assert [problem.partition(": ")[2] for problem in saved.problems] == [
        "line 1 is not valid JSON"
    ]


def test_an_event_with_no_id_is_kept_after_a_broken_line(opened):
    assert read(opened('garbage\n{"type": "agent.thinking"}')) == [{"type": "agent.thinking"}]


@pytest.mark.parametrize("shape", ["[\n{},\n", "data: {}\n\nevent: mess"])
def test_a_file_that_stops_between_events_says_so(opened, events, shape):
    saved = opened(shape.replace("{}", json.dumps(events[0])))
    assert read(saved) == events[:1]
    assert "is cut off" in saved.problems[0]


def test_files_of_different_sessions_are_refused(tmp_path):
    (other := tmp_path / "other").write_text('{"type": "session", "id": "sesn_other"}')
    with pytest.raises(Unreadable, match=r"different sessions .*sesn_other"):
        replay([FIXTURES / "export-v1.jsonl", other])


def test_a_file_that_cannot_be_read_is_named_with_the_cause(tmp_path):
    with pytest.raises(Unreadable, match="missing: No such file"):
        replay([tmp_path / "missing"])


def test_a_saved_error_reply_is_called_one(opened):
    with pytest.raises(Unreadable, match="it holds an error reply from the service"):
        opened('{"type": "error", "error": {"type": "not_found_error", "message": "no"}}')


def test_a_mistake_at_the_very_end_is_not_called_a_cut(opened, events):
    saved = opened(lines(events[:1]) + '{"id": "sevt_last",}\n')
    assert saved.problems[0].endswith("line 2 is not valid JSON")


@pytest.mark.parametrize("layout", LAYOUTS)
def test_the_limit_is_on_an_event_and_not_on_its_file(opened, layout):
    events = [
        {"id": f"sevt_{n}", "type": "agent.future", "processed_at": f"2026-01-01T00:00:0{n}Z"}
        | {"text": "x" * size}
        for n, size in enumerate([MAX_BYTES - 200, 2**18, 0, 2**18])
    ]
    saved = opened(LAYOUTS[layout](events))
    assert saved.problems == []
    assert [event["id"] for event in read(saved)] == [event["id"] for event in events]
