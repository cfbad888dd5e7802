"""Every key, declared once. The footer, the help, the palette and the docs' test read from here.

A key runs the method `do_<action>` of the screen that lists it.
"""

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
LEAVING = (HELP, DETACH, ABORT)

MAIN = (
    Key("a", "queue", "Open the approval queue", "approvals"),
    Key("]", "next_thread", "Next thread", "next thread"),
    Key("[", "previous_thread", "Previous thread"),
    Key(".", "attend", "Next thread that needs attention"),
    Key("tab", "other_pane", "Switch between the threads and the events", "events"),
    Key("G end", "bottom", "Go to the end, and follow it", "follow"),
    Key("enter", "open", "Show the whole entry and its raw JSON", "open"),
    Key("m", "message", "Message the coordinator", "message", LEADS),
    Key("/", "search", "Search", "search"),
    Key("e", "next_error", "Next error or denial"),
    Key("v", "bookkeeping", "Show or hide bookkeeping events"),
    Key("i", "interrupt", "Interrupt this thread", "interrupt", LEADS),
    Key("I", "interrupt_all", "Interrupt all threads", guard=LEADS),
    Key("x", "archive", "Archive this thread", guard=LEADS),
    Key("b", "budget", "Change the budget", guard=LEADS),
    Key("d", "details", "Details of the thread and the session", "details"),
    Key("T", "timeline", "Timeline of all threads", "timeline"),
    Key("L", "decisions", "Decisions and rules", "decisions"),
    Key("c", "copy", "Copy the entry's text"),
    Key("S", "sessions", "Back to the list of sessions", "sessions", SENDS),
    Key("ctrl+p", "palette", "Command palette, with export and themes", "commands"),
    UP,
    DOWN,
    Key("left right space", "fold", "Fold or unfold a group of threads"),
    *PAGES,
    ENDS[0],
    *LEAVING,
)
PALETTE_ONLY = (
    Key("", "export_jsonl", "Export the session as JSON Lines"),
    Key("", "export_markdown", "Export the session as Markdown"),
    Key("", "theme", "Change the theme"),
)
NOT_IN_PALETTE = ("up", "down", "page_up", "page_down", "fold", "palette")
QUEUE = (
    Key("y", "allow", "Allow, once all of the input has been on screen", "allow", SENDS),
    Key("n", "deny", "Deny", "deny", SENDS),
    Key("r", "deny_with_reason", "Deny with a reason", "deny with reason", LEADS),
    Key("t", "result", "Type a custom tool's result", "type a result", LEADS),
    Key("s", "rule", "Stop asking: make a rule", "stop asking", LEADS),
    Key("o", "thread", "Go to the asking thread", "open thread", LEADS),
    Key("space", "mark", "Mark one for a batch", "mark"),
    Key("*", "mark_all", "Mark all that have no flag", "mark all", LEADS),
    UP,
    DOWN,
    *PAGES,
    Key("escape", "close", "Close, deciding nothing", "later"),
    *LEAVING,
)
_READING = (UP, DOWN, *PAGES)
REVIEW = (
    Key("y", "allow", "Allow all, if y opened the review", "allow all", SENDS),
    Key("n", "deny", "Deny all, if n opened it", "deny all", SENDS),
    Key("r", "deny_with_reason", "Type one reason for all, if r opened it", "type a reason", SENDS),
    *_READING,
    CANCEL,
    ABORT,
)
RULE = (
    Key("down j", "down", "Choose a wider rule", "choose"),
    Key("up k", "up", "Choose a narrower rule"),
    Key("y", "make", "Make the chosen rule", "make the rule", SENDS),
    *PAGES,
    CANCEL,
    ABORT,
)
CONFIRM = (Key("enter", "confirm", "Confirm", "confirm", SENDS), *ARROWS, *PAGES, CANCEL, ABORT)
EDITOR = (
    Key("enter", "submit", "Send", "send", SUBMITS),
    Key("ctrl+j", "new_line", "Add a line", "new line"),
    Key("tab", "alternative", "What the footer offers: an error, the queue or the budget"),
    CANCEL,
    ABORT,
)
SEARCH = (
    Key("enter down", "next_match", "Next match", "next"),
    Key("up", "previous_match", "Previous match", "previous"),
    Key("tab", "scope", "Search this thread, or all threads", "all threads"),
    *PAGES,
    Key("escape", "close_search", "Close the search, staying at the match", "close"),
    ABORT,
)
PAGER = (*_READING, *ENDS, CLOSE, DETACH, ABORT)
HELP_PAGE = (*_READING, *ENDS, Key("escape ?", "close", "Close", "close"), DETACH, ABORT)
ENTRY = (
    Key("tab", "raw", "Go to the raw JSON", "raw JSON"),
    Key("c", "copy", "Copy the text", "copy"),
    *PAGER,
)
DETAILS = (
    Key("tab", "next_id", "Choose the next id", "next id"),
    Key("c", "copy", "Copy the chosen id", "copy"),
    *PAGER,
)
DECISIONS = (
    Key("x delete", "remove", "Remove the rule", "remove rule", LEADS),
    Key("enter", "open", "Go to the decision's entry", "go to entry"),
    *PAGER,
)
TIMELINE = (
    Key("left h", "earlier", "Move the cursor earlier, panning at the edge", "earlier"),
    Key("right l", "later", "Move the cursor later", "later"),
    Key("H shift+left", "much_earlier", "A quarter of the view earlier"),
    Key("L shift+right", "much_later", "A quarter of the view later"),
    Key("+ =", "zoom_in", "Zoom in", "zoom in"),
    Key("-", "zoom_out", "Zoom out", "zoom out"),
    Key("0", "fit", "Fit the whole session, and follow it", "fit"),
    Key("enter", "open", "Go to the entry under the cursor", "go to entry"),
    Key("a", "queue", "Open the approval queue"),
    *PAGER,
)
PICKER = (
    Key("enter", "attach", "Attach", "attach"),
    *ARROWS,
    *PAGES,
    Key("ctrl+r", "reload", "List again", "reload"),
    Key("escape", "close", "Clear the filter, or quit", "quit"),
    ABORT,
)

BY_SCREEN = {
    "Main screen": MAIN,
    "Approval queue": QUEUE,
    "Batch review": REVIEW,
    "Making a rule": RULE,
    "Confirmations": CONFIRM,
    "Editors": EDITOR,
    "Search": SEARCH,
    "Help": HELP_PAGE,
    "Whole entry": ENTRY,
    "Details": DETAILS,
    "Decisions and rules": DECISIONS,
    "Timeline": TIMELINE,
    "Session list": PICKER,
}
