"""The service's address, the proxy if one applies, and which certificates to trust.

httpx's own `trust_env` is off: it does not match a range in no_proxy, fails on an IPv6 one or on
a proxy that this host would not use, and does not use the system's trust store.
"""

import os
import re
import ssl
import sys
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from ipaddress import ip_address, ip_network
from urllib.request import proxy_bypass_environment  # type: ignore[attr-defined]

import httpx
import truststore

from monitor.api.connections import Connections
from monitor.api.errors import ServiceError
from monitor.api.variables import setting
from monitor.text import keep_secret, one_line

DEFAULT_URL = "https://api.anthropic.com"

_PROXY_SCHEMES = ("http", "https", "socks5", "socks5h")


@dataclass(frozen=True)
class Route:
    """By default straight there, trusting the system's store."""

    proxy: httpx.URL | None = None
    proxy_variable: str = ""
    certificates: ssl.SSLContext | None = None

    def open(self) -> Connections:
        # The system's store is not read until the first handshake.
        trust = self.certificates or truststore.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        proxy = None
        if self.proxy:
            is_secure = self.proxy.scheme == "https"
            proxy = httpx.Proxy(self.proxy, ssl_context=trust if is_secure else None)
        return Connections(partial(httpx.AsyncHTTPTransport, verify=trust, proxy=proxy))

    def failure(self, host: str, why: str) -> str:
        """A sentence for a link that failed, which names the setting that is most to blame."""
        if self.proxy:
            host += f" through the proxy at {self.proxy.netloc.decode()}"
        if "certificate" in why.lower():
            advice = "add its authority to the system's trust store, or name it in SSL_CERT_FILE"
        elif self.proxy:
            advice = f"check the proxy and {self.proxy_variable}"
        else:
            advice = "check your network and ANTHROPIC_BASE_URL"
        return f"Cannot reach {host} ({why}): {advice}."


def parse_base_url(text: str) -> httpx.URL | None:
    return _parsed(text.rstrip("/").removesuffix("/v1"), ("http", "https"))


def base_url(text: str, source: str = "ANTHROPIC_BASE_URL") -> httpx.URL:
    if url := parse_base_url(text):
        return url
    raise ServiceError(f"{source} is not a URL: set it to one like {DEFAULT_URL}.")


def find_route(url: httpx.URL, environment: Mapping[str, str]) -> Route:
    """Only the settings that bear on this URL are read, so no other can stop the monitor."""
    variable, named = _first_set(environment, f"{url.scheme}_proxy", "all_proxy")
    exempt = _first_set(environment, "no_proxy")[1].replace(",", " ").split()
    proxy = None
    if named and not any(_exempts(entry, url) for entry in exempt):
        proxy = _proxy(variable, named)
    is_secure = url.scheme == "https" or (proxy and proxy.scheme == "https")
    return Route(proxy, variable, _certificates(environment) if is_secure else None)


def _first_set(environment: Mapping[str, str], *names: str) -> tuple[str, str]:
    for name in names:
        for spelling in (name, name.upper()):
            if value := setting(environment, spelling):
                return spelling, value
    return "", ""


def _exempts(entry: str, url: httpx.URL) -> bool:
    """urllib knows names and ports, but not ranges, and would take 2.3 for a suffix of 10.1.2.3."""
    entry = entry.rpartition("://")[2].rstrip("/").removeprefix("*.")
    with suppress(ValueError):
        return ip_address(url.host) in ip_network(entry, strict=False)
    host = f"[{url.host}]" if ":" in url.host else url.host
    host += f":{url.port or (443 if url.scheme == 'https' else 80)}"
    return not entry.replace(".", "").isdecimal() and proxy_bypass_environment(host, {"no": entry})


def _proxy(variable: str, named: str) -> httpx.URL:
    # Desktops write socks:// for version 5.
    spelt = re.sub("(?i)^socks://", "socks5://", named) if "://" in named else f"http://{named}"
    if not (proxy := _parsed(spelt, _PROXY_SCHEMES)):
        raise ServiceError(  # the value is not shown, since it can hold a password
            f"{variable} is not a proxy that can be used: "
            "set it to http://, https:// or socks5:// and HOST:PORT, or unset it."
        )
    keep_secret(proxy.password)
    return proxy


def _certificates(environment: Mapping[str, str]) -> ssl.SSLContext | None:
    file, folder = setting(environment, "SSL_CERT_FILE"), setting(environment, "SSL_CERT_DIR")
    if not (file or folder):
        # On Linux the store is OpenSSL's, which truststore would read again for each connection.
        has_bundle = sys.platform == "linux" and ssl.get_default_verify_paths().cafile
        return ssl.create_default_context() if has_bundle else None
    try:
        if not file and not any(map(os.path.isdir, folder.split(os.pathsep))):
            raise NotADirectoryError(0, "No such folder")
        return ssl.create_default_context(cafile=file or None, capath=folder or None)
    except OSError as error:
        why = "No PEM certificate in it" if isinstance(error, ssl.SSLError) else error.strerror
        raise ServiceError(
            f"{'SSL_CERT_FILE' if file else 'SSL_CERT_DIR'} names {one_line(file or folder, 4096)} "
            f"({why}): correct it, or unset it to use the system's trust store."
        ) from None


def _parsed(text: str, schemes: tuple[str, ...]) -> httpx.URL | None:
    with suppress(httpx.InvalidURL, UnicodeError):
        url = httpx.URL(text)
        if url.scheme in schemes and url.host and 0 <= (url.port or 0) <= 65535:
            return url
    return None
