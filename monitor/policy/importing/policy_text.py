"""Writes the policy file for some settings, with a note on whatever it does not carry over."""

from dataclasses import dataclass

from monitor.policy.importing.settings import Permissions
from monitor.policy.importing.tools import translate
from monitor.policy.importing.translation import Rules
from monitor.policy.rules.document import VERSION, quoted
from monitor.policy.rules.rule import RuleVerdict
from monitor.policy.rules.syntax import parse_rule
from monitor.text import one_line, visible

_HEADING = """\
# Imported from the settings of Claude Code, which also reads files and runs commands such as ls
# without a rule. For that, add "read", "grep", "glob" and "bash:@read-only" to allow."""


@dataclass(frozen=True)
class Imported:
    text: str
    notes: list[str]  # each is a comment in the text too


def import_settings(settings: Permissions) -> Imported:
    notes = [_one_line(f"Left out {name}: {why}.") for name, why in settings.left_out]
    lines = [_HEADING, f"version = {VERSION}", *(f"# {note}" for note in notes)]
    for verdict, originals in settings.rules.items():
        lines += ["", f"{verdict} = ["]
        written: set[str] = set()
        for original in originals:
            rules, note = _carry_over(original, verdict)
            if note:
                notes.append(_one_line(note))
                lines.append(f"  # {notes[-1]}")
            lines += [f"  {quoted(rule)}," for rule in rules if rule not in written]
            written.update(rules)
        lines.append("]")
    return Imported("\n".join(lines), notes)


def _carry_over(original: str, verdict: RuleVerdict) -> tuple[Rules, str | None]:
    translation = translate(original, allows=verdict == "allow")
    why = translation.why_not
    try:
        if translation.same:
            return _checked(translation.same, verdict), None
    except ValueError as error:
        why = str(error)
    for wider in filter(None, translation.wider if verdict != "allow" else ()):
        try:
            rules = _checked(wider, verdict)
        except ValueError:
            continue
        result = "EVERY bash command" if rules == ["bash"] else ", ".join(rules)
        return rules, f"Widened {verdict} {original} to {result}: {why}."
    return (), f"Left out {verdict} {original}: {why}."


def _checked(typed: Rules, verdict: RuleVerdict) -> Rules:
    """Raises ValueError unless a policy file can hold each of them."""
    if any(visible(each, exact=True) != each or "\n" in each for each in typed):
        raise ValueError("it holds a secret or a character that cannot be shown")
    return list(dict.fromkeys(str(parse_rule(each, verdict)) for each in typed))


def _one_line(text: str) -> str:
    return one_line(text, len(text), exact=True)
