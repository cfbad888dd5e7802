"""`policy import`: prints a policy file made from Claude Code's settings."""

from argparse import Namespace
from pathlib import Path

from monitor.cli.output import CommandError, say, show
from monitor.policy.importing.policy_text import import_settings
from monitor.policy.importing.settings import NotSettings, Permissions, read_settings
from monitor.records.policy_file import LARGEST


def print_imported(arguments: Namespace) -> None:
    imported = import_settings(_read(arguments.settings))
    if len(imported.text.encode()) >= LARGEST:
        raise CommandError(f"{arguments.settings} has more rules than a policy file can hold.")
    show(imported.text)
    for note in imported.notes:
        say(note)


def _read(path: Path) -> Permissions:
    try:
        with path.open("rb") as file:
            content = file.read(LARGEST + 1)
        if len(content) > LARGEST:
            raise NotSettings("it is over 1 MiB")
        return read_settings(content)
    except OSError as error:
        raise CommandError(f"Cannot read {path}: {error.strerror}.") from None
    except ValueError as error:
        raise CommandError(f"Cannot import {path} as Claude Code's settings: {error}.") from None
