"""The bytes that other keyboards and terminals send, through a real terminal."""

import asyncio
import os
import re
import signal
import sys
from contextlib import contextmanager

import pytest

from tests.terminal import PROGRAM, Terminal
from tests.wiring import until

SHIFT, ALT, SHIFT_ENTER = "\x1b[57441;2u", "\x1b[57443;3u", "\x1b[13;2u"
PHRASE = "\x1b[32;;35831:20808:36816:34892:27979:35797u"
CTRL_Z = "\x1a"


async def test_a_modifier_alone_is_not_a_keystroke(session, wiring):
    calls = [session.spawn(name).asks("bash", command="make") for name in ("one", "two")]
    with Terminal(PROGRAM, session.id) as terminal:
        await terminal.shows("1 of 2")
        await terminal.press_until(f"{SHIFT}\x1b[56;2;42u", lambda: "2 marked" in terminal.screen)
        await terminal.press_until("y", lambda: "allow all" in terminal.screen)
        await terminal.press_until(f"\x1b[121;;121u{ALT}", lambda: session.answers)
        await until(lambda: all(call.answer for call in calls))
        await terminal.press_until(
            f"{SHIFT}\x1b[105;2;73u", lambda: "Enter confirm" in terminal.screen
        )
    assert re.findall(rb"\x1b\[>(\d+)u", terminal.output) == [b"5"]


async def test_a_message_is_sent_as_typed(session, wiring):
    scripts = "\u3000全角\u3000می\u200cخواهم a\xa0b 👩\u200d💻 e\u0301\u3000"
    with Terminal(PROGRAM, session.id) as terminal:
        await terminal.shows("live")
        await terminal.press_until("m", lambda: "Message to" in terminal.screen)
        terminal.type(f"\u3000{PHRASE}{SHIFT_ENTER}oneX\x1b[127;2u\x1b\r".encode() + b"\xe9")
        terminal.type(f"{scripts}\x1b[200~a slip\x1b[201~\x1f")
        await terminal.press_until("\r", lambda: session.messages)
    assert session.messages == [f"\u3000请先运行测试\none\n{scripts}"]


async def test_a_key_that_is_not_understood_answers_nothing_and_says_why(session, wiring):
    session.primary.asks("bash", command="make")
    with Terminal(PROGRAM, session.id) as terminal:
        await terminal.shows("1 of 1")
        for key, why in [
            ("н", "Ignored н: keys are Latin"),
            (b"\xe9", "Ignored a byte that is not UTF-8"),
            ("ｙ", ": keys are Latin"),
            ("Y", "Is Caps Lock on?"),
            ("\x1b[1085::121u", "Ignored н"),
        ]:
            await terminal.press_until(key, lambda why=why: why in terminal.screen)
        terminal.type("\x1b")
        await until(lambda: "1 of 1" not in terminal.screen)
        terminal.type("\x1b[1089::99;5u")  # Ctrl+C, in a Russian layout
        status, _ = await terminal.ends()
    assert (status, session.answers) == (0, [])


@pytest.mark.parametrize(
    ("where", "error"),
    [
        ("input.decoder.Decoder.feed", "RuntimeError"),
        ("input.keyboard.Keyboard.take", "BrokenPipeError"),
    ],
)
async def test_a_crash_restores_the_terminal_and_exits_non_zero(session, wiring, where, error):
    crashing = (
        "import sys, monitor.cli, monitor.ui.app\n"
        f"def crash(*_): raise {error}('made up')\n"
        f"monitor.ui.{where} = crash\n"
        "sys.exit(monitor.cli.main())"
    )
    with Terminal(sys.executable, "-c", crashing, session.id) as terminal:
        await terminal.shows("live")
        terminal.type("j")
        status, lines = await terminal.ends()
        assert terminal.echoes
    assert status == 1
    assert f"{error}: made up" in lines


async def test_it_ends_when_its_terminal_goes_without_a_signal(session, wiring):
    with Terminal(PROGRAM, session.id) as terminal:
        await terminal.shows("live")
        terminal.hang_up()
        await until(lambda: terminal.process.poll() == -signal.SIGHUP)


@contextmanager
def shell():
    """One with job control, which restores nothing of the terminal by itself."""
    in_charge = "import os; os.login_tty(0); os.execvp('sh', ['sh', '-i'])"
    environment = os.environ | {"PS1": "ready> ", "ENV": ""}
    with Terminal(sys.executable, "-c", in_charge, env=environment) as terminal:
        try:
            yield terminal
        finally:
            terminal.hang_up()


async def suspends(terminal):
    before = len(terminal.output)
    terminal.type(CTRL_Z)
    await until(lambda: b"ready> " in terminal.output[before:], lambda: terminal.screen)
    return bytes(terminal.output[before:])


async def returns(terminal):
    before = len(terminal.output)
    terminal.type("fg\n")
    await until(lambda: b"\x1b[?2004h" in terminal.output[before:], lambda: terminal.screen)
    return before


async def test_ctrl_z_gives_the_terminal_back_and_fg_catches_up(service, session, wiring):
    child = session.spawn("reviewer")
    child.asks("bash", command="make first")
    with shell() as terminal:
        terminal.type(f"sh -c '{PROGRAM} {session.id}; echo status $?'\n")  # as a launcher does
        await terminal.shows("1 of 1")
        await asyncio.sleep(0.8)  # long enough on screen for a y to count
        parting = await suspends(terminal)
        for undoing in ("[?1049l", "[?25h", "[?1000l", "[?2004l", "[<u", "[23;0t"):
            assert f"\x1b{undoing}".encode() in parting
        assert b"until you return with fg" in parting
        assert terminal.echoes
        service.faults.cut_streams("close")
        session.spawn("writer").asks("bash", command="make second")
        terminal.type("bg\n")
        before = await returns(terminal)
        terminal.type("y")
        await terminal.shows("Ignored y: this had only just appeared")
        await terminal.shows("1 of 2")
        assert f"\x1b]2;(2) {session.title}".encode() in terminal.output[before:]
        assert (session.answers, terminal.echoes) == ([], False)
        terminal.type("\x03")
        await terminal.shows("status 0")
        assert terminal.echoes


async def test_ctrl_z_works_in_a_field_and_in_the_palette(session, wiring):
    with shell() as terminal:
        terminal.type(f"{PROGRAM} {session.id}\n")
        await terminal.shows("live")
        terminal.type("\x10")
        await terminal.shows("Search for commands")
        await suspends(terminal)
        await returns(terminal)
        terminal.type("\x1b")
        await terminal.press_until("m", lambda: "Message to" in terminal.screen)
        terminal.type("half")
        await terminal.shows("half")
        await suspends(terminal)
        await returns(terminal)
        terminal.type(" and half")
        await terminal.shows("half and half")


@pytest.mark.parametrize("way", ["with no shell to return to", "by a signal"])
async def test_other_stops_leave_it_working(session, wiring, way):
    with Terminal(PROGRAM, session.id) as terminal:
        await terminal.shows("live")
        if way == "by a signal":
            terminal.process.send_signal(signal.SIGSTOP)
            terminal.process.send_signal(signal.SIGCONT)
        else:
            terminal.type("\x1b[122;5u")
        await until(lambda: terminal.output.count(b"\x1b[?2004h") == 2)
        terminal.type("\x03")
        status, _ = await terminal.ends()
        assert (status, terminal.echoes) == (0, True)
