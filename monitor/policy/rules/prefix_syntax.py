"""Reads what follows `bash:` in a rule. Every error says what to write instead."""

import re

from monitor.policy.effects.model import ChangeShell, Loss
from monitor.policy.effects.programs import program_named
from monitor.policy.effects.shell.words import plain_words
from monitor.policy.rules.corrections import Mistyped, check_for_a_path
from monitor.policy.rules.prefixes import Prefix
from monitor.policy.rules.rule import RuleVerdict
from monitor.policy.rules.too_wide import FIRST_WARNINGS, runs_anything


def parse_prefix(typed: str, verdict: RuleVerdict) -> Prefix:
    if not typed and verdict != "allow":
        raise ValueError("write 'bash' alone for all of it, or give a prefix: 'bash:git push'")
    if not typed:
        raise ValueError("no rule allows all of bash; give a prefix, as in 'bash:git status'")
    is_open = typed.endswith("*") and not typed.endswith(" *")
    prefix = Prefix(_words_of(typed.removesuffix("*") if is_open else typed), is_open)
    if not prefix.typed or (is_open and not prefix.words) or _is_another_tools_wildcard(prefix):
        if not typed.strip("*"):
            raise Mistyped("a * is not a prefix", ["bash"], "for every command, write {}")
        check_for_a_path(typed, allows=verdict == "allow")
        if (start := re.sub(r"(?: +|:)\*+$", "", typed)) != typed:
            raise Mistyped("leave out the *", [f"bash:{start}"], "{} takes any further arguments")
        raise ValueError(
            "a prefix is the first words of one plain command, with no pipe, chaining, "
            "redirection or substitution, and no wildcard but a * that ends its last word. "
            "Paths have rules of their own: read:PATH, change:PATH and delete:PATH"
        )
    if prefix.words and "=" in prefix.words[0].text:
        raise ValueError("write a variable as NAME=value, with no quotes round the name")
    if len(prefix.words) == 1 and " " in prefix.words[0].text:
        raise ValueError("leave out the inner quotes: they make the prefix a single word")
    if verdict == "allow":
        _check_that_it_can_allow(prefix)
    return prefix


def _words_of(typed: str) -> tuple[str, ...]:
    """`plain_words` rejects a leading NAME=value, so a dummy word goes first."""
    return plain_words(f"x {typed}")[1:]


def _is_another_tools_wildcard(prefix: Prefix) -> bool:
    """Claude Code writes `git push:*` for any further arguments. Here it would match nothing."""
    if not (prefix.is_open and prefix.words[-1].text.endswith(":")):
        return False
    program, *rest = (word.text for word in prefix.words)
    if not rest or rest[-1].startswith("-") or rest[-1].endswith("/:"):
        return True
    names = (form.name.split()[1:] for form in program_named(program).forms)
    subcommands = [*rest[:-1], rest[-1].removesuffix(":")]
    return program_named(program).takes_a_subcommand and any(
        len(name) >= len(rest)
        and all(word in each.split("|") for word, each in zip(subcommands, name, strict=False))
        for name in names
    )


def _check_that_it_can_allow(prefix: Prefix) -> None:
    texts = [word.text for word in prefix.words]
    if not texts:
        raise ValueError(f"go on to name the command, or write 'bash:export {prefix}'")
    if prefix.is_open and (len(texts) == 1 or runs_anything(texts[:-1])):
        raise ValueError("in a rule that allows, a * cannot stand for the program; name it in full")
    if runs_anything(texts):
        raise ValueError(f"'{prefix}' can run any command; go on to name the program or script")
    if len(texts) == 1 and any(isinstance(effect, ChangeShell) for effect in prefix.effects):
        raise ValueError("it changes the shell; give the whole command, as in 'bash:export CI'")
    for effect in prefix.effects if FIRST_WARNINGS.search(str(prefix)) else ():
        if isinstance(effect, Loss) and effect.needs_exact_rule:
            raise ValueError(f"it {effect}, and a prefix never allows a request with that warning")
