"""`policy init`: write a starter file."""

import os
from argparse import Namespace

from monitor.cli.output import CommandError, say
from monitor.records.policy_file import PolicyFile, default_path


def init(arguments: Namespace) -> None:
    path = arguments.policy or default_path()
    try:
        PolicyFile(path).create()
    except OSError as error:
        if os.path.exists(path):
            how = "Edit it, or write the starter elsewhere with --policy FILE."
            raise CommandError(f"{path} is already there, and is left as it is. {how}") from None
        raise CommandError(f"Cannot write {path}: {error.strerror}. No file was made.") from None
    say(f"Wrote {path}.")
    say("It allows reading, tests, linters, builds, and git commands that lose no work.")
