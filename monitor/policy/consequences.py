"""Says in words what a rule would do besides answering the request that it was made for."""

from monitor.policy.effects.model import CHECKS, READ_ONLY, ChangeShell, Loss, Run
from monitor.policy.effects.naming import may_take_a_verb, named_by, naming_words
from monitor.policy.rules.hosts import HostPattern
from monitor.policy.rules.paths import PathPattern
from monitor.policy.rules.prefixes import Prefix
from monitor.policy.rules.rule import Rule, describe_rule
from monitor.policy.rules.scopes import SETS, CommandSet, Exact, NamePattern

_ACTS = {
    "change": "any write, by tool or command,",
    "delete": "any deletion, recursive too,",
    "glob": "any listing",
    "grep": "any search",
}


def what_else(rule: Rule) -> str:
    if rule.verdict != "allow":
        return f"{'Denies' if rule.verdict == 'deny' else 'Asks about'} {describe_rule(rule)}."
    match rule.scope:
        case Exact():
            return "Nothing else: one changed character, and you are asked."
        case CommandSet(name):
            return f"Also all {SETS[name]}." + " They run code." * (name == CHECKS)
        case Prefix() as prefix:
            return _after_a_prefix(prefix)
        case PathPattern(parts):
            where = "at that path" if "*" not in "".join(parts) else "at paths that match"
            where = "in that folder and below" if parts[-1:] == ("**",) else where
            return f"Also {_ACTS.get(rule.tool, f'any {rule.tool}')} {where}."
        case HostPattern():
            return "Also any address on that host, and so whatever is sent in one."
        case NamePattern():
            return "Also any other input to that tool."
    return f"Also {describe_rule(rule)}, whatever it is given."


def _after_a_prefix(prefix: Prefix) -> str:
    if any(isinstance(effect, ChangeShell) for effect in prefix.effects):
        return "Also these same words in other lines. They affect later commands."
    if loss := next((effect for effect in prefix.effects if isinstance(effect, Loss)), None):
        return f"Also any further arguments, although it {loss}."
    runs = [effect for effect in prefix.effects if isinstance(effect, Run)]
    words = naming_words(runs[-1]) if runs else []
    if prefix.tasks and not prefix.is_open:
        return "Also any options and variables, but no other task."
    if prefix.is_open or not words:
        return "Also any further words, which can make it do something else."
    row = named_by(words)
    if row and row.then == "task":
        return "Also any arguments to that task, but no other task."
    if may_take_a_verb(words, runs[-1]):
        return "Also any further words, which may be verbs below this one."
    if not runs[-1].sets.isdisjoint((READ_ONLY, CHECKS)):
        return "Also any option, even one that runs a program or writes a file."
    return "Also any further arguments and options, unless they have a warning."
