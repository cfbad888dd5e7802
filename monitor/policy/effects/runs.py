"""Looks up one program's words in the table. What the program starts is left to `commands.py`."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from monitor.policy.effects.forms import Arguments, Starts
from monitor.policy.effects.locations import Location
from monitor.policy.effects.model import (
    CHECKS,
    READ_ONLY,
    TRANSPARENT,
    ChangeShell,
    Effect,
    Run,
    Unknown,
    loss,
)
from monitor.policy.effects.programs import program_named, rows_that_apply
from monitor.policy.effects.roles import mentions, path_effects
from monitor.policy.effects.shell.words import Word, program_of
from monitor.policy.effects.suspects import names_in, unexplained_words

_PROJECT_TOOLS = re.compile(r"(?:\./)?(?:\.?venv/bin|node_modules/\.bin|vendor/bin|bin)/[\w.-]+")


class Lookup(NamedTuple):
    run: Run
    effects: list[Effect]
    starts: list[Starts]
    rows: list[Arguments]  # the row that describes the command, if any, and rows that add to it
    code: list[Word]  # in another language
    unexplained: list[Word]


class _Reading(NamedTuple):
    found: Arguments
    own: list[Effect | Starts]  # what its row's function yields

    @property
    def doubts(self) -> list[str]:
        return self.found.doubts + [each.why for each in self.own if isinstance(each, Unknown)]


def look_up(
    words: Sequence[Word], given: str | None, folder: Location | None, by: Run | None
) -> Lookup:
    program = program_of(words[0])
    rows = rows_that_apply(words, given, folder) if program else []
    longest = max((len(row.name) for row in rows if row.form.describes), default=0)
    described = [_read(row) for row in rows if row.form.describes and len(row.name) == longest]
    best = min(described, key=lambda reading: len(reading.doubts), default=None)
    used = [*filter(None, [best]), *(_read(row) for row in rows if not row.form.describes)]
    found = best.found if best else None

    own = [each for reading in used for each in reading.own]
    starts = [*(found.starts if found else ()), *(each for each in own if isinstance(each, Starts))]
    effects = [each for each in own if isinstance(each, Effect)]
    effects += [loss(row.form.warns) for row in rows if row.form.warns and not _asks_for_help(row)]
    is_doubted = any(isinstance(each, Unknown | ChangeShell) for each in effects)
    sets = set() if is_doubted else {_set_of(each.found) for each in described if not each.doubts}
    if not starts:
        sets.discard(TRANSPARENT)  # `env` alone prints every variable
    if program == words[0].text and not effects and _asks_for_a_version(words):
        # To list its options, a tool such as pytest loads the project's plugins.
        is_a_check = any(form.in_set == CHECKS for form in program_named(program).forms)
        sets.add(CHECKS if is_a_check and words[1].text == "--help" else READ_ONLY)
    in_sets = frozenset(filter(None, sets))

    code, unexplained = found.with_role("code") if found else [], []
    if found:
        effects += path_effects(found)
        effects += [Unknown(why, needs_exact_rule=False) for why in found.doubts[:1]]
    if not in_sets:
        # The words of a started command are looked up separately.
        passed_on = {word for each in starts for word in each.words}.union(code)
        unexplained = [word for word in unexplained_words(words, found) if word not in passed_on]
        named_paths = (word for word in unexplained if not found or word.text not in found.name)
        effects += mentions(named_paths, found.folder if found else folder)
        if best and found and best.doubts:
            # A script that the row could not fully parse, as for awk, is treated as arbitrary code.
            is_code = any(row.form.runs_anything for row in rows)
            roles = {"text"} if is_code and not starts else set(found.form.patterns)
            code += [word for role, word in found.roles if role in roles]
            paths = (word for role, word in found.roles if role in ("read", "list", "read**"))
            effects += mentions(paths, found.folder)
    if "/" in words[0].text:
        effects += mentions(words[:1], folder)

    named = found or max(rows, key=lambda row: len(row.name), default=None)
    scripts = [word for each in starts if each.is_script for word in each.words]
    run = Run(
        tuple(words),
        program,
        in_sets,
        name=(program, *(named.name[1:] if named else ())) if program else (),
        bare_words=_bare_words(words, program),
        unlisted_option=_unlisted_option(found) if found and not in_sets else None,
        mentions=names_in([*unexplained, *code, *scripts]),
        runs_anything=any(_runs_anything(reading.found) for reading in used),
        by=by,
    )
    return Lookup(run, effects, starts, [reading.found for reading in used], code, unexplained)


def _read(found: Arguments) -> _Reading:
    return _Reading(found, list(found.form.effects(found)) if found.form.effects else [])


def _unlisted_option(found: Arguments) -> str | None:
    unlisted = (option.name for option in found.options if not option.is_listed)
    return next(unlisted, None) if found.form.in_set and found.doubts else None


def _set_of(found: Arguments) -> str | None:
    """`./ls` is not the ls of the table. A project keeps its checks in a few usual folders."""
    form, typed = found.form, found.words[0].text
    if "/" not in typed or typed in form.name.split()[0].split("|"):
        return form.in_set
    # `.venv/bin/python -m pytest` is a check, but it is not a transparent wrapper.
    is_a_check = form.in_set == CHECKS or (form.in_set == TRANSPARENT and found.has("-m"))
    return CHECKS if is_a_check and _PROJECT_TOOLS.fullmatch(typed) else None


def _asks_for_help(row: Arguments) -> bool:
    is_a_subcommand = len(row.name) > 1 and not row.form.name.startswith("*")
    return is_a_subcommand and [word.text for word in row.words] == [*row.name, "--help"]


def _asks_for_a_version(words: Sequence[Word]) -> bool:
    asks = len(words) == 2 and words[1] in (Word("--version"), Word("--help"))
    return asks and program_named(words[0].text).is_listed


def _runs_anything(found: Arguments) -> bool:
    form = found.form
    takes_a_command = re.search("command|code", form.operands or "")
    return bool(form.runs_anything or form.input_role or takes_a_command)


def _bare_words(words: Sequence[Word], program: str | None) -> tuple[Word, ...]:
    """Leaves out the listed global options, up to the first word that is anything else."""
    listed, at = program_named(program or "").global_options, 1
    while at < len(words) and words[at].is_literal:
        name, equals, _ = words[at].text.partition("=")
        option = listed.get(name)
        # `kubectl -n prod get` may not be what a rule for `kubectl get` had in mind.
        if not option or not option.is_trusted or option.roles not in ((), ("folder",)):
            break
        length = 1 if equals else 1 + len(option.roles)
        if not all(word.is_single for word in words[at : at + length]):
            break
        at += length
    return (words[0], *words[at:])
