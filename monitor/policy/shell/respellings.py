"""Looks through the ways of spelling a command, for the rules that ask and deny."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from monitor.policy.effects.shell.lines import Command, read_line
from monitor.policy.effects.shell.words import ANYTHING, Word, program_of
from monitor.policy.match import Match
from monitor.policy.shell.programs import (
    DURATION,
    NO_LETTER_OPTIONS,
    RUNNER,
    RUNNING_SUBCOMMANDS,
    SHELL,
    TAKE_A_SUBCOMMAND,
    VALUED_OPTIONS,
    WRAPPERS,
)
from monitor.policy.shell.usage import only_looks

_DEEPEST = 8  # wrappers and shells within each other
_NAME = re.compile(r"[\w.+@:-]+")
_GIT_RUNS = {"-c", "--config-env", "config", "foreach", "bisect", "filter-branch", "rebase"}
_GIT_ALIAS = re.compile(
    r"(?:(?:^| )-c|config(?:-env| \S+)?)[ =](?:alias|include\w*|help)\.", re.IGNORECASE
)


class Invocation(NamedTuple):
    """A program that a command starts."""

    program: str | None  # None if it could be any
    arguments: Sequence[Word] = ()
    mentions: frozenset[str] = frozenset()  # names among its arguments, any of which it may run


def runs_of(command: Command) -> list[Invocation]:
    return [run for each in (command, *command.inner) for run in _runs(each.words, 0)]


def _runs(words: Sequence[Word], depth: int) -> Iterator[Invocation]:
    if not words:
        return
    program, arguments = program_of(words[0]), words[1:]
    if program is None or depth > _DEEPEST:
        yield Invocation(None)
        return
    if program.startswith("git-"):  # as git keeps its own subcommands
        yield Invocation("git", [Word(program.removeprefix("git-")), *arguments])
    if program == "git" and _GIT_ALIAS.search(" ".join(word.text for word in arguments)):
        yield Invocation("git", [ANYTHING])
    if only_looks(words):
        yield Invocation(program, arguments)
        return
    yield Invocation(program, arguments, _mentions(program, arguments))
    if program in WRAPPERS:
        yield from _runs(_wrapped(program, arguments), depth + 1)
    elif program == "eval":
        yield from _runs_of_script(arguments, depth + 1)
    elif SHELL.fullmatch(program):
        first = next((at for at, word in enumerate(arguments) if word.text[:1] != "-"), None)
        options = "".join(word.text for word in arguments[:first] if word.text[:2] != "--")
        if first is None or "s" in options or not arguments[first].is_literal:
            yield Invocation(None)  # its script comes from its input, or from a variable
        elif "c" in options:
            yield from _runs_of_script(arguments[first : first + 1], depth + 1)
    elif program == "find":
        starts = (at + 1 for at, word in enumerate(arguments) if word.text[:3] in ("-ex", "-ok"))
        if start := next(starts, None):  # any later one is among its mentions
            found = [ANYTHING if "{}" in word.text else word for word in arguments[start:]]
            yield from _runs(found, depth + 1)


def _wrapped(program: str, arguments: Sequence[Word]) -> Sequence[Word]:
    valued = VALUED_OPTIONS.get(program, ())
    for at, word in enumerate(arguments):
        if not word.is_known or (program == "env" and re.match("-[a-z]*S|--s", word.text)):
            return [ANYTHING]
        is_value = at and arguments[at - 1].text in valued
        if not (is_value or re.match(r"-|\w+=", word.text) or DURATION.fullmatch(word.text)):
            if program != "xargs":
                return arguments[at:]
            replaces = any(re.match("-[a-z0]*[Ii]|--r", each.text) for each in arguments[:at])
            rest = (
                ANYTHING if replaces and not each.text.isalpha() else each for each in arguments
            )
            return [word, *list(rest)[at + 1 :], ANYTHING]
    return []


def _runs_of_script(words: Sequence[Word], depth: int) -> Iterator[Invocation]:
    line = read_line(" ".join(word.text for word in words))
    if not (line.is_sound and all(word.is_literal for word in words)):
        yield Invocation(None)
    for outer in line.commands:
        for command in (outer, *outer.inner):
            yield from _runs(command.words, depth)


def _mentions(program: str, arguments: Sequence[Word]) -> frozenset[str]:
    """Any program may be a wrapper. Some also run what they find inside an argument."""
    texts = [word.text for word in arguments]
    takes_code = RUNNER.fullmatch(program) or program in (*RUNNING_SUBCOMMANDS, "find")
    if takes_code or (program == "git" and not _GIT_RUNS.isdisjoint(texts)):
        texts += _NAME.findall(re.sub(r"['\"\\]", "", " ".join(texts)))
    return frozenset((*texts, *(text.rpartition("/")[2] for text in texts)))


class Wanted(NamedTuple):
    """The command that a rule names. Its options, and their values, count wherever they stand."""

    program: str
    operands: tuple[str, ...]
    options: tuple[str, ...]
    values: tuple[tuple[str, str], ...]  # each after its option, though it may be an operand

    @classmethod
    def named_by(cls, prefix: Sequence[str]) -> "Wanted":
        program, *rest = prefix[0], *(word for word in prefix[1:] if word != "--")
        pairs = [(before, word) for before, word in pairwise(["", *rest]) if not _is_option(word)]
        return cls(
            program.rpartition("/")[2],
            tuple(word for before, word in pairs if not _is_option(before)),
            tuple(filter(_is_option, rest)),
            tuple((before, word) for before, word in pairs if _is_option(before)),
        )

    def match(self, run: Invocation) -> Match:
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
        has_letters = self.program not in NO_LETTER_OPTIONS
        matches = [_match_option(each, arguments, has_letters) for each in self.options]
        matches += [_match_value(option, value, arguments) for option, value in self.values]
        return min(matches, default=Match.YES)

    def _match_operands(self, arguments: Sequence[Word]) -> Match:
        valued = VALUED_OPTIONS.get(self.program, ())
        due, match, previous = list(self.operands), Match.YES, ""
        for word in arguments:
            if not due:
                break
            if previous in valued and word.is_single:
                previous = ""
                continue
            is_subcommand = self.program in TAKE_A_SUBCOMMAND and len(due) == len(self.operands)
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


def last_name(word: str) -> str:
    """What `./src/a`, `HEAD:a`, `+a` and `--to=a` have in common."""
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
    # Which letter stands for which name differs by program. Most often it is the first.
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
