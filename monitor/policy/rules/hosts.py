"""Hosts, compared after parsing. A URL that parsers could read differently cannot be told."""

import re
from contextlib import suppress
from dataclasses import dataclass
from ipaddress import ip_address
from urllib.parse import urlsplit

from monitor.policy.match import Match

_USUAL_URL = re.compile(
    r"https?://(?:[a-z0-9_.-]+|\[[0-9a-f:]+\])(?::\d*)?(?:[/?#]|\Z)", re.I | re.A
)
# A last label that starts with a digit makes it an address, of which there are many spellings.
_NAME = re.compile(r"(?:[a-z0-9_-]+\.)*+[a-z_][a-z0-9_-]*")


@dataclass(frozen=True)
class Address:
    host: str | None
    is_sure: bool = False


def address_of(url: object, *, is_sure: bool = True) -> Address:
    with suppress(ValueError):
        if isinstance(url, str) and (host := _normal(urlsplit(url).hostname or "")):
            return Address(host, is_sure and bool(_USUAL_URL.match(url)))
    return Address(None)


def _normal(host: str) -> str | None:
    with suppress(ValueError):
        address = ip_address(host.removeprefix("[").removesuffix("]"))
        return str(getattr(address, "ipv4_mapped", None) or address)
    with suppress(ValueError):
        name = host[:300].lower().removesuffix(".").encode("idna").decode()
        return name if len(host) < 300 and _NAME.fullmatch(name) else None
    return None


@dataclass(frozen=True)
class HostPattern:
    host: str
    is_for_subdomains: bool = False

    @classmethod
    def parse(cls, typed: str) -> "HostPattern":
        if host := _normal(typed.removeprefix("*.")):
            return cls(host, typed.startswith("*."))
        meant = address_of(typed if "://" in typed else f"https://{typed}").host
        raise ValueError(
            f"name only the host, as in web_fetch:{meant or 'docs.python.org'}, "
            "or its subdomains, as in web_fetch:*.python.org"
        )

    def __str__(self) -> str:
        return "*." * self.is_for_subdomains + self.host

    @property
    def keys(self) -> list[str]:
        return self.host.split(".")

    def covers(self, address: Address) -> bool:
        return address.is_sure and self.catches(address) is Match.YES

    def catches(self, address: Address) -> Match:
        host = address.host or ""
        if host.endswith(f".{self.host}") if self.is_for_subdomains else host == self.host:
            return Match.YES
        return Match.NO if address.is_sure else Match.UNSURE
