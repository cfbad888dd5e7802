import subprocess
import sys

import pytest

from monitor import __version__
from monitor.cli.arguments import parse


@pytest.mark.parametrize(
    "typed",
    [
        " sesn_01AB\n",
        "'sesn_01AB'",
        "“sesn_01AB”",
        "https://console.test/workspaces/default/sessions/sesn_01AB?tab=events#top",
        "console.test/sessions/sesn_01AB/",
    ],
)
def test_an_id_is_taken_as_it_was_pasted(typed):
    assert parse([typed]).session == parse(["export", typed]).session == "sesn_01AB"


def test_a_console_url_names_the_workspace_unless_the_flag_does():
    url = "https://console.test/workspaces/wrkspc_01A/sessions/sesn_1"
    assert parse([url]).workspace == parse(["export", url]).workspace == "wrkspc_01A"
    assert parse([url, "--workspace", "w"]).workspace == "w"
    assert parse(["--workspace", "w", url]).workspace == "w"


@pytest.mark.parametrize(
    ("argv", "session"), [([], None), (["--no-popup", "s_1"], "s_1"), (["attach", "s_1"], "s_1")]
)
def test_attach_needs_no_name(argv, session):
    arguments = parse(argv)
    assert (arguments.command, arguments.session) == ("attach", session)


def test_rules_of_every_effect_are_gathered():
    rules = parse(["--deny", "bash:git push", "demo", "--allow", "read", "--ask", "edit"]).rules
    assert [(rule.verdict, str(rule), rule.source) for rule in rules] == [
        ("deny", "bash:git push", "--deny"),
        ("allow", "read", "--allow"),
        ("ask", "edit", "--ask"),
    ]


def test_flags_can_come_before_the_command():
    arguments = parse(["-o", "start", "--profile", "demo", "export", "sesn_1"])
    assert (arguments.command, arguments.profile) == ("export", "demo")


@pytest.mark.parametrize(
    ("argv", "reason"),
    [
        (["dmeo"], "did you mean 'demo'"),
        ([""], "it is empty"),
        (["https://console.test/agents"], "holds no session id"),
        (["--allow", "bash"], "no rule allows all of bash"),
        (["--allow", "bash:git", "status", "sesn_1"], "quote"),
        (["--deny", "bash:git", "push"], "quote"),
        (["--allow", "read", "--read-only"], "leave one out"),
        (["--deny", "read", "--read-only"], "--deny sends answers"),
        (["--policy", "p.toml", "--no-policy"], "not allowed with"),
        (["--notify-command", "no-such-program"], "a program that can be run"),
        (["--notify-command", "cat > log"], "no shell is used"),
        (["--workspace", "a\r\nb: c"], "a space or an invalid character"),
        (["--api-key", "sk-made-up-on-the-command-line"], "set ANTHROPIC_API_KEY"),
        (["sk-ant-made-up-on-the-command-line"], "set ANTHROPIC_API_KEY"),
        (["start", "--agent", "a"], "--environment"),
        (["export", "sesn_1", "--format", "pdf"], "jsonl"),
        (["start", "--budget", "1,000"], "ambiguous"),
        (["start", "--budget", "0"], "at least 0.01"),
        (["start", "--message-file", "absent.txt"], "cannot read absent.txt"),
        (["list", "--status", "busy"], "running"),
        (["outputs", "sesn_1", "-o", __file__], "name a folder"),
        (["ls"], "did you mean 'list'"),
        (["replay"], "FILE"),
        (["export", "sesn_1", "--no-popup"], "no flag --no-popup here. See session-monitor export"),
        (["./saved.jsonl"], "session-monitor replay"),
        (["export", "sesn_1", "-o", "folder/"], "names a folder"),
    ],
)
def test_a_mistake_gets_one_line_with_the_reason(capsys, argv, reason):
    with pytest.raises(SystemExit, match="2"):
        parse(argv)
    [line] = capsys.readouterr().err.splitlines()
    assert reason in line
    assert "made-up" not in line


@pytest.mark.parametrize(
    ("words", "answer"),
    [
        ("--help", "replay"),
        ("help", "replay"),
        ("help export", "--format"),
        ("--version", __version__),
        ("export --version", __version__),
    ],
)
def test_help_and_version_import_nothing_heavy(words, answer):
    command = [sys.executable, "-X", "importtime", "-m", "monitor", *words.split()]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert answer in done.stdout
    assert "argparse" in imported
    assert not imported & {"textual", "rich", "httpx", "pydantic", "aiohttp", "asyncio"}
