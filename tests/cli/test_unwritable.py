"""A log file or a state folder that cannot be written is reported once, and stops nothing."""

from tests.piped import piped
from tests.terminal import PROGRAM, Terminal
from tests.wiring import until

FULL = "Cannot write the log to /dev/full: No space left on device."


async def test_a_log_on_a_full_disk_is_reported_once(session, wiring):
    call = session.primary.asks("bash", command="make")
    _, out, err = await piped("pending", "--log-file", "/dev/full")
    assert call.id in out
    assert err.count(FULL) == 1 and "Traceback" not in err and "Exception" not in err


async def test_a_screen_reports_its_full_log_once_it_has_closed(session, wiring):
    session.primary.says("Hello there.")
    with Terminal(PROGRAM, session.id, "--log-file", "/dev/full") as terminal:
        await terminal.shows("Hello there.")
        terminal.type("\x03")
        status, lines = await terminal.ends()
    assert (status, lines[1:]) == (0, [FULL])


async def test_an_unwritable_state_folder_is_reported_at_launch(session, wiring, tmp_path):
    (tmp_path / "xdg_state_home").write_text("A file is in the way.")
    status, out, err = await piped("list")
    assert status == 0 and session.id in out
    assert err.count(f"Cannot write to {tmp_path}/xdg_state_home/session-monitor: Not a dir") == 1
    with Terminal(PROGRAM, session.id) as terminal:
        await until(lambda: b"Cannot write to" in terminal.output.partition(b"\x1b[?1049h")[2])
