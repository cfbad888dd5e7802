import asyncio
import os
import tracemalloc

import pytest

from monitor.actions.outputs import NotSaved, list_outputs, preview, save
from tests.wiring import until


async def save_all(wiring, session, folder, progress=lambda _: None):
    client = wiring.client()
    return [
        await save(client, each, folder, progress)
        for each in await list_outputs(client, session.id)
    ]


@pytest.mark.parametrize(
    ("chosen", "saved"),
    [
        ("Résumé (最终).tar.gz", "Résumé (最终).tar.gz"),
        ("../../escape.txt", "escape.txt"),
        ("/absolute/name", "name"),
        ("..\\up.txt", "up.txt"),
        ("..", "_."),
        ("", "output"),
        (".envrc", "_envrc"),
        ("-rf", "_rf"),
        ("$(id).txt", "_(id).txt"),
        ("a\0\x1b\n\u202e\ud800.txt", "a_____.txt"),
        ("é" * 400 + ".csv", "é" * 100 + ".csv"),
        ("a." + "b" * 400, "a." + "b" * 29),
    ],
    ids=ascii,
)
async def test_a_name_is_never_a_path(session, wiring, tmp_path, chosen, saved):
    session.delivers(chosen, b"content")
    folder = tmp_path / "in" / "here"
    assert await save_all(wiring, session, folder) == [folder / saved]
    assert [path for path in tmp_path.rglob("*") if path.is_file()] == [folder / saved]
    assert (folder / saved).read_bytes() == b"content"


async def test_nothing_is_written_over_or_through(session, wiring, tmp_path):
    (folder := tmp_path / "out").mkdir()
    (folder / "a.txt").write_text("precious")
    (folder / "a-2.txt").symlink_to(tmp_path / "outside")
    (folder / "a-3.txt").mkdir()
    session.delivers("a.txt", b"first")
    session.delivers("a.txt", b"second")
    paths = await save_all(wiring, session, folder)
    assert [(p.name, p.read_text()) for p in paths] == [("a-4.txt", "first"), ("a-5.txt", "second")]
    assert (folder / "a.txt").read_text() == "precious"
    assert not (tmp_path / "outside").exists()


async def test_a_broken_or_cancelled_download_leaves_nothing(service, session, wiring, tmp_path):
    session.delivers("big.bin", bytes(1_000_000))
    service.faults.break_download()
    with pytest.raises(NotSaved, match=r"big\.bin was not saved"):
        await save_all(wiring, session, tmp_path)
    service.faults.hold("read", "/content")
    saving = asyncio.create_task(save_all(wiring, session, tmp_path))
    await until(lambda: os.listdir(tmp_path))
    saving.cancel()
    await asyncio.wait([saving])
    assert os.listdir(tmp_path) == []


async def test_a_large_file_streams_to_disk(session, wiring, tmp_path):
    session.delivers("big.bin", bytes(size := 40_000_000))
    steps = []
    tracemalloc.start()
    [path] = await save_all(wiring, session, tmp_path, steps.append)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert path.stat().st_size == steps[-1] == size
    assert peak < size / 4


@pytest.mark.parametrize(
    ("content", "shown"),
    [
        ("\ufeffa\r\n\x1b[2J".encode(), "a\n‹ESC›[2J"),
        (("a" + "é" * 100).encode(), "aéééé"),
        (b"\x89PNG\r\n", None),
        (b"ab\0\0", None),
        (b"", ""),
    ],
)
async def test_a_preview_is_the_start_of_the_text(session, wiring, content, shown):
    session.delivers("file", content)
    [output] = await list_outputs(client := wiring.client(), session.id)
    assert await preview(client, output, limit=10) == shown
