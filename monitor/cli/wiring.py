"""What the arguments and the environment make of the parts that commands share."""

import os
from argparse import Namespace

from platformdirs import user_state_path

from monitor.api.client import Client
from monitor.api.credentials import find_credential
from monitor.api.transport import DEFAULT_URL, Settings, Transport
from monitor.cli.output import PROGRAM
from monitor.records.decisions import DecisionLog


def client_for(arguments: Namespace) -> Client:
    url = os.environ.get("ANTHROPIC_BASE_URL", "").strip() or DEFAULT_URL
    settings = Settings(url, arguments.workspace, arguments.read_only)
    return Client(Transport(find_credential(os.environ, arguments.profile), settings))


def decision_log(arguments: Namespace) -> DecisionLog:
    name = "demo-decisions.jsonl" if arguments.command == "demo" else "decisions.jsonl"
    return DecisionLog(user_state_path(PROGRAM) / name)
