"""The keys of the lists of sessions."""

from monitor.ui.input.keys import ABORT, ARROWS, ENDS, LEAVING, PAGES, READING, Key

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
OVERVIEW = (
    Key("a", "queue", "Open the approval queue", "approvals"),
    Key("enter o", "attach", "Open the session in full", "open"),
    Key("/", "filter", "Filter by title, message, project, status and more", "filter"),
    Key("escape", "clear_filter", "Clear the filter", "clear filter"),
    Key("L", "rules", "Rules and decisions", "rules"),
    Key("ctrl+p", "palette", "Command palette, with themes", "commands"),
    *READING,
    *_PREVIEW,
    *ENDS,
    *LEAVING,
)
FILTER = (
    Key("enter", "attach", "Open the session in full", "open"),
    *ARROWS,
    *PAGES,
    Key("escape", "clear_filter", "Clear the filter", "clear filter"),
    ABORT,
)
