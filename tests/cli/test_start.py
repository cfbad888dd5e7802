import os

import pytest
from anthropic.types.beta import BetaManagedAgentsSession, SessionCreateParams
from pydantic import TypeAdapter

from monitor.notify.command import notify
from monitor.protocol.repositories import GITHUB_TOKEN
from tests.piped import piped
from tests.terminal import PROGRAM, Terminal

TOKEN = "ghp_TELLTALE0123456789"
DETACH = ["start", "--detach", "--agent", "engineering lead", "--environment", "Sandbox"]


async def test_detached_it_prints_the_id_alone(service, wiring):
    vault = service.add_vault("GitHub")
    environment = os.environ | {"PYTHONPROFILEIMPORTTIME": "1"}
    status, out, err = await piped(
        *DETACH, "--vault", "GitHub", "--budget", "$7,50", "Go", env=environment
    )
    [session] = service.sessions.values()
    assert (status, out) == (0, f"{session.id}\n")
    assert (session.messages, session.vault_ids) == (["Go"], [vault["id"]])
    assert service.received[-1].body["budget"]["max_list_cost"]["amount"] == "750"
    assert "httpx" in err
    assert "textual" not in err


async def test_the_message_comes_from_a_file_or_standard_input(service, wiring, tmp_path):
    saved = "\ufeff请先\r\nrun tests\r\n".encode()
    (tmp_path / "task").write_bytes(saved)
    await piped(*DETACH, "--message-file", tmp_path / "task")
    await piped(*DETACH, "-", given=saved)
    for given, reason in ((b" \n", "is empty"), (b"caf\xe9", "save it as UTF-8")):
        status, _, err = await piped(*DETACH, "-", given=given)
        assert (status, reason in err) == (2, True)
    assert [each.messages for each in service.sessions.values()] == [["请先\nrun tests"]] * 2


async def test_a_piped_message_leaves_the_keyboard_working(service, wiring):
    line = 'echo Go | "$0" start --agent agent_demo --environment env_demo -'
    service.on_create = lambda new: setattr(new, "on_message", lambda _: new.primary.says("On it"))
    with Terminal("sh", "-c", line, PROGRAM) as terminal:
        await terminal.shows("On it")
        terminal.type("\x03")
        status, _ = await terminal.ends()
    assert (status, [each.messages for each in service.sessions.values()]) == (0, [["Go"]])


@pytest.mark.parametrize("name", ["Writer", "Wrighter"])
async def test_a_doubtful_name_lists_the_candidates_and_creates_nothing(service, wiring, name):
    twins = [service.add_agent("Writer")["id"] for _ in range(2)]
    status, out, err = await piped("start", "--detach", "--agent", name, "--environment", "Sandbox")
    assert (status, out, service.sessions) == (1, "", {})
    assert all(f"{each}  Writer" in err for each in twins)
    assert ("Engineering Lead" in err) == (name == "Wrighter")


async def test_an_id_needs_no_right_to_list(service, wiring):
    service.faults.refuse(403, on="read", times=2)
    await piped("start", "--detach", "--agent", "agent_demo", "--environment", "env_demo")
    assert len(service.sessions) == 1


async def test_rules_are_not_taken_where_nothing_would_apply_them(service, wiring):
    status, _, err = await piped(*DETACH, "--deny", "bash:git push")
    assert (status, service.sessions, "give those to wait" in err) == (2, {}, True)


async def test_at_a_terminal_what_is_missing_is_picked(service, wiring):
    writer = service.add_agent("Writer")
    with Terminal(PROGRAM, "start", "--detach", "Go") as terminal:
        await terminal.shows("Which agent?")
        terminal.type("y\n")
        await terminal.shows("'y' does not name exactly one")
        terminal.type("writer\n")
        await terminal.shows("Which environment?")
        terminal.type("1\n")
        status, _ = await terminal.ends()
    assert (status, service.received[-1].body["agent"]) == (0, writer["id"])


async def test_picking_can_be_given_up(service, wiring):
    with Terminal(PROGRAM, "start") as terminal:
        await terminal.shows("Which agent?")
        terminal.type("\x04")
        status, lines = await terminal.ends()
    assert (status, service.sessions) == (1, {})
    assert "nothing was created" in lines[-1]


async def test_a_graded_session_on_repositories_is_what_the_sdk_describes(
    service, wiring, tmp_path
):
    (tmp_path / "rubric.md").write_bytes("\ufeff- Tests pass\r\n".encode())
    status, out, err = await piped(
        *DETACH,
        *("--repository", " <git@github.com:acme/shop.git#fix/cart> ", "--repository", "acme/docs"),
        *("--rubric", tmp_path / "rubric.md", "--metadata", "owner=ana", "Fix the cart"),
        env=os.environ | {GITHUB_TOKEN: f'"{TOKEN}"\r\n'},
    )
    [session] = service.sessions.values()
    assert (status, out, err) == (0, f"{session.id}\n", "")
    body = service.received[-1].body
    mounted = {"type": "github_repository", "authorization_token": TOKEN}
    branch = {"type": "branch", "name": "fix/cart"}
    assert body["resources"] == [
        mounted | {"url": "https://github.com/acme/shop", "checkout": branch},
        mounted | {"url": "https://github.com/acme/docs"},
    ]
    rubric = {"type": "text", "content": "- Tests pass\n"}
    assert body["initial_events"] == [
        {"type": "user.define_outcome", "description": "Fix the cart", "rubric": rubric}
    ]
    sdk_type = TypeAdapter(SessionCreateParams)
    known = sdk_type.validate_python(body)  # which drops a field that the SDK does not have
    assert known | {name: list(known[name]) for name in ("resources", "initial_events")} == body
    record = BetaManagedAgentsSession.model_validate(await wiring.client().session(session.id))
    assert [each.mount_path for each in record.resources] == ["/workspace/shop", "/workspace/docs"]
    assert (record.metadata, record.status) == ({"owner": "ana"}, "running")


async def test_no_other_variable_gives_the_token(service, wiring):
    environment = os.environ | {"GITHUB_TOKEN": TOKEN, "GH_TOKEN": TOKEN}
    await piped(*DETACH, "--repository", "acme/shop", env=environment)
    assert "authorization_token" not in service.received[-1].body["resources"][0]


async def test_the_token_is_masked_and_withheld(service, wiring, monkeypatch, tmp_path):
    monkeypatch.setenv(GITHUB_TOKEN, TOKEN)
    service.faults.refuse(400, on="post", message=f"Cannot clone with {TOKEN}")
    status, _, err = await piped(*DETACH, "--repository", "a/b", "--log-file", tmp_path / "log")
    assert (status, "Cannot clone with ‹a secret›" in err) == (1, True)
    assert await notify(["sh", "-c", 'env > "$0"', str(tmp_path / "env")], {}) is None
    assert TOKEN not in err + (tmp_path / "log").read_text() + (tmp_path / "env").read_text()


@pytest.mark.parametrize(
    ("words", "reason"),
    [
        (["--repository", "https://TELLTALE@github.com/a/b"], GITHUB_TOKEN),
        (["--repo=https://me:TELLTALE@github.com/a/b"], "no flag --repo="),
        (["Go", TOKEN], "left over"),
        (["--github-token", TOKEN], GITHUB_TOKEN),
        (["--repository", "a/shop", "--repository", "b/shop"], "/workspace/shop"),
        (["--rubric", __file__], "give a message too"),
        (["--metadata", "note=" + "x" * 513], "too long"),
        ([f"--metadata=key{n}=x" for n in range(17)], "at most 16"),
    ],
)
async def test_a_mistake_creates_nothing_and_repeats_no_token(service, wiring, words, reason):
    status, _, err = await piped(*DETACH, *words)
    assert (status, service.received, reason in err, "TELLTALE" in err) == (2, [], True, False)


@pytest.mark.parametrize(
    ("on_create", "expected"),
    [
        (lambda new: setattr(new, "queue_message", lambda *_: {}), "did not take"),
        (lambda new: setattr(new, "deliver_messages", new.terminate), "terminated before it took"),
        (lambda new: setattr(new, "deliver_messages", lambda: None), None),  # it is still queued
        (lambda new: setattr(new, "on_message", lambda _: new.primary.rests()), None),
    ],
)
async def test_it_fails_unless_the_session_took_the_message(service, wiring, on_create, expected):
    service.on_create = on_create
    status, out, err = await piped(*DETACH, "Go")
    [session] = service.sessions.values()
    assert (status, out) == (1 if expected else 0, f"{session.id}\n")
    assert expected in err if expected else not err


async def test_attached_it_fails_if_the_message_was_refused(service, wiring):
    service.on_create = lambda _: service.faults.refuse(400, on="post", path="/events")
    with Terminal(PROGRAM, "start", *DETACH[2:], "Go") as terminal:
        await terminal.shows("400")
        terminal.type("\x03")
        status, lines = await terminal.ends()
    [session] = service.sessions.values()
    assert (status, session.messages) == (1, [])
    assert session.id in "".join(lines)
    assert "first message" in "".join(lines)
