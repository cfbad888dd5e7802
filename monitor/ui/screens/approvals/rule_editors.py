"""The two things that can be typed in the rule maker. Neither makes a rule: y or p does, later."""

from rich.text import Text

from monitor.approvals.answers import why_too_long
from monitor.approvals.draft import Draft
from monitor.policy.consequences import what_else
from monitor.policy.rules.rule import RuleVerdict
from monitor.policy.rules.scopes import Exact
from monitor.policy.rules.syntax import parse_rule
from monitor.state.calls import Call
from monitor.text import copyable, one_line
from monitor.ui.render.lines import line
from monitor.ui.render.rule_rows import VERDICT_STYLES
from monitor.ui.screens.editor import Editor
from monitor.ui.widgets.fields import Field


class _DraftEditor(Editor):
    SEND = "review"

    def __init__(self, draft: Draft, field: Field) -> None:
        super().__init__(field)
        self._draft = draft

    @property
    def why_cannot_send(self) -> None:
        return None


class RuleText(_DraftEditor):
    HEADING = "Edit the rule"

    def __init__(self, draft: Draft, call: Call) -> None:
        rule, command = draft.as_typed(draft.row), call.use.command
        # A command is easier to cut down to a prefix than its JSON is.
        is_a_command = isinstance(rule.scope, Exact) and rule.tool == "bash" and command
        text = f"bash:{command}" if is_a_command else str(rule)
        super().__init__(draft, Field(copyable(text).partition("\n")[0], one_line=True))

    def about(self, width: int) -> list[Text]:
        try:
            rule = parse_rule(self.field.text, self._draft.verdict)
        except ValueError as error:
            return [line(("✗ ", "error.bold"), (one_line(str(error), 400), "error"))]
        return [line(("✓ ", "success.bold"), one_line(what_else(rule), 400))]

    def objection(self, text: str) -> str | None:
        try:
            parse_rule(text, self._draft.verdict)
        except ValueError:
            return "Correct the rule first, or press Esc to keep it as it was."
        return None

    def send(self, text: str) -> None:
        self._draft.edit(text)


class RuleReason(_DraftEditor):
    HEADING = "Deny or ask"
    _NEXT: tuple[RuleVerdict, ...] = ("deny", "ask", "allow", "deny")

    def __init__(self, draft: Draft) -> None:
        super().__init__(draft, Field(draft.reason, placeholder="Why? (optional)", one_line=True))
        self._verdict: RuleVerdict = "ask" if draft.verdict == "ask" else "deny"

    def about(self, width: int) -> list[Text]:
        rule = self._draft.as_typed(self._draft.row)
        what = "exactly this input" if isinstance(rule.scope, Exact) else one_line(str(rule), 200)
        use = {
            "deny": "The reason goes to the agent with each denial.",
            "ask": "You are asked even if another rule allows it, and shown the reason.",
            "allow": "A rule that allows has no reason.",
        }
        verdict = (f"{self._verdict} ", f"{VERDICT_STYLES[self._verdict]}.bold")
        return [line(verdict, (what, "bold")), line((use[self._verdict], "muted"))]

    @property
    def alternative(self) -> RuleVerdict:
        return self._NEXT[self._NEXT.index(self._verdict) + 1]

    def do_alternative(self) -> None:
        self._verdict = self.alternative

    def objection(self, text: str) -> str | None:
        return why_too_long(text)

    def send(self, text: str) -> None:
        self._draft.set_verdict(self._verdict, text)
