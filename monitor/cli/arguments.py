"""Commands and flags. A value is taken as people paste it, or refused with the reason."""

import difflib
import os
import re
import shlex
import shutil
from argparse import ArgumentParser, ArgumentTypeError, Namespace, RawDescriptionHelpFormatter
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, NoReturn
from urllib.parse import unquote

from monitor import __version__
from monitor.text import one_line

if TYPE_CHECKING:
    from monitor.policy.rules import Rule

PROGRAM = "session-monitor"

_WRAPPING = " \t\r\n\xa0\u200b\ufeff'\"`‘’“”<>"
_OVERVIEW = """\
Watch a Claude Managed Agents session and answer its tool approvals by keyboard.

commands:
  session-monitor [SESSION_ID]  attach; with no id, pick from a list
  session-monitor demo          try it, with no key and no network
  session-monitor start         create a session and attach to it
  session-monitor export        write a session to a file
  session-monitor replay        open saved events, offline"""
_CREDENTIALS = """\
The credential is ANTHROPIC_API_KEY, ANTHROPIC_AUTH_TOKEN or the login of
`ant auth login`. Each command has a --help of its own."""


class Parser(ArgumentParser):
    def error(self, message: str) -> NoReturn:
        whole = one_line(message, len(message), exact=True).rstrip(".")
        self.exit(2, f"{PROGRAM}: {whole}. See {self.prog} --help.\n")


def parse(argv: Sequence[str]) -> Namespace:
    if any(re.match(r"--(api-)?key(=|$)|sk-ant-", word) for word in argv):
        Parser(PROGRAM).error("others could see a key on the command line: set ANTHROPIC_API_KEY")
    command, rest = _command_in(list(argv))
    parser = parser_for(command)
    arguments, extra = parser.parse_known_args(rest)
    if extra and extra[0].startswith("-"):
        parser.error(f"there is no flag {extra[0]} here")
    if extra:
        parser.error(f"'{' '.join(extra)}' is left over: put quotes round a value that has spaces")
    if arguments.read_only and arguments.allow:
        parser.error("--allow sends answers, which --read-only forbids: leave one out")
    return arguments


def _command_in(argv: list[str]) -> tuple[str, list[str]]:
    """Flags may come before the command's name as well as after it."""
    takes_no_value = ("--read-only", "--no-popup", "--version", "--help", "-h")
    for index, word in enumerate(argv):
        before = argv[index - 1] if index else ""
        is_a_value = before.startswith("-") and "=" not in before and before not in takes_no_value
        if not (word.startswith("-") or is_a_value):
            rest = argv[:index] + argv[index + 1 :]
            if word in COMMANDS:
                return word, rest
            if word == "help":
                return _command_in([*rest, "--help"])
            if mistake := _mistaken_for_an_id(
                word, follows_a_rule=argv[max(index - 2, 0)] == "--allow"
            ):
                Parser(PROGRAM).error(mistake)
            break
    return "", argv


def _mistaken_for_an_id(word: str, *, follows_a_rule: bool) -> str | None:
    if word in ("attach", "watch", "list", "ls"):
        return f"there is no command '{word}': give an id alone, or nothing to pick from a list"
    if word.endswith((".json", ".jsonl", ".sse")):
        return f"'{word}' looks like a file: open it with `{PROGRAM} replay`"
    if follows_a_rule and word.isalpha():
        return f"'{word}' is no session id: quote a rule that has spaces"
    near = [] if "_" in word else difflib.get_close_matches(word.lower(), COMMANDS, 1)
    return f"there is no command '{word}'; did you mean '{near[0]}'" if near else None


def parser_for(command: str) -> Parser:
    parser = Parser(
        f"{PROGRAM} {command}".strip(),
        formatter_class=RawDescriptionHelpFormatter,
        allow_abbrev=False,  # or a new flag could break a script that shortens an old one
    )
    parser.set_defaults(
        command=command, read_only=False, allow=[], no_popup=False, notify_command=[]
    )
    COMMANDS.get(command, _attach)(parser)
    parser.add_argument("--log-file", metavar="F", type=_path, help="append a log of requests to F")
    return parser


def _attach(parser: Parser) -> None:
    parser.description, parser.epilog = _OVERVIEW, _CREDENTIALS
    _session(parser, nargs="?")
    parser.add_argument("--version", action="version", version=f"{PROGRAM} {__version__}")
    _watching(parser)
    _account(parser)


def _demo(parser: Parser) -> None:
    parser.description = "A scripted session on a built-in simulator: no key, no network."
    _watching(parser)


def _start(parser: Parser) -> None:
    parser.description = "Create a session, attach to it, and then send the message."
    add = parser.add_argument
    add("message", metavar="MESSAGE", nargs="?", default="", help="the first message")
    add("--agent", metavar="ID", type=_id, required=True, help="the coordinator's agent")
    add("--environment", metavar="ID", type=_id, required=True, help="where its tools run")
    add("--vault", metavar="ID", type=_id, action="append", default=[], help="repeatable")
    add("--title", metavar="T", help="the session's title")
    _watching(parser, may_be_read_only=False)
    _account(parser)


def _export(parser: Parser) -> None:
    parser.description = "Write the session and the events of every thread."
    _session(parser)
    add = parser.add_argument
    add("-o", "--output", metavar="FILE", type=_path, help="the default is standard output")
    add(
        "--format",
        type=str.lower,
        choices=("jsonl", "markdown"),
        help="the default is markdown for a .md file, and otherwise jsonl",
    )
    _account(parser)


def _replay(parser: Parser) -> None:
    parser.description = "Open an export, saved events or captured streams: offline and read-only."
    parser.add_argument("files", metavar="FILE", type=_path, nargs="+", help="of one session")


COMMANDS: dict[str, Callable[[Parser], None]] = {
    "demo": _demo,
    "start": _start,
    "export": _export,
    "replay": _replay,
}


def _session(parser: Parser, nargs: str | None = None) -> None:
    about = "a session's id, or its Console URL"
    parser.add_argument("session", metavar="SESSION_ID", type=session_id, nargs=nargs, help=about)


def _watching(parser: Parser, *, may_be_read_only: bool = True) -> None:
    add = parser.add_argument
    if may_be_read_only:
        add("--read-only", action="store_true", help="watch, and send nothing")
    add("--no-popup", action="store_true", help="never open the approval queue by itself")
    add(
        "--allow",
        metavar="RULE",
        type=_rule,
        action="append",
        help="allow without asking, as in read, 'bash:git status', mcp:github/get_issue "
        "or reviewer=read; repeatable",
    )
    add(
        "--notify-command",
        metavar="CMD",
        type=_program,
        help="run CMD, with JSON on its standard input, when something needs you",
    )


def _account(parser: Parser) -> None:
    add = parser.add_argument
    add("--profile", metavar="P", type=_unwrapped, help="use this profile of the `ant` login")
    add("--workspace", metavar="ID", type=_id, help="for a credential that spans workspaces")


def session_id(typed: str) -> str:
    value = _unwrapped(typed)
    if "/" not in value:
        return _id(value)
    if named := re.search(r"\bsesn_\w+", value) or re.search(r"(?<=/sessions/)[^/?#]+", value):
        return _id(unquote(named[0]))
    raise ArgumentTypeError(f"'{typed}' holds no session id: copy the id, which starts with sesn_")


def _id(typed: str) -> str:
    if not re.fullmatch(r"[!-~]+", value := _unwrapped(typed)):
        raise ArgumentTypeError(f"'{typed}' has a space or a character that no id has")
    return value


def _unwrapped(typed: str) -> str:
    if not (value := typed.strip(_WRAPPING)):
        raise ArgumentTypeError("it is empty")
    return value


def _path(typed: str) -> Path:
    if not typed.strip():
        raise ArgumentTypeError("it is empty")
    if typed.endswith("/"):
        raise ArgumentTypeError(f"'{typed}' names a folder: name a file")
    return Path(os.path.expanduser(typed))


def _rule(typed: str) -> "Rule":
    from monitor.policy.rules import parse_rule  # with pydantic, which --help can do without

    try:
        return parse_rule(typed)
    except ValueError as error:
        raise ArgumentTypeError(f"'{typed}' is not a rule: {error}") from None


def _program(typed: str) -> list[str]:
    """Split as a shell would, since no shell will run it. A path with spaces needs no quotes."""
    try:
        words = [typed] if shutil.which(typed) else shlex.split(typed)
    except ValueError as error:
        raise ArgumentTypeError(f"cannot read '{typed}': {str(error).lower()}") from None
    if not (words and (program := shutil.which(os.path.expanduser(words[0])))):
        raise ArgumentTypeError(f"'{typed}' does not start with a program that can be run")
    if operator := next((word for word in words if word in ("|", ">", ">>", "&&", ";")), None):
        raise ArgumentTypeError(f"no shell runs it, so '{operator}' would not work: use a script")
    return [program, *words[1:]]
