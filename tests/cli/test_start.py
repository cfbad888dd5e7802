import os

import pytest

from tests.piped import piped
from tests.terminal import PROGRAM, Terminal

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
