import os
import sys
import time
import tracemalloc
from datetime import datetime

import pytest

from monitor.cli.arguments import parse
from monitor.protocol.wire import timestamp
from tests.decisions import decision
from tests.piped import piped, records, shared_log


async def test_with_no_id_the_log_is_printed_without_a_credential(service, wiring, monkeypatch):
    monkeypatch.delenv("ANTHROPIC_API_KEY")
    log, now = shared_log(), timestamp(time.time())
    status, out, err = await piped("decisions")
    assert (status, out, "has no answers" in err) == (0, "", True)
    log.append(decision("ls", time=timestamp(time.time() - 2 * 86_400)))
    with log.path.open("a") as file:
        file.write("{cut off\n")
    log.append(new := decision("rm \x1b[2J", session="sesn_a", time=now, rule="bash:rm"))
    log.append(lost := decision("make", session="sesn_b", time=now, taken=False))
    assert await records("decisions", "--since", "24h") == [dict(new), dict(lost)]
    status, out, err = await piped("decisions")
    _, old, by_rule, not_taken = out.splitlines()
    assert (status, "line 2 is damaged" in err, service.received) == (0, True, [])
    assert "sesn_old" in old
    assert all(each in by_rule for each in ("sesn_a", "rule bash:rm", "rm ‹ESC›[2J"))
    assert "key (not taken)" in not_taken


async def test_since_applies_to_one_session_too(session, wiring):
    call = session.primary.asks("bash", command="ls")
    await piped("allow", session.id, call.id)
    assert len(await records("decisions", session.id, "--since", "2020-01-01")) == 1
    assert await records("decisions", session.id, "--since", "2400-01-01") == []


@pytest.mark.parametrize(
    ("typed", "span"), [("24h", 86_400), ("7D", 604_800), ("1h30m", 5400), ("2 days ago", 172_800)]
)
def test_a_span_counts_back_from_now(monkeypatch, typed, span):
    monkeypatch.setattr(time, "time", lambda: 1e9)
    assert parse(["decisions", "--since", typed]).since == 1e9 - span


def test_a_date_is_local_unless_it_has_a_zone():
    local = parse(["decisions", "--since", "2026-03-01 14:30"]).since
    assert local == datetime(2026, 3, 1, 14, 30).timestamp()
    assert parse(["decisions", "--since", "1970-01-02T00:00Z"]).since == 86_400


@pytest.mark.parametrize("typed", ["24", "3mo", "01/02/2026", "2026-02-30", "h"])
def test_a_doubtful_moment_is_refused(capsys, typed):
    with pytest.raises(SystemExit):
        parse(["decisions", "--since", typed])
    assert "neither a span" in capsys.readouterr().err


@pytest.mark.parametrize("flags", [[], ["--json"]])
def test_memory_does_not_grow_with_the_log(monkeypatch, tmp_path, flags):
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path))
    log, arguments = shared_log(), parse(["decisions", *flags])
    log.append(decision())
    line = log.path.read_bytes()

    def peak(lines):
        log.path.write_bytes(line * lines)
        tracemalloc.start()
        try:
            arguments.run(arguments)
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    with open(os.devnull, "w") as nowhere, monkeypatch.context() as patch:
        patch.setattr(sys, "stdout", nowhere)
        arguments.run(arguments)  # so that imports are not counted
        assert peak(6000) < 1.5 * peak(1500)
