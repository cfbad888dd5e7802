"""Each shell is given the script, and asked what would follow."""

import fcntl
import os
import shutil
import termios

import pytest

from tests.piped import piped
from tests.terminal import PROGRAM, Terminal

SHELLS = {
    "bash": (["--norc"], 'eval "$(cat completions)"'),
    "zsh": (["-f"], 'autoload compinit; compinit -uD; eval "$(cat completions)"'),
    "fish": (["--no-config"], "cat completions | source"),
}


def take_the_terminal():
    fcntl.ioctl(0, termios.TIOCSCTTY, 0)


@pytest.mark.parametrize("shell", SHELLS)
async def test_commands_flags_and_files_are_completed(shell, tmp_path, monkeypatch):
    if not shutil.which(shell):
        pytest.skip(f"{shell} is not installed")
    (tmp_path / "completions").write_text((await piped("completions", shell))[1])
    (tmp_path / "saved.jsonl").touch()
    monkeypatch.setenv("PATH", f"{os.path.dirname(PROGRAM)}:{os.environ['PATH']}")
    flags, load = SHELLS[shell]
    with Terminal(shell, *flags, cwd=tmp_path, preexec_fn=take_the_terminal) as terminal:
        terminal.type(f"{load}; echo re''ady\r")
        await terminal.shows("ready")
        for typed, completed in [
            ("deci", "decisions"),
            ("sen", "send"),
            ("interrupt --thr", "interrupt --thread"),
            ("budget --rem", "budget --remove"),
            ("stat", "status"),
            ("wait --fail-on thr", "wait --fail-on thread-failed"),
            ("wait --inter", "wait --interrupt-on-timeout"),
            ("arch", "archive"),
            ("start --repo", "start --repository"),
            ("list --status run", "list --status running"),
            ("list --js", "list --json"),
            ("replay sav", "replay saved.jsonl"),
            ("policy imp", "policy import"),
            ("policy import sav", "policy import saved.jsonl"),
        ]:
            terminal.type(f"\x15session-monitor {typed}\t")
            await terminal.shows(f"session-monitor {completed}")
