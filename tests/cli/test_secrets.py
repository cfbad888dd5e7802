"""An agent repeats the API key, and nothing that the program writes has it."""

import json

import pytest

from monitor import text
from monitor.records.replay import replay
from tests.piped import piped, shared_log

MARK = "‹a secret›"
KEY = 'sk-"quoted"/back\\slash-TELLTALE'  # JSON spells it differently


@pytest.fixture
def kept(monkeypatch):
    monkeypatch.setattr(text, "_secrets", [])
    return text.keep_secret


async def test_no_command_writes_the_key(service, wiring, monkeypatch, tmp_path):
    service.keys.add(KEY)
    monkeypatch.setenv("ANTHROPIC_AUTH_TOKEN", "unused-TELLTALE")
    monkeypatch.setenv("ANTHROPIC_API_KEY", KEY)
    session = service.session(f"Uses {KEY}")
    session.primary.says(f"KEY={KEY} TOKEN=unused-TELLTALE")
    call = session.primary.asks("write", file_path=".env", content=KEY)
    session.delivers(f"{KEY}.env", f"KEY={KEY}\n".encode())
    written = {}

    async def run(command, *options):
        status, out, err = await piped(command, *options, "--log-file", tmp_path / "log")
        assert status == 0, err
        assert "TELLTALE" not in out + err
        written[command] = out
        return out

    await run("list", "--json")
    await run("pending", session.id, "--json")
    await run("deny", session.id, call.id, "--reason", f"Never write {KEY}")
    await run("decisions", session.id, "--json")
    assert MARK in await run("export", session.id, "--format", "markdown")
    (tmp_path / "export").write_text(await run("export", session.id))
    await run("outputs", session.id, "--json", "-o", tmp_path / "out")
    session.terminate()
    await run("tail", session.id, "--json")

    del written["deny"]
    for name, lines in (written | {"log": shared_log().path.read_text()}).items():
        assert lines.isascii(), name
        assert "TELLTALE" not in lines, name
        assert MARK in str([json.loads(line) for line in lines.splitlines()]), name
    assert replay([tmp_path / "export"]).session.title == f"Uses {MARK}"
    saved = {path.name: path.read_text() for path in (tmp_path / "out").iterdir()}
    assert saved == {"_.env": f"KEY={'*' * len(KEY)}\n"}
    assert "TELLTALE" not in (tmp_path / "log").read_text()


@pytest.mark.parametrize("secret", ["plain-secret-value", KEY, "pässword-\U0001f511-of-a-proxy"])
def test_json_stays_valid_wherever_a_secret_is(kept, secret):
    def record(word):
        return {word: [f"a\n{word}\\", f'{{"inner": "{word}"}}', 1.5e-30, -7, True, None]}

    kept(secret)
    nested = record(secret) | {"printed": json.dumps({"key": secret})}
    line = text.json_without_secrets(json.dumps(nested))
    assert line.isascii()
    assert json.loads(line) == record(MARK) | {"printed": f'{{"key": "{MARK}"}}'}


def test_a_secret_of_digits_is_masked_as_a_number_too(kept):
    kept("123456789012")
    assert json.loads(text.json_without_secrets("[123456789012, 12]")) == [MARK, 12]


def test_a_secret_that_contains_another_is_masked_whole(kept):
    kept("the-first-part")
    kept("the-first-part-and-more")
    assert text.without_secrets("the-first-part-and-more") == MARK


@pytest.mark.parametrize("same_size", [False, True])
async def test_a_secret_is_masked_wherever_chunks_end(kept, same_size):
    async def chunks(size):
        for start in range(0, len(content), size):
            yield content[start : start + size]

    kept(KEY)
    content = b"\xff" + (KEY + KEY + "between" + KEY).encode()
    mask = b"*" * len(KEY) if same_size else MARK.encode()
    for size in range(1, len(content) + 1):
        masked = [
            each async for each in text.chunks_without_secrets(chunks(size), same_size=same_size)
        ]
        assert b"".join(masked) == content.replace(KEY.encode(), mask)
