"""The host of a URL. If parsers could read the URL differently, the host is not sure."""

import re
from contextlib import suppress
from dataclasses import dataclass
from ipaddress import ip_address
from urllib.parse import urlsplit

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
        if isinstance(url, str) and (host := normal_host(urlsplit(url).hostname or "")):
            return Address(host, is_sure and bool(_USUAL_URL.match(url)))
    return Address(None)


def normal_host(host: str) -> str | None:
    with suppress(ValueError):
        address = ip_address(host.removeprefix("[").removesuffix("]"))
        return str(getattr(address, "ipv4_mapped", None) or address)
    with suppress(ValueError):
        name = host[:300].lower().removesuffix(".").encode("idna").decode()
        return name if len(host) < 300 and _NAME.fullmatch(name) else None
    return None
