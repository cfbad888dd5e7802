"""Text that a command sends: typed as an argument, or read from a file or standard input."""

import os
from argparse import ArgumentParser, ArgumentTypeError, Namespace

from monitor.cli import values


def add_message(parser: ArgumentParser, what: str, *, required: bool) -> None:
    either = parser.add_mutually_exclusive_group(required=required).add_argument
    about = f"{what}, or - to read it from standard input"
    typed = either("message", metavar="MESSAGE", nargs="?", type=_typed, help=about)
    if required:  # with "?", argparse would not look for it after a flag that follows the id
        typed.nargs = None
    either("--message-file", metavar="FILE", type=text_of, help=f"read {what} from FILE")


def message_of(arguments: Namespace) -> str:
    return str(arguments.message or arguments.message_file or "").strip()


def _typed(typed: str) -> str:
    return text_of(typed) if typed == "-" else typed


def text_of(typed: str) -> str:
    """The text of a file or, for -, of standard input."""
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
