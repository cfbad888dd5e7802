"""What a key is, and those that many screens share. Each group of screens declares its own.

A key runs the method `do_<action>` of the screen that lists it. The footer, the help, the palette
and docs/keys.md are all made from the declarations.
"""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from enum import Enum, auto

_SPELLING = {
    "enter": "Enter",
    "escape": "Esc",
    "tab": "Tab",
    "space": "Space",
    "up": "↑",
    "down": "↓",
    "left": "←",
    "right": "→",
    "pageup": "PgUp",
    "pagedown": "PgDn",
    "shift+left": "Shift+←",
    "shift+right": "Shift+→",
}


class Guard(Enum):
    FREE = auto()  # moves or shows: never delayed
    LEADS = auto()  # leads to sending, or leaves: needs a pause before it
    SENDS = auto()  # must stand alone
    SUBMITS = auto()  # Enter in a text field: must not be a line break in a paste


@dataclass(frozen=True)
class Key:
    names: str  # separated by spaces; the first is the one that the footer shows
    action: str
    help: str
    label: str = ""  # for the footer; without one, the key is only in the help
    guard: Guard = Guard.FREE

    @property
    def spelled(self) -> list[str]:
        names = self.names.split()
        return [_SPELLING.get(name, name.title() if len(name) > 1 else name) for name in names]


def relabelled(keys: Iterable[Key], **labels: str) -> list[Key]:
    """The labels are by action. An empty one takes the key out of the footer."""
    return [replace(key, label=labels[key.action]) if key.action in labels else key for key in keys]


def reading_on(key: Key) -> Key:
    """The key as it is while some of the input has not been on screen: it only scrolls."""
    return replace(key, action="read_on", label="read on", guard=Guard.FREE)


LEADS, SENDS, SUBMITS = Guard.LEADS, Guard.SENDS, Guard.SUBMITS

UP, DOWN = Key("up k", "up", "Move up"), Key("down j", "down", "Move down")
PAGES = (
    Key("pageup", "page_up", "Scroll up a page"),
    Key("pagedown", "page_down", "Scroll down a page"),
)
ENDS = (Key("g home", "top", "Go to the top"), Key("G end", "bottom", "Go to the end"))
ARROWS = (Key("up", "up", "Move up"), Key("down", "down", "Move down"))
CLOSE = Key("escape", "close", "Close", "close")
CANCEL = Key("escape", "close", "Cancel, sending nothing", "cancel")
HELP = Key("?", "help", "Show the keys", "help")
DETACH = Key("q", "detach", "Detach, leaving the session running", "quit", LEADS)
ABORT = Key("ctrl+c", "detach", "Detach, from any screen")
SUSPEND = Key("ctrl+z", "", "Suspend, from any screen")  # no screen sees it: the driver acts on it
LEAVING = (HELP, DETACH, ABORT)
READING = (UP, DOWN, *PAGES)
PAGER = (*READING, *ENDS, CLOSE, DETACH, ABORT)
HELP_PAGE = (*READING, *ENDS, Key("escape ?", "close", "Close", "close"), DETACH, ABORT)
EDITOR = (
    Key("enter", "submit", "Send", "send", SUBMITS),
    Key("ctrl+j shift+enter", "new_line", "Add a line", "new line"),
    Key(
        "tab",
        "alternative",
        "What the footer offers, such as the queue or the budget's removal",
    ),
    CANCEL,
    ABORT,
)
THEME = Key("", "theme", "Change the theme")
