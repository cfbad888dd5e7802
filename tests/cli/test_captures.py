"""The installed program, in an 80x24 terminal, attached to captures of the real service."""

import pytest

from tests.captures import ASKING, TWO_CHILDREN, load, serve
from tests.terminal import PROGRAM, Terminal


@pytest.fixture
async def captures(recordings, monkeypatch):
    captures = load(recordings)
    async with serve(captures) as url:
        monkeypatch.setenv("ANTHROPIC_BASE_URL", url)
        yield captures


async def test_the_captured_request_gets_the_captured_answer(captures):
    capture = captures[ASKING]
    with Terminal(PROGRAM, ASKING, size=(80, 24)) as terminal:
        await terminal.shows("web_search_exa")
        await terminal.press_until("y", lambda: capture.received)
        await terminal.shows("936")  # in the reply, which comes on the stream
    call = "sevt_01FH8SyMCJy9ABg2tCLTPTmB"
    assert capture.received == [
        {"type": "user.tool_confirmation", "tool_use_id": call, "result": "allow"}
    ]


async def test_the_captured_threads_are_shown(captures):
    with Terminal(PROGRAM, TWO_CHILDREN, size=(80, 24)) as terminal:
        await terminal.shows("ALPHA approval succeeded")
        await terminal.shows("rec78f-beta")
        terminal.type("j")
        await terminal.shows("Now I'll report to the coordinator")  # only in the child's capture
    assert captures[TWO_CHILDREN].received == []
