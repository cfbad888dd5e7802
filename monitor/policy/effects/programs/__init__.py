"""The table of programs: a file for each family, with its rows in ROWS. See `forms.py`.

A family is imported when one of its programs is first looked up. `index.py` tells which that is:
after adding a program, run `python -m tests.program_index`.
"""

import re
from collections.abc import Mapping, Sequence
from fnmatch import fnmatchcase
from functools import cache, lru_cache
from importlib import import_module
from typing import NamedTuple

from monitor.policy.effects.arguments import ListedOption, listed_options, may_apply, read_arguments
from monitor.policy.effects.forms import Arguments, Form, GlobalOptions, NamedBy
from monitor.policy.effects.locations import Location
from monitor.policy.effects.programs.index import PROGRAMS
from monitor.policy.effects.shell.words import Word, program_of

TableRow = Form | GlobalOptions | NamedBy


class Program(NamedTuple):
    forms: list[Form]
    shared: GlobalOptions
    named_by: list[NamedBy]

    @property
    def is_listed(self) -> bool:
        """Whether a row gives its very name, and not just a wildcard that fits it."""
        return any(self.shared.name in form.name.split()[0].split("|") for form in self.forms)

    @property
    def global_options(self) -> Mapping[str, ListedOption]:
        return listed_options(self.shared.options, self.shared.untrusted)

    @property
    def takes_a_subcommand(self) -> bool:
        """Whether its first operand says what it does. Others, like make, may act on each."""
        described = [form for form in self.forms if form.describes] or self.forms
        return sum(" " in form.name for form in described) * 2 > len(described)


def rows_in(family: str) -> Sequence[TableRow]:
    return getattr(import_module(f"{__name__}.{family}"), "ROWS", ())


def programs_of(row: TableRow) -> set[str]:
    return {each.rpartition("/")[2] for each in row.name.split()[0].split("|")}


@cache
def _families() -> tuple[dict[str, list[str]], dict[str, list[str]]]:
    """The families by program: first of plain names, then of names with a wildcard."""
    plain: dict[str, list[str]] = {}
    wild: dict[str, list[str]] = {}
    for family, names in PROGRAMS.items():
        for name in names.split():
            (wild if "*" in name else plain).setdefault(name, []).append(family)
    return plain, wild


def _rows_for(name: str, families: Sequence[str]) -> list[TableRow]:
    return [row for family in families for row in rows_in(family) if name in programs_of(row)]


@lru_cache(maxsize=1024)
def program_named(name: str) -> Program:
    """What the table has on a program. A version may follow its name, as in python3.12."""
    plain, wild = _families()
    listed = name if name in plain else re.sub(r"(?<=[a-z])[\d.]{1,8}$", "", name)
    rows = _rows_for(listed, plain.get(listed, ()))
    for pattern, families in wild.items():
        if (pattern != "*" or name == "*") and fnmatchcase(name, pattern):
            rows += _rows_for(pattern, families)
    shared = [row for row in rows if isinstance(row, GlobalOptions)]
    merged = GlobalOptions(
        name,
        " ".join(row.options for row in shared),
        untrusted=" ".join(row.untrusted for row in shared),
        anywhere=any(row.anywhere for row in shared),
        has_letters=all(row.has_letters for row in shared),
    )
    forms = [row for row in rows if isinstance(row, Form)]
    return Program(forms, merged, [row for row in rows if isinstance(row, NamedBy)])


def rows_that_apply(
    words: Sequence[Word], given: str | None = None, folder: Location | None = None
) -> list[Arguments]:
    """The command as each row that applies to it reads it. `given` is the command's input."""
    program = program_named(program_of(words[0]) or "")
    texts = {word.text for word in words[1:]}

    def read_by(forms: list[Form]) -> list[Arguments]:
        tried = (Arguments(form, words, given, folder) for form in forms if may_apply(form, texts))
        return [found for found in tried if read_arguments(found, program.shared)]

    found = read_by(program.forms)
    if not any(each.form.describes or each.form.warns for each in found):
        found += read_by(program_named("*").forms)
    return found
