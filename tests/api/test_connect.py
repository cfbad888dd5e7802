"""Credentials, profiles, workspaces and headers, from the environment to the wire."""

import logging
from argparse import Namespace
from contextlib import aclosing

import pytest

from monitor.api.client import NoSuchSession
from monitor.api.connect import connect
from monitor.api.credentials import VARIABLES
from monitor.api.errors import ServiceError
from monitor.cli.wiring import client_for
from tests.simulator import Service, serve

ANT = """cd '{folder}'
profile=$(cat active); for word; do [ "$last" = --profile ] && profile=$word; last=$word; done
case "$*" in
  'profile list') echo "  other"; echo "* $profile" ;;
  'profile get workspace_id'*) cat $profile.workspace ;;
  'auth print-credentials --env'*) cat $profile.env ;;
  *) exit 1 ;;
esac"""


@pytest.fixture
def log_in(ant, tmp_path):
    """As the official CLI does it, which also makes the profile the active one."""
    ant(ANT.format(folder=tmp_path))

    def log_in(profile, token, url, workspace=""):
        host = f"ANTHROPIC_BASE_URL={url}\n" if url else ""
        (tmp_path / f"{profile}.env").write_text(f"ANTHROPIC_AUTH_TOKEN={token}\n{host}")
        (tmp_path / f"{profile}.workspace").write_text(f"{workspace}\n")
        (tmp_path / "active").write_text(profile)

    return log_in


@pytest.fixture
def sent(service, session, wiring):
    async def headers(environment, **options):
        usual = {"ANTHROPIC_BASE_URL": wiring.url, "ANTHROPIC_API_KEY": service.key}
        async with aclosing(connect(usual | environment, **options)) as client:
            await client.session(session.id)
        return service.received[-1].headers

    return headers


async def test_each_kind_of_credential_is_sent_its_own_way(service, sent, log_in):
    key = service.key
    log_in("work", key, url=None)
    by_key = await sent({"ANTHROPIC_API_KEY": f' "{key}"\n', "ANTHROPIC_AUTH_TOKEN": "no"})
    by_token = await sent({"ANTHROPIC_API_KEY": "", "ANTHROPIC_AUTH_TOKEN": key})
    by_login = await sent({"ANTHROPIC_API_KEY": "no"}, profile="work")
    assert (by_key["x-api-key"], by_key["anthropic-version"]) == (key, "2026-10-21")
    assert by_token["authorization"] == by_login["authorization"] == f"Bearer {key}"
    assert ["oauth" in h["anthropic-beta"] for h in (by_token, by_login)] == [False, True]


def test_apache_ant_is_not_taken_for_a_login(ant):
    ant("echo 'Buildfile: build.xml does not exist!'; exit 1")
    with pytest.raises(ServiceError, match=r"Apache Ant.*set ANTHROPIC_API_KEY"):
        connect({})


async def test_a_login_goes_to_its_own_host_and_workspace(service, wiring, sent, log_in):
    log_in("work", service.key, wiring.url, "wrkspc_own")
    async with serve(elsewhere := Service()) as url:
        stray = {"ANTHROPIC_BASE_URL": url, "ANTHROPIC_WORKSPACE_ID": "wrkspc_stray"}
        headers = await sent(stray | {"ANTHROPIC_API_KEY": ""})
    assert (headers["anthropic-workspace-id"], elsewhere.received) == ("wrkspc_own", [])
    chosen = await sent({}, profile="work", workspace="wrkspc_chosen")
    assert chosen["anthropic-workspace-id"] == "wrkspc_chosen"


@pytest.mark.parametrize(
    ("variable", "is_said"),
    [("http://127.0.0.1:1", True), ("no url", True), ("{own}/v1/", False), ("", False)],
)
async def test_a_login_that_overrides_the_host_says_so(
    service, wiring, log_in, monkeypatch, capsys, variable, is_said
):
    log_in("work", service.key, wiring.url)
    monkeypatch.setenv("ANTHROPIC_BASE_URL", variable.format(own=wiring.url))
    await client_for(Namespace(profile="work", workspace=None, read_only=False)).aclose()
    said = f"ANTHROPIC_BASE_URL is ignored: your `ant` login belongs to {wiring.url}.\n"
    assert capsys.readouterr() == ("", said if is_said else "")


@pytest.mark.parametrize("name", ["FEDERATION_RULE_ID", "IDENTITY_TOKEN", "IDENTITY_TOKEN_FILE"])
async def test_federation_never_falls_back_to_a_leftover_login(service, sent, log_in, name):
    log_in("work", service.key, url=None)
    federated = {f"ANTHROPIC_{name}": "hush", "ANTHROPIC_API_KEY": ""}
    with pytest.raises(ServiceError, match=f"ANTHROPIC_{name} .*federation.*--profile") as refused:
        await sent(federated)
    assert (service.received, "hush" in str(refused.value)) == ([], False)
    assert await sent(federated, profile="work")
    assert await sent(federated | {"ANTHROPIC_PROFILE": "work"})
    assert await sent(federated | {"ANTHROPIC_API_KEY": service.key})


async def test_a_renewal_keeps_to_the_profile_and_host_of_launch(service, session, wiring, log_in):
    log_in("work", service.key, wiring.url)
    async with aclosing(connect({"ANTHROPIC_BASE_URL": wiring.url})) as client:
        service.keys = {"made-up-renewed-token"}
        log_in("work", "made-up-renewed-token", wiring.url)
        log_in("home", "made-up-token-of-home", wiring.url)
        await client.session(session.id)
        assert client.refusal is None

        service.keys = set()
        with wiring.closed_port() as another_host:
            log_in("work", "made-up-token-of-another-host", another_host)
            with pytest.raises(ServiceError, match="ant auth login --profile work"):
                await client.session(session.id)
    tokens = {request.headers["authorization"] for request in service.received}
    assert tokens == {f"Bearer {service.key}", "Bearer made-up-renewed-token"}


async def test_a_refused_key_is_known_until_it_works_again(service, session, wiring):
    client, service.keys = wiring.client(), set()
    with pytest.raises(ServiceError):
        await client.session(session.id)
    assert "set ANTHROPIC_API_KEY" in client.refusal
    service.keys = {service.key}
    await client.session(session.id)
    assert client.refusal is None


async def test_a_credential_that_spans_workspaces_is_told_to_name_one(service, sent):
    service.workspaces, service.faults.terse_errors = {"wrkspc_1"}, True
    for named in ("", "wrkspc_2"):
        with pytest.raises(ServiceError, match="--workspace or ANTHROPIC_WORKSPACE_ID") as refused:
            await sent({"ANTHROPIC_WORKSPACE_ID": named})
        assert not isinstance(refused.value, NoSuchSession)
    assert await sent({"ANTHROPIC_WORKSPACE_ID": " 'wrkspc_1' "})


async def test_custom_headers_are_sent_and_never_shown(service, sent, caplog):
    caplog.set_level(logging.DEBUG, "monitor")
    secret = "made-up-gateway-secret"
    lines = f'X-Team: "a: b"\r\n\nX-Gateway-Auth:Bearer {secret}\nAnthropic-Beta: more'
    custom = {"ANTHROPIC_CUSTOM_HEADERS": lines}
    headers = await sent(custom)
    assert (headers["x-team"], headers["x-gateway-auth"]) == ('"a: b"', f"Bearer {secret}")
    assert headers["anthropic-beta"] == "managed-agents-2026-04-01,more"
    service.faults.refuse(400, message=f"What is {secret}?")
    with pytest.raises(ServiceError, match="What is") as refused:
        await sent(custom)
    assert secret not in caplog.text + str(refused.value)
    assert "ANTHROPIC_CUSTOM_HEADERS" in VARIABLES


@pytest.mark.parametrize(
    ("variable", "value"),
    [
        ("ANTHROPIC_API_KEY", "hush hush"),
        ("ANTHROPIC_BASE_URL", "hush"),
        ("ANTHROPIC_WORKSPACE_ID", "hushé"),
        ("ANTHROPIC_CUSTOM_HEADERS", "A: b\nhush"),
        ("ANTHROPIC_CUSTOM_HEADERS", "A: hush\x1b"),
        ("ALL_PROXY", "socks4://me:hush@127.0.0.1:1"),
        ("http_proxy", "http://me:hush@127.0.0.1:port"),
    ],
)
async def test_a_setting_that_cannot_be_used_is_named_and_not_shown(sent, variable, value):
    with pytest.raises(ServiceError, match=variable) as unusable:
        await sent({variable: value})
    assert "hush" not in str(unusable.value)
