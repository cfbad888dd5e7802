"""Finds the credential and turns it into headers. The secret leaves here only in those."""

import asyncio
import re
import subprocess
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Literal

from pydantic import SecretStr

from monitor.api.errors import ServiceError
from monitor.api.variables import CUSTOM_HEADERS, one_word, setting
from monitor.protocol.repositories import GITHUB_TOKEN
from monitor.text import keep_secret, one_line

Source = Literal["ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "login"]
_SOURCES: tuple[Source, ...] = ("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN")
_IDENTITY_TOKEN = "ANTHROPIC_IDENTITY_TOKEN"
_FEDERATION = ("ANTHROPIC_FEDERATION_RULE_ID", _IDENTITY_TOKEN, f"{_IDENTITY_TOKEN}_FILE")
SECRETS = (*_SOURCES, _IDENTITY_TOKEN, GITHUB_TOKEN)  # variables whose whole value is secret
VARIABLES = (*SECRETS, CUSTOM_HEADERS)  # those that can hold a secret

_BETA = "managed-agents-2026-04-01"


class _NoLogin(Exception):
    """Its text says why `ant` gave none."""


@dataclass
class Credential:
    source: Source
    secret: SecretStr
    profile: str | None = None
    url: str = ""  # of a login, where its profile names one
    workspace: str = ""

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
    def identity(self) -> str:
        """Secret. It stays the same when a profile's token is renewed."""
        return f"profile {self.profile}" if self.profile else self.secret.get_secret_value()

    @property
    def advice(self) -> str:
        """What to do once the service has refused it."""
        if self.source == "login":
            return f"log in again with `{_login_command(self.profile)}`"
        return f"set {self.source} to a valid credential and run session-monitor again"

    async def refreshed(self) -> "Credential":
        """A login can be renewed. A variable cannot change under a running program."""
        if self.source == "login":
            with suppress(_NoLogin):
                secret, url = await asyncio.to_thread(_token, self.profile)
                if url == self.url:  # else the new token belongs to another host
                    return replace(self, secret=secret)
        return self


def find_credential(environment: Mapping[str, str], profile: str | None) -> Credential:
    """The first that exists. Naming a profile asks for that login, whatever else is set."""
    for variable in () if profile else _SOURCES:
        if value := setting(environment, variable):
            return Credential(variable, SecretStr(one_word(value, variable)))
    profile = profile or setting(environment, "ANTHROPIC_PROFILE")
    if not profile and (found := [name for name in _FEDERATION if setting(environment, name)]):
        raise ServiceError(
            f"{found[0]} asks for workload identity federation, which the monitor cannot use, "
            "and an `ant` login may be another identity: set ANTHROPIC_API_KEY or "
            "ANTHROPIC_AUTH_TOKEN, or choose a login with --profile."
        )
    try:
        return _login(profile or _active_profile())
    except _NoLogin as why:
        if profile:
            raise ServiceError(
                f"No login for the profile {one_line(profile)} ({why}): "
                f"run `{_login_command(profile)}`."
            ) from None
        raise ServiceError(
            f"No credential found ({why}): set ANTHROPIC_API_KEY, log in with `ant auth login`, "
            "or try `session-monitor demo`."
        ) from None


def _active_profile() -> str | None:
    """By name, so that a renewal stays with it when another is activated."""
    marked = re.search(r"^\* (\S+)", _ant("profile", "list"), re.MULTILINE)
    return marked[1] if marked else None


def _login(profile: str | None) -> Credential:
    secret, url = _token(profile)
    workspace = _ant("profile", "get", "workspace_id", profile=profile).strip()
    return Credential("login", secret, profile, url, workspace)


def _token(profile: str | None) -> tuple[SecretStr, str]:
    """A fresh token, and the host that it belongs to."""
    printed = _ant("auth", "print-credentials", "--env", profile=profile)
    values = dict(re.findall(r"^(\w+)=([!-~]+)$", printed, re.MULTILINE))
    if "ANTHROPIC_AUTH_TOKEN" not in values:
        raise _NoLogin("`ant` printed no token")
    return SecretStr(values["ANTHROPIC_AUTH_TOKEN"]), values.get("ANTHROPIC_BASE_URL", "")


def _ant(*words: str, profile: str | None = None) -> str:
    command = ["ant", *words, *(["--profile", profile] if profile else [])]
    try:
        done = subprocess.run(
            command, stdin=subprocess.DEVNULL, capture_output=True, errors="replace", timeout=20
        )
    except OSError:
        raise _NoLogin("`ant` is not installed") from None
    except subprocess.TimeoutExpired:
        raise _NoLogin("`ant` did not answer") from None
    if done.returncode == 0:
        return done.stdout
    if "Buildfile" in done.stdout + done.stderr or "ant [options]" in done.stdout:
        raise _NoLogin("the `ant` on your PATH is Apache Ant")
    raise _NoLogin(f"`ant` said: {one_line(done.stderr, 200) or 'nothing usable'}")


def _login_command(profile: str | None) -> str:
    return f"ant auth login --profile {one_line(profile)}" if profile else "ant auth login"
