"""`policy init`: write a starter file."""

from argparse import Namespace

from monitor.cli.output import CommandError, say
from monitor.records.policy_file import PolicyFile, default_path


def init(arguments: Namespace) -> None:
    path = arguments.policy or default_path()
    try:
        PolicyFile(path).create()
    except OSError as error:
        if path.exists():
            raise CommandError(f"{path} is already there, and is left as it is: edit it.") from None
        raise CommandError(f"Cannot write {path}: {error.strerror}.") from None
    say(f"Wrote {path}. It allows nothing until you take the # from a rule, or add one.")
