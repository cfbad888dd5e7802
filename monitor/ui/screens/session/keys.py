"""The keys of a session's screens."""

from monitor.ui.input.keys import (
    ABORT,
    ARROWS,
    CANCEL,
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
    SESSIONS,
    Key("ctrl+p", "palette", "Command palette, with export and themes", "commands"),
    UP,
    DOWN,
    Key("left right space", "fold", "Fold or unfold a group of threads"),
    *PAGES,
    ENDS[0],
    *LEAVING,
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
EXPORTS = (
    Key("", "export_jsonl", "Export the session as JSON Lines"),
    Key("", "export_markdown", "Export the session as Markdown"),
)
