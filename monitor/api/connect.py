"""Makes a client from the environment and the command line."""

import hashlib
import os
from collections.abc import Mapping
from pathlib import Path
from tempfile import TemporaryFile

from monitor.api.client import Client
from monitor.api.credentials import find_credential
from monitor.api.pace import ReadBudget
from monitor.api.route import DEFAULT_URL, base_url, find_route, parse_base_url
from monitor.api.transport import Settings, Transport
from monitor.api.variables import custom_headers, one_word, setting


def connect(
    environment: Mapping[str, str],
    *,
    profile: str | None = None,
    workspace: str | None = None,
    read_only: bool = False,
    state: Path | None = None,
) -> Client:
    """Sends nothing, but may wait for `ant`. A setting that cannot be used is a ServiceError.

    With a `state` folder, the client shares its read budget with the machine's other monitors.
    """
    credential = find_credential(environment, profile)
    variable, warning = setting(environment, "ANTHROPIC_BASE_URL"), None
    if credential.url:  # a login's token belongs to its own host
        url = base_url(credential.url, "The profile's base_url")
        if variable and parse_base_url(variable) != url:
            host = url.copy_with(userinfo=b"")
            warning = f"ANTHROPIC_BASE_URL is ignored: your `ant` login belongs to {host}."
    else:
        url = base_url(variable or DEFAULT_URL)
    workspace = (
        one_word((workspace or "").strip(), "--workspace")
        or one_word(credential.workspace, "The profile's workspace_id")
        or one_word(setting(environment, "ANTHROPIC_WORKSPACE_ID"), "ANTHROPIC_WORKSPACE_ID")
    )
    headers, route = custom_headers(environment), find_route(url, environment)
    warning = " ".join(filter(None, [warning, _why_unwritable(state) if state else None]))
    settings = Settings(str(url), workspace, read_only, headers, route, warning or None)
    # A login's token is renewed. Machines that share a home folder do not share a steady clock.
    owner = credential.profile if credential.source == "login" else credential.identity
    budget = ReadBudget(path=state and state / "reads" / _digest(os.uname()[1], url.netloc, owner))
    account = _digest(settings.url, workspace, sorted(headers.items()), credential.identity)
    return Client(Transport(credential, settings, budget), account)


def _digest(*parts: object) -> str:
    return hashlib.sha256(ascii(parts).encode()).hexdigest()


def _why_unwritable(state: Path) -> str | None:
    try:
        state.mkdir(0o700, parents=True, exist_ok=True)
        with TemporaryFile(dir=state, buffering=0) as file:
            file.write(b"\n")  # a full disk still takes an empty file
    except OSError as error:
        return (
            f"Cannot write to {state}: {error.strerror}. Answers cannot be logged there, and the "
            "read budget is not shared: fix that folder, or set XDG_STATE_HOME."
        )
    return None
