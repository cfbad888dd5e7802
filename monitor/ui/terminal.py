"""Escape sequences that reach an operator who is looking elsewhere."""

from collections.abc import Mapping

from monitor.text import one_line

NAME = "session-monitor"
BELL = "\a"
SAVE_TITLE, SET_TITLE, RESTORE_TITLE = "\x1b[22;0t", "\x1b]2;", "\x1b[23;0t"


def title(words: str) -> str:
    return f"{SET_TITLE}{one_line(words, 120)}\x1b\\"


def notification(words: str, environment: Mapping[str, str]) -> str:
    """One sequence only, since a terminal that knows two would notify twice."""
    words, term = one_line(words, 200), environment.get("TERM", "")
    if "KITTY_WINDOW_ID" in environment or term == "xterm-kitty":  # only TERM crosses ssh
        body = f"99;;{NAME}: {words}"
    elif "VTE_VERSION" in environment or term.startswith(("foot", "rxvt")):
        body = f"777;notify;{NAME};{words}"
    else:
        body = f"9;{NAME}: {words}"  # the name also keeps it from starting like a subcommand
    sequence = f"\x1b]{body}\x1b\\"
    if "TMUX" in environment:
        return "\x1bPtmux;" + sequence.replace("\x1b", "\x1b\x1b") + "\x1b\\"
    return sequence
