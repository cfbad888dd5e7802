"""The program dies after the service has taken an answer, and before it has replied."""

import json
import signal

import pytest

from tests.terminal import PROGRAM, Terminal
from tests.wiring import until


@pytest.mark.parametrize("death", [signal.SIGHUP, signal.SIGKILL], ids=lambda death: death.name)
async def test_the_next_start_logs_the_answer_once(service, session, wiring, tmp_path, death):
    call = session.spawn("reviewer").asks("bash", command="make deploy")
    reply = service.faults.delay_reply()
    with Terminal(PROGRAM, session.id) as terminal:
        await terminal.shows("1 of 1")
        await terminal.press_until("y", lambda: session.answers)
        terminal.process.send_signal(death)
        await until(lambda: terminal.process.poll() == -death)
    reply.set()
    for _ in range(2):
        with Terminal(PROGRAM, session.id) as terminal:
            await terminal.shows("Nothing waits")
        [line] = (
            (tmp_path / "xdg_state_home/session-monitor/decisions.jsonl").read_text().splitlines()
        )
        logged = json.loads(line)
        assert (logged["call"], logged["result"], logged["taken"]) == (call.id, "allow", None)
    assert len(session.answers) == 1
