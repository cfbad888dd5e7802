"""Builds the supervisor that a command's flags ask for."""

from argparse import Namespace
from collections.abc import Sequence
from contextlib import suppress

from monitor.api.client import Client
from monitor.approvals.rulebook import Rulebook
from monitor.cli.output import CommandError
from monitor.cli.wiring import decision_log
from monitor.records.policy_file import InvalidPolicy, PolicyError, PolicyFile, default_path
from monitor.supervisor import Supervisor
from monitor.sync.fleet.fleet import Fleet


def rulebook_for(arguments: Namespace) -> Rulebook:
    """Never loads a policy from the current folder: a cloned repository must not approve calls."""
    if arguments.no_policy or arguments.read_only:
        return Rulebook(arguments.rules)
    names = [path.name for path in arguments.policies]
    named = [
        PolicyFile(path, str(path) if names.count(path.name) > 1 else "")
        for path in arguments.policies
    ]
    files = named or [PolicyFile(default_path())]
    with suppress(PolicyError):
        if all(file.stamp() for file in named):  # only the default file may be missing
            return Rulebook(arguments.rules, files)
    errors = [str(error) for file in files for error in _errors_in(file)]
    raise CommandError("\n".join(errors) or "A policy file changed while it was read. Try again.")


def _errors_in(file: PolicyFile) -> Sequence[PolicyError]:
    try:
        file.read()
    except PolicyError as error:
        return error.errors if isinstance(error, InvalidPolicy) else [error]
    return []


def supervisor_for(
    client: Client, arguments: Namespace, *, attends_all: bool = False
) -> Supervisor:
    fleet = Fleet(client)
    return Supervisor(
        fleet, decision_log(arguments), rulebook_for(arguments), attends_all=attends_all
    )
