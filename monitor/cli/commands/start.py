"""Create a session, and attach to it unless told to detach."""

import os
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from contextlib import aclosing

from monitor.cli import options, values
from monitor.cli.output import say, show


def configure(parser: ArgumentParser) -> None:
    either = parser.add_mutually_exclusive_group().add_argument
    about = "the first message, or - to read it from standard input"
    either("message", metavar="MESSAGE", nargs="?", type=_message, help=about)
    either("--message-file", metavar="FILE", type=_text_of, help="read the first message from FILE")
    add = parser.add_argument
    can_pick = os.isatty(0) and os.isatty(2)
    for flag, about in (("--agent", "the coordinator"), ("--environment", "where its tools run")):
        add(flag, metavar="NAME_OR_ID", type=values.unwrapped, required=not can_pick, help=about)
    about = "credentials for MCP servers; repeatable"
    add(
        "--vault",
        metavar="NAME_OR_ID",
        type=values.unwrapped,
        action="append",
        default=[],
        help=about,
    )
    add("--title", metavar="T", help="the session's title")
    add("--budget", metavar="DOLLARS", type=values.cents, help="a cap, which cannot be added later")
    add("--detach", dest="screen", action="store_false", help="print the new id, and do not attach")
    options.screen(parser, may_be_read_only=False)
    options.notify(parser)
    options.rules(parser)
    options.account(parser)


async def run(arguments: Namespace) -> None:
    from monitor.cli.creating import create
    from monitor.cli.wiring import client_for

    message = (arguments.message or arguments.message_file or "").strip()
    if not arguments.screen and (arguments.rules or arguments.notify_command):
        arguments.parser.error(
            "with --detach nothing stays to apply rules or notify: give those to wait"
        )
    async with aclosing(client_for(arguments)) as client:
        if arguments.screen:
            from monitor.cli.supervising import rulebook_for

            rulebook_for(arguments)  # a mistake in the policy must not leave a session behind
        # When attaching, the message waits for the stream, or its reply would have no preview.
        session_id = await create(client, arguments, None if arguments.screen else message)
        if not arguments.screen:
            if not message:
                say("No message was given, so the session is idle.")
            show(session_id)
            return
        say(f"Created session {session_id}.")  # stands even if we are killed
        from monitor.cli.watching import attach_command, watch

        try:
            await watch(client, session_id, arguments, message)
        except Exception:  # on any other way out, the parting line has the id
            say(f"The new session is there. Attach with: {attach_command(session_id, arguments)}")
            raise


def _message(typed: str) -> str:
    return _text_of(typed) if typed == "-" else typed


def _text_of(typed: str) -> str:
    is_piped = typed == "-"
    name = "standard input" if is_piped else typed
    try:
        source = 0 if is_piped else values.file(typed)
        with open(source, encoding="utf-8-sig", closefd=not is_piped) as file:
            text = file.read()
        if is_piped and os.isatty(1):  # the screens read their keys from standard input
            os.dup2(1, 0)
    except OSError as error:
        raise ArgumentTypeError(f"cannot read {name}: {error.strerror}") from None
    except UnicodeError:
        raise ArgumentTypeError(f"{name} is not text: save it as UTF-8") from None
    if not text.strip():
        raise ArgumentTypeError(f"{name} is empty")
    return text
