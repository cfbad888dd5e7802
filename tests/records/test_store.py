"""Where a long session's bodies are kept."""

import os
import stat
import tempfile

import pytest

from monitor.protocol.events import parse_event
from monitor.records.store import DiskStore

RAWS = [{"id": f"sevt_{n}", "type": "agent.future", "text": "é\ud800" * n} for n in range(600)]


@pytest.fixture
def files(monkeypatch, tmp_path):
    """Those that the store opens."""
    opened, real = [], tempfile.TemporaryFile

    def temporary_file(**options):
        opened.append(real(dir=tmp_path, **options))
        return opened[-1]

    monkeypatch.setattr(tempfile, "TemporaryFile", temporary_file)
    return opened


def stored():
    store, events = DiskStore(), list(map(parse_event, RAWS))
    for event in events:
        store(event)
    return events


def test_bodies_are_in_a_private_file_with_no_name_that_goes_with_its_events(files):
    events = stored()
    (file,) = files
    status = os.fstat(file.fileno())
    assert (stat.S_IMODE(status.st_mode), status.st_nlink) == (0o600, 0)
    assert status.st_size > sum(event.size for event in events) / 2
    assert [event.raw for event in events] == RAWS
    del events
    assert file.closed


def test_what_the_disk_refuses_can_still_be_read(monkeypatch, tmp_path):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "absent"))
    assert [event.raw for event in stored()] == RAWS
