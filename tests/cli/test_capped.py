"""The whole program, held to 200 MB and a minute of processor, given far more than its limits."""

import json
import resource

import pytest

from tests.api.servers import Relay, listening, replying
from tests.api.test_limits import STREAM, endless_line
from tests.piped import piped
from tests.terminal import PROGRAM, Terminal
from tests.wiring import until


def cap():
    resource.setrlimit(resource.RLIMIT_DATA, (200_000_000,) * 2)
    resource.setrlimit(resource.RLIMIT_CPU, (60, 60))


async def says(terminal, words):
    await until(lambda: words in " ".join(terminal.screen.split()), lambda: terminal.screen)


def message(text):
    content = [{"type": "text", "text": text}]
    return json.dumps({"id": text, "type": "agent.message", "content": content}) + "\n"


@pytest.fixture
def saved(tmp_path):
    yield (path := tmp_path / "saved")
    path.unlink()


@pytest.mark.parametrize(
    ("opening", "filling"), [('"', "x" * 99 + "😀"), ("[", "[],")], ids=["text", "lists"]
)
async def test_a_replayed_line_of_400_mb_is_skipped_and_the_rest_opens(saved, opening, filling):
    with saved.open("w", encoding="utf-8") as file:
        file.write(message("Before") + '{"id": "big", "type": "agent.message", "a": ' + opening)
        file.writelines([filling * (10**6 // len(filling))] * 400)
        file.write("\n" + message("Afterwards"))
    with Terminal(PROGRAM, "replay", saved.name, cwd=saved.parent, preexec_fn=cap) as terminal:
        await says(terminal, "line 2 holds an event larger than 16 MiB, so the queue may be")
        await says(terminal, "Before")
        await says(terminal, "Afterwards")


@pytest.mark.parametrize(
    ("path", "head"), [(b"/events/stream", STREAM), (b"/events?", "200 OK")], ids=["frame", "page"]
)
async def test_an_endless_reply_is_said_to_leave_the_queue_in_doubt(
    session, wiring, monkeypatch, path, head
):
    async def handle(reader, writer):
        request = await reader.readuntil(b"\r\n\r\n")
        if path in request:
            reader.feed_data(request)
            await replying(head, endless_line)(reader, writer)
        else:  # on a connection of its own, so that the next request comes here too
            await Relay(wiring.url).plain(reader, writer, request.replace(b"keep-alive", b"close"))

    session.primary.says("Hello")
    async with listening(handle) as address:
        monkeypatch.setenv("ANTHROPIC_BASE_URL", f"http://{address}")
        with Terminal(PROGRAM, session.id, preexec_fn=cap) as terminal:
            await says(terminal, "32 MiB, which was not read, so the queue may be incomplete")
            assert "Nothing waits" not in terminal.screen


async def test_an_endless_policy_file_is_refused():
    arguments = ("policy", "check", "--policy", "/dev/zero", "--command", "ls")
    status, _, said = await piped(*arguments, preexec_fn=cap)
    assert (status, said) == (1, "/dev/zero: it is over 1 MiB; is it the policy file?\n")
