"""The prefixes that are an error in a rule that allows.

These lists are part of version 1 of the policy file. They do not follow the table of programs,
because a new row there must not make a file that loads today an error.
"""

import re
from collections.abc import Sequence

_RUNNER = re.compile(
    r"(?:(?:ba|z|da|k|fi|a|t?c|rba|mk)?sh|pwsh|powershell|nu|busybox"
    r"|python|pypy|ipython|py|perl|ruby|irb|node|nodejs|deno|bun|tsx|ts-node|php|lua|luajit|tclsh"
    r"|rscript|r|julia|java|osascript|[gmn]?awk|sed|expect"
    r"|sudo|doas|su|pkexec|runuser|env|xargs|parallel|eval|exec|source|\.|command|builtin|coproc"
    r"|trap|alias|time|timeout|nice|ionice|nohup|setsid|stdbuf|watch|flock|chroot|nsenter|unshare"
    r"|taskset|chrt|strace|ltrace|gdb|script|ssh|tmux|screen|npx|pnpx|bunx|uvx)[\d.]*"
)
_RUNNING_SUBCOMMANDS = {
    **dict.fromkeys(("uv", "poetry", "pipenv", "pipx", "pdm", "hatch", "conda"), ("run", "tool")),
    **dict.fromkeys(("npm", "pnpm", "yarn", "bundle"), ("exec", "dlx", "x")),
    **dict.fromkeys(("docker", "podman", "kubectl"), ("run", "exec")),
    **dict.fromkeys(("deno", "bun"), ("run", "eval", "x")),
}
_TAKE_AN_OPERAND_FIRST = ("ssh", "su", "chroot", "flock", "docker", "podman", "kubectl", "tmux")
_NAME = re.compile(r"[a-z_][\w.-]*|[\w./][\w./-]*\.(?:sh|py|[cm]?[jt]s|rb|pl|php)")
_DURATION = re.compile(r"\d[\d.]*[smhd]?")

# How the warnings that no prefix can allow appear in a prefix
FIRST_WARNINGS = re.compile(
    r"\brm .*-[a-zA-Z]*[rR]|\b(?:find|rsync) .*-delete|\bgit .*(?:clean|push) .*-[a-zA-Z]*f"
    r"|--mirror|\b(?:sudo|doas|pkexec|su|rimraf)\b|(?<![\w-])\.(?:env|ssh|aws|netrc)\b"
)


def runs_anything(prefix: Sequence[str]) -> bool:
    """Whether the prefix stops before naming what will be run, as `sudo -u root` does."""
    rest = [word.lower() for word in prefix]
    while True:
        program = rest.pop(0).rpartition("/")[2]
        subcommands = _RUNNING_SUBCOMMANDS.get(program, ())
        if not _RUNNER.fullmatch(program):
            names = (word.rpartition("/")[2] for word in rest)
            operand = next((name for name in names if not name.startswith("-")), None)
            if not subcommands or operand not in (None, *subcommands):
                return False
        # The command is certain only after `python -m`, as a script, or directly after a wrapper.
        while rest and rest[0].rpartition("/")[2] in ("-m", *subcommands):
            del rest[0]
        if program == "timeout" and rest and _DURATION.fullmatch(rest[0]):
            del rest[0]
        while program == "env" and rest and "=" in rest[0] and not _is_a_name(rest[0]):
            del rest[0]
        if not rest or program in _TAKE_AN_OPERAND_FIRST:
            return True
        if not _is_a_name(rest[0]):
            return True


def _is_a_name(word: str) -> bool:
    return bool(_NAME.fullmatch(word) or _NAME.fullmatch(word.rpartition("/")[2]))
