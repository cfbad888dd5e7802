"""What watch --headless writes and notifies, and that it goes on when nobody reads it."""

import asyncio
import fcntl
import json
import os
import re
import select
from contextlib import asynccontextmanager, suppress

import pytest

from monitor.cli import line_queue
from monitor.notify.unattended import Unattended
from tests.piped import logged, running, spawn
from tests.wiring import until

TIME = r"\d{4}-\d\d-\d\d \d\d:\d\d:\d\d "


async def test_it_reports_what_had_stopped_badly_and_each_line_says_when_and_where(
    service, wiring, tmp_path
):
    failed, fatal, capped, done, asking = sessions = [
        service.session(title, budget=100) for title in ("Audit", "Sync", "Costly", "Fine", "A\nB")
    ]
    for each in sessions:
        each.user_says("Go.")
    failed.primary.fails("Busy.", "exhausted")
    fatal.primary.fails("It broke.", "terminal")
    capped.spends(100)
    done.primary.rests()
    call = asking.spawn("reviewer").asks("bash", command="ls -l\nls src")
    notify = ("--notify-command", f"tee -a {tmp_path}/told")
    async with running("watch", "--headless", "--allow", "bash:ls", *notify) as watch:
        await watch.says("Watching", "allowed", "Audit", "Sync", "Costly")
    lines = watch.err.splitlines()
    assert all(re.match(TIME, line) for line in lines)
    assert {re.sub(TIME, "", line) for line in lines} == {
        "Watching 5 sessions.",
        f"{failed.id} (Audit): The session had already failed: retries exhausted: Busy.",
        f"{fatal.id} (Sync): The session had already failed: fatal error: It broke.",
        f"{capped.id} (Costly): The session was already at its budget",
        f"{asking.id} (A B): allowed reviewer's bash ls -l⏎ls src ({call.id}) by bash:ls",
    }
    assert not (tmp_path / "told").exists()


def full_pipe():
    reading, writing = os.pipe()
    os.set_blocking(writing, False)
    with suppress(BlockingIOError):
        while True:
            os.write(writing, b"\n" * 512)
    os.set_blocking(writing, True)
    return reading, writing


@asynccontextmanager
async def with_standard_error(state, *arguments):
    reading, writing = full_pipe()
    if state == "broken":
        os.close(reading)
    closing = (lambda: os.close(2)) if state == "closed" else None
    process = await spawn(*arguments, stderr=writing, preexec_fn=closing)
    try:
        yield process
    finally:
        if process.returncode is None:
            process.kill()
        await process.wait()
        os.close(writing)
        if state != "broken":
            os.close(reading)


@pytest.mark.parametrize("state", ["unread", "broken", "closed"])
@pytest.mark.parametrize("command", [("watch", "--headless"), ("wait",)], ids=" ".join)
async def test_answers_and_sigterm_do_not_wait_for_standard_error(session, wiring, command, state):
    async with with_standard_error(state, *command, session.id, "--allow", "bash:ls") as process:
        for _ in range(3):
            call = session.primary.asks("bash", command="ls")
            await until(lambda call=call: call.answer)
        process.terminate()
        await until(lambda: process.returncode is not None)
    assert (process.returncode, [line["taken"] for line in logged()]) == (143, [True] * 3)


async def test_sigterm_ends_wait_while_its_message_is_not_read(session, wiring):
    session.primary.says("x" * 500_000)
    session.terminate()
    reading, writing = os.pipe()
    with open(reading, "rb", buffering=0) as pipe, open(writing, "wb") as both:
        process = await spawn("wait", session.id, stdout=both, stderr=both)
        await until(lambda: select.select([pipe], [], [], 0)[0] and b"xxxx" in pipe.read(4096))
        process.terminate()
        await until(lambda: process.returncode is not None)
    assert process.returncode == 143


async def test_any_command_keeps_its_code_when_the_reader_of_its_errors_has_left(wiring):
    async with with_standard_error("broken", "pending", "sesn_nope") as process:
        assert await process.wait() == 1


@pytest.mark.parametrize("flags", [0, os.O_NONBLOCK])
async def test_every_line_is_written_or_counted_and_the_last_are_kept(flags):
    reading, writing = full_pipe()
    fcntl.fcntl(writing, fcntl.F_SETFL, flags)
    queue = line_queue.LineQueue(writing, lambda count: b"dropped %d\n" % count)
    for number in range(10_000):
        queue.put(b"%d\n" % number)
    read = b""
    while not read.endswith(b"\n9999\n"):
        read += await asyncio.to_thread(os.read, reading, 1 << 16)
    queue.flush()
    os.close(reading), os.close(writing)
    dropped = sum(map(int, re.findall(rb"dropped (\d+)", read)))
    written = list(map(int, re.findall(rb"(?m)^\d+$", read)))
    assert (dropped > 0, dropped + len(written), written) == (True, 10_000, sorted(written))


@pytest.fixture
def notified(wiring, tmp_path):
    """Starts notifying, and gives a function that waits for an alert of a kind."""
    (told := tmp_path / "told").touch()

    async def alert(kind):
        def found():
            alerts = map(json.loads, told.read_text().split("\n")[:-1])
            return next((each for each in alerts if each["kind"] == kind), None)

        return await until(found, told.read_text)

    async def start(*sessions):
        await wiring.watch(*sessions)
        unattended = Unattended(wiring.fleet, wiring.inbox, ("tee", "-a", str(told)))
        wiring.fleet.tasks.start(unattended.run())
        sessions[0].primary.asks("bash", command="make")
        first = await alert("request")
        assert first.keys().isdisjoint({"error", "last_message"})
        sessions[0].open_requests[0].answered_elsewhere("allow")
        return alert

    return start


async def test_a_notification_has_the_last_message_masked_and_cut(service, session, notified):
    alert = await notified(session)
    session.primary.says("An earlier one.")
    session.primary.says("Two\nlines \x1b[2J" + "x" * 1975 + service.key + "y" * 5000)
    session.primary.rests()
    message = (await alert("finished"))["last_message"]
    assert (message[:17], message[-1], len(message)) == ("Two\nlines ‹ESC›[2", "…", 2000)
    assert service.key[:5] not in message


@pytest.mark.parametrize("retry", ["exhausted", "terminal"])
@pytest.mark.parametrize("who", ["coordinator", "child"])
async def test_a_notification_has_the_error(service, session, notified, who, retry):
    alert = await notified(session)
    session.primary.says("Starting.")
    thread = session.spawn("reviewer") if who == "child" else session.primary
    thread.fails(f"Bad key {service.key}.", retry)
    failure = await alert("failure")
    assert (failure["last_message"], failure["error"]) == ("Starting.", "Bad key ‹a secret›.")


@pytest.mark.parametrize("who", ["coordinator", "child"])
async def test_the_third_denial_of_one_call_raises_an_alert(session, wiring, tmp_path, who):
    (told := tmp_path / "told").touch()
    thread = session.spawn("reviewer") if who == "child" else session.primary
    line = ("watch", "--headless", "--deny", "bash:git push", "--notify-command", f"tee -a {told}")
    async with running(*line) as watch:
        await watch.says("Watching")
        for _ in range(3):
            assert not await thread.asks("bash", command="git push").decided()
        await watch.says("has been denied the same call 3 times running")
        await until(lambda: told.read_text().endswith("\n"))
    assert json.loads(told.read_text())["kind"] == "stalled"
