"""Every command and policy in the manual works, and prints what a `console` block shows.

Each command runs in a shell and a terminal, against a new simulator that holds `Example`.
"""

import json
import os
import re
import shutil
import signal
from contextlib import suppress
from pathlib import Path

import pytest

from monitor.cli.arguments import parse
from monitor.policy.rules.document import rules_in
from tests.manual import PARSERS, QUOTES, ROOT, commands_in
from tests.piped import piped
from tests.simulator import Service, serve
from tests.terminal import PROGRAM, Terminal
from tests.wiring import until

ENTERS_THE_SCREEN = b"\x1b[?1049h"
# What a command that runs until it is stopped has printed once it works.
UNTIL_STOPPED = {"--headless": b"Watching", "session-monitor tail": b"make deploy"}
PLACEHOLDERS = {"SESSION_ID": "sesn_01AB", "CALL_ID": "sevt_01CD", "FILE": "session.jsonl"}


class Example:
    """The workspace of the manual: sesn_01AB waits on sevt_01CD, and sesn_01CD has finished."""

    def __init__(self):
        self.service = service = Service()
        service.add_agent("Auditor")
        finished = service.session("Audit the dependencies", "Auditor")
        finished.primary.says("Nothing is out of date.")
        finished.primary.rests()
        self.session = session = service.session("Fix flaky tests", budget=500)
        session.metadata = {"team": "web", "owner": "ana"}
        session.delivers("report.md", b"The race is fixed.\n")
        self.reviewer = session.spawn("reviewer")
        self.call = self.reviewer.asks("bash", command="make deploy")
        self.ids = {"sesn_01AB": session.id, "sesn_01CD": finished.id, "sevt_01CD": self.call.id}

    def finish(self):
        self.call.answered_elsewhere("deny")
        self.reviewer.rests()
        self.session.primary.says("The tests pass.")
        self.session.primary.rests()

    def with_real_ids(self, text):
        text = re.sub(r"\b[A-Z_]+\b", lambda word: PLACEHOLDERS.get(word[0], word[0]), text)
        return re.sub(r"\b(?:sesn|sevt)_\w+", lambda id: self.ids.get(id[0], self.session.id), text)


def is_only_a_name(line):
    """As in "use `session-monitor wait`", where the arguments are left to the reader."""
    if line not in {parser.prog for parser in PARSERS}:
        return False
    try:
        parse(line.split()[1:])
    except SystemExit:
        return True
    return False


def examples():
    """The commands of each block or span. One that several pages show alone is run once."""
    found = {}
    for quote in QUOTES:
        commands = () if quote.is_recipe else tuple(commands_in(quote))
        if commands and not (quote.language is None and is_only_a_name(quote.text)):
            found.setdefault(commands, f"{quote.page}: {commands[0].line}")
    return [pytest.param(commands, id=name) for commands, name in found.items()]


@pytest.fixture
def files(tmp_path, monkeypatch):
    """The reader's folder, with the files that examples name."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", f"{Path(PROGRAM).parent}:{os.environ['PATH']}")
    Path("task.md").write_text("Fix the tests.\n")
    Path(".claude").mkdir()
    settings = {"permissions": {"allow": ["Bash(git diff *)"]}}
    Path(".claude/settings.json").write_text(json.dumps(settings))
    shutil.copy(ROOT / "tests/fixtures/export-v1.jsonl", "session.jsonl")


async def run(line):
    """Its exit status and output. A screen, or a command with no end, is stopped once it works."""
    sign = next((sign for words, sign in UNTIL_STOPPED.items() if words in line), None)
    with Terminal("bash", "-o", "pipefail", "-c", line, size=(140, 30)) as terminal:

        def has_a_screen():
            return ENTERS_THE_SCREEN in terminal.output and terminal.screen.strip()

        def is_working():
            return has_a_screen() or (sign and sign in terminal.output)

        try:
            await until(
                lambda: is_working() or terminal.process.poll() is not None, lambda: terminal.screen
            )
            if has_a_screen():
                terminal.type("\x03")
            elif is_working():
                os.killpg(terminal.process.pid, signal.SIGTERM)
            status, lines = await terminal.ends()
        finally:
            with suppress(ProcessLookupError):
                os.killpg(terminal.process.pid, signal.SIGKILL)
    return 0 if sign and status in (143, -signal.SIGTERM) else status, "\n".join(lines)


def comparable(text):
    """The words of each line, since times vary and real ids make a table's columns wider."""
    text = re.sub(r"\d{4}-\d\d-\d\d[ T][\d:.]+", "TIME", text)
    return [line.split() for line in text.splitlines()]


@pytest.mark.parametrize("commands", examples())
async def test_a_command_works_as_shown(commands, files, monkeypatch):
    lines = "\n".join(command.line for command in commands)
    for program in re.findall(r"\| *([a-z]+) ", re.sub("'[^']*'", "", lines)):
        if not shutil.which(program):
            pytest.skip(f"{program} is not installed")
    if "policy check" in lines and "policy init" not in lines:  # a page shows it with the starter
        await piped("policy", "init")
    for name in re.findall(r"--policy ([\w.-]+)", lines):
        if "policy init" not in lines:
            Path(name).write_text("version = 1\n")
    for line, prints in commands:
        example = Example()
        if re.search(r"session-monitor (wait|send|archive|decisions) ", line):
            example.finish()
        async with serve(example.service) as url:
            monkeypatch.setenv("ANTHROPIC_BASE_URL", url)
            monkeypatch.setenv("id", example.session.id)  # as an earlier line of the block sets it
            status, printed = await run(example.with_real_ids(line))
        assert (status, example.service.mistakes) == (0, []), f"{line}\n{printed}"
        if prints is not None:
            assert comparable(printed) == comparable(example.with_real_ids(prints)), printed


POLICIES = [
    quote
    for quote in QUOTES
    if quote.language == "toml" or re.match(r"(allow|ask|deny) = \[.*\]$", quote.text)
]


@pytest.mark.parametrize("quote", POLICIES, ids=lambda quote: quote.page)
def test_a_policy_loads(quote):
    assert list(rules_in(quote.text, quote.page))
