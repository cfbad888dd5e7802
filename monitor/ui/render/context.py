"""What a renderer is given, and what it gives back."""

from dataclasses import dataclass

from rich.text import Text

from monitor.approvals.inbox import Inbox
from monitor.state.session import Session
from monitor.state.threads import Thread
from monitor.ui.render.lines import Part, TextFrame, fit, line, ready

FOLDED_ROWS = 4


@dataclass(frozen=True)
class RenderContext:
    session: Session
    inbox: Inbox
    now: float
    thread: Thread  # whose transcript the entry is in
    frame: TextFrame
    whole: bool = False  # nothing is folded


@dataclass(frozen=True)
class Shown:
    glyph: tuple[str, str]  # the character, and its style
    parts: list[Part]


def folded(parts: list[Part], frame: TextFrame, lines: int, rows: int = FOLDED_ROWS) -> list[Part]:
    """The first few rows, and how many lines the whole has."""
    shown: list[Text] = []
    for part in parts:
        shown += part.lines
        if len(shown) > rows + 1:
            return [ready(*shown[:rows], fold_notice(lines, frame, rows))]
    return parts


def fold_notice(lines: int, frame: TextFrame, rows: int = FOLDED_ROWS) -> Text:
    size = f"{lines:,} lines" if lines > rows else "more"
    return fit(line((f"… {size} · Enter shows all", "muted")), frame.width)
