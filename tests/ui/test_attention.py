"""Looking away: the title, the bell, notifications and the summary."""

import json
import sys

import pytest

from monitor.ui import terminal


def rings(operator):
    return [sequence for sequence in operator.app.sequences if sequence.startswith("\a")]


async def hears(operator, words):
    await operator.until(lambda: any(words in ring for ring in rings(operator)))


async def test_a_burst_rings_once_and_the_title_counts_it(session, operator):
    await operator.attaches(session)
    for number in range(3):
        session.spawn(f"w{number}").asks("bash", command="ls")
        await operator.until(lambda: rings(operator))
    await operator.until(lambda: terminal.title(f"(3) {session.title}") in operator.app.sequences)
    assert rings(operator) == [
        "\a\x1b]9;session-monitor: 1 approval waiting, the oldest from w0\x1b\\"
    ]
    await operator.waits(6)
    session.spawn("later").asks("bash", command="ls")
    await operator.until(lambda: len(rings(operator)) == 2)


@pytest.mark.parametrize(
    ("happening", "words"),
    [
        (lambda session: session.spawn("writer").fails("no", "exhausted"), "writer failed"),
        (lambda session: session.spends(500), "reached its budget"),
        (lambda session: session.primary.rests(), "The session finished"),
        (lambda session: session.terminate(), "The session was terminated"),
    ],
)
async def test_other_news_rings_too_but_not_old_news(session, operator, happening, words):
    session.spawn("earlier").fails("long ago", "exhausted")
    await operator.attaches(session)
    await operator.waits(10)
    assert rings(operator) == []
    happening(session)
    await operator.until(lambda: rings(operator))
    assert words in rings(operator)[0]


@pytest.mark.parametrize(
    ("environment", "start"),
    [
        ({"KITTY_WINDOW_ID": "1"}, "\x1b]99;;"),
        ({"TERM": "xterm-kitty"}, "\x1b]99;;"),
        ({"TERM": "foot"}, "\x1b]777;notify;"),
        ({"TMUX": "x"}, "\x1bPtmux;\x1b\x1b]9;"),
    ],
)
def test_each_terminal_gets_its_own_sequence_with_no_control_inside(environment, start):
    sequence = terminal.notification("a\x07\x1b\\b", environment)
    assert sequence.startswith(start)
    assert "a‹BEL›‹ESC›\\b" in sequence


async def test_the_notify_command_gets_json_and_not_the_key(session, operator, tmp_path):
    out = tmp_path / "told"
    script = (
        "import os, sys; open(sys.argv[1], 'w').write(sys.stdin.read());"
        "sys.exit(3 + ('ANTHROPIC_API_KEY' in os.environ))"
    )
    call = session.spawn("$(touch x)").asks("bash", command="rm -rf /srv")
    await operator.attaches(session, notify_command=[sys.executable, "-c", script, str(out)])
    await operator.sees("--notify-command exited with status 3")
    request = {"call": call.id, "thread": call.thread.id, "agent": "$(touch x)", "tool": "bash"}
    assert json.loads(out.read_text()) == {
        "version": 1,
        "kind": "request",
        "message": "1 approval waiting, the oldest from $(touch x)",
        "session": session.id,
        "title": session.title,
        "waiting": 1,
        "requests": [request | {"flags": ["deletes recursively"]}],
    }


async def test_a_summary_waits_for_an_operator_who_was_away(session, operator):
    done, broken, asker = (session.spawn(name) for name in ("done", "broken", "asker"))
    await operator.attaches(session, size=(160, 30), allow=["read"])
    await operator.presses("v")
    await done.asks("read", file_path="a").decided()
    done.rests()
    broken.fails("no", "exhausted")
    asker.asks("bash", command="ls")
    session.spends(42)
    await operator.sees("$0.42")
    assert "Away" not in operator.screen
    await operator.waits(125)
    await operator.presses("]")
    await operator.sees("Away 2m", "1 approval waiting, the oldest for", "failed: broken")
    await operator.sees("finished: done", "rules allowed 1 call (read)", "it cost $0.42")
    assert not operator.app.home.threads.selected.is_primary
    await operator.waits(20)
    assert "Away" not in operator.screen
