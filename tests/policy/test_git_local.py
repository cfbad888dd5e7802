"""Git is the judge of whether @git-local loses work: each command runs in a scratch repository."""

import os
import shlex
import shutil
import subprocess

import pytest

from monitor.policy.effects.programs import git_local
from tests.policy.calls import decided, policy_of

pytestmark = pytest.mark.skipif(not shutil.which("git"), reason="git is the judge")

POLICY = policy_of("bash:@git-local")
WORK = {"a.py": "edited work", "b.py": "untracked work"}
TAILS = (
    "",
    "a.py",
    "other",
    "a.py b.py",
    "other a.py",
    "HEAD a.py",
    "-b new other",
    "--cached a.py",
)
TAILS += ("--staged a.py", "-- a.py", "-m Text")


def git(folder, line):
    variables = {"PATH": os.environ["PATH"], "HOME": str(folder), "GIT_EDITOR": "false"}
    variables |= {"GIT_CONFIG_NOSYSTEM": "1", "GIT_CEILING_DIRECTORIES": str(folder.parent)}
    words = shlex.split(line)
    return subprocess.run(words, cwd=folder, env=variables, input=b"", capture_output=True).stdout


@pytest.fixture
def keeps_the_work(tmp_path):
    """Whether, after a command, the work is still in a file, a commit or the stash."""
    start, copy = tmp_path / "start", tmp_path / "copy"
    start.mkdir()
    git(start, "git init --template= -b main")
    git(start, "git config user.name A")
    git(start, "git config user.email a@a.test")
    (start / "a.py").write_text("first")
    for line in ("add .", "commit -m One", "switch -c other"):
        git(start, f"git {line}")
    (start / "a.py").write_text("committed work")
    for line in ("commit -am Two", "switch main"):
        git(start, f"git {line}")
    for name, text in WORK.items():
        (start / name).write_text(text)

    def run(line):
        shutil.rmtree(copy, ignore_errors=True)
        shutil.copytree(start, copy)
        git(copy, line)
        kept = git(copy, "git log --all -p -m").decode()
        kept += "".join(path.read_text() for path in copy.iterdir() if path.is_file())
        return all(text in kept for text in (*WORK.values(), "committed work"))

    return run


def test_no_allowed_command_loses_work(keeps_the_work):
    names = {row.name.split()[1].split("|")[0] for row in git_local.ROWS if row.in_set}
    lines = [f"git {name} {tail}" for name in sorted(names) for tail in TAILS]
    allowed = [line for line in lines if decided(POLICY, line) == "allow"]
    assert len(allowed) > 50
    assert [line for line in allowed if not keeps_the_work(line)] == []


@pytest.mark.parametrize(
    "line", ["git checkout a.py", "git mv -f a.py b.py", "git branch -D other"]
)
def test_the_judge_sees_a_loss(keeps_the_work, line):
    assert not keeps_the_work(line)
    assert decided(POLICY, line) == "ask"
