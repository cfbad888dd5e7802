"""The scripts of docs/recipes.md, run as they stand there."""

import asyncio
import json
import os
import re
import shutil
import signal
import subprocess
from asyncio.subprocess import PIPE
from contextlib import asynccontextmanager, suppress
from math import inf
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest

from monitor.simulator import Answer
from tests.piped import Running
from tests.terminal import PROGRAM, Terminal
from tests.wiring import until

PAGE = (Path(__file__).parents[2] / "docs" / "recipes.md").read_text(encoding="utf-8")
COUNT, TMUX_CONF, CI_JOB, WATCHER, READER = re.findall(r"```\w+\n(.*?)```", PAGE, re.S)


def needs(program):
    return pytest.mark.skipif(not shutil.which(program), reason=f"{program} is not installed")


@pytest.fixture(autouse=True)
def in_a_folder_of_its_own(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", f"{Path(PROGRAM).parent}:{os.environ['PATH']}")


@asynccontextmanager
async def script(text):
    process = await asyncio.create_subprocess_exec(
        "sh", "-c", text, stdin=PIPE, stdout=PIPE, stderr=PIPE, start_new_session=True
    )
    command = Running(process)
    try:
        yield command
    finally:
        if not command.reading.done():
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
        await command.ends()


async def printed_by(text):
    async with script(text) as command:
        assert await command.ends() == 0, command.err
    return command.out


async def test_the_count_says_when_it_is_in_doubt(service, wiring):
    one, other = service.session(), service.session()
    assert await printed_by(COUNT) == "0 waiting\n"
    for session in (one, one, other):
        session.primary.asks("bash", command="make\nmake install")
    assert await printed_by(COUNT) == "3 waiting\n"
    service.faults.refuse(403, path=other.id, times=inf)
    assert await printed_by(COUNT) == "2? waiting\n"


@needs("tmux")
async def test_the_count_is_in_the_status_bar(session, wiring):
    session.primary.asks("bash", command="make")
    (saved := Path.home() / "bin" / "waiting").parent.mkdir(parents=True)
    saved.write_text(COUNT)
    saved.chmod(0o755)
    Path("tmux.conf").write_text(TMUX_CONF)
    with TemporaryDirectory() as short:  # a socket's path has a limit
        tmux = ("tmux", "-S", f"{short}/socket", "-f", "tmux.conf")
        try:
            with Terminal(*tmux, "new-session", "cat") as terminal:
                await until(lambda: b"1 waiting" in terminal.output, lambda: terminal.output)
        finally:
            subprocess.run([*tmux, "kill-server"], check=False)


@pytest.mark.parametrize(("stop", "code"), [("end_turn", 0), ("refusal", 3)])
async def test_the_ci_job(service, wiring, stop, code):
    Path("task.md").write_text("Fix the tests.\n")
    Path("ci-policy.toml").write_text('version = 1\nallow = ["bash:pytest"]\n')
    async with script(CI_JOB) as job:
        [session] = (await until(lambda: service.sessions, lambda: job.err)).values()
        assert (session.messages, session.budget) == (["Fix the tests."], 500)
        for command in ("pytest -q", "git push"):
            call = session.primary.asks("bash", command=command)
            await until(lambda call=call: call.answer, lambda: job.err)
        session.delivers("fix.patch", b"+ fixed")
        session.primary.says("They pass.")
        session.primary.rests(stop)
        assert await job.ends() == code, job.err
    account = map(json.loads, Path("decisions.jsonl").read_text().splitlines())
    assert [(each["result"], each["rule"]) for each in account] == [
        ("allow", "bash:pytest"),
        ("deny", "--deny-after 0"),
    ]
    assert Path("report.md").read_text() == "They pass.\n"
    assert Path("outputs/fix.patch").read_text() == "+ fixed"


@needs("jq")
async def test_the_reader_of_a_notification_answers(session, wiring):
    child = session.spawn("reviewer")
    first = child.asks("bash", command="make \x1b[2Jdeploy")
    async with script(WATCHER), script(READER) as reader:

        async def replies(to, words):
            await until(lambda: to in reader.out, lambda: reader.out + reader.err)
            reader.process.stdin.write(words)

        await replies("make \\u001b[2Jdeploy", b"allow\n")
        await reader.says("Allowed")
        second = session.primary.asks("bash", command="git push")
        await replies("git push", b"Not today.\n")
        await reader.says("Denied")
    assert session.answers == [
        Answer(first.id, "allow", child.id),
        Answer(second.id, "deny", None, "Not today."),
    ]
