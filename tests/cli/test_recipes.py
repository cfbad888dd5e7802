"""The scripts of docs/recipes.md, run as they stand there."""

import asyncio
import json
import os
import re
import shlex
import shutil
import signal
import subprocess
import textwrap
from asyncio.subprocess import PIPE
from contextlib import asynccontextmanager, suppress
from math import inf
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest

from monitor.simulator import Answer
from tests.piped import Running, piped, records
from tests.terminal import PROGRAM, Terminal
from tests.wiring import until

PAGE = (Path(__file__).parents[2] / "docs" / "recipes.md").read_text(encoding="utf-8")
BLOCKS = re.findall(r"```\w+\n(.*?)```", PAGE, re.S)
COUNT, TMUX_CONF, WATCHER, READER, UNIT, POST_ALERT, WORKFLOW, POST_MORTEM = BLOCKS
# GitHub runs a step with `bash -e`.
CI_JOB = "set -e\n" + textwrap.dedent(re.search(r"run: \|\n((?: {10}.*\n)+)", WORKFLOW)[1])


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


# Run it for a team


def work_well(session):
    session.primary.rests()


async def be_denied(session):
    assert not await session.primary.asks("bash", command="git push").decided()
    session.primary.rests()


def lose_the_worker(session):
    session.spawn("worker").fails("It broke.", "terminal")
    session.primary.rests()


def never_stop(session):
    session.primary.works()


@needs("openssl")
@pytest.mark.parametrize(
    ("go_on", "code", "state", "rules"),
    [
        (work_well, 0, "finished", []),
        (be_denied, 3, "finished", ["--deny-after 0"]),
        (lose_the_worker, 3, "finished", []),
        (never_stop, 124, "interrupted", []),
    ],
)
async def test_the_ci_job(service, wiring, go_on, code, state, rules):
    Path("task.md").write_text("Fix the tests.\n")
    Path("ci-policy.toml").write_text('version = 1\nallow = ["bash:pytest"]\n')
    async with script(CI_JOB.replace("3600", "4") if go_on is never_stop else CI_JOB) as job:
        [session] = (await until(lambda: service.sessions, lambda: job.err)).values()
        assert (session.messages, session.budget) == (["Fix the tests."], 500)
        call = session.primary.asks("bash", command="pytest -q")
        await until(lambda: call.answer, lambda: job.err)
        session.delivers("fix.patch", b"+ fixed")
        session.primary.says("They pass.")
        if steps := go_on(session):
            await steps
        assert await job.ends() == code, job.err
    account = map(json.loads, Path("results/decisions.jsonl").read_text().splitlines())
    assert [each["rule"] for each in account] == ["bash:pytest", *rules]
    result = json.loads(Path("results/status.json").read_text())
    assert (result["state"], result["message"], session.status) == (state, "They pass.", "idle")
    assert Path("results/outputs/fix.patch").read_text() == "+ fixed"
    assert re.match(r"::stop-commands::\w{32}\n", job.out)


@pytest.fixture
async def webhook():
    """The URL of a server on loopback, and the bodies that were posted to it."""
    posted = []

    async def take(reader, writer):
        head = await reader.readuntil(b"\r\n\r\n")
        length = int(re.search(rb"(?i)content-length: (\d+)", head)[1])
        posted.append(json.loads(await reader.readexactly(length)))
        writer.write(b"HTTP/1.1 204 No Content\r\n\r\n")
        writer.close()

    async with await asyncio.start_server(take, "127.0.0.1", 0) as server:
        yield f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}/hook", posted


@pytest.fixture
def unit(tmp_path):
    """With this test's folders in place of the machine's."""
    (tmp_path / "etc/session-monitor").mkdir(parents=True)
    moved = re.sub("/(etc|var)/", lambda found: f"{tmp_path}{found[0]}", UNIT)
    return moved.replace("/usr/local/bin/session-monitor", str(PROGRAM))


@needs("systemd-analyze")
def test_systemd_finds_no_fault_in_the_unit(unit):
    Path("session-monitor.service").write_text(unit)
    verify = ("systemd-analyze", "verify", "--man=no", "./session-monitor.service")
    result = subprocess.run(verify, capture_output=True, text=True, check=False)
    assert (result.returncode, "session-monitor.service" in result.stderr) == (0, False), result


@needs("jq")
@needs("curl")
async def test_the_service_answers_for_its_team_and_posts_alerts(service, wiring, unit, webhook):
    url, posted = webhook
    Path("etc/session-monitor/team.toml").write_text('version = 1\nallow = ["bash:pytest"]\n')
    (hook := Path("etc/session-monitor/post-alert")).write_text(POST_ALERT)
    hook.chmod(0o755)
    Path("etc/session-monitor/secrets").write_text(
        f"ANTHROPIC_API_KEY={service.key}\nCHAT_WEBHOOK={url}\n"
    )
    given = dict(re.findall(r"(?m)^(\w+)=(.*)", unit.replace("\\\n", " ")))
    start = (
        f"unset ANTHROPIC_API_KEY; set -a; . {given['EnvironmentFile']}; {given['Environment']}\n"
        f"exec {shlex.join(shlex.split(given['ExecStart']))}"
    )
    theirs, ours = service.session(), service.session('"; touch ran; " <!here>')
    theirs.metadata, ours.metadata = {"team": "ci"}, {"team": "web"}
    theirs.primary.asks("bash", command="pytest")
    call = ours.primary.asks("bash", command="pytest")
    async with script(start) as watcher:
        await watcher.says(call.id)
        ours.primary.says("$(touch ran) <!channel> & <http://x.invalid|the fix>\n@secrets")
        ours.primary.rests()
        [body] = await until(lambda: posted, lambda: watcher.err)
        watcher.process.terminate()
        assert await watcher.ends() == int(given["SuccessExitStatus"])
    lines = [
        f"finished in {ours.id}",
        '"; touch ran; " &lt;!here&gt;',
        "The session finished",
        "$(touch ran) &lt;!channel&gt; &amp; &lt;http://x.invalid|the fix&gt;",
        "@secrets",
    ]
    section = {"type": "section", "text": {"type": "plain_text", "text": "\n".join(lines)}}
    assert body == {"text": lines[0], "blocks": [section]}
    assert (theirs.answers, Path("ran").exists()) == ([], False)
    assert call.id in Path("var/lib", given["StateDirectory"], "decisions.jsonl").read_text()


@needs("jq")
async def test_the_post_mortem_finds_who_allowed_a_command(service, wiring):
    harmed, other = service.session(), service.session()
    for session, command in ((harmed, 'rm -rf "build"'), (other, "ls")):
        call = session.primary.asks("bash", command=command)
        assert (await piped("allow", session.id, call.id))[0] == 0
    Path("who-allowed").write_text(POST_MORTEM)
    printed = await printed_by("""sh who-allowed 'rm -rf "build"' """)
    found = json.loads(printed.splitlines()[0])
    assert (found["session"], found["by"], other.id in printed) == (harmed.id, "command", False)
    [judged] = await records("policy", "check", f"{harmed.id}.jsonl", "--deny", "bash:rm")
    assert judged["decision"] == "deny"
