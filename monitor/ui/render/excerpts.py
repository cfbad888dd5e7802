"""The start or the end of a text, where there is room for only a few rows."""

from rich.cells import cell_len
from rich.text import Text

from monitor.text import without_secrets
from monitor.ui.render.lines import TextFrame, fit, joined, line, wrap
from monitor.ui.render.markdown import markdown


def abridged(text: Text, frame: TextFrame, most: int) -> list[Text]:
    rows = wrap(text, frame)
    if len(rows) > most:
        rows[most - 1].rstrip()
        rows[most - 1] = fit(line(rows[most - 1], ("…", "muted")), frame.width)
    return rows[:most]


def flowed(message: str) -> Text:
    """Markdown, with its lines run together."""
    parts = markdown(message, TextFrame(len(message) + 80))
    return joined([row for part in parts for row in part.lines if row.plain.strip(" ─")], "  ")


def last_row(message: str, width: int) -> Text:
    """The end of a message, which is where a question or a conclusion is."""
    text = flowed(without_secrets(message).rstrip()[-4 * width :])
    if text.cell_len <= width:
        return text
    end = text.plain[-width:]
    while cell_len(end) >= width:
        end = end[1:]
    cut, _, whole_words = end.partition(" ")
    kept = whole_words.lstrip() if len(whole_words) > len(cut) else end
    return line(("…", "muted"), text[len(text) - len(kept) :])
