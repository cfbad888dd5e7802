"""Writes docs/keys.md from the declarations: `python -m tests.key_tables`."""

from pathlib import Path

from monitor.ui.input import keys as shared
from monitor.ui.input.keys import Guard
from monitor.ui.screens.approvals import keys as approvals
from monitor.ui.screens.rules import keys as rules
from monitor.ui.screens.session import keys as session
from monitor.ui.screens.sessions import keys as sessions

PAGE = Path(__file__).parents[1] / "docs" / "keys.md"
EVERYWHERE = (shared.ABORT, shared.SUSPEND)
SCROLLING = (*shared.READING, *shared.ENDS)
SCREENS = {
    "Every screen": EVERYWHERE,
    "Moving": SCROLLING,
    "The main screen": session.MAIN,
    "The queue": approvals.QUEUE,
    "A batch's review": approvals.REVIEW,
    "Making a rule": approvals.RULE,
    "Rules and decisions": rules.RULES_AND_DECISIONS,
    "The overview": sessions.OVERVIEW,
    "The overview's filter": sessions.FILTER,
    "The list of sessions": sessions.PICKER,
    "The wall": session.WALL,
    "Changed files and outputs": session.FILES,
    "Search": session.SEARCH,
    "A whole entry": session.ENTRY,
    "Details": session.DETAILS,
    "The timeline": session.TIMELINE,
    "A confirmation": session.CONFIRM,
    "An editor": shared.EDITOR,
    "The whole task": shared.PAGER,
    "Help": shared.HELP_PAGE,
}
GUARDS = {Guard.LEADS: "after a pause", Guard.SENDS: "on its own", Guard.SUBMITS: "not in a paste"}
OPENING = """# Keys

<!-- Written by `python -m tests.key_tables`. -->

The last column says when the [key guard](approvals.md#the-key-guard) lets a key count.
"""


def table(title, keys):
    moving = [key for key in keys if key in (*SCROLLING, *shared.ARROWS) and keys != SCROLLING]
    rows = [
        f"| {spelled(key)} | {key.help} | {GUARDS.get(key.guard, '')} |"
        for key in keys
        if key not in moving and (key not in EVERYWHERE or keys == EVERYWHERE)
    ]
    if moving:
        rows.append(f"| {' '.join(map(spelled, moving))} | [Move](#moving) | |")
    return "\n".join([f"## {title}", "", "| Key | Does | Counts |", "|---|---|---|", *rows, ""])


def spelled(key):
    return " ".join(f"`{name}`" for name in key.spelled)


def page():
    return "\n".join([OPENING, *(table(title, keys) for title, keys in SCREENS.items())])


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
