"""Finds the command that an ask or deny rule names, however its words are arranged."""

import re
from collections.abc import Sequence
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from monitor.policy.effects.model import Run
from monitor.policy.effects.programs import program_named
from monitor.policy.effects.shell.words import Word
from monitor.policy.rules.match import Match


class Wanted(NamedTuple):
    """The command that a rule names. Its options and their values match in any position."""

    program: str
    operands: tuple[str, ...]
    options: tuple[str, ...]
    values: tuple[tuple[str, str], ...]  # each after its option, though it may be an operand
    needs_dashes: bool  # for `git checkout --`, which matches only with the dashes

    @classmethod
    def named_by(cls, prefix: Sequence[str]) -> "Wanted":
        program, *rest = prefix[0], *(word for word in prefix[1:] if word != "--")
        pairs = [(before, word) for before, word in pairwise(["", *rest]) if not _is_option(word)]
        return cls(
            program.rpartition("/")[2],
            tuple(word for before, word in pairs if not _is_option(before)),
            tuple(filter(_is_option, rest)),
            tuple((before, word) for before, word in pairs if _is_option(before)),
            needs_dashes=prefix[-1] == "--",
        )

    def match(self, run: Run) -> Match:
        if run.program is None:
            return Match.UNSURE
        match = Match.NO
        if run.program == self.program and (match := self._match_operands(run.arguments)):
            match = min(match, self._match_options(run.arguments))
        if not match and run.mentions.issuperset((self.program, *self.operands)):
            mentioned = [*run.arguments, *map(Word, run.mentions)]
            return min(Match.UNSURE, self._match_options(mentioned))
        return match

    def _match_options(self, arguments: Sequence[Word]) -> Match:
        has_letters = program_named(self.program).shared.has_letters
        matches = [_match_option(each, arguments, has_letters) for each in self.options]
        matches += [_match_value(option, value, arguments) for option, value in self.values]
        if self.needs_dashes and Word("--") not in arguments:
            matches.append(Match.UNSURE if any(w.may_be("--") for w in arguments) else Match.NO)
        return min(matches, default=Match.YES)

    def _match_operands(self, arguments: Sequence[Word]) -> Match:
        valued, takes_a_subcommand = _grammar_of(self.program)
        due, match, previous = list(self.operands), Match.YES, ""
        for word in arguments:
            if not due:
                break
            if previous in valued and word.is_single:
                previous = ""
                continue
            is_subcommand = takes_a_subcommand and len(due) == len(self.operands)
            if word.text == due[0]:
                del due[0]
            elif word.may_be(due[0]) or previous in valued:
                return Match.UNSURE
            elif last_name(word.text) == last_name(due[0]) and not is_subcommand:
                del due[0]
                match = Match.UNSURE
            elif not word.text.startswith(("-", "+")) and (previous, word.text) not in self.values:
                may_be_a_value = previous.startswith("-") and "=" not in previous
                if is_subcommand and not may_be_a_value:
                    return Match.NO
                match = Match.UNSURE
            previous = word.text
        return Match.NO if due else match


@lru_cache(maxsize=1024)
def _grammar_of(name: str) -> tuple[frozenset[str], bool]:
    """The global options whose value is the next word, and whether a subcommand follows them."""
    program = program_named(name)
    listed = program.global_options
    valued = frozenset(name for name, option in listed.items() if option.mark in ("=", "=="))
    return valued, program.takes_a_subcommand


@lru_cache(maxsize=4096)
def last_name(word: str) -> str:
    """The last name in a word: `a` for `./src/a`, `HEAD:a`, `+a` and `--to=a`."""
    return re.split("[/:=]", word.rstrip("/"))[-1].lstrip("+")


def _is_option(word: str) -> bool:
    return word.startswith("-") and bool(word.strip("-"))


def _match_value(option: str, value: str, arguments: Sequence[Word]) -> Match:
    texts = [word.text for word in arguments]
    if (option, value) in pairwise(texts) or {option + value, f"{option}={value}"} & {*texts}:
        return Match.YES
    joined = (text[at:] for text in texts if _is_option(text) for at in (2, -len(value)))
    is_named = last_name(value).lower() in (last_name(text).lower() for text in (*texts, *joined))
    return Match.UNSURE if is_named or any(word.may_be(value) for word in arguments) else Match.NO


def _match_option(option: str, arguments: Sequence[Word], has_letters: bool) -> Match:
    given = [word.text for word in arguments if _is_option(word.text)]
    typed = option
    if not has_letters:
        option, *given = (f"--{each.lstrip('-')}" for each in (option, *given))
    letters = {letter for each in given if each[1] != "-" for letter in each[1:]}
    names = [each[2:].partition("=")[0] for each in given if each[1] == "-"]
    if option in given or any(each.startswith(f"{option}=") for each in given):
        return Match.YES
    # Short options map to long ones differently in each program, but usually by first letter.
    initials = {letter.lower() for letter in letters}
    if option.startswith("--"):
        name = option[2:]
        is_alike = name[:1] in initials or any(
            name.startswith(each) or each.startswith(name) for each in names
        )
    elif letters.issuperset(option[1:]):
        return Match.YES
    else:
        is_alike = set(option[1:].lower()) <= initials | {each[:1] for each in names}
    may_expand = any(word.may_be(typed) for word in arguments)
    return Match.UNSURE if is_alike or may_expand else Match.NO
