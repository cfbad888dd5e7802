"""The installed program, in a real terminal."""

import json
import os
import re
import signal
import sys

import pytest

from monitor.simulator import Answer
from tests.piped import piped
from tests.terminal import PROGRAM, Terminal
from tests.wiring import until


async def test_answering_and_detaching(service, session, wiring, tmp_path):
    child, log = session.spawn("reviewer"), tmp_path / "log"
    first = child.asks("bash", command="make \x1b]52;c;QQ==\x07deploy")
    with Terminal(PROGRAM, session.id, "--workspace", "w$1", "--log-file", log) as terminal:
        await terminal.shows("make ‹ESC›]52;c;QQ==‹BEL›deploy")
        await terminal.press_until("y", lambda: session.answers)
        child.asks("bash", command="make clean")
        await terminal.shows("make clean")
        terminal.type("\x03")
        status, lines = await terminal.ends()
    assert session.answers == [Answer(first.id, "allow", child.id)]
    again = f"session-monitor {session.id} --workspace 'w$1'"
    assert (status, lines) == (
        0,
        [f"Detached, and 1 request still waits for an answer. Attach again with: {again}"],
    )
    assert b"\x1b]52" not in terminal.output
    assert "POST /v1/sessions" in log.read_text()
    assert service.key not in log.read_text() + terminal.output.decode()
    assert (tmp_path / "xdg_state_home/session-monitor/decisions.jsonl").exists()


async def test_a_rule_and_a_notify_command_work_from_the_command_line(session, wiring, tmp_path):
    told = tmp_path / "what was told"
    allowed = session.primary.asks("bash", command="git status -s")
    options = ["--allow", "bash:git status", "--notify-command", f"tee '{told}'"]
    with Terminal(PROGRAM, session.id, *options) as terminal:
        await until(lambda: allowed.answer)
        await terminal.shows("1 rule")
        left = session.spawn("writer").asks("bash", command="git push")
        await until(lambda: told.exists() and left.id in told.read_text())
    assert [(answer.call, answer.result) for answer in session.answers] == [(allowed.id, "allow")]


@pytest.mark.parametrize("wish", [{}, {"NO_COLOR": "1"}])
async def test_no_color_leaves_only_greys(session, wiring, wish):
    session.primary.asks("bash", command="rm -rf build")
    environment = os.environ | {"COLORTERM": "truecolor"} | wish
    with Terminal(PROGRAM, session.id, env=environment) as terminal:
        await terminal.shows("deletes recursively")
    colours = re.findall(rb"[34]8;2;(\d+);(\d+);(\d+)", terminal.output)
    assert any(len(set(colour)) > 1 for colour in colours) == (not wish)


async def test_the_demo_needs_no_key_and_uses_only_its_own_simulator(
    service, wiring, monkeypatch, tmp_path
):
    monkeypatch.delenv("ANTHROPIC_API_KEY")
    with Terminal(PROGRAM, "demo", cwd=tmp_path) as terminal:
        await terminal.shows("DEMO")
        await terminal.shows("wants to run a command")
        terminal.type("q")
        status, lines = await terminal.ends()
    assert (status, service.received) == (0, [])
    assert lines[-1].endswith("session-monitor demo")


@pytest.mark.parametrize(
    ("environment", "words"),
    [
        (lambda _: {"ANTHROPIC_API_KEY": "", "PATH": ""}, "No credential found"),
        (
            lambda _: {"ANTHROPIC_API_KEY": "sk-made-up-and-wrong"},
            "set ANTHROPIC_API_KEY to a valid",
        ),
        (lambda _: {}, "No session sesn_unknown in this workspace (request req_"),
        (lambda closed: {"ANTHROPIC_BASE_URL": closed}, "Cannot reach 127.0.0.1"),
    ],
)
async def test_a_failure_to_attach_is_one_sentence(wiring, environment, words):
    with (
        wiring.closed_port() as closed,
        Terminal(PROGRAM, "sesn_unknown", env=os.environ | environment(closed)) as terminal,
    ):
        status, [line] = await terminal.ends()
    assert status == 1
    assert words in line


async def test_without_a_terminal_it_points_to_export(service, session, wiring):
    status, _, error = await piped(session.id)
    assert (status, service.received) == (1, [])
    assert "session-monitor export" in error


async def test_a_crash_report_holds_no_key(service, session, wiring):
    crashing = (
        "import os, sys, monitor.cli, monitor.ui.screens.session.pane as pane\n"
        "def render(*_):\n"
        "    key = os.environ['ANTHROPIC_API_KEY']\n"
        "    raise RuntimeError(key + '\\x1b[2J')\n"
        "pane.render_entry = render\n"
        "sys.exit(monitor.cli.main())"
    )
    session.primary.says("hello")
    with Terminal(sys.executable, "-c", crashing, session.id) as terminal:
        status, lines = await terminal.ends()
    assert status == 1
    assert "RuntimeError: ‹a secret›‹ESC›[2J" in lines
    assert service.key.encode() not in terminal.output


START = ["start", "--agent", "agent_demo", "--environment", "env_demo"]


async def test_start_sends_its_message_only_once_the_stream_is_open(service, wiring):
    def begin(session):
        session.on_message = lambda _: session.primary.drafts().write("On it")

    service.on_create = begin
    service.add_vault("GitHub", id="v1")
    with Terminal(PROGRAM, *START, "--vault", "v1", "--title", "Job", "Go") as terminal:
        await terminal.shows("On it")
        terminal.process.terminate()
        status, lines = await terminal.ends()
    [session] = service.sessions.values()
    assert (session.title, session.vault_ids, session.messages) == ("Job", ["v1"], ["Go"])
    assert status == 143
    assert session.id in lines[-1]


async def test_creating_is_not_retried_after_a_lost_reply(service, wiring):
    service.faults.lose_reply()
    with Terminal(PROGRAM, *START) as terminal:
        status, [line] = await terminal.ends()
    assert (status, len(service.sessions)) == (1, 1)
    assert "The session may exist all the same" in line


async def test_a_refusal_to_create_is_in_the_services_words(wiring):
    start = ["start", "--environment", "env_demo", "--agent", "agent_01NobodyNobodyNobodyNob"]
    with Terminal(PROGRAM, *start) as terminal:
        status, [line] = await terminal.ends()
    assert status == 1
    assert "agent_01NobodyNobodyNobodyNob" in line


async def test_an_export_goes_to_standard_output_and_replays(session, wiring, tmp_path):
    session.spawn("reviewer").says("hello")
    status, out, error = await piped("export", session.id)
    assert (status, json.loads(out.splitlines()[-1])["record"]) == (0, "end")
    assert "Exported" in error
    (tmp_path / "saved").write_text(out)
    with Terminal(
        PROGRAM, "replay", tmp_path / "saved", env=os.environ | {"ANTHROPIC_API_KEY": ""}
    ) as terminal:
        await terminal.shows("REPLAY")
        terminal.type("]")
        await terminal.shows("hello")


@pytest.mark.parametrize("mishap", ["refusal", signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
async def test_an_export_that_fails_leaves_the_old_file_alone(
    service, session, wiring, tmp_path, mishap
):
    child = session.spawn("reviewer")
    (folder := tmp_path / "exports").mkdir()
    (path := folder / "old.md").write_text("precious")
    release = service.faults.hold("read", f"{child.id}/events")
    with Terminal(PROGRAM, "export", session.id, "-o", path) as terminal:
        await terminal.shows("1 of 2 threads")
        await until(lambda: child.id in service.received[-1].path)
        if mishap == "refusal":
            service.faults.refuse(403)
            release.set()
        else:
            terminal.process.send_signal(mishap)
        status, _ = await terminal.ends()
    assert status == (1 if mishap == "refusal" else 128 + mishap)
    assert [(file, file.read_text()) for file in folder.iterdir()] == [(path, "precious")]


async def test_quitting_from_the_list_still_says_what_waits(session, wiring):
    session.primary.asks("bash", command="ls")
    with Terminal(PROGRAM, session.id, "--read-only", "--no-popup") as terminal:
        await terminal.shows("1 approval waiting")
        await terminal.press_until("S", lambda: "pick a session" in terminal.screen)
        terminal.type("\x03")
        _, lines = await terminal.ends()
    assert "1 request still waits" in lines[-1]
    assert lines[-1].endswith(f"session-monitor {session.id} --read-only")


async def test_it_does_not_outlive_its_terminal(session, wiring):
    with Terminal(PROGRAM, session.id) as terminal:
        await terminal.shows("live")
        terminal.process.send_signal(signal.SIGHUP)
        await until(lambda: terminal.process.poll() == -signal.SIGHUP)
