"""The arguments that several commands share."""

import re
from argparse import Action, ArgumentError, ArgumentParser, ArgumentTypeError, Namespace
from functools import partial
from typing import Any, Literal

from monitor.cli import values

_VERDICTS: dict[Literal["allow", "ask", "deny"], str] = {
    "allow": "allow without asking, as in read, 'bash:git status' or reviewer=read",
    "ask": "always ask a person, even if an allow rule matches",
    "deny": "deny without asking, even if another rule matches",
}


class _Sessions(Action):
    """Parses session ids and Console URLs.

    A URL's workspace is used unless --workspace is given.
    """

    def __call__(self, _: ArgumentParser, arguments: Namespace, typed: Any, *__: Any) -> None:
        pasted = [typed] if isinstance(typed, str) else typed or []
        try:
            ids = list(dict.fromkeys(map(values.session_id, pasted)))
        except ArgumentTypeError as error:
            raise ArgumentError(self, str(error)) from None
        workspaces = set(re.findall(r"(?<=[/=])wrkspc_\w+", " ".join(pasted)))
        if len(workspaces) > 1:
            raise ArgumentError(self, "these are in different workspaces: run once for each")
        arguments.workspace = getattr(arguments, "workspace", None) or min(workspaces, default=None)
        setattr(arguments, self.dest, ids if self.dest == "sessions" else min(ids, default=None))


class _Metadata(Action):
    def __call__(self, _: ArgumentParser, arguments: Namespace, pair: Any, *__: Any) -> None:
        key, value = pair
        if (earlier := arguments.metadata.get(key, value)) != value:
            raise ArgumentError(self, f"'{key}' cannot be both '{earlier}' and '{value}'")
        arguments.metadata = arguments.metadata | {key: value}


def session(parser: ArgumentParser, nargs: str | None = None) -> None:
    """Gives `arguments.session` or, with "*" or "+", the list `arguments.sessions`."""
    name = "sessions" if nargs in ("*", "+") else "session"
    about = "a session's id, or its Console URL"
    parser.add_argument(name, metavar="SESSION_ID", action=_Sessions, nargs=nargs, help=about)


def account(parser: ArgumentParser) -> None:
    add = parser.add_argument_group("account").add_argument
    add("--profile", metavar="P", type=values.unwrapped, help="use this profile of the `ant` login")
    add(
        "--workspace",
        metavar="ID",
        type=values.an_id,
        help="use this workspace, if the credential has several",
    )


def screen(parser: ArgumentParser, *, may_be_read_only: bool = True) -> None:
    """The command needs a terminal, unless a flag of its own stores False in `screen`."""
    parser.set_defaults(screen=True)
    add = parser.add_argument
    if may_be_read_only:
        add("--read-only", action="store_true", help="watch, and send nothing")
    add("--no-popup", action="store_true", help="do not open the approval queue automatically")


def rules(parser: ArgumentParser) -> None:
    """Gives the parsed `arguments.rules`, and what `policies` gives."""
    group = parser.add_argument_group("rules", "Each flag for a rule can be repeated.")
    for verdict, about in _VERDICTS.items():
        rule = partial(values.rule, verdict)
        group.add_argument(
            f"--{verdict}", metavar="RULE", type=rule, action="append", dest="rules", help=about
        )
    parser.set_defaults(rules=[])
    policies(parser)


def policies(parser: ArgumentParser) -> None:
    """Gives the list `arguments.policies`, and `arguments.no_policy`."""
    either = parser.add_argument_group("policy files").add_mutually_exclusive_group().add_argument
    about = "read FILE instead of policy.toml; repeatable; new rules are saved to the last FILE"
    add = partial(either, action="append", dest="policies", default=[])
    add("--policy", metavar="FILE", type=values.file, help=about)
    either("--no-policy", action="store_true", help="read no policy file")


def notify(parser: ArgumentParser) -> None:
    about = "run CMD, with JSON on its standard input, when something needs you"
    add = parser.add_argument
    add("--notify-command", metavar="CMD", type=values.program, default=[], help=about)


def agent(parser: ArgumentParser) -> None:
    """Gives the list `arguments.agents`, for `Scope.resolve`."""
    about = "only the sessions that this agent coordinates; repeatable"
    add = partial(parser.add_argument, action="append", dest="agents", default=[])
    add("--agent", metavar="NAME_OR_ID", type=values.unwrapped, help=about)


def metadata(parser: ArgumentParser, about: str = "only the sessions with this metadata") -> None:
    """Gives the dict `arguments.metadata`."""
    add = partial(parser.add_argument, action=_Metadata, default={})
    add("--metadata", metavar="KEY=VALUE", type=values.pair, help=f"{about}; repeatable")


def scope(parser: ArgumentParser) -> None:
    """The arguments that choose several sessions, for `Scope.resolve`."""
    session(parser, nargs="*")
    agent(parser)
    metadata(parser)


def deny_after(parser: ArgumentParser) -> None:
    about = "deny a request that nobody has answered in this time"
    parser.add_argument("--deny-after", metavar="SECONDS", type=values.seconds, help=about)


def json(parser: ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print JSON Lines, for a program")
