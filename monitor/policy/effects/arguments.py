"""Reads a command's words according to one row of the table.

Reading always continues to the end, since warnings and guards need every word that can be
understood. Anything that the row does not list is noted as a doubt, which keeps the command out of
the row's set.
"""

import re
from collections import deque
from collections.abc import Mapping
from fnmatch import translate
from functools import cache
from typing import NamedTuple

from monitor.policy.effects.forms import Arguments, Form, GlobalOptions, Option, Starts
from monitor.policy.effects.locations import locate
from monitor.policy.effects.shell.words import SUPPLIED, Word

_LIKE_AN_OPTION = re.compile(r"--?[A-Za-z]")
_SPELLING = re.compile(r"([^=]+)(==|=\?|=|)(.*)")


class ListedOption(NamedTuple):
    roles: tuple[str, ...] = ()  # one for each value
    mark: str = ""  # =, == or =?
    is_trusted: bool = True


@cache
def listed_options(trusted: str, untrusted: str = "") -> Mapping[str, ListedOption]:
    listed = {}
    for text, is_trusted in ((trusted, True), (untrusted, False)):
        for name, mark, roles in (_SPELLING.findall(each)[0] for each in text.split()):
            values = tuple((roles or "text").split(",")) if mark else ()
            listed[name] = ListedOption(values, mark, is_trusted)
    return listed


@cache
def _subcommands(name: str) -> list[re.Pattern[str]]:
    return [re.compile("|".join(map(translate, each.split("|")))) for each in name.split()[1:]]


@cache
def _plain_subcommands(name: str) -> list[frozenset[str]]:
    return [frozenset(each.split("|")) for each in name.split()[1:] if "*" not in each]


def may_apply(form: Form, texts: set[str]) -> bool:
    """A quick test that rules out most rows: whether the row's subcommands are among these
    words."""
    return not any(map(texts.isdisjoint, _plain_subcommands(form.name)))


def read_arguments(found: Arguments, shared: GlobalOptions) -> bool:
    """Fills in `found`. Returns whether its row applies to the command."""
    form, reader = found.form, _Reader(found, shared)
    if not reader.read_name():
        return False
    reader.read_rest()
    conditions = (form.when,) if isinstance(form.when, str) else form.when
    if not all(map(found.has, conditions)) or found.has(form.unless, exactly=True):
        return False
    reader.give_roles()
    for word in found.with_role("folder"):
        found.folder = locate(word, found.folder)
    return not form.test or bool(form.test(found))


class _Reader:
    def __init__(self, found: Arguments, shared: GlobalOptions) -> None:
        self.found, self.form, self.shared = found, found.form, shared
        self.due = deque(found.words[1:])
        self.listed = listed_options(shared.options, shared.untrusted)
        self.slots = (self.form.operands or "").split()

    def doubt(self, why: str) -> None:
        self.found.doubts.append(why)

    def read_name(self) -> bool:
        self.found.name.append(self.found.words[0].text)
        for wanted in _subcommands(self.form.name):
            may_be_a_value = False
            while True:
                if not self.due:
                    return False
                word = self.due.popleft()
                is_option = word.text.startswith(("-", "+"))
                if wanted.match(word.text) and not (is_option and wanted.match("")):
                    break
                if is_option:
                    may_be_a_value = not self._read_option(word) and "=" not in word.text
                elif may_be_a_value:
                    may_be_a_value = False
                else:
                    return False
            if not word.is_literal:
                self.doubt("has a subcommand that the shell expands")
            self.found.name.append(word.text)
        return True

    def read_rest(self) -> None:
        form, operands = self.form, self.found.operands
        own = listed_options(form.options, form.untrusted)
        self.listed = {**self.listed, **own} if self.shared.anywhere else own
        command_at = next((at for at, slot in enumerate(self.slots) if "command" in slot), None)
        takes_options = True
        while self.due:
            word = self.due.popleft()
            is_option = word.text.startswith("-") and word.text != "-"
            if takes_options and word == Word("--"):
                self.found.options.append(Option("--"))
                if form.after_dashes is None:
                    takes_options = False
                else:
                    self.listed = listed_options(form.after_dashes)
            elif takes_options and is_option:
                self._read_option(word)
            elif len(operands) == command_at:
                self._start(self.slots.pop(), [word, *self.due])
                return
            else:
                # A file can be named like an option, and not every program honours --.
                if is_option or (word.stem is not None and word.stem[:1] in ("", "-")):
                    self._doubt_unless_any(f"has {word.text}, which may be an option")
                operands.append(word)
                takes_options = takes_options and not form.options_first

    def _doubt_unless_any(self, why: str) -> None:
        if "*" not in self.listed:
            self.doubt(why)

    def _read_option(self, word: Word) -> bool:
        """Returns whether the table knows the option."""
        text = word.text
        if not word.is_literal:
            self._doubt_unless_any(f"has {text}, which the shell expands")
        name, equals, value = text.partition("=")
        if name in self.listed and (len(name) > 2 or not equals or not self.shared.has_letters):
            return self._take(name, word._replace(text=value) if equals else None)
        if text[1:].isdecimal() and "-NUMBER" in self.listed:
            return self._take("-NUMBER", Word(text[1:]))
        if text.startswith(("--", "+")) or not self.shared.has_letters:
            return self._take(name, word._replace(text=value) if equals else None)
        is_known = True
        for at, letter in enumerate(text[1:], 2):
            listed = self.listed.get(f"-{letter}")
            if listed and listed.roles:
                if listed.mark == "==":
                    self.doubt(f"has -{letter} joined with other letters")
                joined = word._replace(text=text[at:]) if text[at:] else None
                return self._take(f"-{letter}", joined)
            if not listed and at == 2 and text[2:]:  # the rest may be its value, as in -XDELETE
                self.found.options.append(Option(f"-{letter}", (Word(text[2:]),)))
                self.found.options.append(Option(name))
            is_known = self._take(f"-{letter}", None, is_last=at == len(text)) and is_known
        return is_known

    def _take(self, name: str, joined: Word | None, *, is_last: bool = True) -> bool:
        values = [joined] if joined else []
        if not (listed := self.listed.get(name)):
            self._doubt_unless_any(f"has the option {name}, which is not listed")
            if name.startswith("--") and any(each.startswith(name) for each in self.listed):
                self.doubt(f"has the option {name}, which may be short for another")
            if not joined and is_last and self.due and not self.due[0].text.startswith("-"):
                values = [self.due[0]]  # it is also read as an operand
            self.found.options.append(Option(name, tuple(values), is_listed=False))
            return False
        if not listed.is_trusted:
            self.doubt(f"has the option {name}")
        if listed.roles == ("command",):
            self._start("command", values + self._words_up_to_the_end_mark())
            values = []
        while listed.mark != "=?" and listed.roles != ("command",) and self.due:
            if len(values) >= len(listed.roles):
                break
            values.append(value := self.due.popleft())
            if _LIKE_AN_OPTION.match(value.text):
                self._doubt_unless_any(f"has {value.text}, which may be an option")
            if not value.is_single:
                self.doubt(f"has {value.text}, which may be several words")
        self.found.options.append(Option(name, tuple(values)))
        for role, value in zip(listed.roles, values, strict=False):
            self._give(role, value)
        return True

    def _words_up_to_the_end_mark(self) -> list[Word]:
        words: list[Word] = []
        while self.due and (word := self.due.popleft()).text != ";":
            if word.text == "+" and words[-1:] == [SUPPLIED]:
                break
            if not word.is_literal:
                self.doubt(f"has {word.text}, which the shell expands")
            is_replaced = "{}" in word.text
            words.append(Word(word.text, "", is_known=False) if is_replaced else word)
        return words

    def _start(self, slot: str, words: list[Word]) -> None:
        roles = slot.split("+")
        self.found.starts.append(Starts(words, "script" in roles, "variables" in roles))
        for role in roles:
            if role in self.form.patterns:
                self._give(role, words[0])

    def give_roles(self) -> None:
        operands = list(self.found.operands)
        slots = [slot for slot in self.slots if "command" not in slot]
        many = next((at for at, slot in enumerate(slots) if slot.endswith("...")), None)
        if many is not None:
            if self.form.default and len(operands) == len(slots) - 1:
                operands.insert(many, Word(self.form.default))
            repeated = slots[many]
            slots[many : many + 1] = [repeated] * max(0, len(operands) - len(slots) + 1)
        if len(operands) > len(slots):
            self.doubt(f"has the operand {operands[len(slots)].text}, which is not listed")
        for slot, word in zip(slots, operands, strict=False):
            self._give(slot.removesuffix("..."), word)
            if word.is_single or slot.endswith("..."):
                continue
            if slot == "text" and many is not None and word != SUPPLIED:
                self._give(repeated.removesuffix("..."), word)  # it may expand to further operands
            else:
                self.doubt(f"has {word.text}, which may be several words")

    def _give(self, roles: str, word: Word) -> None:
        if not word.is_known and word != SUPPLIED:
            self.doubt("has a word that is not known until it runs")
        for role in roles.split("+"):
            self.found.roles.append((role, word))
            if role == "script" and role not in self.form.patterns:
                self.found.starts.append(Starts([word], is_script=True))
            if (fits := self.form.patterns.get(role)) is None:
                continue
            if isinstance(fits, str):
                fits = re.compile(fits, re.ASCII).fullmatch
            if not (word.is_literal and fits(word.text)):
                self.doubt(f"has {word.text}, which is not a listed {role}")
