"""The keys of the rules and the decisions."""

from monitor.ui.input.keys import LEADS, PAGER, Key

RULES_AND_DECISIONS = (
    Key("tab left right", "other_tab", "Show the other tab", "other tab"),
    Key("x delete", "remove", "Remove the rule", "remove rule", LEADS),
    Key("enter", "open", "Go to the decision's entry, or its session", "go to entry"),
    *PAGER,
)
