"""What is known of particular programs: which run others, and which change the shell."""

import re
from collections.abc import Sequence

from monitor.policy.effects.shell.words import Word

SHELL = re.compile(r"(?:ba|z|da|k|fi|a|t?c|rba|mk)?sh")
# Programs whose job is to run another command or some code, which a prefix would leave open.
RUNNER = re.compile(
    rf"(?:{SHELL.pattern}|pwsh|powershell|nu|busybox"
    r"|python|pypy|ipython|py|perl|ruby|irb|node|nodejs|deno|bun|tsx|ts-node|php|lua|luajit|tclsh"
    r"|rscript|r|julia|java|osascript|[gmn]?awk|sed|expect"
    r"|sudo|doas|su|pkexec|runuser|env|xargs|parallel|eval|exec|source|\.|command|builtin|coproc"
    r"|trap|alias|time|timeout|nice|ionice|nohup|setsid|stdbuf|watch|flock|chroot|nsenter|unshare"
    r"|taskset|chrt|strace|ltrace|gdb|script|ssh|tmux|screen|npx|pnpx|bunx|uvx)[\d.]*"
)
RUNNING_SUBCOMMANDS = {
    **dict.fromkeys(("uv", "poetry", "pipenv", "pipx", "pdm", "hatch", "conda"), ("run", "tool")),
    **dict.fromkeys(("npm", "pnpm", "yarn", "bundle"), ("exec", "dlx", "x")),
    **dict.fromkeys(("docker", "podman", "kubectl"), ("run", "exec")),
    **dict.fromkeys(("deno", "bun"), ("run", "eval", "x")),
}
_TAKE_AN_OPERAND_FIRST = ("ssh", "su", "chroot", "flock", "docker", "podman", "kubectl", "tmux")
_NAME = re.compile(r"[a-z_][\w.-]*|[\w./][\w./-]*\.(?:sh|py|[cm]?[jt]s|rb|pl|php)")
DURATION = re.compile(r"\d[\d.]*[smhd]?")

# The options before a subcommand, or before a wrapped command, whose value is the next word.
VALUED_OPTIONS = {
    "git": ("-C", "-c", "--git-dir", "--work-tree", "--namespace", "--config-env"),
    "gh": ("-R", "--repo"),
    "go": ("-C",),
    "make": ("-C", "-f", "--directory", "--file"),
    "npm": ("--prefix", "-w", "--workspace", "--registry"),
    "pnpm": ("-C", "--dir", "-F", "--filter"),
    "yarn": ("--cwd",),
    "uv": ("--directory", "--project"),
    "docker": ("-H", "--host", "-c", "--context", "--config"),
    "kubectl": ("-n", "--namespace", "--context", "--kubeconfig"),
    "helm": ("-n", "--namespace", "--kube-context"),
    "aws": ("--profile", "--region", "--output"),
    "env": ("-u", "--unset", "-C", "--chdir"),
    "sudo": ("-u", "--user", "-g", "--group", "-D", "--chdir"),
    "doas": ("-u",),
    "exec": ("-a",),
    "nice": ("-n", "--adjustment"),
    "ionice": ("-c", "-n"),
    "time": ("-f", "-o"),
    "timeout": ("-s", "--signal", "-k", "--kill-after"),
    "stdbuf": ("-i", "-o", "-e"),
    "xargs": ("-I", "-n", "-P", "-L", "-d", "-a", "-s", "-E"),
}
# Their first operand says what they do. Any other program may act on each, as make and rm do.
TAKE_A_SUBCOMMAND = {*RUNNING_SUBCOMMANDS, "git", "gh", "go", "cargo", "helm", "aws", "terraform"}
NO_LETTER_OPTIONS = ("find", "go", "java", "terraform")  # -delete is one option, and not six
# Each runs the command that follows its own options.
WRAPPERS = {"env", "sudo", "doas", "command", "builtin", "exec", "nice", "ionice", "nohup", "time"}
WRAPPERS |= {"timeout", "stdbuf", "setsid", "xargs", "busybox"}

# Bash's own words and built-in commands, apart from those that leave no trace but the folder.
_CHANGE_THE_SHELL = re.compile(
    r"\.|alias|bg|bind|break|caller|compgen|complete|compopt|continue|declare|disown|enable|eval"
    r"|exec|exit|export|fc|fg|getopts|hash|history|jobs|let|local|logout|mapfile|read|readarray"
    r"|readonly|return|set|shift|shopt|source|suspend|trap|typeset|ulimit|umask|unalias|unset"
    r"|!|\[\[|\]\]|\{|\}|case|coproc|do|done|elif|else|esac|fi|for|function|if|in|select|then"
    r"|until|while|%.*"
)
_ASSIGNING_FORMAT = re.compile(r"-v.*|--|.*%[^a-zA-Z%]*+[hjlLtz]*+n.*", re.DOTALL)


def changes_the_shell(words: Sequence[Word]) -> bool:
    """Whether later commands, which the same shell will run, may mean something else for it."""
    rest = iter(words)
    program = next(rest, Word("")).text
    while program in ("time", "command", "builtin", "-p", "--"):
        program = next(rest, Word("")).text
    if program == "printf":
        form = next(rest, Word(""))
        return not form.is_literal or bool(_ASSIGNING_FORMAT.fullmatch(form.text))
    if program in ("test", "["):  # -v evaluates a subscript, and so any command in it
        return any(word.may_be("-v") for word in rest)
    if program == "wait":
        return any(not word.text.isdigit() for word in rest)
    return bool(_CHANGE_THE_SHELL.fullmatch(program))


def runs_anything(prefix: Sequence[str]) -> bool:
    """Whether the prefix stops before naming what will be run, as `sudo -u root` does."""
    rest = [word.lower() for word in prefix]
    while True:
        program = rest.pop(0).rpartition("/")[2]
        subcommands = RUNNING_SUBCOMMANDS.get(program, ())
        if not RUNNER.fullmatch(program):
            names = (word.rpartition("/")[2] for word in rest)
            operand = next((name for name in names if not name.startswith("-")), None)
            if not subcommands or operand not in (None, *subcommands):
                return False
        # Only `python -m module`, a script, or a wrapper straight before its command is sure.
        while rest and rest[0].rpartition("/")[2] in ("-m", *subcommands):
            del rest[0]
        if program == "timeout" and rest and DURATION.fullmatch(rest[0]):
            del rest[0]
        while program == "env" and rest and "=" in rest[0] and not _is_a_name(rest[0]):
            del rest[0]
        if not rest or program in _TAKE_AN_OPERAND_FIRST:
            return True
        if not _is_a_name(rest[0]):
            return True


def _is_a_name(word: str) -> bool:
    return bool(_NAME.fullmatch(word) or _NAME.fullmatch(word.rpartition("/")[2]))
