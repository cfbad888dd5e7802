"""What is known of files from the calls that touched them, read in both directions."""

from datetime import UTC, datetime

import pytest

from monitor.protocol.events import parse_event
from monitor.state.files import files_of
from monitor.state.order import Delivery
from monitor.state.session import Session

RUN = "/work/scripts/run.sh"


def write(who, content, path=RUN, **result):
    return who, "write", {"file_path": path, "content": content}, result


def edit(who, old, new, fails=False, **more):
    given = {"file_path": RUN, "old_string": old, "new_string": new} | more
    return who, "edit", given, {"is_error": fails}


def read(who, text="", **more):
    return who, "read", {"file_path": RUN} | more, {"content": [{"type": "text", "text": text}]}


def asks(step):
    return *step[:3], None


@pytest.fixture(params=[False, True], ids=["oldest first", "newest first"])
def after(request):
    def play(*steps):
        session, events = Session("sesn"), []
        for n, (who, tool, given, result) in enumerate(steps):
            call = {"id": f"c{n}", "type": "agent.tool_use", "name": tool, "input": given}
            events.append((who, call))
            if result is not None:
                reply = {"id": f"r{n}", "type": "agent.tool_result", "tool_use_id": f"c{n}"}
                events.append((who, reply | result))
        for n, (who, raw) in list(enumerate(events))[:: -1 if request.param else 1]:
            at = datetime.fromtimestamp(1e9 + n, UTC).isoformat()
            event = parse_event(raw | {"processed_at": at})
            session.add(session.threads.child(who), [event], Delivery())
            files_of(session)
        return session

    return play


CLASHES = {
    "another changed it since": ([read("a"), write("b", "x")], ("b", "read")),
    "since this one wrote it": ([write("a", "x"), edit("b", "x", "y")], ("b", "write")),
    "and this one never looked": ([write("b", "x")], ("b", None)),
    "it has read it again": ([read("a"), write("b", "x"), read("a")], None),
    "its own change came last": ([write("b", "x"), write("a", "y")], None),
    "the other's change failed": ([read("a"), edit("b", "x", "y", fails=True)], None),
    "the other's change has not run": ([read("a"), asks(write("b", "x"))], None),
    "the other only read it": ([read("a"), read("b")], None),
    "another file": ([read("a"), write("b", "x", "/work/run.sh")], None),
    "spelt another way": ([write("b", "x", "//work/x/../scripts/./run.sh")], ("b", None)),
}


@pytest.mark.parametrize(("steps", "expected"), CLASHES.values(), ids=CLASHES)
def test_a_change_that_the_caller_has_not_seen(after, steps, expected):
    session = after(*steps, asks(edit("a", "x", "z")))
    clash = files_of(session).clash(session.approvals.calls[f"c{len(steps)}"])
    assert (clash and (clash.change.thread.id, clash.seen and clash.seen.tool)) == expected


CONTENTS = {
    "the last write": ([write("a", "one"), write("b", "two")], "two"),
    "with edits": ([write("a", "x x"), edit("b", "x", "y"), edit("a", "y x", "z")], "z"),
    "everywhere": ([write("a", "x x"), edit("a", "x", "y", replace_all=True)], "y y"),
    "but not failed ones": ([write("a", "x"), edit("a", "x", "y", fails=True)], "x"),
    "a later read": ([write("a", "x"), read("b", "by bash")], "by bash"),
    "but not of a part": ([write("a", "x"), read("b", "part", view_range=[1, 2])], "x"),
    "a numbered read": ([read("a", "  1\tx\n  2\t\tz"), edit("a", "x", "y")], "y\n\tz\n"),
    "edits alone": ([edit("a", "x", "y")], None),
    "an edit that does not fit": ([write("a", "x"), edit("a", "q", "y")], None),
    "an edit that explodes": (
        [write("a", "x" * 9999), edit("a", "x", "x" * 9999, replace_all=True)],
        None,
    ),
}


@pytest.mark.parametrize(("steps", "expected"), CONTENTS.values(), ids=CONTENTS)
def test_the_content_last_seen(after, steps, expected):
    files = files_of(after(*steps))
    content = files.content(*files.named("run.sh"))
    assert content.text == expected
    assert bool(content.why_unknown) == (expected is None)


@pytest.mark.parametrize(
    ("named", "expected"),
    [
        ("run.sh", ["/work/run.sh", RUN]),
        ("./scripts/run.sh", [RUN]),
        ("../scripts/run.sh", [RUN]),
        ("~/scripts/run.sh", [RUN]),
        ("/work/run.sh", ["/work/run.sh"]),
        ("/run.sh", []),
        ("ripts/run.sh", []),
        ("/anywhere/notes.md", ["notes.md"]),
    ],
)
def test_the_files_that_a_command_may_mean(after, named, expected):
    session = after(write("a", ""), write("a", "", "/work/run.sh"), write("a", "", "notes.md"))
    assert [file.path for file in files_of(session).named(named)] == expected


def test_a_trimmed_session_forgets_the_changes_that_it_no_longer_holds(after):
    session = after(write("a", "", "/old"), *(write("a", "", "/new") for _ in range(3)))
    session.trim(recent=2)
    assert list(files_of(session).changed) == ["/new"]
