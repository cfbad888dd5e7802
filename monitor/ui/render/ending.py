"""What came of a session, in a few rows."""

from collections.abc import Sequence

from rich.text import Text

from monitor.protocol.bodies import Evaluation
from monitor.protocol.money import dollars
from monitor.state.ending import Ending
from monitor.state.standing import SessionState
from monitor.text import counted, duration, one_line, without_secrets
from monitor.ui.render.entries import grade_words
from monitor.ui.render.excerpts import abridged, flowed, last_row
from monitor.ui.render.lines import CHUNK, Piece, TextFrame, fit, hung, joined, line, spread, wrap

_LOOKS = {SessionState.FINISHED: ("✓", "success"), SessionState.FAILED: ("✗", "error")}
_LOWEST = 20  # rows of a terminal, below which there is room only for the figures
_SEE_FILES = line(("F", "accent.bold"), (" files", "muted"))
_HIDE = line(("E", "accent.bold"), (" hide", "muted"))


def ending_card(ending: Ending, counts: Sequence[str], width: int, height: int) -> list[Text]:
    """`height` is the terminal's."""
    glyph, style = _LOOKS.get(ending.standing.state, ("■", "warning"))
    words = one_line(ending.standing.words)
    cost = "" if ending.cents is None else dollars(ending.cents)
    time = "" if ending.seconds is None else duration(ending.seconds)
    state = f"{glyph} {words[:1].upper()}{words[1:]}", f"{style}.bold"
    title = joined([state, *filter(None, (cost, time))])
    denied = (f" ({ending.denials:,} denied)" if ending.denials else "", "muted")
    figures: list[Piece] = [*counts, line(counted(ending.answers, "answer"), denied)]
    if height < _LOWEST:
        return [fit(line(" ", joined([title, *figures])), width)]
    frame, most = TextFrame(max(width - 6, 4)), max(height // 12, 1)
    rows = hung(_message(ending.last_words, frame, most), ("◆ ", "accent"))
    if ending.grade:
        rows += _grade(ending.grade, frame, max(most // 2, 1))
    rows.append(line(("≡ ", "muted"), joined(figures)))
    hints = line(" ", joined([_SEE_FILES, _HIDE], "  "), " ")
    top = line(("╭", style), " ", fit(title, width - 5), " ")
    return [
        _edge(top, line(("╮", style)), width, style),
        *(spread(line(("│ ", style), row), line(("│", style)), width) for row in rows),
        _edge(line(("╰", style)), line(hints, ("─╯", style)), width, style),
    ]


def _edge(left: Text, right: Text, width: int, style: str) -> Text:
    return fit(line(left, ("─" * (width - left.cell_len - right.cell_len), style), right), width)


def _message(message: str | None, frame: TextFrame, most: int) -> list[Text]:
    """All of it, or else its start and its end."""
    if not (message and (start := flowed(without_secrets(message)[:CHUNK]))):
        return [line(("The coordinator said nothing.", "muted"))]
    if len(message) <= CHUNK and len(rows := wrap(start, frame)) <= most:
        return rows
    return [*(abridged(start, frame, most - 1) if most > 1 else ()), last_row(message, frame.width)]


def _grade(grade: Evaluation, frame: TextFrame, most: int) -> list[Text]:
    result, style = grade_words(grade)
    why = one_line(grade.explanation or "", 900)
    words = line((f"Outcome {result}", f"{style}.bold"), "  ", why)
    return hung(abridged(words, frame, most), ("◎ ", style))
