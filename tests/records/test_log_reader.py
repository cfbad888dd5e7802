"""The one reader of the decision log."""

import json

import pytest

from monitor.protocol.wire import Model
from monitor.records.log_reader import LogReader


class Line(Model):
    text: str


def line(text):
    return json.dumps({"text": text}).encode() + b"\n"


@pytest.fixture
def path(tmp_path):
    return tmp_path / "log.jsonl"


def texts(reader):
    return [each.text for each in reader]


def test_it_goes_on_from_where_it_stopped_and_waits_for_a_line_to_be_finished(path):
    reader = LogReader(path, Line)
    assert texts(reader) == []
    path.write_bytes(line("a") + line("b")[:5])
    assert texts(reader) == ["a"]
    path.write_bytes(line("a") + line("b") + line("c").rstrip())
    assert (texts(reader), texts(reader)) == (["b", "c"], [])


def test_it_starts_again_when_the_file_is_replaced(path):
    restarts = []
    reader = LogReader(path, Line, on_restart=lambda: restarts.append(1))
    path.write_bytes(line("a"))
    assert texts(reader) == ["a"]
    path.with_name("new").write_bytes(line("b") + line("c"))
    path.with_name("new").replace(path)
    assert (texts(reader), restarts) == (["b", "c"], [1])


def test_a_damaged_line_is_named_and_costs_no_other(path):
    damaged = []
    path.write_bytes(b"\xef\xbb\xbf" + line("a") * 9000 + b"{\n\r\n" + line("\ud800") + b'{"te')
    assert texts(LogReader(path, Line, on_damage=damaged.append)) == ["a"] * 9000 + ["\ud800"]
    assert damaged == [9001, 9004]


def test_a_long_log_comes_in_short_batches_even_if_nothing_in_it_is_wanted(path):
    path.write_bytes(line("a" * 1000) * 1000 + line("wanted"))
    *empty, last = LogReader(path, Line, "wanted").batches()
    assert (len(empty) > 10, any(empty), texts(last)) == (True, False, ["wanted"])
