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
    Key("down j", "down", "Choose a wider rule", "choose"),
    Key("up k", "up", "Choose a narrower rule"),
    Key("y", "make", "Make the chosen rules, for this session and this run", "for this run", SENDS),
    Key("p", "save", "Save them in the policy file, for every session", "for good", SENDS),
    *PAGES,
    CANCEL,
    ABORT,
)
