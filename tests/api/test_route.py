"""Proxies and certificates, against loopback servers of the test's own."""

import asyncio
import shutil
import ssl
import subprocess
import sys
from contextlib import aclosing

import httpx
import pytest

from monitor.api.connect import connect
from monitor.api.errors import ServiceError
from monitor.api.route import Route, find_route
from tests.api.servers import Relay, listening, replying


@pytest.fixture
def reaches(service, session, wiring):
    async def interrupt(url=wiring.url, **environment):
        usual = {"ANTHROPIC_BASE_URL": url, "ANTHROPIC_API_KEY": service.key}
        async with aclosing(connect(usual | environment)) as client:
            return await client.send(session.id, {"type": "user.interrupt"})

    return interrupt


@pytest.fixture
async def secure(wiring, tmp_path, monkeypatch):
    """The simulator behind TLS: its URL, and the certificate that only this test trusts."""
    if not shutil.which("openssl"):
        pytest.skip("openssl, which makes the certificate, is not installed")
    for name in ("SSL_CERT_FILE", "SSL_CERT_DIR"):
        monkeypatch.delenv(name, raising=False)
    command = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -days 1"
    command += " -subj /CN=test -addext subjectAltName=IP:127.0.0.1 -keyout key.pem -out cert.pem"
    subprocess.run(command.split(), cwd=tmp_path, check=True, capture_output=True)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(tmp_path / "cert.pem", tmp_path / "key.pem")
    async with listening(Relay(wiring.url).plain, tls) as address:
        yield f"https://{address}", str(tmp_path / "cert.pem")


@pytest.mark.parametrize(
    ("variable", "scheme"),
    [("all_proxy", "socks5://"), ("ALL_PROXY", "socks://"), ("http_proxy", "socks5h://")],
)
async def test_a_socks_proxy_is_used(wiring, reaches, variable, scheme):
    relay = Relay(wiring.url)
    async with listening(relay.socks_proxy) as address:
        assert await reaches(**{variable: f"{scheme}{address}/"})
    assert relay.asked == [wiring.url.removeprefix("http://")]


async def test_an_http_proxy_tunnels_tls_and_never_sees_the_key(service, reaches, secure):
    url, certificate = secure
    relay = Relay(url)
    async with listening(relay.http_proxy) as address:
        assert await reaches(url, HTTPS_PROXY=f"me:word@{address}", SSL_CERT_FILE=certificate)
    [asked] = relay.asked
    assert (asked[:7], "Basic bWU6d29yZA==" in asked) == ("CONNECT", True)
    assert service.key not in asked


async def test_a_certificate_must_be_in_the_systems_store(service, reaches, secure, monkeypatch):
    url, certificate = secure
    with pytest.raises(ServiceError, match=r"certificate.*trust store.*SSL_CERT_FILE"):
        await reaches(url)
    assert service.received == []
    if sys.platform == "linux":  # where the store is wherever OpenSSL is told that it is
        monkeypatch.setenv("SSL_CERT_FILE", certificate)
        assert await reaches(url)


@pytest.mark.parametrize(
    ("variable", "name"),
    [("SSL_CERT_FILE", "missing"), ("SSL_CERT_FILE", "key.pem"), ("SSL_CERT_DIR", "missing")],
)
async def test_bad_certificates_matter_only_to_https(reaches, secure, tmp_path, variable, name):
    with pytest.raises(ServiceError, match=f"^{variable} names .*{name}"):
        await reaches(secure[0], **{variable: str(tmp_path / name)})
    assert await reaches(**{variable: str(tmp_path / name)})


@pytest.mark.parametrize("scheme", ["http", "socks5"])
async def test_a_dead_proxy_is_reported_as_the_proxy(wiring, reaches, scheme):
    with wiring.closed_port() as dead, pytest.raises(ServiceError) as failed:
        await reaches(ALL_PROXY=dead.replace("http://", f"{scheme}://me:hush@"))
    assert f"the proxy at {dead.removeprefix('http://')}" in str(failed.value)
    assert "ALL_PROXY" in str(failed.value)
    assert not failed.value.may_have_acted


async def test_a_proxy_that_speaks_no_socks_or_says_nothing_is_reported(session, wiring):
    async def babbles(reader, writer):
        await reader.read(3)
        writer.write(b"HTTP/1.1 400 Bad Request\r\n\r\n")

    for handle in (babbles, lambda *_: asyncio.Future()):
        async with listening(handle) as address:
            route = Route(httpx.URL(f"socks5://{address}"), "all_proxy")
            with pytest.raises(ServiceError, match="check the proxy and all_proxy"):
                await wiring.client(route=route, patience=0.05).send(session.id, {})


async def test_a_proxys_own_error_names_the_proxy(reaches):
    async with listening(replying("404 Not Found", list)) as address:
        with pytest.raises(ServiceError, match=r"404.*check the proxy and http_proxy"):
            await reaches(http_proxy=address)


async def test_a_proxy_that_wants_a_password_says_where_to_put_it(reaches):
    async with listening(replying("407 Proxy Authentication Required", list)) as address:
        with pytest.raises(ServiceError, match="password in http_proxy"):
            await reaches(http_proxy=address)


@pytest.mark.parametrize(
    ("entries", "host", "is_direct"),
    [
        ("fd00::/8", "[fd00::5]", True),
        ("fd00::/8, [::1], 10.0.0.0/8, ], /", "api.example.com", False),
        ("[::1]", "[::1]:8080", True),
        ("::1", "[::1]", True),
        ("10.0.0.0/8", "10.1.2.3", True),
        ("10.1.2.3:443", "10.1.2.3", True),
        ("https://example.com/", "example.com", True),
        ("2.3", "10.1.2.3", False),
        ("localhost .Example.com", "api.example.com", True),
        ("*.example.com:443", "api.example.com", True),
        ("example.com:8443", "api.example.com", False),
        ("ample.com", "example.com", False),
        ("a,*", "example.com", True),
    ],
)
def test_no_proxy_as_people_write_it(entries, host, is_direct):
    """Only the decision is made: nothing is opened."""
    environment = {"NO_PROXY": entries, "https_proxy": "proxy.example.com:3128"}
    assert (find_route(httpx.URL(f"https://{host}"), environment).proxy is None) is is_direct
