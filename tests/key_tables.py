"""Writes docs/keys.md from the declarations: `python -m tests.key_tables`."""

from pathlib import Path

from monitor.ui.input import keys as shared
from monitor.ui.input.keys import Guard
from monitor.ui.screens.approvals import keys as approvals
from monitor.ui.screens.rules import keys as rules
from monitor.ui.screens.session import keys as session
from monitor.ui.screens.sessions import keys as sessions

PAGE = Path(__file__).parents[1] / "docs" / "keys.md"
SHARED = (
    *shared.READING,
    *shared.ENDS,
    shared.CLOSE,
    *shared.LEAVING,
    shared.SUSPEND,
)
# Variants of the shared keys, which need no row of their own.
SAID_ONCE = {*SHARED, *shared.ARROWS, shared.CANCEL}
LARGE = {
    "The queue": approvals.QUEUE,
    "The main screen": session.MAIN,
    "The wall": session.WALL,
    "Making a rule": approvals.RULE,
    "The overview": sessions.OVERVIEW,
    "Changed files and outputs": session.FILES,
    "The timeline": session.TIMELINE,
}
SMALL = {
    "A batch's review": approvals.REVIEW,
    "Rules and decisions": rules.RULES_AND_DECISIONS,
    "The overview's filter": sessions.FILTER,
    "The list of sessions": sessions.PICKER,
    "Search": session.SEARCH,
    "A whole entry": session.ENTRY,
    "Details": session.DETAILS,
    "A confirmation": session.CONFIRM,
    "An editor": shared.EDITOR,
    "The whole task": shared.PAGER,
    "Help": shared.HELP_PAGE,
}
SCREENS = LARGE | SMALL
GUARDS = {Guard.LEADS: "after a pause", Guard.SENDS: "on its own", Guard.SUBMITS: "not in a paste"}
OPENING = """# Keys

<!-- Written by `python -m tests.key_tables`. -->

To see the keys of the screen that you are on, read its footer, or press `?` where the footer offers
help. The last column below says when the [key guard](approvals.md#the-key-guard) lets a key count.

## Shared keys

These keys mean the same on each screen that has them. Closing with Esc never sends anything. In a
text field, letters are text.
"""
COLUMNS = ("Key", "Does", "Counts")


def table(columns, rows):
    heading, *body = (f"| {' | '.join(row)} |" for row in (columns, *rows))
    return "\n".join([heading, "|---" * len(columns) + "|", *body, ""])


def cells(key):
    return " ".join(f"`{name}`" for name in key.spelled), key.help, GUARDS.get(key.guard, "")


def own(keys):
    return [key for key in keys if key not in SAID_ONCE]


def section(title, keys):
    yield f"## {title}\n"
    inherited = [key for key in own(keys) if keys is session.WALL and key in session.MAIN]
    if inherited:
        yield f"As on the main screen: {' '.join(cells(key)[0] for key in inherited)}.\n"
    yield table(COLUMNS, [cells(key) for key in own(keys) if key not in inherited])


def page():
    sections = [part for title, keys in LARGE.items() for part in section(title, keys)]
    rows = [(title, *cells(key)) for title, keys in SMALL.items() for key in own(keys)]
    others = ["## Other screens\n", table(("Screen", *COLUMNS), rows)]
    return "\n".join([OPENING, table(COLUMNS, map(cells, SHARED)), *sections, *others])


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
