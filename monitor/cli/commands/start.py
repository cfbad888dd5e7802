"""Create a session and, unless --detach is given, attach to it."""

import os
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from contextlib import aclosing
from functools import partial

from monitor.cli import options, texts, values
from monitor.cli.output import say
from monitor.protocol.repositories import GITHUB_TOKEN, Repository, parse_repository

# The service's limits
_LONGEST_RUBRIC = 262_144
_MOST_PAIRS, _LONGEST_KEY, _LONGEST_VALUE = 16, 64, 512


def configure(parser: ArgumentParser) -> None:
    texts.add_message(parser, "the first message", required=False)
    add, repeatable = parser.add_argument, partial(parser.add_argument, action="append", default=[])
    can_pick = os.isatty(0) and os.isatty(2)
    for flag, about in (("--agent", "the coordinator"), ("--environment", "where its tools run")):
        add(flag, metavar="NAME_OR_ID", type=values.unwrapped, required=not can_pick, help=about)
    about = "credentials for MCP servers; repeatable"
    repeatable("--vault", metavar="NAME_OR_ID", type=values.unwrapped, help=about)
    about = f"a repository to mount, URL[#BRANCH]; repeatable; if private, set {GITHUB_TOKEN}"
    repeatable("--repository", metavar="URL", dest="repositories", type=_repository, help=about)
    add("--rubric", metavar="FILE", type=texts.text_of, help="have the work graded against FILE")
    options.metadata(parser, "tag the session")
    add("--title", metavar="T", help="the session's title")
    add(
        "--budget",
        metavar="DOLLARS",
        type=values.cents,
        help="the budget; it cannot be added later",
    )
    add("--detach", dest="screen", action="store_false", help="print the new id, and do not attach")
    options.screen(parser, may_be_read_only=False)
    options.notify(parser)
    options.rules(parser)
    options.account(parser)


async def run(arguments: Namespace) -> None:
    from monitor.cli.creating import create
    from monitor.cli.wiring import client_for

    message = texts.message_of(arguments)
    if mistake := _mistake_in(arguments, message):
        arguments.parser.error(mistake)
    async with aclosing(client_for(arguments)) as client:
        if not arguments.screen:
            await create(client, arguments, message)
            if not message:
                say("No message was given, so the session is idle.")
            return
        from monitor.cli.supervising import rulebook_for

        rulebook_for(arguments)  # a mistake in the policy must not leave a session behind
        # A plain message waits for the stream, or its reply would have no preview.
        at_once, later = (message, "") if arguments.rubric else ("", message)
        session_id = await create(client, arguments, at_once)
        from monitor.cli.watching import attach_command, watch

        try:
            await watch(client, session_id, arguments, later)
        except Exception:  # on a normal exit, the closing message gives the id
            say(f"The session was created. Attach with: {attach_command(session_id, arguments)}")
            raise


def _repository(typed: str) -> Repository:
    try:
        return parse_repository(values.unwrapped(typed))
    except ValueError as error:
        raise ArgumentTypeError(str(error)) from None


def _mistake_in(arguments: Namespace, message: str) -> str | None:
    if not arguments.screen and (arguments.rules or arguments.notify_command):
        return "with --detach, nothing keeps running to apply rules or notify: give those to wait"
    if arguments.rubric and not message:
        return "--rubric grades the work that a message asks for: give a message too"
    if len(arguments.rubric or "") > _LONGEST_RUBRIC:
        return f"the rubric has more than {_LONGEST_RUBRIC:,} characters: shorten it"
    if len(arguments.metadata) > _MOST_PAIRS:
        return f"a session takes at most {_MOST_PAIRS} pairs of --metadata"
    for key, value in arguments.metadata.items():
        if len(key) > _LONGEST_KEY or len(value) > _LONGEST_VALUE:
            return (
                f"--metadata '{key}' is too long: a key can have {_LONGEST_KEY} characters, "
                f"and a value {_LONGEST_VALUE}"
            )
    names = [each.name for each in dict.fromkeys(arguments.repositories)]
    if shared := next((name for name in names if names.count(name) > 1), None):
        return f"two repositories would be mounted at /workspace/{shared}: leave one out"
    return None
