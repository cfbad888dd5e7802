"""What the queue says beside a request's own input."""

from monitor.simulator import Answer

SCRIPT = "#!/bin/sh\nmake\nrm -rf /workspace/data\n"
LONG_TASK = "Fix the test.\n\n" + "Look at everything with care. " * 40 + "\n\nAnd do not push."
LONG_WORDS = "I ran it.\n\n" + "It fails now and then. " * 40 + "So I will delete that test."


def writes(thread, path, content):
    thread.uses("write", file_path=path, content=content).returns("ok")


async def test_a_script_that_a_command_names_is_shown_with_its_warnings(session, operator):
    writes(session.spawn("author"), "/workspace/run.sh", SCRIPT)
    call = session.spawn("runner").asks("bash", command="bash run.sh")
    await operator.attaches(session, size=(80, 24))
    await operator.opens_the_queue(1)
    await operator.sees("▲ In run.sh: deletes recursively", "rm -rf /workspace/data")
    await operator.sees("/workspace/run.sh, as last seen: author changed it")
    assert any("▲" in row and "bash run.sh" in row for row in operator.rows)
    await operator.presses("*")
    await operator.sees("Skipped 1 request with a warning")
    await operator.presses("k", "n")
    await operator.until(lambda: call.answer)


async def test_a_long_script_need_not_be_paged_through(session, operator):
    writes(session.primary, "/workspace/long.py", "print(1)\n" * 300)
    call = session.primary.asks("bash", command="python long.py")
    await operator.attaches(session, size=(80, 24))
    await operator.opens_the_queue(1)
    await operator.sees("more lines", "y allow")
    await operator.presses("y")
    await operator.until(lambda: call.answer)


async def test_a_key_does_not_count_if_the_script_changed_under_it(session, operator):
    author = session.spawn("author")
    writes(author, "/workspace/run.sh", "make\n")
    session.spawn("runner").asks("bash", command="./run.sh")
    await operator.attaches(session)
    await operator.opens_the_queue(1)
    await operator.sees("┊ make")
    timers = operator.app.held_timers = []
    operator.skips(1)
    operator.hits("y")
    await operator.until(lambda: timers)
    writes(author, "/workspace/run.sh", SCRIPT)
    await operator.sees("deletes recursively")
    operator.skips(1)
    while timers:
        timers.pop()()
    await operator.sees("what it was for has changed")
    assert not operator.has_answered


async def test_a_change_to_a_file_that_another_thread_has_changed_says_so(session, operator):
    first, second = session.spawn("first"), session.spawn("second")
    second.uses("read", file_path="/w/a.py").returns("a = 1\n")
    writes(first, "/w/a.py", "a = 3\n")
    second.asks("edit", file_path="/w/a.py", old_string="a = 1", new_string="a = 2")
    await operator.attaches(session)
    await operator.opens_the_queue(1)
    await operator.sees("⇄ first changed this file at", "after this thread last saw it")
    await operator.sees("› /w/a.py")
    assert "file_path" not in operator.screen


async def test_a_request_that_comes_back_says_how_it_was_answered(session, operator):
    worker = session.spawn("worker")
    first = worker.asks("bash", command="make deploy")
    await operator.attaches(session)
    await operator.opens_the_queue(1)
    assert "same input" not in operator.screen
    await operator.presses("r")
    await operator.types("not today\n")
    await operator.until(lambda: first.answer)
    assert session.answers == [Answer(first.id, "deny", worker.id, "not today")]
    second = worker.asks("bash", command="make deploy")
    await operator.opens_the_queue(1)
    await operator.sees("The same input was asked at", "and denied: “not today”")
    second.answered_elsewhere("allow")
    second.returns("ok")
    worker.asks("bash", command="make deploy")
    await operator.sees("Closed: allowed elsewhere", "Approvals · 1 waiting")
    await operator.presses("j")
    await operator.sees("and allowed (before that, denied 1×)")


async def test_the_task_and_the_words_use_the_room_and_keep_their_ends(session, operator):
    worker = session.spawn("worker", LONG_TASK)
    worker.says(LONG_WORDS)
    worker.asks("bash", command="git rm tests/test_flaky.py")
    await operator.attaches(session, size=(80, 24))
    await operator.opens_the_queue(1)
    await operator.sees("Task  Fix the test.", "do not push.", "I will delete that test.")
    assert "I ran it." not in operator.screen
    assert worker.id not in operator.screen
    await operator.presses("tab")
    await operator.sees("its task, and what it said", "Fix the test.")
    await operator.presses("pagedown")
    await operator.sees("I ran it.")
    await operator.presses("escape")
    await operator.is_on("Queue")


async def test_the_list_grows_in_a_burst(session, operator):
    session.spawn("first").asks("bash", command="make 0")
    await operator.attaches(session, size=(100, 40))
    await operator.opens_the_queue(1)
    for number in range(1, 9):
        session.spawn(f"w{number}").asks("bash", command=f"make {number}")
    await operator.sees("1 of 9", *(f"bash  make {number}" for number in range(9)))
