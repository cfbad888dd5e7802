"""Rules that allow requests without asking. Wherever a rule is in doubt, the person decides."""

import json
import re
from dataclasses import dataclass, field

from monitor.policy.warnings import warnings, warnings_in
from monitor.protocol.bodies import ToolUse
from monitor.state.calls import Call

BUILT_IN = ("bash", "read", "write", "edit", "glob", "grep", "web_fetch", "web_search")

# A word is made of characters that mean nothing to the shell, quoted or not. No parser is trusted
# to find the dangerous ones: a command that is anything more than such words goes to the person.
_BARE = r"[A-Za-z0-9_@%+=:,./-]"
_QUOTABLE = r"[A-Za-z0-9_@%+=:,./ *?^~-]"
_WORD = re.compile(rf"(?:{_BARE}|'{_QUOTABLE}*+'|\"{_QUOTABLE}*+\")++")
_PLAIN_COMMAND = re.compile(rf" *+(?:{_WORD.pattern} *+)++")
_KNOWN_BASH_KEYS = {"command", "timeout_ms", "restart"}
_SUBCOMMAND = re.compile(r"[a-z][a-z_-]*")
# Programs whose job is to run another command or some code, which a prefix would leave open.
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
# With further arguments these can destroy anything, so only --allow makes a prefix of them.
_NEVER_OFFERED = ("rm", "mv", "dd", "find", "chmod", "chown", "kill", "rsync", "curl", "wget")
_NEED_A_SUBCOMMAND = (
    "git",
    "gh",
    "aws",
    "az",
    "gcloud",
    "terraform",
    "helm",
    "make",
    "cargo",
    "pip",
)


@dataclass(frozen=True)
class Rule:
    tool: str
    agent: str | None = None  # None for every agent
    prefix: tuple[str, ...] = ()
    exact: str | None = field(default=None, repr=False)  # the one input, as canonical JSON

    def __str__(self) -> str:
        what = f"{self.tool}:{' '.join(self.prefix)}" if self.prefix else self.tool
        if self.exact is not None:
            what += f" exactly {self.exact}"
        return f"{self.agent}={what}" if self.agent else what

    def allows(self, call: Call, agent: str | None) -> bool:
        use = call.use
        if use.tool != self.tool or self.agent not in (None, agent) or call.unshowable:
            return False
        if self.exact is not None:
            return canonical(use) == self.exact
        if self.prefix and plain_words(use)[: len(self.prefix)] != self.prefix:
            return False
        return not warnings(call)


def canonical(use: ToolUse) -> str:
    return json.dumps(use.input, sort_keys=True, ensure_ascii=False)


def plain_words(use: ToolUse) -> tuple[str, ...]:
    """The words of a bash call that is one plain command. Empty for any other call."""
    command = use.input.get("command")
    if use.input.keys() - _KNOWN_BASH_KEYS or use.input.get("restart"):
        return ()
    return _words(command) if use.tool == "bash" and isinstance(command, str) else ()


def _words(command: str) -> tuple[str, ...]:
    words = tuple(_WORD.findall(command)) if _PLAIN_COMMAND.fullmatch(command) else ()
    return () if words and "=" in words[0] else words


def _runs_anything(prefix: tuple[str, ...]) -> bool:
    """Whether the prefix stops before naming what will be run, as `sudo -u root` does."""
    words = [re.sub("['\"]", "", word).rpartition("/")[2].lower() for word in prefix]
    program, *rest = words
    operands = [word for word in rest if not word.startswith("-")]
    if program in _RUNNING_SUBCOMMANDS and not _RUNNER.fullmatch(program):
        if operands and operands[0] not in _RUNNING_SUBCOMMANDS[program]:
            return False
    elif not _RUNNER.fullmatch(program):
        return False
    # Only `python -m module`, a script's name, or a wrapper straight before its command is sure.
    while rest and rest[0] in ("-m", *_RUNNING_SUBCOMMANDS.get(program, ())):
        rest = rest[1:]
    if not rest or not re.fullmatch(r"[a-z_][\w.-]*", rest[0]) or program in _TAKE_AN_OPERAND_FIRST:
        return True
    return _runs_anything(tuple(rest))


_TAKE_AN_OPERAND_FIRST = ("ssh", "su", "chroot", "flock", "docker", "podman", "kubectl", "tmux")


def offers(call: Call, agent: str | None) -> list[Rule]:
    """The rules that would allow this request, from narrow to wide."""
    if call.unshowable:
        return []
    use = call.use
    shapes: list[tuple[tuple[str, ...], str | None]] = [((), canonical(use))]
    if use.tool != "bash":
        shapes.append(((), None))
    elif prefix := _natural_prefix(plain_words(use)):
        shapes.append((prefix, None))
    agents = (agent, None) if agent else (None,)
    rules = (Rule(use.tool, who, prefix, exact) for prefix, exact in shapes for who in agents)
    return [rule for rule in rules if rule.allows(call, agent)]


def _natural_prefix(words: tuple[str, ...]) -> tuple[str, ...]:
    """The program and its subcommand, or as many more words as it takes to name what runs."""
    shortest = 2 if len(words) > 1 and _SUBCOMMAND.fullmatch(words[1]) else 1
    program = words[0].rpartition("/")[2] if words else ""
    if program in _NEVER_OFFERED or (shortest == 1 and program in _NEED_A_SUBCOMMAND):
        return ()
    prefixes = (words[:length] for length in range(shortest, min(len(words), 6) + 1))
    return next((prefix for prefix in prefixes if not _runs_anything(prefix)), ())


def parse_rule(typed: str) -> Rule:
    """Read a rule as `--allow` takes it. Raises ValueError with the reason."""
    scoped = re.fullmatch(r"(?:([^=:]*)=)?(.*)", typed.strip(), re.DOTALL)
    assert scoped
    agent = scoped[1] and scoped[1].strip()
    if agent == "":
        raise ValueError("there is no agent's name before the =")
    kind, colon, rest = (part.strip() for part in scoped[2].partition(":"))
    match kind.lower():
        case "bash":
            return Rule("bash", agent, _parse_prefix(rest))
        case "mcp" if re.fullmatch(r"[^/*]+/[^\s*]+", rest):
            return Rule(f"mcp:{rest}", agent)
        case "mcp":
            raise ValueError("name one server and one tool, as in mcp:github/get_issue")
        case "custom" if re.fullmatch(r"[^\s*]+", rest):
            return Rule(f"custom:{rest}", agent)
        case tool if tool in BUILT_IN and not colon:
            return Rule(tool, agent)
        case tool if tool in BUILT_IN:
            raise ValueError(f"only bash takes a prefix; '{tool}' alone allows the whole tool")
    raise ValueError(
        f"'{kind}' is not a tool; use bash:PREFIX, mcp:SERVER/TOOL, custom:NAME "
        f"or one of {', '.join(BUILT_IN[1:])}"
    )


def _parse_prefix(typed: str) -> tuple[str, ...]:
    if not typed:
        raise ValueError("no rule allows all of bash; give a prefix, as in 'bash:git status'")
    if not (prefix := _words(typed)):
        raise ValueError(
            "a prefix is the first words of one plain command, "
            "with no wildcard, pipe, chaining, redirection, substitution or assignment"
        )
    if len(prefix) == 1 and " " in prefix[0]:
        raise ValueError("leave out the inner quotes: they make the prefix a single word")
    if _runs_anything(prefix):
        raise ValueError(f"'{typed}' can run any command; go on to name the program or script")
    if found := warnings_in(ToolUse(name="bash", input={"command": typed})):
        raise ValueError(f"it {found[0]}, and a prefix never allows a flagged request")
    return prefix
