"""What the arguments and the environment make of the parts that commands share."""

import os
import shlex
from argparse import Namespace

from platformdirs import user_state_path

from monitor.api.client import Client
from monitor.api.connect import connect
from monitor.cli.output import PROGRAM, say
from monitor.records.decisions import DecisionLog


def client_for(arguments: Namespace) -> Client:
    client = connect(
        os.environ,
        profile=arguments.profile,
        workspace=arguments.workspace,
        read_only=arguments.read_only,
        state=user_state_path(PROGRAM),
    )
    if client.settings.warning:
        say(client.settings.warning)
    return client


def command_line(arguments: Namespace, *words: str) -> str:
    """A command to suggest, for the same account as this one."""
    for flag in ("profile", "workspace"):
        if value := getattr(arguments, flag, None):
            words += (f"--{flag}", value)
    return shlex.join([PROGRAM, *words])


def decision_log(arguments: Namespace) -> DecisionLog:
    name = "demo-decisions.jsonl" if arguments.command == "demo" else "decisions.jsonl"
    return DecisionLog(user_state_path(PROGRAM) / name)
