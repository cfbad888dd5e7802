"""Reads the command line. A mistake gets one line, with the reason."""

import difflib
import re
from argparse import SUPPRESS, Action, ArgumentError, ArgumentParser, Namespace
from collections.abc import Sequence
from functools import partial
from importlib import import_module
from pkgutil import iter_modules
from typing import Any, NoReturn

from monitor import __version__
from monitor.cli import commands, values
from monitor.cli.output import PROGRAM
from monitor.protocol.repositories import GITHUB_TOKEN
from monitor.text import one_line

# A GitHub token or the user and password in a URL, which an error must not repeat.
_CREDENTIALS = re.compile(r"\b(?:gh[pousr]|github_pat)_\w{12,}|(?<=://)[^/\s]+(?=@)")
_QUOTE = "put quotes round a value that has spaces"
_ABOUT = "Watch Claude Managed Agents sessions and answer their tool approvals by keyboard."
_MORE = (
    f"`{PROGRAM} [SESSION_ID]` is short for attach. Each command has a --help of its own. The "
    "credential is ANTHROPIC_API_KEY, ANTHROPIC_AUTH_TOKEN or the login of `ant auth login`."
)


class _StoreOnce(Action):
    """In place of argparse's default, where a repeated flag silently drops the earlier value."""

    def __call__(self, parser: Any, arguments: Namespace, value: Any, *_: Any) -> None:
        if parser.given.setdefault(self.dest, value) != value:
            raise ArgumentError(self, "it takes one value, and was given two: leave one out")
        setattr(arguments, self.dest, value)


class Parser(ArgumentParser):
    """The program's parser, and each command's."""

    def __init__(self, given: dict[str, object], **settings: Any) -> None:
        # With abbreviations, a new flag could break a script that shortens an old one.
        super().__init__(allow_abbrev=False, **settings)
        self.given = given  # the values so far, shared with the parsers of its commands
        self.register("action", None, _StoreOnce)
        add = self.add_argument_group("for any command").add_argument
        add("--version", action="version", version=f"{PROGRAM} {__version__}")
        about = "append a log of requests to F"
        add("--log-file", metavar="F", type=values.file, default=SUPPRESS, help=about)

    def add_subparsers(self, **settings: Any) -> Any:
        settings["parser_class"] = partial(Parser, self.given)
        return super().add_subparsers(**settings)

    def error(self, message: str) -> NoReturn:
        message = _CREDENTIALS.sub("…", message)
        whole = one_line(message, len(message), exact=True).rstrip(".")
        stop = "" if whole.endswith("?") else "."
        self.exit(2, f"{PROGRAM}: {whole}{stop} See {self.prog} --help.\n")

    @property
    def flags(self) -> set[str]:
        return {flag for each in self._actions for flag in each.option_strings}

    @property
    def switches(self) -> set[str]:
        """The flags that take no value."""
        return {flag for each in self._actions if each.nargs == 0 for flag in each.option_strings}


def parsers(first_word: str = "") -> tuple[Parser, dict[str, Parser]]:
    """The program's parser, and those of its commands by name.

    If a command line's first word tells its command, no other command is loaded.
    """
    names = [found.name for found in iter_modules(commands.__path__)]
    wanted = "attach" if first_word.startswith("sesn_") else first_word
    program = Parser({}, prog=PROGRAM, description=_ABOUT, epilog=_MORE)
    program.set_defaults(parsers=parsers, screen=False, read_only=False, rules=[], log_file=None)
    named = program.add_subparsers(dest="command", title="commands", metavar="COMMAND")
    for name in [wanted] if wanted in names else names:
        command = import_module(f"{commands.__name__}.{name}")
        about = command.__doc__ or ""
        parser = named.add_parser(name, help=about.partition("\n")[0], description=about)
        parser.set_defaults(run=command.run, parser=parser)
        command.configure(parser)
    return program, named.choices


def parse(argv: Sequence[str]) -> Namespace:
    program, named = parsers(*argv[:1])
    if any(re.match(r"--(api-)?key(=|$)|sk-ant-", word) for word in argv):
        program.error("others could see a key on the command line: set ANTHROPIC_API_KEY")
    if any(re.match(r"--(github-)?token(=|$)", word) for word in argv):
        program.error(f"others could see a token on the command line: set {GITHUB_TOKEN}")
    arguments, extra = program.parse_known_args(_command_first(list(argv), program, named))
    parser = named[arguments.command]
    if extra and extra[0].startswith("-"):
        parser.error(f"there is no flag {extra[0]} here")
    if extra:
        how = "a reason goes after --reason, in quotes" if arguments.command == "deny" else _QUOTE
        parser.error(f"'{' '.join(extra)}' is left over: {how}")
    if getattr(arguments, "sessions", None) and getattr(arguments, "agents", None):
        parser.error("give ids or --agent, not both")
    for rule in arguments.rules:
        if arguments.read_only and rule.verdict != "ask":
            parser.error(
                f"--{rule.verdict} sends answers, which --read-only forbids: leave one out"
            )
    return arguments


def _command_first(argv: list[str], program: Parser, named: dict[str, Parser]) -> list[str]:
    """Flags may come before the command's name, and attach needs no name."""
    switches = {flag for parser in named.values() for flag in parser.switches}
    for index, word in enumerate(argv):
        before = argv[index - 1] if index else ""
        is_a_value = before.startswith("-") and "=" not in before and before not in switches
        if word.startswith("-") or is_a_value:
            continue
        rest = argv[:index] + argv[index + 1 :]
        flag = argv[max(index - 2, 0)]
        may_end_a_rule = word.isalpha() and flag in ("--allow", "--ask", "--deny")
        if word in named and (not may_end_a_rule or flag in named[word].flags):
            return [word, *rest]
        if word == "help":
            return _command_first([*rest, "--help"], program, named)
        if may_end_a_rule:
            program.error(f"'{word}' is no session id: quote a rule that has spaces")
        if word.endswith((".json", ".jsonl", ".sse")):
            program.error(f"'{word}' looks like a file: open it with `{PROGRAM} replay`")
        if "_" not in word and (near := difflib.get_close_matches(word.lower(), named, 1)):
            program.error(f"there is no command '{word}'; did you mean '{near[0]}'?")
        break
    return argv if argv in (["-h"], ["--help"]) else ["attach", *argv]
