"""The start of a text, where there is room for only a few rows."""

from rich.text import Text

from monitor.ui.render.lines import Frame, fit, line, wrap


def abridged(text: Text, frame: Frame, most: int) -> list[Text]:
    rows = wrap(text, frame)
    if len(rows) > most:
        rows[most - 1].rstrip()
        rows[most - 1] = fit(line(rows[most - 1], ("…", "muted")), frame.width)
    return rows[:most]
