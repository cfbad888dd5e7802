"""Finds the credential and turns it into headers. The secret leaves here only in those."""

import asyncio
import re
import subprocess
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

from pydantic import SecretStr

from monitor.api.errors import ServiceError
from monitor.text import keep_secret, one_line

Source = Literal["ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "login"]
VARIABLES: tuple[Source, ...] = ("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN")

_BETA = "managed-agents-2026-04-01"
_HEADER_VALUE = re.compile(r"[!-~]+")


@dataclass
class Credential:
    source: Source
    secret: SecretStr
    profile: str | None = None

    def __post_init__(self) -> None:
        keep_secret(self.secret.get_secret_value())

    @property
    def headers(self) -> dict[str, str]:
        secret = self.secret.get_secret_value()
        if self.source == "ANTHROPIC_API_KEY":
            return {"x-api-key": secret, "anthropic-beta": _BETA}
        betas = f"{_BETA},oauth-2025-04-20" if self.source == "login" else _BETA
        return {"authorization": f"Bearer {secret}", "anthropic-beta": betas}

    @property
    def advice(self) -> str:
        """What to do once the service has refused it."""
        if self.source == "login":
            return f"log in again with `{_login_command(self.profile)}`"
        return f"set {self.source} to a valid credential and run session-monitor again"

    async def refreshed(self) -> "Credential":
        """A login can be renewed. A variable cannot change under a running program."""
        if self.source != "login":
            return self
        return await asyncio.to_thread(_from_login, self.profile)


def find_credential(environment: Mapping[str, str], profile: str | None) -> Credential:
    """The first that exists. Naming a profile asks for that login, whatever else is set."""
    for variable in () if profile else VARIABLES:
        if value := environment.get(variable, "").strip().strip("'\""):
            if not _HEADER_VALUE.fullmatch(value):
                raise ServiceError(
                    f"{variable} holds a space or a character that no key has: copy the key again."
                )
            return Credential(variable, SecretStr(value))
    return _from_login(profile)


def _from_login(profile: str | None) -> Credential:
    chosen = ["--profile", profile] if profile else []
    command = ["ant", "auth", "print-credentials", *chosen, "--access-token"]
    try:
        done = subprocess.run(
            command, stdin=subprocess.DEVNULL, capture_output=True, errors="replace", timeout=20
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        why = "`ant` did not answer" if not isinstance(error, OSError) else "`ant` is not installed"
    else:
        if done.returncode == 0 and _HEADER_VALUE.fullmatch(token := done.stdout.strip()):
            return Credential("login", SecretStr(token), profile)
        if "Buildfile" in done.stdout + done.stderr or "ant [options]" in done.stdout:
            why = "the `ant` on your PATH is Apache Ant"
        else:
            why = f"`ant` said: {one_line(done.stderr, 200) or 'nothing usable'}"
    if profile:
        raise ServiceError(
            f"No login for the profile {one_line(profile)} ({why}): "
            f"run `{_login_command(profile)}`."
        )
    raise ServiceError(
        f"No credential found ({why}): set ANTHROPIC_API_KEY, log in with `ant auth login`, "
        "or try `session-monitor demo`."
    )


def _login_command(profile: str | None) -> str:
    return f"ant auth login --profile {one_line(profile)}" if profile else "ant auth login"
