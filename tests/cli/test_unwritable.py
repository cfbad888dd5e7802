"""A log file or a state folder that cannot be written is reported once, and stops nothing."""

from tests.piped import piped

FULL = "Cannot write the log to /dev/full: No space left on device."


async def test_a_log_on_a_full_disk_is_reported_once(session, wiring):
    call = session.primary.asks("bash", command="make")
    _, out, err = await piped("pending", "--log-file", "/dev/full")
    assert call.id in out
    assert err.count(FULL) == 1 and "Traceback" not in err and "Exception" not in err
