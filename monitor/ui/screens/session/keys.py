"""The keys of a session's screens."""

from monitor.ui.input.keys import (
    ABORT,
    ARROWS,
    CANCEL,
    CLOSE,
    DETACH,
    DOWN,
    ENDS,
    LEADS,
    LEAVING,
    PAGER,
    PAGES,
    SENDS,
    UP,
    Key,
)

SESSIONS = Key("S", "sessions", "Back to the list of sessions", "sessions", SENDS)
MAIN = (
    Key("a", "queue", "Open the approval queue", "approvals"),
    Key("]", "next_thread", "Next thread", "next thread"),
    Key("[", "previous_thread", "Previous thread"),
    Key(".", "attend", "Next thread that needs attention"),
    Key("tab", "other_pane", "Switch between the threads and the events", "events"),
    Key("G end", "bottom", "Go to the end, and follow it", "follow"),
    Key("enter", "open", "Show the whole entry and its raw JSON", "open"),
    Key("m", "message", "Message the coordinator", "message", LEADS),
    Key("w", "wall", "The wall: every working thread at once", "wall"),
    Key("F", "files", "Changed files and outputs", "files"),
    Key("/", "search", "Search", "search"),
    Key("e", "next_error", "Next error or denial"),
    Key("v", "bookkeeping", "Show or hide bookkeeping events"),
    Key("i", "interrupt", "Interrupt this thread", "interrupt", LEADS),
    Key("I", "interrupt_all", "Interrupt all threads", guard=LEADS),
    Key("x", "archive", "Archive this thread", guard=LEADS),
    Key("b", "budget", "Change the budget", guard=LEADS),
    Key("d", "details", "Details of the thread and the session", "details"),
    Key("T", "timeline", "Timeline of all threads", "timeline"),
    Key("L", "rules", "Rules and decisions", "rules"),
    Key("E", "ending", "Show or hide the ending"),
    Key("c", "copy", "Copy the entry's text"),
    SESSIONS,
    Key("ctrl+p", "palette", "Command palette, with export and themes", "commands"),
    UP,
    DOWN,
    Key("left right space", "fold", "Fold or unfold a group of threads"),
    *PAGES,
    ENDS[0],
    *LEAVING,
)
_ALSO_ON_THE_WALL = "queue message interrupt interrupt_all budget files details timeline rules"
WALL = (
    Key("enter", "open", "Open this thread", "open"),
    Key("pagedown", "page_down", "Next page", "next page"),
    Key("pageup", "page_up", "Previous page"),
    Key("right l ] tab", "next", "Next tile"),
    Key("left h [", "previous", "Previous tile"),
    UP,
    DOWN,
    *ENDS,
    *(key for key in MAIN if key.action in (*_ALSO_ON_THE_WALL.split(), "ending", "palette")),
    SESSIONS,
    Key("escape w", "close", "Back to the transcript", "back"),
    *LEAVING,
)
FILES = (
    Key("s", "save", "Save this output", "save", SENDS),
    Key("A", "save_all", "Save every output", "save all", SENDS),
    Key("v", "other_view", "Show the file's changes, or its content as last seen", "content"),
    Key("enter", "open", "Go to the file's last change", "go to entry"),
    Key("tab", "other_list", "Go to the outputs, or to the changed files", "other list"),
    Key("c", "copy", "Copy the path"),
    Key("a", "queue", "Open the approval queue", "approvals"),
    UP,
    DOWN,
    *PAGES,
    *ENDS,
    CLOSE,
    DETACH,
    ABORT,
)
CONFIRM = (Key("enter", "confirm", "Confirm", "confirm", SENDS), *ARROWS, *PAGES, CANCEL, ABORT)
SEARCH = (
    Key("enter down", "next_match", "Next match", "next"),
    Key("up", "previous_match", "Previous match", "previous"),
    Key("tab", "scope", "Search this thread, or all threads", "all threads"),
    *PAGES,
    Key("escape", "close_search", "Close the search, staying at the match", "close"),
    ABORT,
)
ENTRY = (
    Key("/", "search", "Search what is shown", "search"),
    Key("tab", "raw", "Go to the raw JSON", "raw JSON"),
    Key("c", "copy", "Copy the text", "copy"),
    *PAGER,
)
DETAILS = (
    Key("tab", "next_id", "Choose the next id", "next id"),
    Key("c", "copy", "Copy the chosen id", "copy"),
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
EXPORTS = (
    Key("", "export_jsonl", "Export the session as JSON Lines"),
    Key("", "export_markdown", "Export the session as Markdown"),
)
