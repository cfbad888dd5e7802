"""Holds a command against the table of those that only look."""

import re
from collections.abc import Sequence
from functools import cache

from monitor.policy.effects.shell.words import Word
from monitor.policy.shell.programs import changes_the_shell
from monitor.policy.shell.read_only import GIT_OPTIONS, READ_ONLY, Form

_LONGEST_NAME = max(len(name.split()) for name in READ_ONLY)
_USAGES = {tuple(name.split()): usage for name, usage in READ_ONLY.items()}
_PROGRAMS = {name[0] for name in _USAGES}
_CHECKS_SIGNATURES = re.compile(r"%[-+ ]?G|(?:%\(|--sort[= ])\S{0,20}signature")  # by running gpg


def only_looks(words: Sequence[Word]) -> bool:
    if not words or words[0].text not in _PROGRAMS or changes_the_shell(words):
        return False
    if words[0].text == "git":
        if _CHECKS_SIGNATURES.search(" ".join(word.text for word in words)):
            return False
        words = _without_git_options(words)
    for length in range(_LONGEST_NAME, 0, -1):
        name = words[:length]
        if usage := _USAGES.get(tuple(word.text for word in name)):
            return all(word.is_literal for word in name) and _fits(words[length:], usage)
    return False


def _without_git_options(words: Sequence[Word]) -> Sequence[Word]:
    at = 1
    while at < len(words) - 1:
        if words[at].text == "-C" and words[at + 1].is_single:
            at += 2
        elif words[at].text in GIT_OPTIONS:
            at += 1
        else:
            break
    return [words[0], *words[at:]]


def _fits(arguments: Sequence[Word], usage: Form) -> bool:
    if usage.options is None:
        return all(word.is_known for word in arguments)
    if (usage.first_operand or usage.most_operands is not None) and Word("--") in arguments:
        return False  # what follows it would be an operand, and not counted as one
    operands: list[Word] = []
    is_value = False
    # `--` earns no trust, nor does being a value: whatever looks like an option must be listed.
    for word in arguments:
        if word.stem is not None and word.stem[:1] in ("", "-"):
            return False  # a file can be named like an option
        if is_value and not word.is_single:
            return False
        if is_value and re.fullmatch(r"[^-].*|-\d+[kMG]?|-|", word.text, re.DOTALL):
            is_value = False
        elif word.text == "-" or not word.text.startswith("-"):
            operands.append(word)
        elif operands and usage.most_operands is not None:
            return False  # `xxd in -l5` writes a file named -l5
        elif is_value or (takes_value := _takes_next_word(word.text, usage.options)) is None:
            return False
        else:
            is_value = takes_value
    return _operands_fit(operands, usage)


def _operands_fit(operands: list[Word], usage: Form) -> bool:
    most = usage.most_operands
    if most is not None and (len(operands) > most or not all(word.is_single for word in operands)):
        return False
    if usage.first_operand and operands:
        first, *later = operands
        return bool(
            first.is_literal
            and re.fullmatch(usage.first_operand, first.text, re.ASCII)
            and all(re.fullmatch(usage.later_operands, word.text) for word in later)
        )
    return True


def _takes_next_word(option: str, listed: str) -> bool | None:
    """None if the option is not listed."""
    valued = _options(listed)
    if option in valued:
        return valued[option]
    if option.startswith("--"):
        return False if option.partition("=")[0] in valued else None
    if option[1:].isdecimal():
        return valued.get("-NUMBER")
    for at, letter in enumerate(option[1:], 2):
        if letter == "-" or f"-{letter}" not in valued:
            return None
        if valued[f"-{letter}"]:
            return at == len(option) if f"-{letter}==" not in listed.split() else None
    return False


@cache
def _options(listed: str) -> dict[str, bool]:
    return {"--": False} | {each.rstrip("="): each.endswith("=") for each in listed.split()}
