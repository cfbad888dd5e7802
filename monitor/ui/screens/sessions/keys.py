"""The keys of the lists of sessions."""

from monitor.ui.input.keys import ABORT, ARROWS, ENDS, LEADS, LEAVING, PAGES, READING, SENDS, Key

PICKER = (
    Key("enter", "attach", "Attach", "attach"),
    *ARROWS,
    *PAGES,
    Key("ctrl+r", "reload", "List again", "reload"),
    Key("escape", "close", "Clear the filter, or quit", "quit"),
    ABORT,
)
_PREVIEW = (
    Key("J shift+down", "preview_down", "Scroll the preview down"),
    Key("K shift+up", "preview_up", "Scroll the preview up"),
)
DONE = Key("d", "done", "Mark as done. On what is done, undo that.", "done", SENDS)
OVERVIEW = (
    Key("a", "queue", "Open the approval queue", "approvals"),
    Key("enter o", "attach", "Open the session in full, or show those that are done", "open"),
    DONE,
    Key("m", "message", "Message the coordinator", "message", LEADS),
    Key("i", "interrupt", "Interrupt all threads", "interrupt", LEADS),
    Key("b", "budget", "Change or remove the budget", "budget", LEADS),
    Key("x", "archive", "Archive the session, for good", "archive", LEADS),
    Key("space", "mark", "Mark one, for d, m, i or x on many", "mark"),
    Key("*", "mark_all", "Mark all that are listed, or unmark them", guard=LEADS),
    Key("/", "filter", "Filter by title, message, project, status and more", "filter"),
    Key("escape", "clear_filter", "Unmark all, or clear the filter", "clear filter"),
    Key("L", "rules", "Rules and decisions", "rules"),
    Key("ctrl+p", "palette", "Command palette, with themes", "commands"),
    *READING,
    *_PREVIEW,
    *ENDS,
    *LEAVING,
)
FILTER = (
    Key("enter", "attach", "Open the session in full", "open"),
    Key("tab", "keep_filter", "Keep the filter, and act on its rows", "keep filter"),
    *ARROWS,
    *PAGES,
    Key("escape", "clear_filter", "Clear the filter", "clear filter"),
    ABORT,
)
