"""No screen says that nothing waits before that is known, and none reads while it draws."""

import traceback

import pytest

from monitor.sync.session.following import LiveSession
from monitor.sync.tasks import Tasks


@pytest.mark.parametrize("screen", ["session", "overview"])
async def test_the_queue_key_gives_no_all_clear_before_the_check(
    service, session, operator, screen
):
    release = service.faults.hold("any")
    await (operator.opens(session.id) if screen == "session" else operator.watches())
    await operator.presses("a")
    await operator.sees("Requests may still be unread.")
    release.set()
    await operator.sees("Nothing waits for you.")
    await operator.presses("a")
    await operator.sees("No request is waiting.")


async def test_drawing_starts_no_read(session, operator, monkeypatch):
    callers = []

    def note_callers(owner, name):
        original = getattr(owner, name)

        def noting(*arguments):
            callers.extend(frame.f_code.co_name for frame, _ in traceback.walk_stack(None))
            return original(*arguments)

        monkeypatch.setattr(owner, name, noting)

    note_callers(Tasks, "start")
    note_callers(LiveSession, "study")
    session.delivers("report.md", b"All green")
    session.spawn("runner").asks("bash", command="ls")
    await operator.attaches(session)
    await operator.presses("F", "tab")
    await operator.sees("All green")
    await operator.presses("a")
    await operator.sees("Approvals · 1 of 1")
    assert "catch_up" in callers
    assert not {"draw", "redraw", "render_lines"}.intersection(callers)
