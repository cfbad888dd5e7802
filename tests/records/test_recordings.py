"""Captures of the real service, read into state."""

import pytest

from monitor.records.replay import replay
from monitor.state.activity import stage

EVENT_FILES = ["april-bash.sse", "april-send-reply.json", "termination.sse", "builtin-tool.jsonl"]
EVENT_FILES += ["custom-tool.jsonl", "mcp-ask-allow.jsonl"]
EVENT_FILES += ["two-children-session.sse", "two-children-child.sse"]


def story(session, thread):
    def told(event):
        call = session.approvals.calls.get(event.id)
        return f"{call.use.tool} {stage(session, call)}" if call else event.type

    return [told(entry.event) for entry in thread.transcript.story.entries]


@pytest.mark.parametrize("name", EVENT_FILES)
async def test_each_opens_on_screen_with_nothing_malformed_or_waiting(recordings, operator, name):
    saved = replay([recordings / name])
    assert saved.problems == []
    await operator.replays(recordings / name, size=(120, 60))
    await operator.presses("v")
    await operator.sees("REPLAY", "Nothing was waiting")
    assert "malformed" not in operator.screen


@pytest.mark.parametrize(
    ("name", "call"),
    [
        ("april-bash.sse", "bash ran"),
        ("builtin-tool.jsonl", "bash ran"),
        ("custom-tool.jsonl", "custom:get_weather ran"),
        ("mcp-ask-allow.jsonl", "mcp:exa/web_search_exa ran"),
    ],
)
def test_a_call_its_answer_and_its_result_are_one_entry(recordings, name, call):
    session = replay([recordings / name]).session
    entries = [entry for entry in story(session, session.primary) if entry != "agent.thinking"]
    assert entries == ["user.message", call, "agent.message"]
    assert (session.status, session.stop_reason) == ("idle", "end_turn")


def test_the_request_waits_in_a_capture_that_stops_before_its_answer(recordings, tmp_path):
    text = (recordings / "mcp-ask-allow.jsonl").read_text()
    cut = tmp_path / "cut.jsonl"
    cut.write_text(text[: text.rindex("\n", 0, text.index("user.tool_confirmation"))])
    [request] = replay([cut]).session.approvals.waiting.requests
    assert request.use.tool == "mcp:exa/web_search_exa"


@pytest.mark.parametrize("direction", [1, -1])
def test_a_childs_stream_joins_the_sessions(recordings, direction):
    session = replay([recordings / name for name in EVENT_FILES[-2:][::direction]]).session
    labels = [session.threads.label(thread) for thread in session.threads.all]
    assert labels == ["rec78f-coordinator", "rec78f-alpha", "rec78f-beta"]
    assert story(session, session.threads.all[1]) == [
        "user.tool_confirmation",
        "agent.tool_result",
        "agent.message",
        "agent.thread_message_sent",
    ]
    assert session.approvals.waiting.unread == {}
    assert not any(thread.transcript.previews for thread in session.threads.all)


def test_a_session_object_beside_a_capture_gives_its_title(recordings):
    session = replay([recordings / "april-session.json", recordings / "april-bash.sse"]).session
    assert session.title == session.info.title
    assert session.threads.label(session.primary) == session.info.agent.name
