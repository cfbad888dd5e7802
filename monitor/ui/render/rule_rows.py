"""The rows of the rule maker. A rule is wrapped and never cut, so no two paths look alike."""

from collections.abc import Sequence
from dataclasses import replace

from rich.text import Text

from monitor.approvals.draft import Draft
from monitor.policy.consequences import what_else
from monitor.policy.rules.rule import Rule
from monitor.policy.rules.scopes import Exact
from monitor.text import one_line, visible
from monitor.ui.render.lines import (
    Piece,
    TextFrame,
    chop,
    column,
    fit,
    highlighted,
    hung,
    joined,
    line,
    spread,
    underlaid,
    wrap,
)

VERDICT_STYLES = {"allow": "success", "ask": "warning", "deny": "error"}
_INDENT, _GAUGE = 8, 11  # columns: the cursor and verdict, and the marks for narrow and wide


def rule_rows(draft: Draft, width: int, most: int) -> tuple[list[Text], bool]:
    """At most so many lines, and whether they show every rule whole."""
    rows = range(len(draft.ladders))
    for explained in (rows, [draft.row]):
        drawn = [_row(draft, row, width, is_explained=row in explained) for row in rows]
        if len(lines := [each for row in drawn for each in row]) <= most:
            return lines, True
    start = min(sum(map(len, drawn[: draft.row])), len(lines) - most + 1)
    more = line(" " * _INDENT, ("… each rule is given whole below", "warning"))
    return [*lines[start : start + most - 1], more], False


def _row(draft: Draft, row: int, width: int, *, is_explained: bool) -> list[Text]:
    rule, frame = draft.rule_in(row), TextFrame(width).narrowed(_INDENT + 1)
    is_made = rule in draft.rules
    verdict = (f"{rule.verdict:<6}", f"{VERDICT_STYLES[rule.verdict]}.bold")
    is_offered = draft.rung(row) is not None
    spelled = _spelled(draft.as_typed(row), is_made=is_made, is_offered=is_offered)
    first, *rest = chop(highlighted(spelled, frame), frame.narrowed(_GAUGE).width)
    lines = [spread(first, _gauge(draft, row), frame.width), *rest]
    if is_explained:
        unused = "Not needed with the exact input." if rule.verdict == "allow" else "Not made."
        words = what_else(replace(rule, agent=None)) if is_made else unused
        lines += wrap(line((one_line(words, 200), "muted")), frame)[:2]
    if rule.reason and is_made:
        lines.append(fit(line((f"“{one_line(rule.reason)}”", "preview")), frame.width))
    lines = hung(lines, line(" ", verdict if is_made else " " * 6))
    if row != draft.row:
        return hung(lines, " ")
    cursor = "▌", "accent"
    return [underlaid(fit(one, width, pad=True), "selected") for one in hung(lines, cursor, cursor)]


def _spelled(rule: Rule, *, is_made: bool, is_offered: bool) -> Text:
    if is_offered and isinstance(rule.scope, Exact):
        return line(("exactly this input", "bold" if is_made else "muted"))
    tool, colon, scope = visible(str(rule), exact=True).replace("\n", "⏎").partition(":")
    return line(
        (tool + colon, "info" if is_made else "muted"), (scope, "bold" if is_made else "muted")
    )


def _gauge(draft: Draft, row: int) -> Text:
    rung, count = draft.rung(row), len(draft.ladders[row].rules)
    if rung is None or count == 1:
        return line(("edited" if rung is None else "", "muted"))
    dots = [("●", "accent") if at <= rung else ("○", "muted") for at in range(count)]
    if row != draft.row:
        return line(*dots, "  ")
    left, right = ("accent.bold" if can else "faint" for can in (rung, rung < count - 1))
    return line(("← ", left), *dots, (" →", right))


def switch(title: str, options: Sequence[str], is_last: bool, first: int, width: int) -> Text:
    """`a for  ● writer  ○ all agents`. `first` is the width that the first option is given."""
    head = line("  ", (title[0], "accent.bold"), (f"{title[1:]:<10}", "muted"))
    chosen, first = len(options) - 1 if is_last else 0, min(first, max(width - 32, 8))
    shown: list[Piece] = [
        line(
            ("● ", "accent") if at == chosen else ("○ ", "muted"),
            (words if at else column(one_line(words), first), "bold" if at == chosen else "muted"),
        )
        for at, words in enumerate(options)
    ]
    return fit(line(head, joined(shown, "   ")), width)
