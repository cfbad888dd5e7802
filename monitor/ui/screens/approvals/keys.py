"""The keys of the queue and its dialogs."""

from monitor.ui.input.keys import (
    ABORT,
    CANCEL,
    DOWN,
    LEADS,
    LEAVING,
    PAGES,
    READING,
    SENDS,
    UP,
    Key,
)

QUEUE = (
    Key("y", "allow", "Allow, once all of the input has been on screen", "allow", SENDS),
    Key("n", "deny", "Deny", "deny", SENDS),
    Key("r", "deny_with_reason", "Deny with a reason", "deny with reason", LEADS),
    Key("t", "result", "Type a custom tool's result", "type a result", LEADS),
    Key("s", "rule", "Stop asking: make a rule", "stop asking", LEADS),
    Key("o", "thread", "Go to the asking thread", "open thread", LEADS),
    Key("tab", "words", "Show all of the task, and of what was said", "task"),
    Key("space", "mark", "Mark one for a batch", "mark"),
    Key("*", "mark_all", "Mark all that have no warning", "mark all", LEADS),
    Key("L", "rules", "Rules and decisions", "rules", LEADS),
    UP,
    DOWN,
    *PAGES,
    Key("escape", "close", "Close, deciding nothing", "later"),
    *LEAVING,
)
REVIEW = (
    Key("y", "allow", "Allow all, if y opened the review", "allow all", SENDS),
    Key("n", "deny", "Deny all, if n opened it", "deny all", SENDS),
    Key("r", "deny_with_reason", "Type one reason for all, if r opened it", "type a reason", SENDS),
    *READING,
    CANCEL,
    ABORT,
)
RULE = (
    Key("y", "make", "Make the rules for this session, until the monitor quits", "for now", SENDS),
    Key("p", "save", "Save them in the policy file", "save", SENDS),
    Key("left h", "narrow", "Narrow the chosen rule", "narrower"),
    Key("right l", "widen", "Widen it", "wider"),
    Key("e", "edit", "Edit it as text", "edit", LEADS),
    Key("d", "hold", "Make it a rule that denies or asks, with a reason", "deny/ask", LEADS),
    Key("a", "agents", "For this agent, or for all", guard=LEADS),
    Key("w", "where", "Where p saves: in this project, or for every session", guard=LEADS),
    UP,
    DOWN,
    *PAGES,
    CANCEL,
    ABORT,
)
