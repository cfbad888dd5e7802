"""Makes a client from the environment and the command line."""

import hashlib
from collections.abc import Mapping

from monitor.api.client import Client
from monitor.api.credentials import find_credential
from monitor.api.route import DEFAULT_URL, base_url, find_route, parse_base_url
from monitor.api.transport import Settings, Transport
from monitor.api.variables import custom_headers, one_word, setting


def connect(
    environment: Mapping[str, str],
    *,
    profile: str | None = None,
    workspace: str | None = None,
    read_only: bool = False,
) -> Client:
    """Sends nothing, but may wait for `ant`. A setting that cannot be used is a ServiceError."""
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
    settings = Settings(str(url), workspace, read_only, headers, route, warning)
    account = ascii((settings.url, workspace, sorted(headers.items()), credential.identity))
    return Client(Transport(credential, settings), hashlib.sha256(account.encode()).hexdigest())
