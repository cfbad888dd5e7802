"""The table of programs: a file for each family, with its rows in ROWS. See `forms.py`.

The files are found by themselves, and imported when the first command is judged.
"""

import pkgutil
import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from fnmatch import fnmatchcase
from functools import cache, lru_cache
from importlib import import_module
from typing import NamedTuple

from monitor.policy.effects.arguments import ListedOption, listed_options, may_apply, read_arguments
from monitor.policy.effects.forms import Arguments, Form, GlobalOptions, NamedBy
from monitor.policy.effects.locations import Location
from monitor.policy.effects.shell.words import Word, program_of

Row = Form | GlobalOptions | NamedBy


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


@cache
def all_rows() -> list[Row]:
    files = (import_module(f"{__name__}.{each.name}") for each in pkgutil.iter_modules(__path__))
    return [row for file in files for row in getattr(file, "ROWS", ())]


@cache
def _by_name() -> tuple[dict[str, list[Row]], dict[str, list[Row]]]:
    """The rows by program: first of plain names, then of names with a wildcard."""
    plain: dict[str, list[Row]] = defaultdict(list)
    wild: dict[str, list[Row]] = defaultdict(list)
    for row in all_rows():
        for name in {each.rpartition("/")[2] for each in row.name.split()[0].split("|")}:
            (wild if "*" in name else plain)[name].append(row)
    return dict(plain), dict(wild)


@lru_cache(maxsize=1024)
def program_named(name: str) -> Program:
    """What the table has on a program. A version may follow its name, as in python3.12."""
    plain, wild = _by_name()
    rows = list(plain.get(name) or plain.get(re.sub(r"(?<=[a-z])[\d.]{1,8}$", "", name), []))
    for pattern, more in wild.items():
        if (pattern != "*" or name == "*") and fnmatchcase(name, pattern):
            rows += more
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
